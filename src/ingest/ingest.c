#include "src/ingest/ingest.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/schema/rules.h"
#include "io/snapshot/waiting_options.h"
#include "io/system/signals.h"
#include "src/analysis/results.h"
#include "src/graph/balance.h"
#include "src/graph/update.h"
#include "src/ingest/checkpoint.h"
#include "src/ingest/report.h"
#include "src/ingest/restarts.h"
#include "src/ingest/safeguards.h"
#include "src/ingest/stops.h"
#include "src/snapshot/load.h"
#include "src/snapshot/save.h"

// Slices shrink to about a batch of rows this long, so that every rank has a part in each batch, and to a few --every
// steps, so that a signal is soon heard.
enum { USUAL_ROW_BYTES = 64, STEPS_PER_BLOCK = 16, SMALLEST_SLICE_BYTES = 1 << 20, GPU_READERS = 12 };

static void prepare_replay(ep_run *run) {
  const ep_ingest_options *o = run->options;
  const ep_comm *comm = &run->job->comm;
  ep_replay *replay = &run->replay;
  const uint64_t cores = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / (uint64_t)comm->node_size;
  uint64_t events = ep_min(o->batch, UINT32_MAX);
  if (o->analysis.every) events = ep_min(events, ep_min(o->analysis.every, UINT32_MAX) * STEPS_PER_BLOCK);
  replay->reader =
      (ep_reader){.job = run->job,
                  .schema = &run->schema,
                  .options = &run->reading,
                  .slice_bytes = ep_min(run->job->slice_bytes,
                                        ep_max(SMALLEST_SLICE_BYTES, events * USUAL_ROW_BYTES / (uint64_t)comm->size)),
                  .skips_bad_rows = o->skip_bad_rows,
                  .most_bad_rows = o->max_errors,
                  .folder = run->folder.path && o->skip_bad_rows && run->inputs.count ? &run->folder : NULL};
  ep_slicer_init(&replay->reader.slicer, comm->device, comm->rank, comm->size,
                 comm->device->is_gpu ? (int)ep_min(GPU_READERS, ep_max(cores, 3) - 1) : 1);
  replay->graph = &run->graph;
  replay->dry_run = o->dry_run;
  replay->most_events = o->batch;
  replay->earlier_events = run->earlier.manifest.inserts + run->earlier.manifest.deletes;
  replay->earlier_deletes = run->earlier.manifest.deletes;
  replay->applied = &run->manifest.inputs;
}

static ep_status guard_output(ep_run *run, bool *finished) {
  const ep_ingest_options *o = run->options;
  const bool may_replace = o->force || (o->from && ep_same_file(o->from, o->output));
  if (o->resume) EP_TRY(ep_find_finished_run(run, may_replace, finished, &run->manifest));
  return *finished || run->job->comm.rank != 0 ? EP_OK : ep_guard_files(run, may_replace);
}

// The folder is locked before the earlier snapshot is read, in case they are the same.
static ep_status prepare(ep_run *run, bool *finished) {
  const ep_ingest_options *o = run->options;
  const ep_manifest *earlier = &run->earlier.manifest;
  ep_comm *comm = &run->job->comm;
  EP_TRY(ep_probe_inputs(run));
  if (o->from) ep_stay_as_private_as(o->from);
  if (comm->rank == 0 && !o->dry_run) EP_TRY(ep_folder_claim(comm->device, o->output, &run->folder));
  if (!o->dry_run) EP_TRY(ep_lasting_text(comm->device, &run->checkpoint_path, "%s/" EP_CHECKPOINT_NAME, o->output));
  EP_TRY(ep_broadcast(comm, run->folder.token, sizeof run->folder.token));

  run->earlier.manifest.schema = ep_empty_schema();
  if (o->from) EP_TRY(ep_open_snapshot(run->job, o->from, &run->earlier, &(uint64_t){0}));
  const uint64_t base[] = {earlier->digest,   earlier->inserts, earlier->deletes,
                           earlier->rejected, earlier->late,    earlier->watermark};
  run->manifest.run.base = ep_hash_bytes((const uint8_t *)base, sizeof base, ep_hash_schema(&earlier->schema));
  run->reading = o->reading;
  EP_TRY(ep_add_waiting_options(comm->device, &earlier->schema.waiting, &run->reading));
  prepare_replay(run);
  if (!o->dry_run) EP_TRY(guard_output(run, finished));
  if (*finished) return EP_OK;
  EP_TRY(ep_inherit_schema(comm->device, &earlier->schema, &run->reading, &run->schema));
  EP_TRY(ep_check_analysis(&o->analysis, &run->schema, &run->job->error));
  if (o->dry_run) return EP_OK;
  EP_TRY(ep_guard_checkpoint(run, !o->from || !ep_same_file(o->from, o->output) ||
                                      ep_hash_schema(&run->schema) != ep_hash_schema(&earlier->schema)));
  return o->report ? ep_output_open(&run->report, comm, o->report) : EP_OK;
}

