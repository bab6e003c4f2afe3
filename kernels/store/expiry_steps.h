// Steps that give each row its watermark, and that find the edges which expire.
#pragma once

#include "kernels/parse/field.h"
#include "kernels/runtime/step.h"
#include "kernels/store/fold_steps.h"
#include "kernels/values/times.h"

#define EP_EXPIRY_STEPS(X)                                                                                             \
  X(find_newest_time, ep_time_args)                                                                                    \
  X(offer_row_time, ep_time_args)                                                                                      \
  X(find_far_row, ep_time_args)                                                                                        \
  X(reject_far_row, ep_time_args)                                                                                      \
  X(require_timed_insert, ep_time_args)                                                                                \
  X(judge_time, ep_time_args)                                                                                          \
  X(offer_event_time, ep_rebirth_args) X(note_rebirth, ep_rebirth_args) X(flag_expired, ep_expired_args)

enum { EP_NEWEST_TIME, EP_DROPPED_ROWS, EP_FAR_ROWS, EP_TIME_FINDINGS };

typedef struct {
  ep_lifetime life;
  ep_column times;
  uint8_t *ops;
  uint64_t rows;
  uint64_t *findings;

  ep_running_max *running;
  uint64_t earlier; // the watermark before these rows
  uint64_t *watermarks;
  bool drops_late;
  uint32_t field, op_field; // for faults; the first is that of the times
  uint32_t *faults;
  uint8_t *faulty, *leaps;
} ep_time_args;

EP_INLINE uint64_t ep_row_time(const ep_time_args *a, uint64_t row) {
  const ep_kind kind = a->life.type.kind;
  return a->ops[row] != EP_SKIP && ep_has_time(kind, a->times, row) ? ep_time_key(kind, a->times.cells[row]) : 0;
}

EP_INLINE void ep_step_find_newest_time(const ep_time_args *a, uint64_t lane) {
  uint64_t newest = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->rows); i += EP_LANES)
    newest = ep_max(newest, ep_row_time(a, i));
  ep_atomic_max(&a->findings[EP_NEWEST_TIME], newest);
}

EP_INLINE void ep_step_offer_row_time(const ep_time_args *a, uint64_t row) {
  const ep_running_max own = {ep_row_time(a, row), 0};
  a->running[row] = own;
}

EP_INLINE uint64_t ep_watermark_before(const ep_time_args *a, uint64_t row) {
  return ep_max(a->earlier, row ? a->running[row - 1].key : 0);
}

// A row keeps the fault that it has.
EP_INLINE void ep_reject_row(const ep_time_args *a, uint64_t row, uint32_t field, ep_fault fault) {
  if (a->ops[row] == EP_SKIP || a->faults[row]) return;
  a->ops[row] = EP_SKIP;
  a->faults[row] = field << 8 | fault;
  a->faulty[row] = 1;
}

EP_INLINE void ep_step_find_far_row(const ep_time_args *a, uint64_t row) {
  if (ep_leaps_too_far(&a->life, ep_watermark_before(a, row), a->running[row].key))
    ep_atomic_or(&a->findings[EP_FAR_ROWS], 1);
}

EP_INLINE void ep_step_reject_far_row(const ep_time_args *a, uint64_t row) {
  if (a->leaps[row]) ep_reject_row(a, row, a->field, EP_FAULT_LEAP);
}

EP_INLINE void ep_step_require_timed_insert(const ep_time_args *a, uint64_t row) {
  if (a->ops[row] == EP_DELETE) ep_reject_row(a, row, a->op_field, EP_FAULT_DELETE);
  if (a->times.cells && a->ops[row] == EP_INSERT && !ep_has_time(a->life.type.kind, a->times, row))
    ep_reject_row(a, row, a->field, EP_FAULT_NO_TIME);
}

// A leap is a row that expires all that came before it, or the first with a time.
EP_INLINE void ep_step_judge_time(const ep_time_args *a, uint64_t row) {
  const uint64_t before = ep_watermark_before(a, row), watermark = ep_max(before, a->running[row].key),
                 horizon = ep_horizon(&a->life, watermark);
  a->watermarks[row] = watermark;
  a->leaps[row] = before < horizon;
  if (a->ops[row] == EP_SKIP || a->faults[row]) return;

  const bool timed = ep_has_time(a->life.type.kind, a->times, row);
  if (timed ? ep_row_time(a, row) >= horizon : a->ops[row] == EP_DELETE) return;
  if (timed && a->drops_late) {
    a->ops[row] = EP_SKIP;
    ep_add_up(&a->findings[EP_DROPPED_ROWS], 1);
  } else {
    ep_reject_row(a, row, a->field, timed ? EP_FAULT_LATE : EP_FAULT_NO_TIME);
  }
}

// An edge's time after each event is a running maximum that restarts after a delete. It need not restart after an
// expiry, since the insert that follows is newer than all before it.
typedef struct {
  ep_runs runs;
  ep_lifetime life;
  const uint64_t *times, *watermarks; // by event
  const uint64_t *stored_times;       // by record
  ep_running_max *running;            // by sorted position
} ep_rebirth_args;

// Whether a run's edge is stored, and then its time.
EP_INLINE bool ep_stored_time(const ep_rebirth_args *a, uint64_t run, uint64_t *time) {
  const bool stored = a->runs.states[run] & EP_WAS_STORED;
  if (stored) *time = ep_time_key(a->life.type.kind, a->stored_times[a->runs.records[run]]);
  return stored;
}

EP_INLINE void ep_step_offer_event_time(const ep_rebirth_args *a, uint64_t i) {
  const ep_runs *r = &a->runs;
  ep_running_max own = {0, 1};
  if (r->ops[r->order[i]] == EP_INSERT) {
    own.restarts = r->states[i];
    if (own.restarts) ep_stored_time(a, i, &own.key);
    own.key = ep_max(own.key, ep_time_key(a->life.type.kind, a->times[r->order[i]]));
  }
  a->running[i] = own;
}

EP_INLINE void ep_step_note_rebirth(const ep_rebirth_args *a, uint64_t i) {
  const ep_runs *r = &a->runs;
  uint64_t time = r->states[i] ? 0 : a->running[i - 1].key;
  const bool existed = r->states[i] ? ep_stored_time(a, i, &time) : r->ops[r->order[i - 1]] == EP_INSERT;
  r->reborn[i] = existed && r->ops[r->order[i]] == EP_INSERT && time < ep_horizon(&a->life, a->watermarks[r->order[i]]);
  if (r->reborn[i]) ep_atomic_max(&r->new_life[ep_run_at(r, i)], i + 1);
}

typedef struct {
  ep_kind kind;
  uint64_t horizon;
  const uint64_t *times; // by record
  const uint32_t *records;
  uint8_t *expired;
} ep_expired_args;

EP_INLINE void ep_step_flag_expired(const ep_expired_args *a, uint64_t i) {
  a->expired[i] = ep_time_key(a->kind, a->times[a->records[i]]) < a->horizon;
}

EP_EXPIRY_STEPS(EP_DECLARE_STEP)
