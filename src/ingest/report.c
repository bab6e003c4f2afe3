#include "src/ingest/report.h"

#include "src/job/json.h"

typedef struct {
  double seconds[EP_PHASE_COUNT];
  uint64_t bytes_in_node, bytes_by_mpi, peak_bytes, graph_bytes, allocations, rebuilds, rewritten_leaves, moved_edges;
} rank_figures;

static json_t *describe_job(const ep_replay *replay, const ep_manifest *m, const rank_figures *figures) {
#define NAME_PHASE(name) #name,
  static const char *const phase_names[] = {EP_PHASES(NAME_PHASE)};
  const ep_job *job = replay->job;
  json_t *phases = json_object(), *shards = json_array();
  uint64_t in_nodes = 0, by_mpi = 0, most_edges = 0, moved_edges = 0;
  for (int phase = 0; phase < EP_PHASE_COUNT; phase++) {
    double sum = 0;
    for (int r = 0; r < job->comm.size; r++) sum += figures[r].seconds[phase];
    ep_json_set(&phases, phase_names[phase], json_real(sum / job->comm.size));
  }
  for (int r = 0; r < job->comm.size; r++) {
    const rank_figures *f = &figures[r];
    const uint64_t each = m->shards.files.count / (uint64_t)job->comm.size;
    uint64_t edges = 0;
    for (uint64_t k = 0; k < each; k++) edges += m->shards.edges[(uint64_t)r * each + k];
    in_nodes += f->bytes_in_node;
    by_mpi += f->bytes_by_mpi;
    moved_edges += f->moved_edges;
    most_edges = ep_max(most_edges, edges);
    ep_json_append(&shards,
                   json_pack("{sI sI sI sI sI sI sI}", "edges", edges, "bytes_sent", f->bytes_in_node + f->bytes_by_mpi,
                             "peak_memory_bytes", f->peak_bytes, "graph_memory_bytes", f->graph_bytes, "allocations",
                             f->allocations, "rebuilds", f->rebuilds, "rewritten_leaves", f->rewritten_leaves));
  }
  return json_pack("{ss si sI sI sI sI sI sI sI sI sI sI sI sI sf so sI s{sI sI ss?} sI sI sf so}", "backend",
                   job->device.backend->name, "ranks", job->comm.size, "events", replay->inserts + replay->deletes,
                   "resumed_events", replay->resumed_events, "left_out", replay->left_out, "rejected",
                   replay->reader.bad_rows.count, "late", replay->reader.times.dropped, "history_rows",
                   ep_history_length(m), "incremental_wcc_runs", replay->updater.analysis.incremental_runs, "moves",
                   replay->updater.graph.moves, "moved_edges", moved_edges, "batches", replay->updater.graph.batches,
                   "vertices", m->vertices, "edges", m->edges, "seconds", ep_now() - job->started, "phases", phases,
                   "bytes_exchanged", in_nodes + by_mpi, "transport", "node_bytes", in_nodes, "mpi_bytes", by_mpi,
                   "fallback", job->fallback, "collectives", job->comm.collectives, "slices_parsed_ahead",
                   replay->buffers.splits_decoded_ahead, "balance",
                   most_edges ? (double)most_edges * job->comm.size / (double)m->edges : 1.0, "shards", shards);
}

static json_t *describe_inputs(ep_device *device, const ep_input_list *inputs) {
  json_t *all = json_array();
  for (uint64_t k = inputs->lists; k < inputs->names.count; k++) {
    const ep_input_counts *c = &inputs->record.counts[k];
    ep_json_append(&all,
                   json_pack("{so sb sI sI sI sI sI}", "name", ep_json_of_path(device, inputs->names.items[k]), "grown",
                             inputs->origins[k].continues != 0, "events", c->inserts + c->deletes, "inserts",
                             c->inserts, "deletes", c->deletes, "left_out", c->left_out, "rejected", c->rejected));
  }
  return all;
}