static ep_status replay_input(ep_run *run, const ep_resume_point *point) {
  ep_replay *replay = &run->replay;
  const ep_reader *reader = &replay->reader;
  const bool is_list = ep_is_list(run, run->input);
  replay->bytes_done = 0;
  for (uint64_t k = ep_is_list(run, 0); k < run->input; k++) replay->bytes_done += run->manifest.run.sizes[k];
  replay->reader.extent = run->extents[run->input];
  EP_TRY(ep_replay_open(replay, run->inputs.items[run->input], is_list, point));
  run->furthest_input = ep_max(run->furthest_input, run->input);
  if (run->input + 1 == run->inputs.count && !reader->stopped) EP_TRY(ep_refuse_idle_options(run));
  while (!reader->ended) {
    if (!reader->stopped) EP_TRY(ep_replay_block(replay, is_list));
    if (!reader->must_restart && reader->ended && ep_must_stop_now(replay)) EP_TRY(ep_check_input_held_still(run));
    if (reader->must_restart) return EP_OK;
    if (ep_must_stop_now(replay)) return ep_judge_rows(run);
    run->has_news |= !reader->stopped;
    if (!reader->ended && !ep_must_stop(replay)) EP_TRY(ep_offer_checkpoint(run));
  }
  EP_TRY(ep_check_input_held_still(run));
  if (reader->must_restart) return EP_OK;
  run->repeats_earlier = ep_repeats_earlier_run(run);
  if (run->repeats_earlier) return EP_OK;
  EP_TRY(ep_judge_input(run));
  if (reader->must_restart) return EP_OK;
  EP_TRY(ep_replay_finish(replay));
  return ep_record_input(run);
}

// From the current input on, and within that from `point`.
static ep_status replay_inputs(ep_run *run, ep_resume_point point) {
  ep_device *device = &run->job->device;
  ep_reader *reader = &run->replay.reader;
  run->replay.progress = ep_start_progress(run->job, "ingesting", "events");
  run->checkpointed = ep_now();
  while (run->input < run->inputs.count) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const ep_status status = replay_input(run, &point);
    ep_reader_close(reader);
    run->extents[run->input] = reader->extent;
    ep_rewind_scratch(device, mark);
    if (status != EP_OK || reader->must_restart) return status;
    point = (ep_resume_point){0};
    reader->at = point.position;
    run->has_news = true;
    if (++run->input < run->inputs.count) EP_TRY(ep_offer_checkpoint(run));
  }
  return EP_OK;
}

// The schema keeps the types that earlier attempts found.
static ep_status replay_from_the_top(ep_run *run) {
  run->replay.reader.continuing = run->options->from != NULL;
  run->replay.reader.has_given_rows = run->replay.reader.has_widened_late = false;
  run->input = 0;
  run->has_news = true;
  EP_TRY(ep_start_from(run, &run->earlier));
  return replay_inputs(run, (ep_resume_point){0});
}

static ep_status replay_all(ep_run *run) {
  ep_resume_point point;
  if (run->resumes) EP_TRY(ep_resume(run, &point));
  EP_TRY(run->resumes ? replay_inputs(run, point) : replay_from_the_top(run));
  // Scouting reads the rest once more, which a single late value doesn't repay.
  for (uint64_t restarts = 0; run->replay.reader.must_restart; restarts++) {
    if (restarts && run->replay.reader.has_widened_late) EP_TRY(ep_scout_types(run));
    EP_TRY(replay_from_the_top(run));
  }
  return ep_raise(&run->unclear, &run->job->error);
}

