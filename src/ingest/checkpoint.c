#include "src/ingest/checkpoint.h"

#include "io/system/signals.h"
#include "src/analysis/results.h"
#include "src/graph/update.h"
#include "src/snapshot/load.h"
#include "src/snapshot/save.h"

static bool has_checkpoint(const ep_run *run) {
  return ep_holds_snapshot(run->checkpoint_path);
}

static ep_status in_the_way(const ep_run *run) {
  return EP_FAIL(&run->job->error, "%s/" EP_INDEX_NAME " is damaged, or the folder is no checkpoint; move it away",
                 run->checkpoint_path);
}

static ep_status describe_point(ep_run *run, ep_resume_point *point) {
  const ep_reader *reader = &run->replay.reader;
  const uint32_t columns = run->schema.column_count;
  uint64_t *overflowed;
  *point = (ep_resume_point){.input = run->input,
                             .events = reader->survey.inserts + reader->survey.deletes,
                             .position = reader->at,
                             .has_given_rows = reader->has_given_rows,
                             .continuing = reader->continuing,
                             .inherited_ids = run->schema.inherited_ids,
                             .furthest_input = run->furthest_input,
                             .kinds_of_text = reader->kinds_of_text,
                             .stale = ""};
  if (reader->at.offset) {
    point->survey = reader->survey;
    point->looks = reader->binding.looks;
    point->field_count = reader->binding.field_count;
    point->sightings = reader->sightings;
    point->grown_from = run->replay.grown_from;
    if (run->replay.conflict.found) point->stale = run->replay.conflict.words;
  }
  EP_TRY(EP_HOST_SCRATCH(&run->job->device, overflowed, columns));
  for (uint32_t c = 0; c < columns; c++) overflowed[c] = run->graph.store.columns[c].overflowed;
  EP_TRY(ep_reduce(&run->job->comm, overflowed, columns, EP_REDUCE_OR));
  point->columns = overflowed;
  for (uint32_t c = 0; c < columns; c++)
    point->columns[c] = ep_pack_column_state(&run->schema.columns[c], overflowed[c]);
  return EP_OK;
}

static ep_status save_checkpoint(ep_run *run, ep_folder *folder) {
  ep_comm *comm = &run->job->comm;
  ep_manifest m = ep_manifest_so_far(run);
  if (comm->rank == 0) EP_TRY(ep_folder_claim(comm->device, run->checkpoint_path, folder));
  if (comm->rank == 0 && has_checkpoint(run) && !ep_peek_is_checkpoint(comm->device, folder->index_path))
    return in_the_way(run);
  if (run->folder.model) folder->model = run->folder.model;
  ep_destination destination = {.folder = run->checkpoint_path, .is_private = folder->model};
  EP_TRY(ep_broadcast(comm, folder->token, sizeof folder->token));
  EP_TRY(ep_broadcast(comm, &destination.is_private, sizeof destination.is_private));
  m.token = folder->token;
  EP_TRY(describe_point(run, &m.resume));
  if (run->folder.rejected) EP_TRY(ep_folder_keep_rejected(&run->folder, folder, &m.resume.rejected_hash));
  EP_TRY(ep_retype_history(comm->device, &run->schema, &run->replay.history));
  ep_packed_edges edges;
  EP_TRY(ep_graph_pack(&run->graph, &edges));
  EP_TRY(ep_save_graph(&run->graph, &edges,
                       (ep_further_arrays){ep_write_results, &(ep_result_sources){.history = &run->replay.history}},
                       destination, &m));
  EP_TRY(ep_agree(comm, EP_OK));
  return comm->rank == 0 ? ep_folder_publish_checkpoint(folder) : EP_OK;
}

// All that it allocates is given back, since a job may write any number of them.
static ep_status write_checkpoint(ep_run *run) {
  ep_job *job = run->job;
  ep_folder folder = {0};
  EP_TRY(ep_graph_settle(&run->graph, &(uint64_t){0}));
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  const ep_arena_mark lasting = job->device.lasting.top;
  const ep_status status = ep_agree(&job->comm, save_checkpoint(run, &folder));
  ep_folder_release(&folder);
  ep_arena_rewind(&job->device.lasting, lasting);
  ep_rewind_scratch(&job->device, mark);
  run->checkpointed = ep_now();
  run->has_news = false;
  return status;
}

