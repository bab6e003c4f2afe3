#include "src/report.h"

#include "src/json.h"

typedef struct {
  double seconds[EP_PHASE_COUNT];
  uint64_t bytes_sent, peak_bytes, graph_bytes, allocations, rebuilds, rewritten_leaves;
} rank_figures;

static uint64_t dictionary_bytes(const ep_dictionary *d) {
  return d->index.slots.bytes + d->cells.bytes + d->bytes.bytes;
}

static uint64_t graph_bytes(const ep_graph *graph) {
  const ep_store *store = &graph->store;
  uint64_t bytes = store->gpma.memory.bytes + store->gpma.row_memory.bytes + store->free_records.bytes +
                   dictionary_bytes(&graph->numbering.owned) + graph->numbering.numbers.bytes;
  for (uint32_t c = 0; c < store->column_count; c++)
    bytes += store->columns[c].cells.bytes + store->columns[c].codes.memory.bytes + store->columns[c].nulls.bytes +
             dictionary_bytes(&store->columns[c].strings);
  return bytes;
}

static json_t *describe_job(const ep_replay *replay, const ep_manifest *m, const rank_figures *figures) {
#define NAME_PHASE(name) #name,
  static const char *const phase_names[] = {EP_PHASES(NAME_PHASE)};
  const ep_job *job = replay->reader.job;
  json_t *phases = json_object(), *shards = json_array();
  uint64_t bytes_sent = 0, most_edges = 0;
  for (int phase = 0; phase < EP_PHASE_COUNT; phase++) {
    double sum = 0;
    for (int r = 0; r < job->comm.size; r++) sum += figures[r].seconds[phase];
    ep_json_set(&phases, phase_names[phase], json_real(sum / job->comm.size));
  }
  for (int r = 0; r < job->comm.size; r++) {
    const rank_figures *f = &figures[r];
    bytes_sent += f->bytes_sent;
    most_edges = ep_max(most_edges, m->shards.edges[r]);
    ep_json_append(&shards,
                   json_pack("{sI sI sI sI sI sI sI}", "edges", m->shards.edges[r], "bytes_sent", f->bytes_sent,
                             "peak_memory_bytes", f->peak_bytes, "graph_memory_bytes", f->graph_bytes, "allocations",
                             f->allocations, "rebuilds", f->rebuilds, "rewritten_leaves", f->rewritten_leaves));
  }
  return json_pack("{ss si sI sI sI sI sI sI sI sI sf so sI sf so}", "backend", job->device.backend->name, "ranks",
                   job->comm.size, "events", replay->inserts + replay->deletes, "rejected", replay->reader.bad_rows,
                   "late", replay->reader.times.dropped, "history_rows", replay->history.count, "incremental_wcc_runs",
                   replay->analysis.incremental_runs, "batches", replay->graph->batches, "vertices", m->vertices,
                   "edges", m->edges, "seconds", ep_now() - job->started, "phases", phases, "bytes_exchanged",
                   bytes_sent, "balance", m->edges ? (double)most_edges * job->comm.size / (double)m->edges : 1.0,
                   "shards", shards);
}

ep_status ep_write_report(ep_output *output, const ep_replay *replay, const ep_manifest *manifest) {
  ep_job *job = replay->reader.job;
  const ep_gpma *gpma = &replay->graph->store.gpma;
  rank_figures mine = {{0},
                       job->comm.bytes_sent,
                       job->device.peak_bytes,
                       graph_bytes(replay->graph),
                       job->device.allocations,
                       gpma->rebuilds,
                       gpma->rewritten_leaves},
               *all;
  memcpy(mine.seconds, job->seconds, sizeof mine.seconds);
  EP_TRY(EP_ALLGATHER(&job->comm, all, &mine));
  if (job->comm.rank == 0) EP_TRY(ep_json_print(describe_job(replay, manifest, all), output->text.out, 6, &job->error));
  return ep_output_finish(output);
}

// Upper bounds, with the slack that each structure may carry, and with the packed copy that writing takes.
enum { EDGE_BYTES = 62, VALUE_BYTES = 14, VERTEX_BYTES = 64, DISTINCT_STRING_BYTES = 32 };

void ep_print_dry_run(const ep_replay *replay, const ep_manifest *earlier) {
  const ep_schema *schema = replay->reader.schema;
  const uint64_t events = replay->inserts + replay->deletes,
                 edges = earlier->edges + (replay->inserts << schema->undirected);
  const uint64_t edge_bytes = EDGE_BYTES + VALUE_BYTES * (uint64_t)schema->column_count;
  ep_erase_progress();
  printf("events   %s (%s inserts, %s deletes), %s bad rows\n", ep_spell_count(events).text,
         ep_spell_count(replay->inserts).text, ep_spell_count(replay->deletes).text,
         ep_spell_count(replay->reader.bad_rows).text);
  if (*schema->expire)
    printf("expire   %s; %s late events dropped\n", schema->expire, ep_spell_count(replay->reader.times.dropped).text);
  printf("ids      %s, %s\n", ep_describe_ids(schema), schema->undirected ? "undirected" : "directed");
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    if (*schema->roles[role])
      printf("%-8s %s\n", ep_role_names[role], ep_excerpt_of(ep_text_of(schema->roles[role])).text);
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++)
    printf("column   %s: %s, %s\n", ep_excerpt_of(ep_text_of(column->name)).text,
           column->typed ? ep_name_type(column->type).text : "all null", ep_rule_names[column->rule]);
  printf("memory   up to %s over all ranks, if each insert is a new edge (%s edges of %d B);\n",
         ep_spell_bytes((double)edges * (double)edge_bytes).text, ep_spell_count(edges).text, (int)edge_bytes);
  printf("         besides, %d B a vertex, and for each distinct string its length and %d B\n", VERTEX_BYTES,
         DISTINCT_STRING_BYTES);
}
