// Steps that hold events' times against --since and --until, and against the steps of --every SPAN.
#pragma once

#include "kernels/store/expiry_steps.h"
#include "kernels/values/writing.h"

#define EP_PERIOD_STEPS(X)                                                                                             \
  X(leave_out_row, ep_period_args) X(flag_time_cut, ep_step_finding_args) X(list_time_cut, ep_step_finding_args)

// Order keys plus 1, which may lie beyond all.
typedef struct {
  ep_u128 since, until;
} ep_period;

typedef struct {
  ep_time_args times;
  ep_period period;
  uint64_t *left_out;
} ep_period_args;

EP_INLINE void ep_step_leave_out_row(const ep_period_args *a, uint64_t lane) {
  const ep_time_args *t = &a->times;
  uint64_t count = 0;
  for (uint64_t row = ep_lane_begin(lane); row < ep_lane_end(lane, t->rows); row += EP_LANES) {
    if (!ep_has_time(t->life.type.kind, t->times, row)) ep_reject_row(t, row, t->field, EP_FAULT_NO_PERIOD);
    const ep_u128 time = (ep_u128)ep_row_time(t, row) + 1;
    if (t->ops[row] == EP_SKIP || t->faults[row] || (time >= a->period.since && time < a->period.until)) continue;
    t->ops[row] = EP_SKIP;
    count++;
  }
  if (count) ep_add_up(a->left_out, count);
}

#define EP_FIRST_MONDAY (4 * EP_DAY_MICROS)

// The steps that come just before an event, by their numbers since that Monday.
typedef struct {
  uint64_t event; // among all ranks'
  int64_t first, count;
} ep_time_cut;

typedef struct {
  ep_time_args times; // dates or timestamps, which have been scanned
  uint64_t span, first_event;
  uint8_t *flags;
  const uint32_t *rows;
  ep_time_cut *cuts;
} ep_step_finding_args;

// The last at or before a time.
EP_INLINE int64_t ep_step_of_time(const ep_step_finding_args *a, uint64_t key) {
  const ep_kind kind = a->times.life.type.kind;
  const int64_t time = (int64_t)ep_cell_of_order_key(kind, key) * (kind == EP_DATE ? EP_DAY_MICROS : 1);
  return ep_floor_div(time - EP_FIRST_MONDAY, (int64_t)a->span);
}

EP_INLINE ep_time_cut ep_cut_before(const ep_step_finding_args *a, uint64_t row) {
  const uint64_t before = ep_watermark_before(&a->times, row), after = a->times.running[row].key;
  ep_time_cut cut = {a->first_event + row, 0, 0};
  if (!before || after <= before) return cut;
  cut.first = ep_step_of_time(a, before) + 1;
  cut.count = ep_step_of_time(a, after) + 1 - cut.first;
  return cut;
}

EP_INLINE void ep_step_flag_time_cut(const ep_step_finding_args *a, uint64_t row) {
  a->flags[row] = ep_cut_before(a, row).count != 0;
}

EP_INLINE void ep_step_list_time_cut(const ep_step_finding_args *a, uint64_t i) {
  a->cuts[i] = ep_cut_before(a, a->rows[i]);
}

EP_PERIOD_STEPS(EP_DECLARE_STEP)