ep_status ep_offer_checkpoint(ep_run *run) {
  ep_job *job = run->job;
  const ep_ingest_options *o = run->options;
  const bool stopped = run->replay.reader.stopped;
  bool due = stopped;
  if (run->replay.dry_run) return stopped ? ep_stopped(&job->error) : EP_OK;
  // The store is made for the schema's columns, so a run that goes on must know them first.
  if (!stopped && o->checkpoints && run->schema.settled) {
    due = ep_now() - run->checkpointed >= o->checkpoint_seconds;
    EP_TRY(ep_broadcast(&job->comm, &due, sizeof due));
  }
  if (due && run->has_news) EP_TRY(write_checkpoint(run));
  const ep_formatted events = ep_format_count(run->replay.inserts + run->replay.deletes);
  if (due && !stopped) ep_say(job, "checkpoint after %s events", events.text);
  if (!stopped) return EP_OK;
  ep_describe(&job->error, "%s holds the first %s events; continue with --resume", run->checkpoint_path, events.text);
  return EP_STOPPED;
}

// Not collective. A snapshot that can't be read is no run's, and --force may replace it.
static bool holds_run_like_this(ep_run *run, const char *folder, bool by_path, uint64_t *base) {
  const ep_run_record *now = &run->manifest.run;
  ep_snapshot held;
  bool like = ep_snapshot_open(&run->job->device, folder, &held) == EP_OK && held.manifest.run.rules == now->rules &&
              held.manifest.run.input_count == now->input_count;
  for (uint64_t k = 0; like && by_path && k < held.manifest.run.paths.count; k++)
    like = strcmp(held.manifest.run.paths.items[k], now->paths.items[k]) == 0;
  for (uint64_t s = 0; like && s < held.manifest.shards.files.count; s++)
    like = ep_check_shard(&held, s, &(uint64_t){0}) == EP_OK;
  *base = held.manifest.run.base;
  ep_snapshot_close(&held);
  return like;
}

// A folder that continues itself has replaced the snapshot that its run began from. Then only a checkpoint can show
// that the same command has been started anew, and only its path tells a day's log from one with the same text.
static ep_status compare_finished_run(ep_run *run, bool may_replace, ep_snapshot *held, bool *finished) {
  const ep_ingest_options *o = run->options;
  const ep_run_record *now = &run->manifest.run;
  const ep_manifest *m = &held->manifest;
  uint64_t base = 0, checkpoint_base = 0, changed;
  const bool continues_itself = o->from && ep_same_file(o->from, o->output);
  bool like = false, has_own_checkpoint = false;
  if (run->job->comm.rank == 0 && holds_run_like_this(run, o->output, continues_itself, &base)) {
    has_own_checkpoint = holds_run_like_this(run, run->checkpoint_path, false, &checkpoint_base);
    like = continues_itself ? !has_own_checkpoint || checkpoint_base != now->base : base == now->base;
  }
  like &= now->input_count || !may_replace; // resharding again does no harm
  for (uint64_t k = 0; k < now->input_count; k++)
    like &= now->stamps[k] || !may_replace; // comparing would use a pipe up
  EP_TRY(ep_broadcast(&run->job->comm, &like, sizeof like));
  if (!like) return EP_OK;
  EP_TRY(ep_open_snapshot(run->job, o->output, held, &(uint64_t){0}));
  if ((o->has_codec && memcmp(&o->codec, &m->codec, sizeof o->codec) != 0) || (o->single_file && !ep_is_single_file(m)))
    return EP_OK;
  EP_TRY(ep_find_changed_input(run, &m->run, now->input_count, &m->schema, &changed));
  *finished = changed == now->input_count;
  if (*finished && has_own_checkpoint && checkpoint_base == base)
    ep_remove_checkpoint(&run->job->device, run->checkpoint_path);
  return EP_OK;
}

ep_status ep_find_finished_run(ep_run *run, bool may_replace, bool *finished, ep_manifest *manifest) {
  ep_snapshot held = {0};
  *finished = false;
  const ep_status status = compare_finished_run(run, may_replace, &held, finished);
  if (*finished) *manifest = held.manifest;
  ep_snapshot_close(&held);
  return status;
}

