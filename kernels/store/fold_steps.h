// Steps that fold a sorted batch's events onto their edges' stored values. Each has an item for every position.
#pragma once

#include "kernels/dictionary/map_steps.h"
#include "kernels/gpma/batch_steps.h"
#include "kernels/runtime/step.h"

#define EP_FOLD_STEPS(X)                                                                                               \
  X(offer_extreme, ep_fold_args)                                                                                       \
  X(fold_choice, ep_fold_args)                                                                                         \
  X(flag_fresh_start, ep_fold_args) X(fold_sum, ep_fold_args) X(fold_count, ep_fold_args) X(store_code, ep_fold_args)

typedef enum { EP_LAST, EP_FIRST, EP_SUM, EP_MIN, EP_MAX, EP_COUNT } ep_rule;

typedef struct {
  ep_runs runs;
  ep_rule rule;
  ep_kind kind;
  ep_column values;         // by event; for a sum, by sorted position
  ep_column store;          // by record; for strings, only the nulls
  ep_map_view stored_codes; // by record, into `strings`
  ep_column strings;
  uint32_t *extremes; // per run: the event with the least or greatest value
  uint64_t *overflowed;

  // Per run: the string to store, which needs a code first.
  uint64_t *chosen;
  uint8_t *chosen_ops;
  const uint32_t *codes;
} ep_fold_args;

// Of a record that is not null.
EP_INLINE uint64_t ep_folded_cell(const ep_fold_args *a, uint32_t record) {
  return a->kind == EP_STRING ? a->strings.cells[ep_map_get(a->stored_codes, record)] : a->store.cells[record];
}

// Whether a minimum or maximum takes `x` over `y`. Anything beats NaN.
EP_INLINE bool ep_beats(const ep_fold_args *a, uint64_t x, const uint8_t *x_bytes, uint64_t y, const uint8_t *y_bytes) {
  if (ep_is_nan(a->kind, x) || ep_is_nan(a->kind, y)) return !ep_is_nan(a->kind, x);
  const int order = ep_compare_cells(a->kind, x, x_bytes, y, y_bytes);
  return a->rule == EP_MIN ? order < 0 : order > 0;
}

// One item an event, so that a long run is not one thread's work.
EP_INLINE void ep_step_offer_extreme(const ep_fold_args *a, uint64_t i) {
  const uint32_t event = a->runs.order[i];
  const uint64_t run = ep_run_at(&a->runs, i);
  if (i < ep_life_begin(&a->runs, run) || a->values.nulls[event]) return;
  const ep_column *v = &a->values;
  for (uint32_t best = EP_PEEK(&a->extremes[run]);
       best == EP_NONE || ep_beats(a, v->cells[event], v->bytes, v->cells[best], v->bytes);) {
    const uint32_t seen = ep_atomic_cas32(&a->extremes[run], best, event);
    if (seen == best) return;
    best = seen;
  }
}

// The event whose value replaces the stored one, or EP_NONE.
EP_INLINE uint32_t ep_choose_event(const ep_fold_args *a, uint64_t run) {
  const ep_runs *r = &a->runs;
  if (a->rule == EP_LAST && r->newest) return r->newest[run] ? r->order[r->newest[run] - 1] : EP_NONE;
  if (a->rule == EP_LAST) return r->order[ep_run_end(r, run) - 1];
  const uint32_t first = r->order[ep_life_begin(r, run)], record = r->records[run];
  if (a->rule == EP_FIRST) return ep_life_continues(r, run) ? EP_NONE : first;
  const uint32_t best = a->extremes[run];
  if (!ep_life_continues(r, run)) return best == EP_NONE ? first : best;
  if (best == EP_NONE || a->store.nulls[record]) return best;
  return ep_beats(a, a->values.cells[best], a->values.bytes, ep_folded_cell(a, record), a->strings.bytes) ? best
                                                                                                          : EP_NONE;
}

