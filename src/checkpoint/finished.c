#include "src/checkpoint/finished.h"

#include "io/snapshot/files.h"
#include "src/snapshot/load.h"

// Not collective. A snapshot that can't be read is no run's, and --force may replace it.
static bool holds_run_like_this(ep_replay *replay, const char *folder, bool by_path, uint64_t *base) {
  const ep_run_record *now = &replay->inputs.record;
  ep_snapshot held;
  bool like = ep_snapshot_open(&replay->job->device, folder, &held) == EP_OK && held.manifest.run.rules == now->rules &&
              held.manifest.run.input_count == now->input_count;
  for (uint64_t k = 0; like && by_path && k < held.manifest.run.paths.count; k++)
    like = strcmp(held.manifest.run.paths.items[k], now->paths.items[k]) == 0;
  for (uint64_t s = 0; like && s < ep_file_count(&held.manifest); s++)
    like = ep_check_shard(&held, s, &(uint64_t){0}) == EP_OK;
  *base = held.manifest.run.base;
  ep_snapshot_close(&held);
  return like;
}

// A folder that continues itself has replaced the snapshot that its run began from. Then only a checkpoint can show
// that the same command has been started anew, and only its path tells a day's log from one with the same text.
static ep_status compare_finished_run(const ep_checkpointer *c, ep_replay *replay, bool may_replace, ep_snapshot *held,
                                      bool *finished) {
  const ep_ingest_options *o = replay->options;
  const ep_run_record *now = &replay->inputs.record;
  const ep_manifest *m = &held->manifest;
  uint64_t base = 0, checkpoint_base = 0, changed;
  const bool continues_itself = ep_continues_in_place(o);
  bool like = false, has_own_checkpoint = false;
  if (replay->job->comm.rank == 0 && holds_run_like_this(replay, o->output, continues_itself, &base)) {
    has_own_checkpoint = holds_run_like_this(replay, c->path, false, &checkpoint_base);
    like = continues_itself ? !has_own_checkpoint || checkpoint_base != now->base : base == now->base;
  }
  like &= now->input_count || !may_replace; // resharding again does no harm
  for (uint64_t k = 0; k < now->input_count; k++)
    like &= now->stamps[k] || !may_replace; // comparing would use a pipe up
  EP_TRY(ep_broadcast(&replay->job->comm, &like, sizeof like));
  if (!like) return EP_OK;
  EP_TRY(ep_open_snapshot(replay->job, o->output, held, &(uint64_t){0}));
  if ((o->has_codec && memcmp(&o->codec, &m->codec, sizeof o->codec) != 0) || (o->single_file && !ep_is_single_file(m)))
    return EP_OK;
  EP_TRY(ep_find_changed_input(&replay->inputs, &replay->reader, &m->run, now->input_count, &m->schema, &changed));
  *finished = changed == now->input_count;
  const bool is_half_removed = replay->job->comm.rank == 0 && !ep_holds_snapshot(c->path);
  if (*finished && (is_half_removed || (has_own_checkpoint && checkpoint_base == base)))
    ep_remove_checkpoint(&replay->job->device, c->path);
  return EP_OK;
}

ep_status ep_find_finished_run(const ep_checkpointer *c, ep_replay *replay, bool may_replace, bool *finished,
                               ep_manifest *manifest) {
  ep_snapshot held = {0};
  *finished = false;
  const ep_status status = compare_finished_run(c, replay, may_replace, &held, finished);
  if (*finished) *manifest = held.manifest;
  ep_snapshot_close(&held);
  return status;
}

bool ep_repeats_earlier_run(const ep_replay *replay) {
  const ep_ingest_options *o = replay->options;
  const ep_input_list *inputs = &replay->inputs;
  const ep_reader *reader = &replay->reader;
  const ep_run_record *now = &inputs->record, *then = &replay->earlier->run;
  return (o->resume || o->append) && !o->reapply && !now->stamps[inputs->current] && then->rules == now->rules &&
         then->input_count == now->input_count && ep_is_at_last_input(inputs) &&
         reader->survey.inserts + reader->survey.deletes && ep_continues_in_place(o) &&
         memcmp(then->fingerprints, now->fingerprints, inputs->current * sizeof *now->fingerprints) == 0 &&
         then->fingerprints[inputs->current] == reader->at.fingerprint;
}