// What has been applied is compared by its bytes, later on. The rest may be a staged copy of the same name, if there
// is anything to compare. Without --resume a pipe must not be used up.
static bool may_be_same_input(const ep_run *run, const ep_manifest *m, uint64_t k) {
  const ep_run_record *now = &run->manifest.run, *then = &m->run;
  const uint64_t begun = m->resume.input + (m->resume.position.offset > 0);
  const bool are_files = now->stamps[k] && then->stamps[k];
  if (are_files ? now->sizes[k] != then->sizes[k] : !run->options->resume) return false;
  if (k < begun || (are_files && now->stamps[k] == then->stamps[k])) return true;
  const char *path = now->paths.items[k], *old = then->paths.items[k];
  return begun ? strcmp(basename(path), basename(old)) == 0 : strcmp(path, old) == 0;
}

// A pipe is compared as the run goes on with it.
static ep_status compare_current_input(ep_run *run, const ep_manifest *m, bool *same) {
  const ep_resume_point *point = &m->resume;
  const uint64_t k = point->input, stamp = point->position.offset ? run->manifest.run.stamps[k] : 0;
  ep_reader *reader = &run->replay.reader;
  *same = !stamp || stamp == m->run.stamps[k];
  if (*same) return EP_OK;
  EP_TRY(ep_skim_input(reader, &m->schema, run->inputs.items[k], ep_is_list(run, k), (ep_extent){0},
                       point->position.offset));
  *same = ep_has_read_the_same(&reader->at, &point->position);
  return EP_OK;
}

// Says in `difference` what sets the checkpoint's run apart from this one, if anything.
static ep_status compare_runs(ep_run *run, const ep_manifest *m, ep_error *difference) {
  const ep_run_record *now = &run->manifest.run, *then = &m->run;
  const ep_resume_point *point = &m->resume;
  const char *what = m->version != EP_FORMAT_VERSION         ? "the release of edgepack has"
                     : then->rules != now->rules             ? "the rules in the options have"
                     : then->base != now->base               ? "the snapshot of --from has"
                     : then->input_count != now->input_count ? "the number of inputs has"
                                                             : NULL;
  uint64_t changed = 0;
  *difference->message = 0;
  if (what) ep_describe(difference, "%s", what);
  if (what) return EP_OK;
  while (changed < now->input_count && may_be_same_input(run, m, changed)) changed++;
  if (changed == now->input_count) {
    EP_TRY(ep_find_changed_input(run, then, point->input, &m->schema, &changed));
    bool same = changed == point->input;
    if (same) EP_TRY(compare_current_input(run, m, &same));
    if (same) return EP_OK;
  }
  ep_describe(difference, "%s has", run->inputs.items[changed]);
  return EP_OK;
}

// A job may have died between publishing its snapshot and removing its checkpoint.
static bool is_left_over(ep_run *run, const ep_run_record *checkpoint) {
  ep_snapshot held;
  const ep_run_record *finished = &held.manifest.run;
  const bool same = ep_snapshot_open(&run->job->device, run->options->output, &held) == EP_OK &&
                    finished->rules == checkpoint->rules && finished->base == checkpoint->base &&
                    finished->input_count == checkpoint->input_count &&
                    memcmp(finished->stamps, checkpoint->stamps, finished->input_count * sizeof *finished->stamps) == 0;
  ep_snapshot_close(&held);
  return same;
}

static ep_status judge_checkpoint(ep_run *run, ep_snapshot *checkpoint) {
  const ep_ingest_options *o = run->options;
  const ep_manifest *m = &checkpoint->manifest;
  ep_comm *comm = &run->job->comm;
  ep_error difference;
  EP_TRY(ep_open_snapshot(run->job, run->checkpoint_path, checkpoint, &(uint64_t){0}));
  EP_TRY(compare_runs(run, m, &difference));
  run->resumes = o->resume && !*difference.message;
  if (!*difference.message || o->force) return EP_OK;
  bool left_over = comm->rank == 0 && is_left_over(run, &m->run);
  EP_TRY(ep_broadcast(comm, &left_over, sizeof left_over));
  if (left_over) return EP_OK;
  const char *input = m->resume.input < m->run.paths.count ? m->run.paths.items[m->resume.input] : "its inputs";
  if (o->resume)
    return EP_FAIL(&run->job->error,
                   "cannot resume from %s: %s changed since it was written, in a run that has not finished %s; go back "
                   "to what that run had, or pass --force to give it up",
                   run->checkpoint_path, difference.message, input);
  return EP_MISUSE(&run->job->error,
                   "%s holds the checkpoint of a run that has not finished %s; finish it first, with its own command "
                   "and --resume, or pass --force to give it up",
                   o->output, input);
}

