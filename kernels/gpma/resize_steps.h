// Steps that merge the whole array and its changes into one of another size, in one pass. Each new leaf fetches its own
// keys, so the work is even wherever the changes fall.
#pragma once

#include "kernels/gpma/segment_steps.h"
#include "kernels/runtime/step.h"

#define EP_RESIZE_STEPS(X)                                                                                             \
  X(rank_change, ep_resize_args)                                                                                       \
  X(set_milestone, ep_resize_args) X(count_unread, ep_resize_args) X(fill_leaf, ep_resize_args)

// A density of 0.6: midway between the root's bounds by ratio, so growing and shrinking are equally far off.
enum { EP_FRESH_KEYS = 96, EP_FRESH_LEAVES = 5 };

// Where a rank of the new array lies: in the old leaf of its key or, for an insert, of the key before it.
typedef struct {
  uint64_t old_leaf, passed_changes;
} ep_origin;

enum { EP_MILESTONE_LEAVES = 32 }; // new ones, whose searches start at one origin

typedef struct {
  ep_gpma_view old, array;
  ep_gpma_changes changes; // exactly `most`
  uint64_t keys;           // in the new array
  uint64_t *old_starts;    // the keys before each old leaf; an element more
  uint64_t *change_ranks;  // the new keys before each change
  ep_origin *milestones;
  uint64_t first_leaf; // of those to fill
  uint64_t *unread;
} ep_resize_args;

EP_INLINE void ep_step_rank_change(const ep_resize_args *a, uint64_t i) {
  const ep_gpma_changes *c = &a->changes;
  a->change_ranks[i] = a->old_starts[ep_leaf_of(c->places[i])] + ep_rank_in_leaf(c->places[i]) + ep_net_before(c, i);
  if (!ep_inserts(c, i)) ep_withdraw_from_row(&a->old, c->keys[i], ep_slot_of(c->places[i]));
}

// The rank of a new leaf's first key. The last leaf takes what is left, which is less than 30.
EP_INLINE uint64_t ep_fresh_start(const ep_resize_args *a, uint64_t leaf) {
  return leaf < a->array.leaves ? leaf * EP_FRESH_KEYS / EP_FRESH_LEAVES : a->keys;
}

// A leaf also needs the key before its own.
EP_INLINE uint64_t ep_first_needed(uint64_t leaf) {
  return leaf * EP_FRESH_KEYS / EP_FRESH_LEAVES - (leaf > 0);
}

EP_INLINE ep_origin ep_find_origin(const ep_resize_args *a, uint64_t leaf, ep_origin from) {
  const uint64_t rank = ep_first_needed(leaf);
  from.passed_changes = ep_gallop(a->change_ranks, from.passed_changes, a->changes.most, rank + 1);
  const uint64_t old_keys = rank + 1 - ep_net_before(&a->changes, from.passed_changes); // up to there
  from.old_leaf = ep_gallop(a->old_starts, from.old_leaf + 1, a->old.leaves, old_keys) - 1;
  return from;
}

EP_INLINE void ep_step_set_milestone(const ep_resize_args *a, uint64_t i) {
  const ep_origin front = {0, 0};
  a->milestones[i] = ep_find_origin(a, i * EP_MILESTONE_LEAVES, front);
}

EP_INLINE ep_origin ep_origin_of(const ep_resize_args *a, uint64_t leaf) {
  return ep_find_origin(a, leaf, a->milestones[leaf / EP_MILESTONE_LEAVES]);
}

// One item: how many old leaves the new ones below `first_leaf` read.
EP_INLINE void ep_step_count_unread(const ep_resize_args *a, uint64_t item) {
  a->unread[item] = ep_origin_of(a, a->first_leaf).old_leaf + 1;
}

#define EP_FROM_CHANGE (UINT64_C(1) << 63)

