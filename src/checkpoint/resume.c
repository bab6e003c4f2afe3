#include "src/checkpoint/resume.h"

#include "src/checkpoint/same_run.h"
#include "src/replay/vertex_input.h"
#include "src/snapshot/load.h"

// A pipe is compared as the run goes on with it.
static ep_status compare_current_input(ep_replay *replay, const ep_manifest *m, bool *same) {
  const ep_resume_point *point = &m->resume;
  const uint64_t k = point->input, stamp = point->position.offset ? replay->inputs.record.stamps[k] : 0;
  ep_reader *reader = &replay->reader;
  *same = !stamp || stamp == m->run.stamps[k];
  if (*same) return EP_OK;
  EP_TRY(ep_skim_input(reader, &m->schema, ep_input_at(&replay->inputs, k), (ep_extent){0}, point->position.offset));
  *same = ep_has_read_the_same(&reader->at, &point->position);
  return EP_OK;
}

// Says in `difference` what sets the checkpoint's run apart from this one, if anything.
static ep_status compare_runs(ep_replay *replay, const ep_manifest *m, ep_error *difference) {
  const ep_run_record *now = &replay->inputs.record, *then = &m->run;
  const ep_resume_point *point = &m->resume;
  const char *what = m->version != EP_FORMAT_VERSION ? "the release of edgepack has" : ep_find_other_command(now, then);
  *difference->message = 0;
  if (what) ep_describe(difference, "%s", what);
  if (what) return EP_OK;
  uint64_t changed = ep_find_other_input(now, then, point, replay->options->resume);
  if (changed == now->input_count) {
    EP_TRY(ep_find_changed_input(&replay->inputs, &replay->reader, then, point->input, &m->schema, &changed));
    bool same = changed == point->input;
    if (same) EP_TRY(compare_current_input(replay, m, &same));
    if (same) return EP_OK;
  }
  ep_describe(difference, "%s has", replay->inputs.names.items[changed]);
  return EP_OK;
}

// A job may have died between publishing its snapshot and removing its checkpoint.
static bool is_written_by(ep_device *device, const char *folder, const ep_run_record *run) {
  ep_snapshot held;
  const bool same = ep_snapshot_open(device, folder, &held) == EP_OK && ep_is_same_run(&held.manifest.run, run);
  ep_snapshot_close(&held);
  return same;
}

void ep_remove_left_over_checkpoint(const ep_checkpointer *c, const ep_replay *replay) {
  ep_device *device = &replay->job->device;
  if (!ep_holds_snapshot(c->path) || is_written_by(device, c->path, &replay->earlier->run))
    ep_remove_checkpoint(device, c->path);
}

static ep_status judge_checkpoint(ep_checkpointer *c, ep_replay *replay, ep_snapshot *checkpoint) {
  const ep_ingest_options *o = replay->options;
  const ep_manifest *m = &checkpoint->manifest;
  ep_comm *comm = &replay->job->comm;
  ep_error difference;
  EP_TRY(ep_open_snapshot(replay->job, c->path, checkpoint, &(uint64_t){0}));
  EP_TRY(compare_runs(replay, m, &difference));
  c->resumes = o->resume && !*difference.message;
  if (!*difference.message || o->force || (o->append && ep_covers_run(&replay->inputs.record, &m->run))) return EP_OK;
  bool left_over = comm->rank == 0 && is_written_by(comm->device, o->output, &m->run);
  EP_TRY(ep_broadcast(comm, &left_over, sizeof left_over));
  if (left_over) return EP_OK;
  const char *input = m->resume.input < m->run.paths.count ? m->run.paths.items[m->resume.input] : "its inputs";
  if (o->resume)
    return EP_FAIL(&replay->job->error,
                   "cannot resume from %s: %s changed since it was written, in a run that has not finished %s; go back "
                   "to what that run had, or pass --force to give it up",
                   c->path, difference.message, input);
  return EP_MISUSE(&replay->job->error,
                   "%s holds the checkpoint of a run that has not finished %s; finish it first, with its own command "
                   "and --resume, or pass --force to give it up",
                   o->output, input);
}

