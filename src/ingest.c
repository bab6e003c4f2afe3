#include "src/ingest.h"

#include <inttypes.h>
#include <unistd.h>

#include "io/rules.h"
#include "src/load.h"
#include "src/output.h"
#include "src/replay.h"
#include "src/report.h"
#include "src/save.h"

// With --batch, slices shrink to about a batch of rows this long, so that every rank has a part in each batch.
enum { USUAL_ROW_BYTES = 64, SMALLEST_SLICE_BYTES = 1 << 20, GPU_READERS = 12 };

typedef struct {
  ep_job *job;
  const ep_ingest_options *options;
  ep_folder folder; // on rank 0
  ep_output report;
  ep_snapshot earlier; // empty without --from
  ep_schema schema;
  ep_graph graph;
  ep_replay replay;
  ep_manifest manifest;
} ingest;

// A missing last input should not be found out hours into the job.
static ep_status probe_inputs(ingest *g) {
  const ep_ingest_options *o = g->options;
  uint64_t size;
  bool rereadable, all_sized = true;
  if (o->vertices) EP_TRY(ep_probe_input(&g->job->device, o->vertices, &size, &rereadable));
  for (uint64_t k = 0; k < o->inputs.count; k++) {
    EP_TRY(ep_probe_input(&g->job->device, o->inputs.items[k], &size, &rereadable));
    if (o->report && rereadable && ep_same_file(o->report, o->inputs.items[k]))
      return EP_MISUSE(&g->job->error, "--report %s would overwrite an input; name another file", o->report);
    g->replay.bytes_in_all += size;
    all_sized &= rereadable;
  }
  if (!all_sized) g->replay.bytes_in_all = 0;
  return EP_OK;
}

// The folder is locked before the earlier snapshot is read, in case they are the same.
static ep_status prepare(ingest *g) {
  const ep_ingest_options *o = g->options;
  ep_comm *comm = &g->job->comm;
  if (comm->rank == 0) EP_TRY(probe_inputs(g));
  if (comm->rank == 0 && !o->dry_run)
    EP_TRY(ep_folder_claim(comm->device, o->output, o->force || (o->from && ep_same_file(o->from, o->output)),
                           &g->folder));
  if (o->report && !o->dry_run) EP_TRY(ep_output_open(&g->report, comm, o->report));
  EP_TRY(ep_broadcast(comm, g->folder.token, sizeof g->folder.token));
  g->earlier.manifest.schema = ep_empty_schema();
  if (o->from) EP_TRY(ep_open_snapshot(g->job, o->from, &g->earlier, &(uint64_t){0}));
  EP_TRY(ep_inherit_schema(comm->device, &g->earlier.manifest.schema, &o->reading, &g->schema));

  EP_TRY(ep_check_analysis(&o->analysis, &g->schema, &g->job->error));

  ep_reader *reader = &g->replay.reader;
  const uint64_t cores = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / (uint64_t)comm->node_size;
  const uint64_t batch_bytes =
      ep_max(SMALLEST_SLICE_BYTES, ep_min(o->batch, UINT32_MAX) * USUAL_ROW_BYTES / (uint64_t)comm->size);
  *reader = (ep_reader){.job = g->job,
                        .schema = &g->schema,
                        .options = &o->reading,
                        .slice_bytes = ep_min(g->job->slice_bytes, batch_bytes),
                        .skips_bad_rows = o->skip_bad_rows,
                        .most_bad_rows = o->max_errors,
                        .folder = g->folder.path && o->skip_bad_rows ? &g->folder : NULL};
  ep_slicer_init(&reader->slicer, comm->device, comm->rank, comm->size,
                 comm->device->is_gpu ? (int)ep_min(GPU_READERS, ep_max(cores, 3) - 1) : 1);
  g->replay.graph = &g->graph;
  g->replay.dry_run = o->dry_run;
  g->replay.most_events = o->batch;
  g->replay.earlier_events = g->earlier.manifest.inserts + g->earlier.manifest.deletes;
  return EP_OK;
}

static ep_status inherit_inputs(ingest *g) {
  ep_device *device = &g->job->device;
  const ep_applied_inputs *old = &g->earlier.manifest.inputs;
  ep_applied_inputs *all = &g->manifest.inputs;
  const uint64_t room = old->names.count + g->options->inputs.count;
  EP_TRY(EP_LASTING(device, all->names.items, room));
  EP_TRY(EP_LASTING(device, all->sizes, room));
  EP_TRY(EP_LASTING(device, all->fingerprints, room));
  EP_TRY(EP_LASTING(device, all->events, room));
  for (all->names.count = 0; all->names.count < old->names.count; all->names.count++) {
    const uint64_t k = all->names.count;
    all->names.items[k] = old->names.items[k];
    all->sizes[k] = old->sizes[k];
    all->fingerprints[k] = old->fingerprints[k];
    all->events[k] = old->events[k];
  }
  return EP_OK;
}

