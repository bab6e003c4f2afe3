#include "src/ingest/passes.h"

#include "src/checkpoint/finished.h"
#include "src/checkpoint/resume.h"
#include "src/ingest/safeguards.h"
#include "src/replay/restarts.h"
#include "src/replay/side_by_side.h"
#include "src/replay/stops.h"

typedef struct {
  ep_replay *replay;
  ep_checkpointer *checkpointer;
  ep_side_by_side *side_by_side;
  bool repeats_earlier;
} pass;

static ep_status finish_input(pass *p) {
  ep_replay *replay = p->replay;
  ep_reader *reader = &replay->reader;
  ep_input_summary summary;
  EP_TRY(ep_check_input_held_still(replay));
  if (reader->must_restart) return EP_OK;
  p->repeats_earlier = ep_repeats_earlier_run(replay);
  if (p->repeats_earlier) return EP_OK;
  EP_TRY(ep_summarize_input(reader, &replay->inputs.applied, replay->grown_from, &summary));
  EP_TRY(ep_judge_input(replay, &summary));
  return reader->must_restart ? EP_OK : ep_replay_finish(replay, &summary);
}

static ep_status read_input(pass *p, const ep_resume_point *point) {
  ep_replay *replay = p->replay;
  const ep_reader *reader = &replay->reader;
  EP_TRY(ep_replay_open(replay, point));
  if (reader->must_restart) return EP_OK;
  if (ep_is_at_last_input(&replay->inputs) && !reader->stopped && !reader->named.is_list)
    EP_TRY(ep_refuse_idle_options(replay));
  while (!reader->ended) {
    if (!reader->stopped) EP_TRY(ep_replay_block(replay));
    if (!reader->must_restart && reader->ended && ep_must_stop_now(replay)) EP_TRY(ep_check_input_held_still(replay));
    if (reader->must_restart) return EP_OK;
    if (ep_must_stop_now(replay)) return ep_judge_rows(replay);
    p->checkpointer->has_news |= !reader->stopped;
    if (!reader->ended && !ep_must_stop(replay)) EP_TRY(ep_offer_checkpoint(p->checkpointer, replay));
  }
  return finish_input(p);
}

// The current input alone, or a block of several.
static ep_status advance(pass *p, const ep_resume_point *point) {
  ep_input_list *inputs = &p->replay->inputs;
  ep_reader *reader = &p->replay->reader;
  const uint64_t first = inputs->current;
  if (!point->position.offset) EP_TRY(ep_replay_side_by_side(p->side_by_side, p->replay));
  if (reader->must_restart) return EP_OK;
  if (inputs->current == inputs->names.count) { // the checks of the whole run come with its last input
    EP_TRY(ep_refuse_idle_options(p->replay));
    return ep_check_input_held_still(p->replay);
  }
  if (inputs->current > first) return EP_OK;
  const ep_status status = read_input(p, point);
  ep_reader_close(reader);
  inputs->extents[first] = reader->extent;
  inputs->current += !reader->must_restart;
  return status;
}

// From the current input on, and within that from `point`.
static ep_status read_on(pass *p, ep_resume_point point) {
  ep_replay *replay = p->replay;
  ep_device *device = &replay->job->device;
  const ep_input_list *inputs = &replay->inputs;
  replay->progress = ep_start_progress(replay->job, "ingesting", "events");
  p->checkpointer->written_at = ep_now();
  while (inputs->current < inputs->names.count) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const ep_status status = advance(p, &point);
    ep_rewind_scratch(device, mark);
    if (status != EP_OK || replay->reader.must_restart) return status;
    point = (ep_resume_point){0};
    replay->reader.at = point.position;
    p->checkpointer->has_news = true;
    if (inputs->current < inputs->names.count) EP_TRY(ep_offer_checkpoint(p->checkpointer, replay));
  }
  return EP_OK;
}

// The schema keeps the types that earlier passes found.
static ep_status read_from_the_top(pass *p, ep_snapshot *earlier) {
  ep_replay *replay = p->replay;
  replay->reader.continuing = replay->options->from != NULL;
  replay->reader.has_given_rows = replay->reader.has_given_attributes = replay->reader.has_widened_late = false;
  replay->inputs.current = 0;
  p->checkpointer->has_news = true;
  EP_TRY(ep_replay_start(replay, earlier));
  return read_on(p, (ep_resume_point){0});
}

static ep_status make_passes(pass *p, ep_snapshot *earlier) {
  ep_replay *replay = p->replay;
  ep_resume_point point;
  if (p->checkpointer->resumes) EP_TRY(ep_resume(p->checkpointer, replay, &point));
  EP_TRY(p->checkpointer->resumes ? read_on(p, point) : read_from_the_top(p, earlier));
  // Scouting reads the rest once more, which a single late value doesn't repay.
  for (uint64_t restarts = 0; replay->reader.must_restart; restarts++) {
    if (restarts && replay->reader.has_widened_late) EP_TRY(ep_scout_types(replay));
    EP_TRY(read_from_the_top(p, earlier));
  }
  return ep_raise(&replay->unclear, &replay->job->error);
}

ep_status ep_replay_inputs(ep_replay *replay, ep_checkpointer *checkpointer, ep_snapshot *earlier,
                           bool *repeats_earlier) {
  ep_side_by_side side_by_side = ep_start_side_by_side();
  pass p = {replay, checkpointer, &side_by_side, false};
  const ep_status status = make_passes(&p, earlier);
  ep_free_side_by_side(&side_by_side);
  *repeats_earlier = p.repeats_earlier;
  return status;
}