// A run of no work has written no shards.
static json_t *describe_run(const ep_replay *replay, const ep_manifest *m, const rank_figures *figures) {
  json_t *report = describe_job(replay, m, figures);
  ep_json_set(&report, "published", json_boolean(m->shards.files.count));
  ep_json_set(&report, "number", m->lineage.number ? json_integer((json_int_t)m->lineage.number) : json_null());
  ep_json_set(&report, "digest", ep_json_of_hash(m->digest));
  ep_json_set(&report, "watermark", ep_json_of_watermark(m));
  ep_json_set(&report, "passed_over", json_integer((json_int_t)replay->inputs.passed_over));
  ep_json_set(&report, "inputs", describe_inputs(&replay->job->device, &replay->inputs));
  return report;
}

ep_status ep_draft_report(ep_output *output, const ep_replay *replay, const ep_manifest *manifest,
                          uint64_t graph_bytes) {
  ep_job *job = replay->job;
  const ep_gpma *gpma = &replay->updater.graph.store.gpma;
  uint64_t rewritten_leaves;
  EP_TRY(ep_gpma_rewritten_leaves(&job->device, gpma, &rewritten_leaves));
  rank_figures mine = {{0},
                       ep_traffic_of(&job->comm).bytes_in_node,
                       ep_traffic_of(&job->comm).bytes_by_mpi,
                       job->device.peak_bytes,
                       graph_bytes,
                       job->device.allocations,
                       gpma->rebuilds,
                       rewritten_leaves,
                       replay->updater.graph.moved_edges},
               *all;
  memcpy(mine.seconds, job->seconds, sizeof mine.seconds);
  EP_TRY(EP_ALLGATHER(&job->comm, all, &mine));
  if (job->comm.rank == 0)
    EP_TRY(ep_json_print(describe_run(replay, manifest, all), output->text.out, 17, &job->error));
  EP_TRY(ep_output_flush(output));
  EP_TRY(ep_output_check(output));
  return job->comm.rank == 0 ? ep_output_file_complete(&output->file) : EP_OK;
}

ep_status ep_say_types(const ep_replay *replay) {
  ep_memstream stream;
  char *text;
  EP_TRY(ep_memstream_open(&stream, &replay->job->error));
  fprintf(stream.out, "ids are %s", ep_describe_ids(&replay->schema));
  for (uint32_t c = 0; c < replay->schema.column_count; c++) {
    const ep_column_spec *column = &replay->schema.columns[c];
    const ep_excerpt name = ep_excerpt_of(ep_text_of(column->name));
    fprintf(stream.out, "%s'%s' %s", c ? ", " : "; columns ", name.text,
            column->typed ? ep_name_type(column->type).text : "all null");
  }
  EP_TRY(ep_memstream_finish(&stream, &replay->job->device, &text, NULL));
  ep_say(replay->job, "%s", text);
  return EP_OK;
}

// Upper bounds, with the slack that each structure may carry, and with the packed copy that writing takes.
enum { EDGE_BYTES = 62, VALUE_BYTES = 10, VERTEX_BYTES = 64, DISTINCT_STRING_BYTES = 32 };
enum { REPEAT_BYTES = 8, EDGE_ID_BYTES = 64 };

static uint64_t bytes_of_edge(const ep_schema *schema) {
  return EDGE_BYTES + VALUE_BYTES * (uint64_t)schema->column_count +
         (schema->parallel            ? REPEAT_BYTES
          : ep_edge_id_column(schema) ? EDGE_ID_BYTES
                                      : 0);
}

