#include "src/checkpoint.h"

#include "io/stop.h"
#include "src/load.h"
#include "src/save.h"

bool ep_has_checkpoint(const ep_run *run) {
  return ep_holds_snapshot(run->checkpoint_path);
}

static ep_status in_the_way(const ep_run *run) {
  return EP_FAIL(&run->job->error, "%s holds something other than a sound checkpoint; move it away",
                 run->checkpoint_path);
}

static ep_status describe_point(ep_run *run, ep_resume_point *point) {
  const ep_reader *reader = &run->replay.reader;
  const uint32_t columns = run->schema.column_count;
  uint64_t *overflowed;
  *point = (ep_resume_point){.input = run->input,
                             .events = run->replay.events,
                             .position = reader->at,
                             .has_given_rows = reader->has_given_rows,
                             .continuing = reader->continuing,
                             .inherited_ids = run->schema.inherited_ids};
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
  if (comm->rank == 0 && ep_has_checkpoint(run) && !ep_peek_is_checkpoint(comm->device, folder->index_path))
    return in_the_way(run);
  EP_TRY(ep_broadcast(comm, folder->token, sizeof folder->token));
  m.token = folder->token;
  EP_TRY(describe_point(run, &m.resume));
  if (run->folder.rejected) EP_TRY(ep_folder_keep_rejected(&run->folder, folder, &m.resume.rejected_bytes));
  EP_TRY(ep_retype_history(comm->device, &run->schema, &run->replay.history));
  EP_TRY(ep_save_graph(&run->graph, &(ep_result_sources){.history = &run->replay.history}, run->checkpoint_path, false,
                       &m));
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
  const ep_spelled events = ep_spell_count(run->replay.inserts + run->replay.deletes);
  if (due && !stopped) ep_say(job, "checkpoint after %s events", events.text);
  if (!stopped) return EP_OK;
  ep_describe(&job->error, "%s holds the first %s events; continue with --resume", run->checkpoint_path, events.text);
  return EP_STOPPED;
}

static ep_status open_if_there(ep_run *run, const char *folder, ep_snapshot *snapshot) {
  bool there = run->job->comm.rank == 0 && ep_holds_snapshot(folder);
  EP_TRY(ep_broadcast(&run->job->comm, &there, sizeof there));
  return there ? ep_open_snapshot(run->job, folder, snapshot, &(uint64_t){0}) : EP_OK;
}

// A folder that continues itself has replaced the snapshot that its run began from. Then only a checkpoint can show
// that the same command has been started anew.
static ep_status compare_finished_run(ep_run *run, bool may_replace, ep_snapshot *held, ep_snapshot *checkpoint,
                                      bool *finished) {
  const ep_ingest_options *o = run->options;
  const ep_run_record *now = &run->manifest.run, *then = &held->manifest.run;
  const bool in_place = o->from && ep_same_file(o->from, o->output);
  EP_TRY(open_if_there(run, o->output, held));
  if (then->rules != now->rules || then->input_count != now->input_count || (!in_place && then->base != now->base) ||
      (o->has_codec && memcmp(&o->codec, &held->manifest.codec, sizeof o->codec) != 0))
    return EP_OK;
  if (in_place) EP_TRY(open_if_there(run, run->checkpoint_path, checkpoint));
  if (checkpoint->folder && checkpoint->manifest.run.base == now->base) return EP_OK;
  for (uint64_t k = 0; k < now->input_count; k++)
    if (may_replace && !now->stamps[k]) return EP_OK; // comparing a pipe would use it up
  uint64_t changed;
  EP_TRY(ep_find_changed_input(run, then, then->input_count, &held->manifest.schema, &changed));
  *finished = changed == then->input_count;
  return EP_OK;
}

ep_status ep_find_finished_run(ep_run *run, bool may_replace, bool *finished, ep_manifest *manifest) {
  ep_snapshot held = {0}, checkpoint = {0};
  *finished = false;
  const ep_status status = compare_finished_run(run, may_replace, &held, &checkpoint, finished);
  if (*finished) *manifest = held.manifest;
  ep_snapshot_close(&held);
  ep_snapshot_close(&checkpoint);
  return status;
}

static ep_status refuse(const ep_run *run, const char *what, const char *name) {
  return EP_FAIL(&run->job->error,
                 "cannot resume from %s: %s%s changed since it was written; go back to what that run had, or leave out "
                 "--resume to start from the top",
                 run->checkpoint_path, what, name);
}

static ep_status check_same_run(ep_run *run, const ep_manifest *m) {
  const ep_run_record *now = &run->manifest.run, *then = &m->run;
  const ep_reader *reader = &run->replay.reader;
  const ep_manifest *earlier = &run->earlier.manifest;
  if (!m->resume.columns) return in_the_way(run);
  if (then->rules != now->rules) return refuse(run, "the rules in the options have", "");
  if (then->base != now->base) return refuse(run, "the snapshot of --from has", "");
  if (m->rejected - earlier->rejected > (reader->skips_bad_rows ? reader->most_bad_rows : 0) ||
      (m->late > earlier->late && !run->schema.drops_late))
    return refuse(run, "--on-error, --max-errors or --late has", "");
  if (then->input_count != now->input_count) return refuse(run, "the number of inputs has", "");
  for (uint64_t k = 0; k < now->input_count; k++)
    if (now->stamps[k] && then->stamps[k] && now->sizes[k] != then->sizes[k])
      return refuse(run, run->inputs.items[k], " has");
  uint64_t changed;
  EP_TRY(ep_find_changed_input(run, then, m->resume.input, &m->schema, &changed));
  return changed < m->resume.input ? refuse(run, run->inputs.items[changed], " has") : EP_OK;
}

static ep_status restore(ep_run *run, ep_snapshot *checkpoint) {
  const ep_manifest *m = &checkpoint->manifest;
  const ep_resume_point *point = &m->resume;
  const uint32_t columns = m->schema.column_count;
  ep_device *device = &run->job->device;
  ep_reader *reader = &run->replay.reader;
  EP_TRY(check_same_run(run, m));

  bool *overflowed;
  const bool drops_late = run->schema.drops_late;
  run->schema = m->schema;
  run->schema.drops_late = drops_late;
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
  if (reader->folder && point->rejected_bytes)
    EP_TRY(ep_folder_take_rejected(reader->folder, run->checkpoint_path, m->token, point->rejected_bytes));

  reader->has_given_rows = point->has_given_rows;
  reader->continuing = point->continuing;
  run->input = point->input;
  memcpy(run->manifest.run.fingerprints, m->run.fingerprints, run->input * sizeof *m->run.fingerprints);
  reader->trusts_input = run->input < run->inputs.count && m->run.stamps[run->input] &&
                         m->run.stamps[run->input] == run->manifest.run.stamps[run->input];
  run->has_news = false;
  ep_say(run->job, "resuming after %s events", ep_spell_count(run->replay.inserts + run->replay.deletes).text);
  return EP_OK;
}

ep_status ep_resume(ep_run *run, bool *resumed, ep_resume_point *point) {
  ep_snapshot checkpoint = {0};
  ep_status status = open_if_there(run, run->checkpoint_path, &checkpoint);
  *resumed = checkpoint.folder != NULL;
  *point = checkpoint.manifest.resume;
  if (status == EP_OK && *resumed) status = restore(run, &checkpoint);
  ep_snapshot_close(&checkpoint);
  return status;
}