// Inputs are known by their content. Days without events are all alike, and harmless.
static ep_status record_input(ingest *g, const char *name, const ep_replayed *replayed) {
  ep_applied_inputs *all = &g->manifest.inputs;
  for (uint64_t k = 0; k < all->names.count && replayed->events && !g->options->reapply; k++)
    if (all->fingerprints[k] == replayed->fingerprint)
      return EP_FAIL(&g->job->error,
                     "%s has been applied already, as %s%s; leave it out, or pass --reapply to apply it again", name,
                     all->names.items[k], k < g->earlier.manifest.inputs.names.count ? "" : " in this run");
  const uint64_t k = all->names.count++;
  all->sizes[k] = replayed->size;
  all->fingerprints[k] = replayed->fingerprint;
  all->events[k] = replayed->events;
  return ep_lasting_escaped(&g->job->device, name, &all->names.items[k]);
}

// From the top. The schema keeps the types that earlier attempts found.
static ep_status attempt_replay(ingest *g) {
  const ep_ingest_options *o = g->options;
  ep_replay *replay = &g->replay;
  ep_reader *reader = &replay->reader;
  ep_analysis_free(&replay->analysis);
  ep_graph_free(&g->graph);
  g->graph = ep_graph_make(g->job, &g->schema);
  replay->analysis = ep_analysis_make(&g->graph, &o->analysis);
  replay->history.count = 0;
  if (o->from) EP_TRY(ep_load_history(&g->earlier, &replay->history));
  EP_TRY(ep_inherit_watermark(&g->earlier.manifest, &g->schema, &g->graph.watermark, &g->job->error));
  reader->times = (ep_time_watch){.watermark = g->graph.swept_watermark = g->graph.watermark};
  g->schema.has_ids = g->earlier.manifest.vertices > 0;
  g->schema.decimal_mark = g->earlier.manifest.schema.decimal_mark;
  g->schema.marked_delimiter = g->earlier.manifest.schema.marked_delimiter;
  reader->continuing = o->from != NULL;
  reader->must_restart = reader->has_given_rows = false;
  reader->bad_rows = replay->inserts = replay->deletes = replay->bytes_done = 0;
  if (reader->folder) EP_TRY(ep_folder_start_rejected(reader->folder));
  EP_TRY(inherit_inputs(g));
  if (o->from && !replay->dry_run) EP_TRY(ep_load_graph(&g->graph, &g->earlier));

  ep_replayed replayed;
  replay->progress = ep_start_progress(g->job, "ingesting", "events");
  if (o->vertices) EP_TRY(ep_replay_input(replay, o->vertices, true, &replayed));
  for (uint64_t k = 0; k < o->inputs.count && !reader->must_restart; k++) {
    EP_TRY(ep_replay_input(replay, o->inputs.items[k], false, &replayed));
    if (!reader->must_restart) EP_TRY(record_input(g, o->inputs.items[k], &replayed));
  }
  return EP_OK;
}

// Only the whole input can show that a column is unclear. Reading it again finds the first row that makes it so.
static ep_status refuse_unclear_columns(ingest *g) {
  for (ep_column_spec *column = g->schema.columns; column < g->schema.columns + g->schema.column_count; column++) {
    if (!ep_is_unclear(column)) continue;
    ep_error cure;
    const ep_status status = ep_explain_refusal(column, &cure);
    ep_refuse_column(column);
    g->replay.dry_run = g->replay.quiet = true;
    if (!g->replay.reader.has_read_pipe) EP_TRY(attempt_replay(g));
    ep_describe(&g->job->error, "column '%s': %s", column->name, cure.message);
    return status;
  }
  return EP_OK;
}

static ep_status say_types(ingest *g) {
  ep_draft draft;
  char *text;
  EP_TRY(ep_draft_open(&draft, &g->job->error));
  fprintf(draft.out, "ids are %s", ep_describe_ids(&g->schema));
  for (uint32_t c = 0; c < g->schema.column_count; c++) {
    const ep_column_spec *column = &g->schema.columns[c];
    const ep_excerpt name = ep_excerpt_of(ep_text_of(column->name));
    fprintf(draft.out, "%s'%s' %s", c ? ", " : "; columns ", name.text,
            column->typed ? ep_name_type(column->type).text : "all null");
    if (column->type.kind == EP_FLOAT64 && !column->declared && column->evidence & EP_SAW_ROUNDED_INTEGER)
      ep_say(g->job, "warning: float64 rounds some long integers in '%s'; --type %s=string keeps every digit",
             name.text, name.text);
  }
  EP_TRY(ep_draft_finish(&draft, &g->job->device, &text, NULL));
  ep_say(g->job, "%s", text);
  return EP_OK;
}

