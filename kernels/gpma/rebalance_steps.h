// Steps that rebalance windows larger than a segment. They are planned from counts alone. Then their keys and changes
// merge into one packed run, which is spread back.
#pragma once

#include "kernels/gpma/segment_steps.h"
#include "kernels/runtime/step.h"

#define EP_REBALANCE_STEPS(X)                                                                                          \
  X(flag_deferred, ep_deferral_args)                                                                                   \
  X(take_deferred, ep_deferral_args)                                                                                   \
  X(count_segment, ep_window_plan)                                                                                     \
  X(count_change, ep_window_plan)                                                                                      \
  X(mark_window, ep_window_plan)                                                                                       \
  X(choose_window, ep_window_plan)                                                                                     \
  X(size_window, ep_window_plan)                                                                                       \
  X(list_leaf, ep_window_plan)                                                                                         \
  X(place_window, ep_window_plan)                                                                                      \
  X(merge_leaf, ep_window_plan)                                                                                        \
  X(merge_change, ep_window_plan)                                                                                      \
  X(share_out, ep_window_plan) X(spread_leaf, ep_window_plan) X(mend_window, ep_window_plan) X(join_tail, ep_tail_args)

typedef struct {
  ep_gpma_changes all, deferred;
  ep_verdicts verdicts;
  uint64_t count;
  uint64_t *tallies; // deferred inserts in the low half and erasures in the high half, then their prefix sums
} ep_deferral_args;

EP_INLINE void ep_step_flag_deferred(const ep_deferral_args *a, uint64_t i) {
  const bool deferred = ep_verdict_on(a->verdicts, a->all.places[i]) == EP_DEFERRED;
  a->tallies[i] = (uint64_t)deferred << (ep_inserts(&a->all, i) ? 0 : 32);
}

// One item more than there are changes.
EP_INLINE void ep_step_take_deferred(const ep_deferral_args *a, uint64_t i) {
  if (i < a->count && a->tallies[i + 1] == a->tallies[i]) return;
  const uint64_t to = (uint32_t)a->tallies[i] + (a->tallies[i] >> 32);
  a->deferred.inserts_before[to] = (uint32_t)a->tallies[i];
  if (i == a->count) return;
  a->deferred.keys[to] = a->all.keys[i];
  a->deferred.places[to] = a->all.places[i];
  a->deferred.values[to] = a->all.values[i];
}

typedef struct {
  ep_gpma_view array;
  ep_gpma_changes changes; // exactly `most`
  uint64_t *sums;          // keys before each segment, once the changes are in
  uint8_t *marks;          // per window above a segment, in heap order
  uint8_t *levels, *opens_window;

  // Per window. The last two have an element more.
  uint64_t windows;
  const uint32_t *window_change;
  uint64_t *window_leaf, *window_listed, *window_packed;

  // Per leaf of the windows. The last two have an element more.
  uint64_t listed;
  uint32_t *listed_leaf, *listed_change;
  uint64_t *listed_start; // its first key's rank: among the old keys for merging, in the packed run for spreading

  uint64_t *packed_keys;
  uint32_t *packed_values;
} ep_window_plan;

EP_INLINE uint64_t ep_change_leaf(const ep_window_plan *p, uint64_t change) {
  return ep_leaf_of(p->changes.places[change]);
}

EP_INLINE void ep_step_count_segment(const ep_window_plan *p, uint64_t segment) {
  p->sums[segment] = ep_segment_keys(&p->array, segment << EP_SEGMENT_LEVEL);
}

EP_INLINE void ep_step_count_change(const ep_window_plan *p, uint64_t i) {
  const ep_gpma_changes *c = &p->changes;
  if (!ep_opens_window(c, i, EP_SEGMENT_LEVEL)) return;
  const uint64_t segment = ep_change_leaf(p, i) >> EP_SEGMENT_LEVEL;
  const uint64_t end = ep_gallop(c->places, i, c->most, (segment + 1) * EP_SEGMENT_LEAVES * EP_PLACES_PER_LEAF);
  p->sums[segment] += ep_net_before(c, end) - ep_net_before(c, i);
}

EP_INLINE uint8_t *ep_window_mark(const ep_window_plan *p, uint64_t leaf, uint32_t level) {
  return &p->marks[((UINT64_C(1) << ep_root_level(&p->array)) + leaf) >> level];
}

EP_INLINE void ep_step_mark_window(const ep_window_plan *p, uint64_t i) {
  if (!ep_opens_window(&p->changes, i, EP_SEGMENT_LEVEL)) return;
  const uint64_t leaf = ep_change_leaf(p, i), root = ep_root_level(&p->array);
  uint32_t level = EP_SEGMENT_LEVEL;
  for (; level < root; level++) {
    const uint64_t begin = ep_window_begin(leaf, level), end = ep_window_end(&p->array, leaf, level),
                   height = level - EP_SEGMENT_LEVEL, whole = root - EP_SEGMENT_LEVEL;
    if (ep_within_density(end - begin,
                          p->sums[ep_ceil_div(end, EP_SEGMENT_LEAVES)] - p->sums[begin / EP_SEGMENT_LEAVES],
                          EP_SEGMENT_LOWER + (EP_ROOT_LOWER - EP_SEGMENT_LOWER) * height / whole,
                          EP_WINDOW_UPPER - (EP_WINDOW_UPPER - EP_ROOT_UPPER) * height / whole))
      break;
  }
  *ep_window_mark(p, leaf, level) = 1;
}

// Where marked windows nest, the outermost is rebalanced.
EP_INLINE void ep_step_choose_window(const ep_window_plan *p, uint64_t i) {
  p->opens_window[i] = 0;
  if (!ep_opens_window(&p->changes, i, EP_SEGMENT_LEVEL)) return;
  uint32_t level = ep_root_level(&p->array);
  while (!*ep_window_mark(p, ep_change_leaf(p, i), level)) level--;
  p->levels[i] = (uint8_t)level;
  p->opens_window[i] = ep_opens_window(&p->changes, i, level);
}

