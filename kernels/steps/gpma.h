// Steps that read the packed memory array, and that change it within segments of a few leaves.
#pragma once

#include "kernels/element/gpma.h"

#define EP_GPMA_STEPS(X)                                                                                               \
  X(gpma_locate, ep_gpma_locate_args)                                                                                  \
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

// A segment takes its changes leaf by leaf if each leaf can hold its own, and else spreads its keys evenly. If that too
// would break its bounds, it stays as it is.
typedef enum { EP_IN_PLACE, EP_RESPREAD, EP_DEFERRED } ep_verdict;

typedef struct {
  ep_gpma_view array;
  ep_gpma_changes changes;
  uint64_t count;    // of keys, before the batch
  uint8_t *verdicts; // by segment; set for those that have changes
} ep_segment_args;

// An array that is about to be resized takes no change in place.
EP_INLINE ep_verdict ep_judge_segment(const ep_segment_args *a, uint64_t leaves, uint64_t keys, bool leaves_hold) {
  const ep_gpma_totals *totals = a->changes.totals;
  if (!ep_suits_root(&a->array, a->count + 2 * totals->inserts - totals->changes)) return EP_DEFERRED;
  if (leaves_hold) return EP_IN_PLACE;
  return ep_within_density(leaves, keys, EP_SEGMENT_LOWER, EP_SEGMENT_UPPER) ? EP_RESPREAD : EP_DEFERRED;
}

EP_INLINE void ep_note_verdict(const ep_segment_args *a, uint64_t leaf, ep_verdict verdict) {
  a->verdicts[leaf >> EP_SEGMENT_LEVEL] = (uint8_t)verdict;
  if (verdict == EP_DEFERRED) a->changes.totals->deferred = 1;
  if (verdict == EP_RESPREAD) ep_atomic_add(&a->changes.totals->respread, 1);
}

// The first change from `i` on that lies in a leaf or after it.
EP_INLINE uint64_t ep_first_change_from(const ep_segment_args *a, uint64_t i, uint64_t leaf) {
  return ep_gallop(a->changes.places, i, a->changes.totals->changes, leaf * EP_PLACES_PER_LEAF);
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

// One item a change, of which the first in each segment does that segment's work.
EP_INLINE void ep_step_gpma_update_segment(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  if (i >= c->totals->changes || !ep_opens_window(c, i, EP_SEGMENT_LEVEL)) return;
  if (c->places[i] == EP_PAST_THE_END) {
    c->totals->appended = c->totals->changes - i;
    return;
  }
  const uint64_t first = ep_window_begin(ep_leaf_of(c->places[i]), EP_SEGMENT_LEVEL),
                 leaves = ep_window_end(g, first, EP_SEGMENT_LEVEL) - first;
  uint64_t changes[EP_SEGMENT_LEAVES + 1] = {i}, starts[EP_SEGMENT_LEAVES + 1] = {0}, keys[EP_SEGMENT_SLOTS];
  uint32_t values[EP_SEGMENT_SLOTS];
  bool leaves_hold = true;
  for (uint64_t k = 0; k < leaves; k++) {
    changes[k + 1] = ep_first_change_from(a, changes[k], first + k + 1);
    const uint64_t count = g->counts[first + k] + ep_net_before(c, changes[k + 1]) - ep_net_before(c, changes[k]);
    starts[k + 1] = starts[k] + count;
    leaves_hold &= count - 1 < EP_LEAF_SLOTS;
  }
  const ep_verdict verdict = ep_judge_segment(a, leaves, starts[leaves], leaves_hold);
  ep_note_verdict(a, first, verdict);
  for (uint64_t k = 0; k < leaves && verdict == EP_IN_PLACE; k++) {
    if (changes[k] == changes[k + 1]) continue;
    const uint32_t from = ep_rank_in_leaf(c->places[changes[k]]);
    ep_merge_leaf(a, first + k, from, changes[k], changes[k + 1], keys, values);
    ep_write_leaf(g, first + k, from, starts[k + 1] - starts[k], keys, values);
  }
  if (verdict != EP_RESPREAD) return;
  for (uint64_t k = 0; k < leaves; k++)
    ep_merge_leaf(a, first + k, 0, changes[k], changes[k + 1], keys + starts[k], values + starts[k]);
  for (uint64_t k = 0; k < leaves; k++) {
    const uint64_t begin = starts[leaves] * k / leaves;
    ep_write_leaf(g, first + k, 0, starts[leaves] * (k + 1) / leaves - begin, keys + begin, values + begin);
  }
}

// The borders between leaves, once both sides are final.
EP_INLINE void ep_step_gpma_mend_segment(const ep_segment_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const ep_gpma_changes *c = &a->changes;
  if (i == 0) c->totals->last_leaf = g->counts[g->leaves - 1];
  if (i >= c->totals->changes || c->places[i] == EP_PAST_THE_END || !ep_opens_window(c, i, 0)) return;
  const uint64_t leaf = ep_leaf_of(c->places[i]);
  const uint8_t verdict = a->verdicts[leaf >> EP_SEGMENT_LEVEL];
  if (verdict == EP_IN_PLACE) {
    if (ep_rank_in_leaf(c->places[i]) == 0) ep_mend_leaf_border(g, leaf);
    ep_mend_leaf_border(g, leaf + 1);
  } else if (verdict == EP_RESPREAD && ep_opens_window(c, i, EP_SEGMENT_LEVEL)) {
    for (uint64_t k = ep_window_begin(leaf, EP_SEGMENT_LEVEL); k <= ep_window_end(g, leaf, EP_SEGMENT_LEVEL); k++)
      ep_mend_leaf_border(g, k);
  }
}

typedef struct {
  ep_gpma_view array;
  uint64_t first_leaf;
  uint64_t *starts; // per leaf from the first on, and one more
  uint64_t *keys;   // may be NULL
  uint32_t *values; // for picking, the ranks of the keys
  bool renumber;
} ep_gpma_pack_args;

EP_INLINE void ep_step_gpma_pick(const ep_gpma_pack_args *a, uint64_t i) {
  const uint64_t leaf = ep_last_at_most(a->starts, a->array.leaves, a->values[i]);
  a->keys[i] = a->array.keys[leaf * EP_LEAF_SLOTS + a->values[i] - a->starts[leaf]];
}

EP_INLINE void ep_step_gpma_pack(const ep_gpma_pack_args *a, uint64_t i) {
  const uint64_t rank = a->starts[i / EP_LEAF_SLOTS] + i % EP_LEAF_SLOTS, slot = a->first_leaf * EP_LEAF_SLOTS + i;
  if (rank >= a->starts[i / EP_LEAF_SLOTS + 1]) return;
  if (a->keys) a->keys[rank] = a->array.keys[slot];
  a->values[rank] = a->array.values[slot];
  if (a->renumber) a->array.values[slot] = (uint32_t)rank;
}