ep_status ep_guard_checkpoint(ep_checkpointer *c, ep_replay *replay, bool changes_base) {
  const ep_ingest_options *o = replay->options;
  ep_device *device = &replay->job->device;
  const char *index;
  enum { NONE, CHECKPOINT, OTHER } held = NONE;
  c->is_superseded = replay->inputs.names.count || changes_base;
  EP_TRY(ep_lasting_text(device, &index, "%s/" EP_INDEX_NAME, c->path));
  if (replay->job->comm.rank == 0 && ep_holds_snapshot(c->path))
    held = ep_peek_is_checkpoint(device, index) ? CHECKPOINT : OTHER;
  EP_TRY(ep_broadcast(&replay->job->comm, &held, sizeof held));
  if (held == OTHER && o->resume && replay->inputs.names.count)
    return ep_refuse_checkpoint_folder(c, &replay->job->error);
  if (held != CHECKPOINT || !c->is_superseded || (o->force && !o->resume)) return EP_OK;
  ep_snapshot checkpoint = {0};
  const ep_status status = judge_checkpoint(c, replay, &checkpoint);
  ep_snapshot_close(&checkpoint);
  return status;
}

static ep_status restore(ep_checkpointer *c, ep_replay *replay, ep_snapshot *checkpoint) {
  const ep_manifest *m = &checkpoint->manifest;
  const ep_resume_point *point = &m->resume;
  const uint32_t columns = m->schema.column_count;
  ep_device *device = &replay->job->device;
  ep_reader *reader = &replay->reader;
  const ep_manifest *earlier = replay->earlier;
  if (m->rejected - earlier->rejected > (reader->bad_rows.skips ? reader->bad_rows.most : 0) ||
      (m->late > earlier->late && !replay->schema.drops_late))
    return EP_FAIL(device->error,
                   "cannot resume from %s: it has passed over rows that --on-error, --max-errors or --late no longer "
                   "allow; go back to what that run had, or leave out --resume to start from the top",
                   c->path);

  bool *overflowed;
  const ep_schema given = replay->schema;
  replay->schema = m->schema;
  replay->schema.drops_late = given.drops_late;
  replay->schema.max_leap = given.max_leap;
  replay->schema.inherited_ids = point->inherited_ids;
  EP_TRY(EP_LASTING(device, replay->schema.columns, columns));
  EP_TRY(EP_HOST_SCRATCH(device, overflowed, columns));
  for (uint32_t k = 0; k < columns; k++) {
    replay->schema.columns[k] = m->schema.columns[k];
    ep_unpack_column_state(point->columns[k], &replay->schema.columns[k], &overflowed[k]);
  }
  replay->attributes = m->attributes;
  EP_TRY(EP_LASTING(device, replay->attributes.columns, m->attributes.column_count));
  for (uint32_t k = 0; k < m->attributes.column_count; k++) {
    replay->attributes.columns[k] = m->attributes.columns[k];
    ep_unpack_column_state(point->columns[columns + k], &replay->attributes.columns[k], &(bool){false});
  }
  EP_TRY(ep_replay_start(replay, checkpoint));
  if (replay->schema.settled) EP_TRY(ep_graph_settle(&replay->updater.graph, &(uint64_t){0}));
  for (uint32_t k = 0; k < columns; k++) replay->updater.graph.store.columns[k].overflowed = overflowed[k];
  if (reader->bad_rows.folder && point->rejected_hash)
    EP_TRY(ep_folder_take_rejected(reader->bad_rows.folder, c->path, m->token, point->rejected_hash));

  reader->has_given_rows = point->has_given_rows;
  reader->has_given_attributes = m->vertices > 0;
  reader->continuing = point->continuing;
  reader->kinds_of_text = point->kinds_of_text;
  replay->inputs.current = point->input;
  replay->inputs.furthest = point->furthest_input;
  memcpy(replay->inputs.record.fingerprints, m->run.fingerprints, replay->inputs.current * sizeof *m->run.fingerprints);
  memcpy(replay->inputs.record.counts, m->run.counts, replay->inputs.current * sizeof *m->run.counts);
  reader->trusts_input = true;
  c->has_news = false;
  replay->resumed_events = replay->inserts + replay->deletes;
  ep_say(replay->job, "resuming after %s events", ep_format_count(replay->inserts + replay->deletes).text);
  return EP_OK;
}

ep_status ep_resume(ep_checkpointer *c, ep_replay *replay, ep_resume_point *point) {
  ep_snapshot checkpoint = {0};
  ep_status status = ep_open_snapshot(replay->job, c->path, &checkpoint, &(uint64_t){0});
  *point = checkpoint.manifest.resume;
  if (status == EP_OK) status = restore(c, replay, &checkpoint);
  if (status == EP_OK) status = ep_choose_schema(replay, point->input);
  ep_snapshot_close(&checkpoint);
  return status;
}
