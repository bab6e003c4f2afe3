// Steps that hold each event of a sorted batch against its edge as it stood just before. They see no more of the
// batch than the store would have kept, so they find the same at any batch size.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/store/fold_steps.h"
#include "kernels/values/times.h"

#define EP_CONFLICT_STEPS(X)                                                                                           \
  X(find_change, ep_conflict_args) X(offer_edge_time, ep_conflict_args) X(judge_order, ep_conflict_args)

typedef struct {
  ep_fold_args column;
  bool may_fill_nulls;  // without that counting as a change
  uint64_t *unrepeated; // cleared if an insert brings the value that its edge has
  uint64_t *unfilled;   // cleared if it fills one
  uint64_t *first;      // the least of the events that were found, each above its sorted position

  // By sorted position.
  ep_running_max *running; // the edge's time after the event
  uint64_t *newer_times;   // the edge's time, where the event is older
} ep_conflict_args;

EP_INLINE bool ep_finds_its_edge(const ep_runs *r, uint64_t i) {
  return r->states[i] ? r->states[i] & EP_WAS_STORED : r->ops[r->order[i - 1]] == EP_INSERT;
}

EP_INLINE void ep_note_conflict(const ep_conflict_args *a, uint64_t i) {
  ep_atomic_min(a->first, (uint64_t)a->column.runs.order[i] << 32 | i);
}

// Until a repeat brings another value, the value before it is the stored one, whatever the rule.
EP_INLINE void ep_step_find_change(const ep_conflict_args *a, uint64_t i) {
  const ep_fold_args *c = &a->column;
  const ep_runs *r = &c->runs;
  if (!ep_finds_its_edge(r, i) || r->ops[r->order[i]] != EP_INSERT || (r->reborn && r->reborn[i])) return;
  const uint32_t event = r->order[i], before = r->states[i] ? r->records[i] : r->order[i - 1];
  const bool null = c->values.nulls[event], was_null = (r->states[i] ? c->store.nulls : c->values.nulls)[before];
  bool same = was_null ? null || a->may_fill_nulls : !null;
  if (!null && !was_null)
    same = c->rule != EP_SUM && ep_same_cells(c->values.cells[event], c->values.bytes,
                                              r->states[i] ? ep_folded_cell(c, before) : c->values.cells[before],
                                              r->states[i] ? c->strings.bytes : c->values.bytes);
  if (!same) ep_note_conflict(a, i);
  if (same && !null) ep_atomic_min(was_null ? a->unfilled : a->unrepeated, 0);
}

// The rule keeps the greatest of these, and 0 stands for no time.
EP_INLINE uint64_t ep_ranked_time(const ep_fold_args *c, ep_column times, uint64_t i) {
  if (times.nulls[i] || ep_is_nan(c->kind, times.cells[i])) return 0;
  return ep_time_key(c->kind, times.cells[i]) ^ (c->rule == EP_MIN ? UINT64_MAX : 0);
}

// An edge that has expired needs no fresh start, since all that follows is newer than its time.
EP_INLINE void ep_step_offer_edge_time(const ep_conflict_args *a, uint64_t i) {
  const ep_fold_args *c = &a->column;
  const ep_runs *r = &c->runs;
  ep_running_max own = {0, 1};
  if (r->ops[r->order[i]] == EP_INSERT) {
    const bool merges = c->rule != EP_LAST && ep_finds_its_edge(r, i);
    own.restarts = !merges || r->states[i];
    if (merges && r->states[i]) own.key = ep_ranked_time(c, c->store, r->records[i]);
    if (!merges || c->rule != EP_FIRST) own.key = ep_max(own.key, ep_ranked_time(c, c->values, r->order[i]));
  }
  a->running[i] = own;
}

EP_INLINE void ep_step_judge_order(const ep_conflict_args *a, uint64_t i) {
  const ep_fold_args *c = &a->column;
  const ep_runs *r = &c->runs;
  uint64_t time = 0;
  if (ep_finds_its_edge(r, i)) time = r->states[i] ? ep_ranked_time(c, c->store, r->records[i]) : a->running[i - 1].key;
  if (time && c->rule == EP_MIN) time = ~time;
  const bool older = time && ep_is_finite(c->kind, ep_cell_of_order_key(c->kind, time)) &&
                     ep_has_time(c->kind, c->values, r->order[i]) &&
                     ep_time_key(c->kind, c->values.cells[r->order[i]]) < time;
  if (r->newest) {
    r->outdated[i] = older;
    if (!older) ep_atomic_max(&r->newest[ep_run_at(r, i)], i + 1);
  } else if (older) {
    a->newer_times[i] = time;
    ep_note_conflict(a, i);
  }
}

EP_CONFLICT_STEPS(EP_DECLARE_STEP)