ep_status ep_guard_checkpoint(ep_run *run, bool changes_base) {
  const ep_ingest_options *o = run->options;
  ep_device *device = &run->job->device;
  const char *index;
  enum { NONE, CHECKPOINT, OTHER } held = NONE;
  run->removes_checkpoint = run->inputs.count || changes_base;
  EP_TRY(ep_lasting_text(device, &index, "%s/" EP_INDEX_NAME, run->checkpoint_path));
  if (run->job->comm.rank == 0 && has_checkpoint(run)) held = ep_peek_is_checkpoint(device, index) ? CHECKPOINT : OTHER;
  EP_TRY(ep_broadcast(&run->job->comm, &held, sizeof held));
  if (held == OTHER && o->resume && run->inputs.count) return in_the_way(run);
  if (held != CHECKPOINT || !run->removes_checkpoint || (o->force && !o->resume)) return EP_OK;
  ep_snapshot checkpoint = {0};
  const ep_status status = judge_checkpoint(run, &checkpoint);
  ep_snapshot_close(&checkpoint);
  return status;
}

static ep_status restore(ep_run *run, ep_snapshot *checkpoint) {
  const ep_manifest *m = &checkpoint->manifest;
  const ep_resume_point *point = &m->resume;
  const uint32_t columns = m->schema.column_count;
  ep_device *device = &run->job->device;
  ep_reader *reader = &run->replay.reader;
  const ep_manifest *earlier = &run->earlier.manifest;
  if (m->rejected - earlier->rejected > (reader->skips_bad_rows ? reader->most_bad_rows : 0) ||
      (m->late > earlier->late && !run->schema.drops_late))
    return EP_FAIL(device->error,
                   "cannot resume from %s: it has passed over rows that --on-error, --max-errors or --late no longer "
                   "allow; go back to what that run had, or leave out --resume to start from the top",
                   run->checkpoint_path);

  bool *overflowed;
  const ep_schema given = run->schema;
  run->schema = m->schema;
  run->schema.drops_late = given.drops_late;
  run->schema.max_leap = given.max_leap;
  run->schema.inherited_ids = point->inherited_ids;
  EP_TRY(EP_LASTING(device, run->schema.columns, columns));
  EP_TRY(EP_HOST_SCRATCH(device, overflowed, columns));
  for (uint32_t c = 0; c < columns; c++) {
    run->schema.columns[c] = m->schema.columns[c];
    ep_unpack_column_state(point->columns[c], &run->schema.columns[c], &overflowed[c]);
  }
  EP_TRY(ep_start_from(run, checkpoint));
  if (run->schema.settled) EP_TRY(ep_graph_settle(&run->graph, &(uint64_t){0}));
  for (uint32_t c = 0; c < columns; c++) run->graph.store.columns[c].overflowed = overflowed[c];
  if (reader->folder && point->rejected_hash)
    EP_TRY(ep_folder_take_rejected(reader->folder, run->checkpoint_path, m->token, point->rejected_hash));

  reader->has_given_rows = point->has_given_rows;
  reader->continuing = point->continuing;
  reader->kinds_of_text = point->kinds_of_text;
  run->input = point->input;
  run->furthest_input = point->furthest_input;
  memcpy(run->manifest.run.fingerprints, m->run.fingerprints, run->input * sizeof *m->run.fingerprints);
  reader->trusts_input = true;
  run->has_news = false;
  run->replay.resumed_events = run->replay.inserts + run->replay.deletes;
  ep_say(run->job, "resuming after %s events", ep_format_count(run->replay.inserts + run->replay.deletes).text);
  return EP_OK;
}

ep_status ep_resume(ep_run *run, ep_resume_point *point) {
  ep_snapshot checkpoint = {0};
  ep_status status = ep_open_snapshot(run->job, run->checkpoint_path, &checkpoint, &(uint64_t){0});
  *point = checkpoint.manifest.resume;
  if (status == EP_OK) status = restore(run, &checkpoint);
  ep_snapshot_close(&checkpoint);
  return status;
}