// Results stay true while the graph stays as it is.
static ep_status gather_results(ingest *g, char **lines) {
  const ep_manifest *earlier = &g->earlier.manifest;
  ep_results *results = &g->manifest.results;
  const bool unchanged = g->replay.inserts + g->replay.deletes == 0 && g->graph.vertices == earlier->vertices;
  if (unchanged) *results = earlier->results;
  EP_TRY(ep_retype_history(&g->job->device, &g->schema, &g->replay.history));
  EP_TRY(ep_finish_analysis(&g->replay.analysis, results));
  for (ep_algorithm k = 0; k < EP_ALGORITHMS; k++)
    if (earlier->results.has[k] && !results->has[k])
      ep_say(g->job, "the results of %s are out of date, and dropped; --run %s renews them", ep_algorithm_names[k],
             ep_algorithm_names[k]);
  return ep_describe_results(&g->replay.analysis, results, lines);
}

static ep_status run(ingest *g) {
  ep_job *job = g->job;
  const ep_ingest_options *o = g->options;
  const ep_manifest *earlier = &g->earlier.manifest;
  ep_manifest *m = &g->manifest;
  EP_TRY(prepare(g));
  do EP_TRY(attempt_replay(g));
  while (g->replay.reader.must_restart);
  EP_TRY(refuse_unclear_columns(g));
  if (!g->schema.settled && ep_has_column_options(&o->reading))
    ep_say(job, "warning: no input has columns yet, so the options that name columns are not stored; give them again "
                "with the first input that has");
  EP_TRY(ep_graph_check_sums(&g->graph, true));
  if (!o->only_analyzes) EP_TRY(say_types(g));
  if (o->dry_run) {
    if (job->comm.rank == 0) ep_print_dry_run(&g->replay, earlier);
    return EP_OK;
  }

  const uint64_t bad_rows = g->replay.reader.bad_rows;
  m->token = g->folder.token;
  m->inserts = earlier->inserts + g->replay.inserts;
  m->deletes = earlier->deletes + g->replay.deletes;
  m->rejected = earlier->rejected + bad_rows;
  m->codec = o->has_codec ? o->codec : earlier->codec;
  m->late = earlier->late + g->replay.reader.times.dropped;
  char *results;
  EP_TRY(gather_results(g, &results));
  EP_TRY(ep_save_graph(&g->graph, &(ep_result_sources){&g->replay.analysis, &g->earlier, &g->replay.history}, o->output,
                       o->single_file || (o->only_analyzes && ep_is_single_file(earlier)), m));
  EP_TRY(ep_lap(job, EP_PHASE_write));
  // Once the snapshot is published the job must not fail, so the report is written first.
  if (o->report) EP_TRY(ep_write_report(&g->report, &g->replay, m));
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (job->comm.rank != 0) return EP_OK;
  EP_TRY(ep_folder_publish(&g->folder, o->inputs.count > 0));
  if (bad_rows)
    ep_say(job, "skipped %s bad row(s), which are listed in %s/rejected.csv", ep_spell_count(bad_rows).text, o->output);
  if (m->late > earlier->late) ep_say(job, "dropped %s late event(s)", ep_spell_count(m->late - earlier->late).text);
  ep_erase_progress();
  printf("%s: %s vertices, %s edges, digest %016" PRIx64 " (%s events in %.2f s)\n", o->output,
         ep_spell_count(m->vertices).text, ep_spell_count(m->edges).text, m->digest,
         ep_spell_count(g->replay.inserts + g->replay.deletes).text, ep_now() - job->started);
  fputs(results, stdout);
  return EP_OK;
}

ep_status ep_ingest(ep_job *job, const ep_ingest_options *options) {
  ingest g = {.job = job, .options = options};
  // Every rank has stopped writing by the time they agree, so releasing the folder leaves nothing behind.
  const ep_status status = ep_agree(&job->comm, run(&g));
  ep_folder_release(&g.folder);
  ep_output_discard(&g.report);
  ep_slicer_free(&g.replay.reader.slicer);
  ep_analysis_free(&g.replay.analysis);
  ep_buffer_free(&job->device, &g.replay.history.rows);
  ep_graph_free(&g.graph);
  ep_snapshot_close(&g.earlier);
  return status;
}
