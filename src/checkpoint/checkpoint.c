#include "src/checkpoint/checkpoint.h"

#include "io/system/signals.h"
#include "src/analysis/results.h"
#include "src/snapshot/save.h"

ep_status ep_refuse_checkpoint_folder(const ep_checkpointer *c, ep_error *error) {
  return EP_FAIL(error, "%s/" EP_INDEX_NAME " is damaged, or the folder is no checkpoint; move it away", c->path);
}

static ep_status describe_point(ep_replay *replay, ep_resume_point *point) {
  const ep_reader *reader = &replay->reader;
  const uint32_t columns = replay->schema.column_count;
  uint64_t *overflowed;
  *point = (ep_resume_point){.input = replay->inputs.current,
                             .events = reader->survey.inserts + reader->survey.deletes,
                             .position = reader->at,
                             .has_given_rows = reader->has_given_rows,
                             .continuing = reader->continuing,
                             .inherited_ids = replay->schema.inherited_ids,
                             .furthest_input = replay->inputs.furthest,
                             .kinds_of_text = reader->kinds_of_text,
                             .stale = ""};
  if (reader->at.offset) {
    point->survey = reader->survey;
    point->looks = reader->binding.looks;
    point->field_count = reader->binding.own_count;
    point->sightings = reader->sightings;
    point->grown_from = replay->grown_from;
    if (replay->conflict.found) point->stale = replay->conflict.words;
  }
  EP_TRY(EP_HOST_SCRATCH(&replay->job->device, overflowed, (uint64_t)columns + replay->attributes.column_count));
  for (uint32_t c = 0; c < columns; c++) overflowed[c] = replay->updater.graph.store.columns[c].overflowed;
  EP_TRY(ep_reduce(&replay->job->comm, overflowed, columns, EP_REDUCE_OR));
  point->columns = overflowed;
  for (uint32_t c = 0; c < columns; c++)
    point->columns[c] = ep_pack_column_state(&replay->schema.columns[c], overflowed[c]);
  for (uint32_t c = 0; c < replay->attributes.column_count; c++)
    point->columns[columns + c] = ep_pack_column_state(&replay->attributes.columns[c], false);
  return EP_OK;
}

static ep_status save_checkpoint(ep_checkpointer *c, ep_replay *replay, ep_folder *folder) {
  ep_comm *comm = &replay->job->comm;
  ep_manifest m = ep_manifest_so_far(replay);
  if (comm->rank == 0) EP_TRY(ep_folder_claim(comm->device, c->path, folder));
  if (comm->rank == 0 && ep_holds_snapshot(c->path) && !ep_peek_is_checkpoint(comm->device, folder->index_path))
    return ep_refuse_checkpoint_folder(c, &replay->job->error);
  if (c->output->model) folder->model = c->output->model;
  ep_destination destination = {.folder = c->path, .is_private = folder->model};
  EP_TRY(ep_broadcast(comm, folder->token, sizeof folder->token));
  EP_TRY(ep_broadcast(comm, &destination.is_private, sizeof destination.is_private));
  m.token = folder->token;
  EP_TRY(describe_point(replay, &m.resume));
  if (c->output->rejected) EP_TRY(ep_folder_keep_rejected(c->output, folder, &m.resume.rejected_hash));
  EP_TRY(ep_retype_history(comm->device, &replay->schema, &replay->updater.history));
  ep_packed_edges edges;
  EP_TRY(ep_graph_pack(&replay->updater.graph, &edges));
  EP_TRY(ep_save_graph(&replay->updater.graph, &edges,
                       (ep_further_arrays){ep_write_results, &(ep_result_sources){.history = &replay->updater.history,
                                                                                  .trace = &replay->updater.trace}},
                       destination, &m));
  EP_TRY(ep_agree(comm, EP_OK));
  return comm->rank == 0 ? ep_folder_publish_checkpoint(folder) : EP_OK;
}

// All that it allocates is given back, since a job may write any number of them.
static ep_status write_checkpoint(ep_checkpointer *c, ep_replay *replay) {
  ep_job *job = replay->job;
  ep_folder folder = {0};
  EP_TRY(ep_graph_settle(&replay->updater.graph, &(uint64_t){0}));
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  const ep_arena_mark lasting = job->device.lasting.top;
  const ep_status status = ep_agree(&job->comm, save_checkpoint(c, replay, &folder));
  ep_folder_release(&folder);
  ep_arena_rewind(&job->device.lasting, lasting);
  ep_rewind_scratch(&job->device, mark);
  c->written_at = ep_now();
  c->has_news = false;
  return status;
}

ep_status ep_offer_checkpoint(ep_checkpointer *c, ep_replay *replay) {
  ep_job *job = replay->job;
  const ep_ingest_options *o = replay->options;
  const bool stopped = replay->reader.stopped;
  bool due = stopped;
  if (replay->dry_run || replay->is_doomed) return stopped ? ep_stopped(&job->error) : EP_OK;
  // The store is made for the schema's columns, so a run that goes on must know them first.
  if (!stopped && o->checkpoints && replay->schema.settled) {
    due = ep_now() - c->written_at >= o->checkpoint_seconds;
    EP_TRY(ep_broadcast(&job->comm, &due, sizeof due));
  }
  if (due && c->has_news) EP_TRY(write_checkpoint(c, replay));
  const ep_formatted events = ep_format_count(replay->inserts + replay->deletes);
  if (due && !stopped) ep_say(job, "checkpoint after %s events", events.text);
  if (!stopped) return EP_OK;
  ep_describe(&job->error, "%s holds the first %s events; continue with --resume", c->path, events.text);
  return EP_STOPPED;
}
