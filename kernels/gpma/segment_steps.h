// Steps that read the packed memory array, and that change it within segments of a few leaves.
#pragma once

#include "kernels/gpma/layout.h"
#include "kernels/runtime/step.h"

#define EP_GPMA_STEPS(X)                                                                                               \
  X(gpma_locate, ep_gpma_locate_args)                                                                                  \
  X(gpma_place_before, ep_gpma_locate_args)                                                                            \
  X(gpma_judge_segment, ep_segment_args)                                                                               \
  X(gpma_update_segment, ep_segment_args)                                                                              \
  X(gpma_mend_segment, ep_segment_args) X(gpma_pick, ep_gpma_pack_args) X(gpma_pack, ep_gpma_pack_args)

typedef struct {
  ep_gpma_view array;
  const uint64_t *keys;
  uint64_t *places;
  uint32_t *values;
  uint8_t *found;
} ep_gpma_locate_args;

EP_INLINE void ep_step_gpma_locate(const ep_gpma_locate_args *a, uint64_t i) {
  bool found;
  a->places[i] = ep_find_place(&a->array, ep_find_leaf(&a->array, a->keys[i]), a->keys[i], &found);
  a->found[i] = found;
  a->values[i] = found ? a->array.values[ep_slot_of(a->places[i])] : 0;
}

EP_INLINE void ep_step_gpma_place_before(const ep_gpma_locate_args *a, uint64_t i) {
  a->places[i] = ep_place_before(&a->array, a->keys[i]);
}

typedef struct {
  ep_gpma_view array;
  ep_gpma_changes changes;
  uint64_t count;                 // of keys, before the batch
  uint64_t least_keys, most_keys; // that suit the array's size
  ep_verdicts verdicts;
  ep_gpma_news *news;
  uint64_t *respread_segments;
} ep_segment_args;

EP_INLINE void ep_tell_host(const ep_segment_args *a) {
  a->news->totals = *a->changes.totals;
  ep_raise_flag(&a->news->has_come);
}

// The first change from `i` on that lies in a leaf or after it.
EP_INLINE uint64_t ep_first_change_from(const ep_segment_args *a, uint64_t i, uint64_t leaf) {
  return ep_gallop(a->changes.places, i, a->changes.totals->changes, leaf * EP_PLACES_PER_LEAF);
}

// These steps have an item for each change, of which the first in a segment or a leaf does the work. An array that is
// about to be resized takes no change in place. Any leaf that can't hold its changes gives the same verdict.
EP_INLINE void ep_step_gpma_judge_segment(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  const uint64_t changes = c->totals->changes;
  if (i >= changes || !ep_opens_window(c, i, 0)) return;
  if (c->places[i] == EP_PAST_THE_END) {
    c->totals->appended = changes - i;
    return;
  }
  const uint64_t leaf = ep_leaf_of(c->places[i]), first = ep_window_begin(leaf, EP_SEGMENT_LEVEL),
                 keys = a->count + 2 * c->totals->inserts - changes;
  ep_verdict verdict = EP_DEFERRED;
  if (keys >= a->least_keys && keys <= a->most_keys) {
    // Most leaves have too few changes to fill or empty them.
    const uint64_t count = g->counts[leaf], harmless = ep_min(EP_LEAF_SLOTS - count, count - 1);
    if (i + harmless >= changes || ep_leaf_of(c->places[i + harmless]) != leaf) return;
    const uint64_t next = ep_first_change_from(a, i + harmless + 1, leaf + 1),
                   end = ep_window_end(g, first, EP_SEGMENT_LEVEL);
    if (count + ep_net_before(c, next) - ep_net_before(c, i) - 1 < EP_LEAF_SLOTS) return;
    const uint64_t gain = ep_net_before(c, ep_first_change_from(a, next, end)) -
                          ep_net_before(c, ep_gallop_back(c->places, i, first * EP_PLACES_PER_LEAF));
    if (ep_within_density(end - first, ep_segment_keys(g, first) + gain, EP_SEGMENT_LOWER, EP_SEGMENT_UPPER))
      verdict = EP_RESPREAD;
  }
  EP_POKE(&a->verdicts.by_segment[first >> EP_SEGMENT_LEVEL], (uint8_t)(a->verdicts.stamp + verdict));
  if (verdict == EP_DEFERRED && !EP_PEEK(&c->totals->deferred)) EP_POKE(&c->totals->deferred, 1);
}

// What change i has to do. Only the first in a leaf has any work, and for a respread only the first in its segment.
EP_INLINE ep_verdict ep_work_of(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_changes *c = &a->changes;
  if (i >= c->totals->changes || c->places[i] == EP_PAST_THE_END || !ep_opens_window(c, i, 0)) return EP_DEFERRED;
  const ep_verdict verdict = ep_verdict_on(a->verdicts, c->places[i]);
  return verdict == EP_RESPREAD && !ep_opens_window(c, i, EP_SEGMENT_LEVEL) ? EP_DEFERRED : verdict;
}

// Whether the leaf after one that is updated in place leaves its first key alone, so that their border needn't wait.
// `next` is the first change beyond that one.
EP_INLINE bool ep_has_quiet_neighbour(const ep_segment_args *a, uint64_t leaf, uint64_t next) {
  const uint64_t front = (leaf + 1) * EP_PLACES_PER_LEAF;
  return leaf + 1 < a->array.leaves && (next == a->changes.totals->changes || a->changes.places[next] != front) &&
         ((leaf + 1) % EP_SEGMENT_LEAVES || ep_verdict_on(a->verdicts, front) != EP_RESPREAD);
}

