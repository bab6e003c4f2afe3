// Steps that sum a column up: statistics per row group, its least and greatest strings, and its part of the digest.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_STATS_STEPS(X)                                                                                              \
  X(summarize_group, ep_stats_args) X(offer_strings, ep_extremes_args) X(add_to_digest, ep_digest_args)

enum { EP_ROW_GROUP = 1 << 14, EP_ROW_GROUP_LANES = EP_ROW_GROUP / EP_STRIPE * EP_LANES };

// Snapshots store these words as they are.
typedef struct {
  uint64_t count, nulls, nans;
  uint64_t min, max;          // order keys; min > max while there is no value
  uint64_t sum_low, sum_high; // 128 bits in two's complement; for floats, a double in sum_low
} ep_stats;

EP_INLINE ep_stats ep_no_stats(void) {
  const ep_stats stats = {0, 0, 0, UINT64_MAX, 0, 0, 0};
  return stats;
}

EP_INLINE void ep_merge_stats(ep_kind kind, ep_stats *into, const ep_stats *other) {
  into->count += other->count;
  into->nulls += other->nulls;
  into->nans += other->nans;
  into->min = ep_min(into->min, other->min);
  into->max = ep_max(into->max, other->max);
  if (ep_is_float(kind)) {
    into->sum_low = ep_float_cell(ep_as_double(into->sum_low) + ep_as_double(other->sum_low));
  } else {
    into->sum_low += other->sum_low;
    into->sum_high += other->sum_high + (into->sum_low < other->sum_low);
  }
}

typedef struct {
  ep_column column;
  ep_kind kind;
  uint64_t count;
  ep_stats *groups;
} ep_stats_args;

// A lane's statistics while it gathers them. An integer sum is kept by halves, which a lane's few can't overflow.
typedef struct {
  uint32_t count, nulls, nans;
  uint64_t min, max, low_halves, high_halves;
  double sum;
} ep_tally;

EP_INLINE ep_tally ep_no_tally(void) {
  const ep_tally tally = {0, 0, 0, UINT64_MAX, 0, 0, 0, 0};
  return tally;
}

EP_INLINE void ep_tally_cell(ep_kind kind, ep_tally *t, uint64_t cell, uint8_t null, const uint8_t *bytes) {
  t->nulls += null != 0;
  t->count += null == 0;
  t->nans += !null && ep_is_nan(kind, cell);
  if (null || ep_is_nan(kind, cell)) return;
  const uint64_t key = ep_order_key(kind, cell, bytes), term = kind == EP_STRING ? ep_string_length(cell) : cell;
  t->min = ep_min(t->min, key);
  t->max = ep_max(t->max, key);
  if (ep_is_float(kind)) {
    t->sum += ep_as_double(cell);
  } else {
    t->low_halves += (uint32_t)term;
    t->high_halves += kind == EP_UINT64 ? term >> 32 : (uint64_t)((int64_t)term >> 32);
  }
}

EP_INLINE ep_stats ep_stats_of_tally(ep_kind kind, const ep_tally *t) {
  const uint64_t low = ep_is_float(kind) ? ep_float_cell(t->sum) : t->low_halves + (t->high_halves << 32);
  const ep_stats stats = {t->count,
                          t->nulls,
                          t->nans,
                          t->min,
                          t->max,
                          low,
                          (uint64_t)((int64_t)t->high_halves >> 32) + (low < t->low_halves)};
  return stats;
}

// Floats are added within each lane and then over the lanes. Snapshots hold sums taken in this order, and are verified
// against them exactly.
EP_INLINE void ep_step_summarize_group(const ep_stats_args *a, uint64_t group) {
  ep_stats stats = ep_no_stats();
  for (uint64_t lane = group * EP_ROW_GROUP_LANES; lane < (group + 1) * EP_ROW_GROUP_LANES; lane++) {
    ep_tally tally = ep_no_tally();
    for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES)
      ep_tally_cell(a->kind, &tally, a->column.cells[i], a->column.nulls[i], a->column.bytes);
    const ep_stats own = ep_stats_of_tally(a->kind, &tally);
    ep_merge_stats(a->kind, &stats, &own);
  }
  a->groups[group] = stats;
}

typedef struct {
  ep_column column;
  uint64_t count;
  uint32_t *extremes; // where the least and the greatest string stand
} ep_extremes_args;

EP_INLINE bool ep_is_further(const ep_column *v, uint32_t x, uint32_t y, int side) {
  if (y == EP_NONE) return true;
  if (v->cells[x] == v->cells[y]) return false;
  const int order = ep_compare_strings(v->cells[x], v->bytes, v->cells[y], v->bytes);
  return side ? order > 0 : order < 0;
}

EP_INLINE void ep_step_offer_strings(const ep_extremes_args *a, uint64_t lane) {
  for (int side = 0; side < 2; side++) {
    uint32_t mine = EP_NONE;
    for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES)
      if (!a->column.nulls[i] && ep_is_further(&a->column, (uint32_t)i, mine, side)) mine = (uint32_t)i;
    for (uint32_t best = EP_PEEK(&a->extremes[side]); mine != EP_NONE && ep_is_further(&a->column, mine, best, side);) {
      const uint32_t seen = ep_atomic_cas32(&a->extremes[side], best, mine);
      best = seen == best ? mine : seen;
    }
  }
}

typedef struct {
  const uint64_t *keys; // NULL: consecutive from `first`
  ep_column values;     // no cells: the keys alone
  uint64_t first, count, seed;
  uint64_t *digest;
} ep_digest_args;

EP_INLINE void ep_step_add_to_digest(const ep_digest_args *a, uint64_t lane) {
  uint64_t sum = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    if (a->values.nulls && a->values.nulls[i]) continue;
    const uint64_t hash = ep_hash_word(a->keys ? a->keys[i] : a->first + i, a->seed);
    sum += a->values.cells ? ep_hash_cell(a->values.cells[i], a->values.bytes, hash) : hash;
  }
  ep_add_up(a->digest, sum);
}

EP_STATS_STEPS(EP_DECLARE_STEP)