EP_INLINE void ep_step_size_window(const ep_window_plan *p, uint64_t w) {
  const uint64_t leaf = ep_change_leaf(p, p->window_change[w]);
  const uint32_t level = p->levels[p->window_change[w]];
  p->window_leaf[w] = ep_window_begin(leaf, level);
  p->window_listed[w] = ep_window_end(&p->array, leaf, level) - p->window_leaf[w];
}

EP_INLINE void ep_step_list_leaf(const ep_window_plan *p, uint64_t f) {
  const uint64_t w = ep_last_at_most(p->window_listed, p->windows, f),
                 leaf = p->window_leaf[w] + f - p->window_listed[w];
  p->listed_leaf[f] = (uint32_t)leaf;
  p->listed_change[f] = (uint32_t)ep_lower_bound(p->changes.places, 0, p->changes.most, leaf * EP_PLACES_PER_LEAF);
  if (f + 1 == p->listed) p->listed_change[f + 1] = (uint32_t)p->changes.most;
  p->listed_start[f] = p->array.counts[leaf];
}

EP_INLINE void ep_step_place_window(const ep_window_plan *p, uint64_t w) {
  const uint64_t f = p->window_listed[w];
  p->window_packed[w] = p->listed_start[f] + ep_net_before(&p->changes, p->listed_change[f]);
}

// Where the key of a rank in a listed leaf goes in the packed run, or UINT64_MAX if it is erased.
EP_INLINE uint64_t ep_merged_rank(const ep_window_plan *p, uint64_t leaf, uint64_t start, uint64_t change, uint64_t end,
                                  uint32_t rank) {
  const ep_gpma_changes *c = &p->changes;
  const uint64_t place = leaf * EP_PLACES_PER_LEAF + rank, after = ep_lower_bound(c->places, change, end, place + 1);
  if (after > change && c->places[after - 1] == place && !ep_inserts(c, after - 1)) return UINT64_MAX;
  return start + rank + ep_net_before(c, after);
}

EP_INLINE void ep_step_merge_leaf(const ep_window_plan *p, uint64_t f) {
  const uint64_t leaf = p->listed_leaf[f], start = p->listed_start[f];
  for (uint32_t rank = 0; rank < p->listed_start[f + 1] - start; rank++) {
    const uint64_t to = ep_merged_rank(p, leaf, start, p->listed_change[f], p->listed_change[f + 1], rank);
    if (to == UINT64_MAX) continue;
    p->packed_keys[to] = p->array.keys[leaf * EP_LEAF_SLOTS + rank];
    p->packed_values[to] = p->array.values[leaf * EP_LEAF_SLOTS + rank];
  }
}

EP_INLINE void ep_step_merge_change(const ep_window_plan *p, uint64_t i) {
  const ep_gpma_changes *c = &p->changes;
  if (!ep_inserts(c, i)) {
    ep_withdraw_from_row(&p->array, c->keys[i], ep_slot_of(c->places[i]));
    return;
  }
  const uint64_t leaf = ep_change_leaf(p, i), w = ep_last_at_most(p->window_leaf, p->windows, leaf);
  const uint64_t to = p->listed_start[p->window_listed[w] + leaf - p->window_leaf[w]] + ep_rank_in_leaf(c->places[i]) +
                      ep_net_before(c, i);
  p->packed_keys[to] = c->keys[i];
  p->packed_values[to] = c->values[i];
}

// Gives a leaf its even share of its window.
EP_INLINE void ep_step_share_out(const ep_window_plan *p, uint64_t f) {
  const uint64_t w = ep_last_at_most(p->window_listed, p->windows, f), index = f - p->window_listed[w];
  const uint64_t leaves = p->window_listed[w + 1] - p->window_listed[w],
                 keys = p->window_packed[w + 1] - p->window_packed[w];
  p->listed_leaf[f] = (uint32_t)(p->window_leaf[w] + index);
  p->listed_start[f] = p->window_packed[w] + keys * index / leaves;
  if (f + 1 == p->listed) p->listed_start[f + 1] = p->window_packed[w + 1];
}

EP_INLINE void ep_step_spread_leaf(const ep_window_plan *p, uint64_t f) {
  const uint64_t start = p->listed_start[f];
  ep_write_leaf(&p->array, p->listed_leaf[f], 0, p->listed_start[f + 1] - start, p->packed_keys + start,
                p->packed_values + start);
}

EP_INLINE void ep_step_mend_window(const ep_window_plan *p, uint64_t f) {
  const uint64_t leaf = p->listed_leaf[f];
  ep_mend_leaf_border(&p->array, leaf);
  if (f + 1 == p->listed || p->listed_leaf[f + 1] != leaf + 1) ep_mend_leaf_border(&p->array, leaf + 1);
}

// The last leaf's keys, and then those that come after them.
typedef struct {
  ep_gpma_view array;
  uint64_t stored;
  const uint64_t *keys;
  const uint32_t *values;
  uint64_t *packed_keys;
  uint32_t *packed_values;
} ep_tail_args;

EP_INLINE void ep_step_join_tail(const ep_tail_args *a, uint64_t i) {
  const uint64_t slot = (a->array.leaves - 1) * EP_LEAF_SLOTS + i;
  a->packed_keys[i] = i < a->stored ? a->array.keys[slot] : a->keys[i - a->stored];
  a->packed_values[i] = i < a->stored ? a->array.values[slot] : a->values[i - a->stored];
}

EP_REBALANCE_STEPS(EP_DECLARE_STEP)