// Where a new leaf's keys lie now: at a slot, or at a change with EP_FROM_CHANGE. Index 0 is for the key before them.
// Only the first of each stretch of adjacent slots is written, and the result has a bit for each of those.
EP_INLINE uint32_t ep_find_sources(const ep_resize_args *a, uint64_t leaf, uint64_t *sources) {
  const ep_gpma_changes *c = &a->changes;
  const uint64_t start = ep_fresh_start(a, leaf), end = ep_fresh_start(a, leaf + 1);
  const ep_origin origin = ep_origin_of(a, leaf);
  uint64_t rank = ep_first_needed(leaf), passed = origin.passed_changes, old_leaf = origin.old_leaf;
  uint32_t written = 1;
  sources[0] = 0;
  // Each round takes an insert, if there is one, and a stretch.
  while (rank < end) {
    if (passed && a->change_ranks[passed - 1] == rank && ep_inserts(c, passed - 1)) {
      written |= 1U << (++rank - start);
      sources[rank - start] = EP_FROM_CHANGE | (passed - 1);
    }
    const uint64_t next_change = passed < c->most ? a->change_ranks[passed] : a->keys;
    if (rank < ep_min(end, next_change)) {
      const uint64_t old_rank = rank - ep_net_before(c, passed);
      if (a->old_starts[old_leaf + 1] <= old_rank)
        old_leaf = ep_gallop(a->old_starts, old_leaf + 2, a->old.leaves, old_rank + 1) - 1;
      written |= 1U << (rank + 1 - start);
      sources[rank + 1 - start] = old_leaf * EP_LEAF_SLOTS + old_rank - a->old_starts[old_leaf];
      rank = ep_min(rank + a->old_starts[old_leaf + 1] - old_rank, next_change);
    }
    if (rank == next_change && rank < end) passed = ep_gallop(a->change_ranks, passed + 1, c->most, rank + 1);
  }
  return written;
}

EP_INLINE uint64_t ep_source_at(const uint64_t *sources, uint32_t written, uint32_t index) {
  const uint32_t skipped = 64 - ep_bit_width((uint64_t)(written << (31 - index)) << 32);
  return sources[index - skipped] + skipped;
}

EP_INLINE uint64_t ep_source_key(const ep_resize_args *a, uint64_t source) {
  return (source & EP_FROM_CHANGE ? a->changes.keys : a->old.keys)[source & ~EP_FROM_CHANGE];
}
EP_INLINE uint32_t ep_source_value(const ep_resize_args *a, uint64_t source) {
  return (source & EP_FROM_CHANGE ? a->changes.values : a->old.values)[source & ~EP_FROM_CHANGE];
}

// A new leaf's count, its fence, the border before it, and the one after the last.
EP_INLINE void ep_frame_fresh_leaf(const ep_resize_args *a, uint64_t leaf, const uint64_t *sources, uint32_t written) {
  const ep_gpma_view *g = &a->array;
  const uint64_t start = ep_fresh_start(a, leaf), count = ep_fresh_start(a, leaf + 1) - start,
                 slot = leaf * EP_LEAF_SLOTS;
  const uint64_t first_key = ep_source_key(a, ep_source_at(sources, written, 1));
  if (leaf == 0)
    g->rows[ep_edge_src(first_key) - g->first_row].begin = 0;
  else
    ep_mend_border(g, ep_source_key(a, sources[0]), slot - EP_LEAF_SLOTS + start - ep_fresh_start(a, leaf - 1) - 1,
                   first_key, slot);
  g->counts[leaf] = (uint8_t)count;
  g->fences[leaf] = first_key;
  if (leaf + 1 < g->leaves) return;
  const uint64_t last_key = ep_source_key(a, ep_source_at(sources, written, (uint32_t)count));
  g->rows[ep_edge_src(last_key) - g->first_row].end = slot + count;
}

// The array must have keys.
EP_INLINE void ep_step_fill_leaf(const ep_resize_args *a, uint64_t i) {
  const uint64_t leaf = a->first_leaf + i, count = ep_fresh_start(a, leaf + 1) - ep_fresh_start(a, leaf);
  uint64_t sources[EP_LEAF_SLOTS] = {0}, keys[EP_LEAF_SLOTS];
  uint32_t values[EP_LEAF_SLOTS];
  const uint32_t written = ep_find_sources(a, leaf, sources);
  for (uint32_t k = 0; k < count; k++) {
    const uint64_t source = ep_source_at(sources, written, k + 1);
    keys[k] = ep_source_key(a, source);
    values[k] = ep_source_value(a, source);
  }
  ep_write_leaf(&a->array, leaf, 0, count, keys, values);
  ep_frame_fresh_leaf(a, leaf, sources, written);
}

EP_RESIZE_STEPS(EP_DECLARE_STEP)
