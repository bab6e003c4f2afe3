// Steps that sum a column up: statistics per row group, its least and greatest strings, and its part of the digest.
#pragma once

#include "kernels/element/cell.h"

#define EP_STATS_STEPS(X)                                                                                              \
  X(gather_stats, ep_stats_args)                                                                                       \
  X(merge_lanes, ep_stats_args) X(offer_strings, ep_extremes_args) X(add_to_digest, ep_digest_args)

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
  ep_stats *lanes, *groups;
} ep_stats_args;

// Both back ends add in this order, so even their float sums agree.
EP_INLINE void ep_step_gather_stats(const ep_stats_args *a, uint64_t lane) {
  ep_stats stats = ep_no_stats();
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    const uint64_t cell = a->column.cells[i];
    ep_stats one = ep_no_stats();
    one.nulls = a->column.nulls[i] != 0;
    one.count = !one.nulls;
    one.nans = one.count && ep_is_nan(a->kind, cell);
    if (one.count && !one.nans) {
      one.min = one.max = ep_order_key(a->kind, cell, a->column.bytes);
      one.sum_low = a->kind == EP_STRING ? ep_string_length(cell) : cell;
      one.sum_high = a->kind != EP_UINT64 && one.sum_low & EP_SIGN ? UINT64_MAX : 0;
    }
    ep_merge_stats(a->kind, &stats, &one);
  }
  a->lanes[lane] = stats;
}

EP_INLINE void ep_step_merge_lanes(const ep_stats_args *a, uint64_t group) {
  ep_stats stats = ep_no_stats();
  const uint64_t end = ep_min((group + 1) * EP_ROW_GROUP_LANES, ep_lane_count(a->count));
  for (uint64_t lane = group * EP_ROW_GROUP_LANES; lane < end; lane++) ep_merge_stats(a->kind, &stats, &a->lanes[lane]);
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
    for (uint32_t best = a->extremes[side]; mine != EP_NONE && ep_is_further(&a->column, mine, best, side);) {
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
  ep_atomic_add(a->digest, sum);
}