void ep_print_dry_run(const ep_replay *replay) {
  const ep_manifest *earlier = replay->earlier;
  const ep_schema *schema = &replay->schema, *attributes = &replay->attributes;
  const uint64_t events = replay->inserts + replay->deletes,
                 edges = earlier->edges + (replay->inserts << schema->undirected);
  const uint64_t edge_bytes = bytes_of_edge(schema);
  ep_erase_progress();
  printf("events   %s (%s inserts, %s deletes), %s bad rows\n", ep_format_count(events).text,
         ep_format_count(replay->inserts).text, ep_format_count(replay->deletes).text,
         ep_format_count(replay->reader.bad_rows.count).text);
  if (*schema->expire)
    printf("expire   %s; %s late events dropped\n", schema->expire, ep_format_count(replay->reader.times.dropped).text);
  if (replay->reading.since || replay->reading.until)
    printf("period   %s events of other times left out\n", ep_format_count(replay->left_out).text);
  printf("ids      %s, %s\n", ep_describe_ids(schema), schema->undirected ? "undirected" : "directed");
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (*schema->roles[role])
      printf("%-8s %s\n", ep_role_names[role], ep_excerpt_of(ep_text_of(schema->roles[role])).text);
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++)
    printf("column   %s: %s, %s\n", ep_excerpt_of(ep_text_of(column->name)).text,
           column->typed ? ep_name_type(column->type).text : "all null", ep_rule_names[column->rule]);
  for (const ep_column_spec *column = attributes->columns; column < attributes->columns + attributes->column_count;
       column++)
    printf("vertex   %s: %s\n", ep_excerpt_of(ep_text_of(column->name)).text,
           column->typed ? ep_name_type(column->type).text : "all null");
  if (replay->vertex_deletes)
    printf("erase    up to %s vertices, and with them the kept versions\n",
           ep_format_count(replay->vertex_deletes).text);
  const ep_job *job = replay->job;
  const uint64_t batch = job->device.peak_bytes + ep_batch_memory(&replay->updater, replay->most_rows) +
                         ep_traffic_of(&job->comm).host_memory;
  printf(
      "memory   up to %s over all ranks, if each insert is a new edge (%s edges of %d B, and %s a rank for a batch);\n",
      ep_format_bytes((double)edges * (double)edge_bytes + (double)batch * job->comm.size).text,
      ep_format_count(edges).text, (int)edge_bytes, ep_format_bytes((double)batch).text);
  printf("         besides, %d B a vertex, and for each distinct string its length and %d B\n", VERTEX_BYTES,
         DISTINCT_STRING_BYTES);
  if (job->comm.size > 1)
    printf("         the batch includes the exchange's buffers; each rank also caches up to %s of ids\n",
           ep_format_bytes((double)ep_cache_bytes(job)).text);
}

ep_status ep_say_traffic(ep_job *job) {
  const ep_traffic mine = ep_traffic_of(&job->comm);
  uint64_t bytes[] = {mine.bytes_in_node, mine.bytes_by_mpi};
  if (job->comm.size == 1) return EP_OK;
  EP_TRY(ep_reduce(&job->comm, bytes, 2, EP_REDUCE_SUM));
  ep_say(job, "between ranks, %s were copied within nodes, and %s went by MPI", ep_format_bytes((double)bytes[0]).text,
         ep_format_bytes((double)bytes[1]).text);
  return EP_OK;
}

// Rank 0's edges and strings stand for every rank's, and the input so far for the rest. Ranks may differ by a half.
void ep_explain_shortfall(const ep_replay *replay) {
  const ep_manifest *earlier = replay->earlier;
  ep_job *job = replay->job;
  const ep_graph *graph = &replay->updater.graph;
  const double ranks = job->comm.size, wanted = (double)job->error.wanted_bytes, share = replay->share_read;
  const double held = (double)graph->store.gpma.count * ranks, old = (double)earlier->edges;
  const double growth = share > 0 && !*graph->schema->expire ? 1 / share : 1;
  const double edges = old + (held > old ? held - old : 0) * growth;
  double bytes = edges * (double)bytes_of_edge(graph->schema) +
                 ((double)earlier->vertices + (double)(graph->vertices - earlier->vertices) * growth) * VERTEX_BYTES +
                 (double)graph->numbering.owned.keys.size * ranks * growth;
  for (const ep_stored_column *c = graph->store.columns; c < graph->store.columns + graph->store.column_count; c++)
    bytes +=
        (double)(c->strings.size + DISTINCT_STRING_BYTES * c->strings.count) * ranks * (held > 0 ? edges / held : 1);
  if (bytes < wanted * ranks) bytes = wanted * ranks;
  const uint64_t enough = ep_max((uint64_t)(1.5 * bytes / (double)job->memory) + 1, (uint64_t)job->comm.size + 1);
  ep_describe(&job->error,
              "out of %s memory: a rank needed %s, and had %s; %s about %s, which %s ranks would hold, each with as "
              "much memory of its own",
              job->device.is_gpu ? "GPU" : "host", ep_format_bytes(wanted).text,
              ep_format_bytes((double)job->memory).text,
              replay->inputs.bytes_in_all || !replay->inserts ? "the whole job needs" : "the input so far needs",
              ep_format_bytes(bytes).text, ep_format_count(enough).text);
}