static ep_status say_types(ep_run *run) {
  ep_memstream stream;
  char *text;
  EP_TRY(ep_memstream_open(&stream, &run->job->error));
  fprintf(stream.out, "ids are %s", ep_describe_ids(&run->schema));
  for (uint32_t c = 0; c < run->schema.column_count; c++) {
    const ep_column_spec *column = &run->schema.columns[c];
    const ep_excerpt name = ep_excerpt_of(ep_text_of(column->name));
    fprintf(stream.out, "%s'%s' %s", c ? ", " : "; columns ", name.text,
            column->typed ? ep_name_type(column->type).text : "all null");
  }
  EP_TRY(ep_memstream_finish(&stream, &run->job->device, &text, NULL));
  ep_say(run->job, "%s", text);
  return EP_OK;
}

// Results stay true while the graph stays as it is.
static ep_status gather_results(ep_run *run, char **lines) {
  const ep_manifest *earlier = &run->earlier.manifest;
  ep_results *results = &run->manifest.results;
  const bool unchanged = run->replay.inserts + run->replay.deletes == 0 && run->graph.vertices == earlier->vertices;
  EP_TRY(ep_retype_history(&run->job->device, &run->schema, &run->replay.history));
  EP_TRY(ep_finish_analysis(&run->replay.analysis, unchanged ? &earlier->results : &(ep_results){0}, results));
  for (size_t a = 0; a < ep_algorithm_count; a++) {
    const char *name = ep_algorithms[a]->name, *column = ep_algorithms[a]->columns[0].name;
    if (ep_find_vertex_column(&earlier->results, column) && !ep_find_vertex_column(results, column))
      ep_warn(run->job, "the results of %s are out of date, and dropped; --run %s renews them", name, name);
  }
  return ep_describe_results(&run->replay.analysis, lines);
}

static void print_outcome(const ep_run *run, const char *remark) {
  const ep_manifest *m = &run->manifest;
  ep_erase_progress();
  printf("%s: %s vertices, %s edges, digest %016" PRIx64 " (%s)\n", run->options->output,
         ep_format_count(m->vertices).text, ep_format_count(ep_edges_once(m)).text, m->digest, remark);
}

static ep_status publish(ep_run *run) {
  const ep_ingest_options *o = run->options;
  const ep_reader *reader = &run->replay.reader;
  char remark[128];
  if (o->from && !o->inputs.count && !run->folder.rejected) EP_TRY(ep_folder_inherit_rejected(&run->folder, o->from));
  EP_TRY(ep_folder_publish(&run->folder));
  if (run->removes_checkpoint) ep_remove_checkpoint(&run->job->device, run->checkpoint_path);
  if (reader->bad_rows)
    ep_warn(run->job, "skipped %s bad row(s), which are listed in %s/rejected.csv",
            ep_format_count(reader->bad_rows).text, o->output);
  if (reader->times.dropped) ep_warn(run->job, "dropped %s late event(s)", ep_format_count(reader->times.dropped).text);
  snprintf(remark, sizeof remark, "%s events in %.2f s",
           ep_format_count(run->replay.inserts + run->replay.deletes).text, ep_now() - run->job->started);
  print_outcome(run, remark);
  return EP_OK;
}

