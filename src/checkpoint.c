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

// Not collective. A snapshot that can't be read is no run's, and --force may replace it.
static bool holds_run_like_this(ep_run *run, const char *folder, uint64_t *base) {
  const ep_run_record *now = &run->manifest.run;
  ep_snapshot held;
  bool like = ep_snapshot_open(&run->job->device, folder, &held) == EP_OK && held.manifest.run.rules == now->rules &&
              held.manifest.run.input_count == now->input_count;
  for (uint64_t s = 0; like && s < held.manifest.shards.files.count; s++)
    like = ep_check_shard(&held, s, &(uint64_t){0}) == EP_OK;
  *base = held.manifest.run.base;
  ep_snapshot_close(&held);
  return like;
}

// A folder that continues itself has replaced the snapshot that its run began from. Then only a checkpoint can show
// that the same command has been started anew.
static ep_status compare_finished_run(ep_run *run, bool may_replace, ep_snapshot *held, bool *finished) {
  const ep_ingest_options *o = run->options;
  const ep_run_record *now = &run->manifest.run;
  const ep_manifest *m = &held->manifest;
  uint64_t base = 0, checkpoint_base = 0, changed;
  bool like = false, has_own_checkpoint = false;
  if (run->job->comm.rank == 0 && holds_run_like_this(run, o->output, &base)) {
    has_own_checkpoint = holds_run_like_this(run, run->checkpoint_path, &checkpoint_base);
    like = o->from && ep_same_file(o->from, o->output) ? !has_own_checkpoint || checkpoint_base != now->base
                                                       : base == now->base;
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

static ep_status refuse(const ep_run *run, const char *what, const char *name) {
  return EP_FAIL(&run->job->error,
                 "cannot resume from %s: %s%s changed since it was written; go back to what that run had, or delete "
                 "the checkpoint to start from the top",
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
  run->replay.resumed_events = run->replay.inserts + run->replay.deletes;
  ep_say(run->job, "resuming after %s events", ep_spell_count(run->replay.inserts + run->replay.deletes).text);
  return EP_OK;
}

ep_status ep_resume(ep_run *run, bool *resumed, ep_resume_point *point) {
  ep_snapshot checkpoint = {0};
  *resumed = run->job->comm.rank == 0 && ep_has_checkpoint(run);
  EP_TRY(ep_broadcast(&run->job->comm, resumed, sizeof *resumed));
  if (!*resumed) return EP_OK;
  ep_status status = ep_open_snapshot(run->job, run->checkpoint_path, &checkpoint, &(uint64_t){0});
  *point = checkpoint.manifest.resume;
  if (status == EP_OK) status = restore(run, &checkpoint);
  ep_snapshot_close(&checkpoint);
  return status;
}