EP_INLINE void ep_step_fold_choice(const ep_fold_args *a, uint64_t run) {
  const uint32_t event = a->runs.states[run] & EP_ENDS_ALIVE ? ep_choose_event(a, run) : EP_NONE;
  if (a->kind == EP_STRING) {
    a->chosen[run] = event == EP_NONE ? 0 : a->values.cells[event];
    a->chosen_ops[run] = event == EP_NONE || a->values.nulls[event] ? EP_SKIP : EP_INSERT;
    if (a->runs.states[run] == (EP_STARTS_RUN | EP_WAS_STORED))
      a->store.nulls[a->runs.records[run]] = 1; // so that its string counts as unused
  }
  if (event == EP_NONE) return;
  if (a->kind != EP_STRING) a->store.cells[a->runs.records[run]] = a->values.cells[event];
  a->store.nulls[a->runs.records[run]] = a->values.nulls[event];
}

EP_INLINE void ep_step_store_code(const ep_fold_args *a, uint64_t run) {
  if (a->chosen_ops[run] == EP_INSERT) ep_map_set(a->stored_codes, a->runs.records[run], a->codes[run]);
}

EP_INLINE uint64_t ep_add_cells(ep_kind kind, uint64_t x, uint64_t y, bool *overflowed) {
  if (ep_is_float(kind)) {
    const double sum = ep_as_double(x) + ep_as_double(y);
    return ep_float_cell(kind == EP_FLOAT32 ? (double)(float)sum : sum);
  }
  const uint64_t sum = x + y;
  *overflowed |= kind == EP_UINT64 ? sum < x : ((x ^ sum) & (y ^ sum)) >> 63 || !ep_integer_fits(kind, (int64_t)sum);
  return sum;
}

enum { EP_NULL_VALUE = 1, EP_STARTS_AFRESH = 2 }; // in a sum's null flags

EP_INLINE void ep_step_flag_fresh_start(const ep_fold_args *a, uint64_t i) {
  if (a->runs.ops[a->runs.order[i]] == EP_DELETE) a->values.nulls[i] = EP_NULL_VALUE | EP_STARTS_AFRESH;
  if (a->runs.reborn && a->runs.reborn[i]) a->values.nulls[i] |= EP_STARTS_AFRESH;
}

// Left to right, as float addition demands, and through lives that end within the batch, so that an overflow is
// found at any batch size. Loads go out in groups, which hides their latency on a long run.
EP_INLINE void ep_step_fold_sum(const ep_fold_args *a, uint64_t run) {
  enum { GROUP = 16 };
  const ep_runs *r = &a->runs;
  if (!r->states[run]) return;
  const uint64_t end = ep_run_end(r, run), record = r->states[run] == EP_STARTS_RUN ? 0 : r->records[run];
  bool null = !(r->states[run] & EP_WAS_STORED) || a->store.nulls[record], overflowed = false;
  uint64_t sum = null ? 0 : a->store.cells[record];
  for (uint64_t at = run; at < end; at += GROUP) {
    uint64_t cells[GROUP];
    uint8_t flags[GROUP];
    EP_UNROLL
    for (uint64_t k = 0; k < GROUP; k++) {
      cells[k] = at + k < end ? a->values.cells[at + k] : 0;
      flags[k] = at + k < end ? a->values.nulls[at + k] : 1;
    }
    EP_UNROLL
    for (uint64_t k = 0; k < GROUP; k++) {
      null |= (flags[k] & EP_STARTS_AFRESH) != 0;
      if (flags[k] & EP_NULL_VALUE) continue;
      sum = null ? cells[k] : ep_add_cells(a->kind, sum, cells[k], &overflowed);
      null = false;
    }
  }
  if (overflowed) *a->overflowed = 1;
  if (!(r->states[run] & EP_ENDS_ALIVE)) return;
  a->store.cells[record] = null ? 0 : sum;
  a->store.nulls[record] = null;
}

EP_INLINE void ep_step_fold_count(const ep_fold_args *a, uint64_t run) {
  const ep_runs *r = &a->runs;
  if (!(r->states[run] & EP_ENDS_ALIVE)) return;
  const uint64_t record = r->records[run], before = ep_life_continues(r, run) ? a->store.cells[record] : 0;
  a->store.cells[record] = before + ep_run_end(r, run) - ep_life_begin(r, run);
  a->store.nulls[record] = 0;
}

EP_FOLD_STEPS(EP_DECLARE_STEP)