static ep_status write_snapshot(ep_run *run) {
  ep_job *job = run->job;
  const ep_ingest_options *o = run->options;
  const ep_manifest *earlier = &run->earlier.manifest;
  ep_manifest *m = &run->manifest;
  char *results = "";
  *m = ep_manifest_so_far(run);
  m->token = run->folder.token;
  run->schema.max_leap = ep_lasting_leap(&earlier->schema, &run->schema);
  m->codec = o->has_codec ? o->codec : earlier->codec;
  if (o->only_analyzes) m->run = earlier->run;
  ep_slicer_free(&run->replay.reader.slicer); // writing needs the room
  EP_TRY(ep_graph_settle(&run->graph, &m->edges));
  EP_TRY(ep_even_out(&run->graph));
  const ep_status analyzed = gather_results(run, &results);
  run->replay.reader.stopped = analyzed == EP_STOPPED && run->inputs.count;
  EP_TRY(run->replay.reader.stopped ? ep_offer_checkpoint(run) : analyzed);
  const uint64_t graph_bytes = ep_graph_bytes(&run->graph);
  ep_destination destination = {o->output, o->single_file || (o->only_analyzes && ep_is_single_file(earlier)),
                                run->folder.model};
  EP_TRY(ep_broadcast(&job->comm, &destination.is_private, sizeof destination.is_private));
  ep_packed_edges edges;
  EP_TRY(ep_graph_pack(&run->graph, &edges));
  ep_gpma_free(&job->device, &run->graph.store.gpma);
  EP_TRY(ep_save_graph(&run->graph, &edges,
                       (ep_further_arrays){ep_write_results, &(ep_result_sources){&run->replay.analysis, &run->earlier,
                                                                                  &run->replay.history}},
                       destination, m));
  EP_TRY(ep_lap(job, EP_PHASE_write));

  // Once the snapshot is published the job must not fail, so the report is written first.
  if (o->report) EP_TRY(ep_write_report(&run->report, &run->replay, m, graph_bytes));
  // A signal to a whole pipeline ends its writer too, and that looks like the end of the input.
  if (run->replay.reader.has_read_pipe) EP_TRY(ep_stop_point(&job->error));
  EP_TRY(ep_agree(&job->comm, EP_OK));
  if (job->comm.rank != 0) return EP_OK;
  EP_TRY(publish(run));
  fputs(results, stdout);
  return EP_OK;
}

// A report that is there may be from the job that did the work, so one of no work doesn't replace it.
static ep_status report_no_work(ep_run *run) {
  const char *path = run->options->report;
  struct stat facts;
  bool exists = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size;
  EP_TRY(ep_broadcast(&run->job->comm, &exists, sizeof exists));
  if (exists) {
    ep_say(run->job, "there is no work to report, so %s stays as it is", path);
    return EP_OK;
  }
  ep_manifest m = run->manifest;
  m.shards = (ep_shard_table){0};
  if (!run->report.comm) EP_TRY(ep_output_open(&run->report, &run->job->comm, path));
  return ep_write_report(&run->report, &run->replay, &m, 0);
}

static ep_status ingest(ep_run *run) {
  ep_job *job = run->job;
  const ep_ingest_options *o = run->options;
  bool finished = false;
  EP_TRY(prepare(run, &finished));
  if (!finished) EP_TRY(replay_all(run));
  if (run->repeats_earlier) run->manifest = run->earlier.manifest;
  if (finished || run->repeats_earlier) {
    if (o->report) EP_TRY(report_no_work(run));
    if (job->comm.rank != 0) return EP_OK;
    if (run->repeats_earlier) ep_remove_checkpoint(&job->device, run->checkpoint_path);
    print_outcome(run, "this run has finished already");
    return EP_OK;
  }
  if (job->comm.rank == 0) EP_TRY(ep_refuse_empty_inputs(run));
  EP_TRY(ep_graph_check_sums(&run->graph, true));
  if (!o->only_analyzes) EP_TRY(say_types(run));
  if (!o->dry_run) return write_snapshot(run);
  if (job->comm.rank == 0) ep_print_dry_run(&run->replay, &run->earlier.manifest);
  return EP_OK;
}

ep_status ep_ingest(ep_job *job, const ep_ingest_options *options) {
  ep_run run = {.job = job, .options = options};
  // Every rank has stopped writing by the time they agree, so releasing the folder leaves nothing behind.
  const ep_status status = ep_agree(&job->comm, ingest(&run));
  if (status == EP_FAILED && job->comm.rank == 0 && job->error.wanted_bytes && run.graph.job)
    ep_explain_shortfall(&run.replay, &run.earlier.manifest);
  ep_folder_release(&run.folder);
  ep_output_discard(&run.report);
  ep_slicer_free(&run.replay.reader.slicer);
  ep_analysis_free(&run.replay.analysis);
  ep_history_free(&job->device, &run.replay.history);
  ep_graph_free(&run.graph);
  ep_snapshot_close(&run.earlier);
  return status;
}