// Puts a leaf's keys from rank `from` on, and its changes, into `keys` and `values`.
EP_INLINE void ep_merge_leaf(const ep_segment_args *a, uint64_t leaf, uint32_t from, uint64_t change, uint64_t end,
                             uint64_t *keys, uint32_t *values) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  for (uint64_t slot = leaf * EP_LEAF_SLOTS + from;; change++) {
    const uint64_t stop = change < end ? ep_slot_of(c->places[change]) : leaf * EP_LEAF_SLOTS + g->counts[leaf];
    for (; slot < stop; slot++) {
      *keys++ = g->keys[slot];
      *values++ = g->values[slot];
    }
    if (change == end) return;
    if (ep_inserts(c, change)) {
      *keys++ = c->keys[change];
      *values++ = c->values[change];
    } else {
      ep_withdraw_from_row(g, c->keys[change], slot++);
    }
  }
}

// Gives a leaf `count` keys, of which those from rank `from` on are given.
EP_INLINE void ep_write_leaf(const ep_gpma_view *g, uint64_t leaf, uint32_t from, uint64_t count, const uint64_t *keys,
                             const uint32_t *values) {
  for (uint64_t rank = from, slot = leaf * EP_LEAF_SLOTS + from; rank < count; rank++, slot++) {
    g->keys[slot] = keys[rank - from];
    g->values[slot] = values[rank - from];
    if (rank) ep_mend_border(g, g->keys[slot - 1], slot - 1, g->keys[slot], slot);
  }
  g->counts[leaf] = (uint8_t)count;
  if (from == 0) g->fences[leaf] = g->keys[leaf * EP_LEAF_SLOTS];
}

EP_INLINE void ep_step_gpma_update_segment(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  const ep_verdict work = ep_work_of(a, i);
  if (i == 0) ep_tell_host(a);
  if (work == EP_DEFERRED) return;
  const uint32_t level = work == EP_IN_PLACE ? 0 : EP_SEGMENT_LEVEL, from = level ? 0 : ep_rank_in_leaf(c->places[i]);
  const uint64_t first = ep_window_begin(ep_leaf_of(c->places[i]), level),
                 leaves = ep_window_end(g, first, level) - first;
  if (work == EP_RESPREAD) ep_add_up(a->respread_segments, 1);
  uint64_t keys[EP_SEGMENT_SLOTS], total = 0;
  uint32_t values[EP_SEGMENT_SLOTS];
  for (uint64_t leaf = first; leaf < first + leaves; leaf++) {
    const uint64_t next = ep_first_change_from(a, i, leaf + 1);
    ep_merge_leaf(a, leaf, from, i, next, keys + total, values + total);
    total += g->counts[leaf] + ep_net_before(c, next) - ep_net_before(c, i);
    i = next;
  }
  for (uint64_t k = 0, begin = 0, end; k < leaves; k++, begin = end) {
    end = k + 1 == leaves ? total : total * (k + 1) / leaves;
    ep_write_leaf(g, first + k, from, end - begin, keys + begin, values + begin);
    if (k) ep_mend_leaf_border(g, first + k);
  }
  if (work == EP_IN_PLACE && ep_has_quiet_neighbour(a, first, i)) ep_mend_leaf_border(g, first + 1);
}

// The other borders between leaves, once both sides are final. The last change in a leaf or segment mends its end.
EP_INLINE void ep_step_gpma_mend_segment(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  if (i >= c->totals->changes || c->places[i] == EP_PAST_THE_END) return;
  const ep_verdict verdict = ep_verdict_on(a->verdicts, c->places[i]);
  if (verdict == EP_DEFERRED) return;
  const uint64_t leaf = ep_leaf_of(c->places[i]);
  const uint32_t level = verdict == EP_RESPREAD ? EP_SEGMENT_LEVEL : 0;
  const bool closes = i + 1 == c->totals->changes || ep_opens_window(c, i + 1, level);
  if (closes && (level || !ep_has_quiet_neighbour(a, leaf, i + 1)))
    ep_mend_leaf_border(g, ep_window_end(g, leaf, level));
  if (level ? closes : ep_rank_in_leaf(c->places[i]) == 0) ep_mend_leaf_border(g, ep_window_begin(leaf, level));
}

typedef struct {
  ep_gpma_view array;
  uint64_t first_leaf;
  uint64_t *starts;        // per leaf from the first on, and one more
  uint64_t *keys, *places; // either may be NULL in packing
  uint32_t *values;
  const uint32_t *ranks; // to pick
  bool renumber;
} ep_gpma_pack_args;

EP_INLINE void ep_step_gpma_pick(const ep_gpma_pack_args *a, uint64_t i) {
  const uint64_t leaf = ep_last_at_most(a->starts, a->array.leaves, a->ranks[i]);
  a->places[i] = leaf * EP_PLACES_PER_LEAF + a->ranks[i] - a->starts[leaf];
  a->keys[i] = a->array.keys[ep_slot_of(a->places[i])];
  a->values[i] = a->array.values[ep_slot_of(a->places[i])];
}

EP_INLINE void ep_step_gpma_pack(const ep_gpma_pack_args *a, uint64_t i) {
  const uint64_t rank = a->starts[i / EP_LEAF_SLOTS] + i % EP_LEAF_SLOTS, slot = a->first_leaf * EP_LEAF_SLOTS + i;
  if (rank >= a->starts[i / EP_LEAF_SLOTS + 1]) return;
  if (a->keys) a->keys[rank] = a->array.keys[slot];
  if (a->places) a->places[rank] = ep_place_of_slot(slot);
  a->values[rank] = a->array.values[slot];
  if (a->renumber) a->array.values[slot] = (uint32_t)rank;
}

EP_GPMA_STEPS(EP_DECLARE_STEP)
