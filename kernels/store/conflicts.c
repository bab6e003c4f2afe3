#include "kernels/store/conflicts.h"

#include "kernels/store/conflict_steps.h"

static ep_conflict_args args_for(const ep_unfolded_batch *b, uint32_t c) {
  return (ep_conflict_args){.column = ep_prepare_fold(b->runs, b->rules[c], b->values[c], &b->columns[c])};
}

ep_status ep_fetch_stale_event(ep_device *device, const uint64_t *first, const uint64_t *newer_times,
                               ep_conflict *stale) {
  uint64_t found;
  EP_TRY(ep_fetch(device, &found, first, sizeof found));
  if (found == UINT64_MAX) return EP_OK;
  stale->event = found >> 32;
  return ep_fetch(device, &stale->detail, newer_times + (uint32_t)found, sizeof stale->detail);
}

static ep_status judge_order(ep_device *device, const ep_unfolded_batch *b, ep_scrutiny *s) {
  const uint64_t events = b->runs->events;
  if (s->times == EP_PREFERS_NEWEST) {
    EP_TRY(EP_FILLED(device, b->runs->newest, 0, events));
    EP_TRY(EP_SCRATCH(device, b->runs->outdated, events));
  }
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_conflict_args a = args_for(b, s->time_column);
  EP_TRY(EP_SCRATCH(device, a.running, events));
  EP_TRY(EP_SCRATCH(device, a.newer_times, events));
  EP_TRY(EP_FILLED(device, a.first, 0xFF, 1));
  EP_TRY(ep_run_offer_edge_time(device, events, &a));
  EP_TRY(device->backend->running_max(device, a.running, events));
  EP_TRY(ep_run_judge_order(device, events, &a));
  EP_TRY(ep_fetch_stale_event(device, a.first, a.newer_times, &s->stale));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static bool is_guarded(const ep_unfolded_batch *b, const ep_scrutiny *s, uint32_t c) {
  return s->finds_replacements && b->rules[c].rule == EP_LAST && c != s->time_column;
}

static ep_status find_changes(ep_device *device, const ep_unfolded_batch *b, ep_scrutiny *s) {
  uint64_t *firsts = NULL;
  for (uint32_t c = 0; c < b->column_count; c++) {
    if (b->rules[c].rule == EP_COUNT || (b->columns[c].changed && !is_guarded(b, s, c))) continue;
    if (!firsts) EP_TRY(EP_FILLED(device, firsts, 0xFF, 3 * (uint64_t)b->column_count));
    ep_conflict_args a = args_for(b, c);
    a.may_fill_nulls = is_guarded(b, s, c);
    a.first = firsts + c;
    a.unrepeated = firsts + b->column_count + c;
    a.unfilled = a.unrepeated + b->column_count;
    EP_TRY(ep_run_find_change(device, b->runs->events, &a));
  }
  if (!firsts) return EP_OK;
  EP_TRY(EP_DOWNLOAD(device, firsts, firsts, 3 * (uint64_t)b->column_count));
  for (uint32_t c = 0; c < b->column_count; c++) {
    b->columns[c].repeated |= !firsts[b->column_count + c];
    b->columns[c].filled |= !firsts[2 * b->column_count + c];
    if (firsts[c] == UINT64_MAX) continue;
    b->columns[c].changed = true;
    if (is_guarded(b, s, c) && firsts[c] >> 32 < s->replacement.event)
      s->replacement = (ep_conflict){firsts[c] >> 32, c};
  }
  return EP_OK;
}

ep_status ep_find_conflicts(ep_device *device, const ep_unfolded_batch *batch, ep_scrutiny *scrutiny) {
  if (scrutiny->times != EP_IGNORES_TIMES) EP_TRY(judge_order(device, batch, scrutiny));
  return find_changes(device, batch, scrutiny);
}
