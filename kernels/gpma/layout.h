// The packed memory array as steps see it. A leaf keeps its keys at its front, so gaps need no marker.
#pragma once

#include "kernels/runtime/atomics.h"
#include "kernels/values/cell.h"

enum { EP_LEAF_SLOTS = 32 }; // a warp moves a leaf in one access
enum {
  EP_SEGMENT_LEVEL = 3,
  EP_SEGMENT_LEAVES = 1 << EP_SEGMENT_LEVEL,
  EP_SEGMENT_SLOTS = EP_SEGMENT_LEAVES * EP_LEAF_SLOTS
};

// Density bounds, per thousand. A leaf needs one key, and it and its segment may be full. The bounds of larger windows
// lie evenly between EP_SEGMENT_LOWER or EP_WINDOW_UPPER and the root's, so that a rebalanced window has room to spare.
enum {
  EP_SEGMENT_LOWER = 120,
  EP_SEGMENT_UPPER = 1000,
  EP_WINDOW_UPPER = 950,
  EP_ROOT_LOWER = 420,
  EP_ROOT_UPPER = 840
};

// The slots of one src's keys, gaps included. A row with none has begin >= end.
typedef struct {
  uint64_t begin, end;
} ep_row_span;

typedef struct {
  uint64_t *keys;
  uint32_t *values;
  uint64_t *fences; // each leaf's first key; no leaf is empty unless it is the only one
  uint8_t *counts;
  uint64_t leaves; // any number: the windows at the right edge are partial
  ep_row_span *rows;
  uint64_t first_row, row_count;
} ep_gpma_view;

// The window of 2^level leaves that holds a leaf.
EP_INLINE uint64_t ep_window_begin(uint64_t leaf, uint32_t level) {
  return leaf >> level << level;
}
EP_INLINE uint64_t ep_window_end(const ep_gpma_view *g, uint64_t leaf, uint32_t level) {
  return ep_min(ep_window_begin(leaf, level) + (UINT64_C(1) << level), g->leaves);
}
EP_INLINE uint32_t ep_root_level(const ep_gpma_view *g) {
  return (uint32_t)ep_max(ep_bit_width(g->leaves - 1), EP_SEGMENT_LEVEL);
}

EP_INLINE uint64_t ep_segment_keys(const ep_gpma_view *g, uint64_t first_leaf) {
  uint64_t keys = 0;
  for (uint64_t leaf = first_leaf; leaf < ep_window_end(g, first_leaf, EP_SEGMENT_LEVEL); leaf++)
    keys += g->counts[leaf];
  return keys;
}

EP_INLINE bool ep_within_density(uint64_t leaves, uint64_t keys, uint64_t lower, uint64_t upper) {
  return keys >= leaves * EP_LEAF_SLOTS * lower / 1000 && keys <= ep_ceil_div(leaves * EP_LEAF_SLOTS * upper, 1000);
}
EP_INLINE uint64_t ep_least_keys(const ep_gpma_view *g) {
  return g->leaves == 1 ? 0 : g->leaves * EP_LEAF_SLOTS * EP_ROOT_LOWER / 1000;
}
EP_INLINE uint64_t ep_most_keys(const ep_gpma_view *g) {
  return g->leaves == 1 ? EP_LEAF_SLOTS : ep_ceil_div(g->leaves * EP_LEAF_SLOTS * EP_ROOT_UPPER, 1000);
}
EP_INLINE bool ep_suits_root(const ep_gpma_view *g, uint64_t keys) {
  return keys >= ep_least_keys(g) && keys <= ep_most_keys(g);
}

// A place is where a key is or would go: a leaf, and a rank in it from 0 to a full leaf's end.
enum { EP_PLACES_PER_LEAF = 2 * EP_LEAF_SLOTS };
#define EP_PAST_THE_END UINT64_MAX // for a key above all

EP_INLINE uint64_t ep_leaf_of(uint64_t place) {
  return place / EP_PLACES_PER_LEAF;
}
EP_INLINE uint32_t ep_rank_in_leaf(uint64_t place) {
  return place % EP_PLACES_PER_LEAF;
}
EP_INLINE uint64_t ep_slot_of(uint64_t place) {
  return ep_leaf_of(place) * EP_LEAF_SLOTS + ep_rank_in_leaf(place);
}

EP_INLINE uint64_t ep_place_of_slot(uint64_t slot) {
  return slot / EP_LEAF_SLOTS * EP_PLACES_PER_LEAF + slot % EP_LEAF_SLOTS;
}

EP_INLINE uint64_t ep_find_leaf(const ep_gpma_view *g, uint64_t key) {
  return ep_last_at_most(g->fences, g->leaves, key);
}

// Without a search of all fences, unless the key's row is empty.
EP_INLINE bool ep_find_leaf_by_row(const ep_gpma_view *g, uint64_t key, uint64_t *leaf) {
  const uint64_t row = ep_edge_src(key) - g->first_row;
  if (row >= g->row_count) return false;
  const ep_row_span span = g->rows[row];
  if (span.begin >= span.end) return false;
  const uint64_t low = (ep_max(span.begin, 1) - 1) / EP_LEAF_SLOTS, high = (span.end - 1) / EP_LEAF_SLOTS;
  *leaf = low + ep_last_at_most(g->fences + low, high + 1 - low, key);
  return true;
}

EP_INLINE uint64_t ep_place_at(const ep_gpma_view *g, uint64_t leaf, uint64_t rank) {
  return rank == g->counts[leaf] && leaf + 1 == g->leaves ? EP_PAST_THE_END : leaf * EP_PLACES_PER_LEAF + rank;
}

// For an array whose keys may repeat: the place before all that are as great.
EP_INLINE uint64_t ep_place_before(const ep_gpma_view *g, uint64_t key) {
  const uint64_t leaf = key ? ep_find_leaf(g, key - 1) : 0;
  return ep_place_at(g, leaf, ep_lower_bound(g->keys + leaf * EP_LEAF_SLOTS, 0, g->counts[leaf], key));
}

EP_INLINE uint64_t ep_find_place(const ep_gpma_view *g, uint64_t leaf, uint64_t key, bool *found) {
  const uint64_t *keys = g->keys + leaf * EP_LEAF_SLOTS, count = g->counts[leaf];
  const uint64_t below = ep_last_at_most(keys, count, key), rank = count ? below + (keys[below] < key) : 0;
  *found = rank < count && keys[rank] == key;
  return rank == count && leaf + 1 == g->leaves ? EP_PAST_THE_END : leaf * EP_PLACES_PER_LEAF + rank;
}

// Records that a row ends at one key and the next begins at the other, if their srcs differ.
EP_INLINE void ep_mend_border(const ep_gpma_view *g, uint64_t left_key, uint64_t left_slot, uint64_t key,
                              uint64_t slot) {
  if (ep_edge_src(left_key) == ep_edge_src(key)) return;
  EP_POKE(&g->rows[ep_edge_src(left_key) - g->first_row].end, left_slot + 1);
  EP_POKE(&g->rows[ep_edge_src(key) - g->first_row].begin, slot);
}

// The border before a leaf, which may be the one after the last.
EP_INLINE void ep_mend_leaf_border(const ep_gpma_view *g, uint64_t leaf) {
  if (g->counts[leaf ? leaf - 1 : 0] == 0) return;
  const uint64_t left = leaf ? (leaf - 1) * EP_LEAF_SLOTS + g->counts[leaf - 1] - 1 : 0;
  if (leaf == 0)
    EP_POKE(&g->rows[ep_edge_src(g->fences[0]) - g->first_row].begin, 0);
  else if (leaf == g->leaves)
    EP_POKE(&g->rows[ep_edge_src(g->keys[left]) - g->first_row].end, left + 1);
  else
    ep_mend_border(g, g->keys[left], left, g->fences[leaf], leaf * EP_LEAF_SLOTS);
}

// Erasing a row's first key empties the row, until mending finds another. That may have happened already.
EP_INLINE void ep_withdraw_from_row(const ep_gpma_view *g, uint64_t key, uint64_t slot) {
  (void)ep_atomic_cas(&g->rows[ep_edge_src(key) - g->first_row].begin, slot, UINT64_MAX);
}

// A segment takes its changes leaf by leaf if each leaf can hold its own, and else spreads its keys evenly. If that too
// would break its bounds, it stays as it is.
typedef enum { EP_IN_PLACE, EP_RESPREAD, EP_DEFERRED, EP_VERDICTS } ep_verdict;

// Only exceptions are written, on top of the batch's stamp. Older stamps are lower, so few batches need to clear them.
typedef struct {
  uint8_t *by_segment;
  uint8_t stamp;
} ep_verdicts;

EP_INLINE ep_verdict ep_verdict_on(ep_verdicts v, uint64_t place) {
  return (ep_verdict)(ep_max(v.by_segment[ep_leaf_of(place) >> EP_SEGMENT_LEVEL], v.stamp) - v.stamp);
}

// What the device knows of a batch, and the host learns once it has been judged.
typedef struct {
  uint64_t changes, inserts;
  uint64_t appended; // the last changes, which lie past the end
  uint64_t deferred; // whether some segment could not take its changes
} ep_gpma_totals;

// In pinned memory.
typedef struct {
  ep_gpma_totals totals;
  uint64_t has_come;
} ep_gpma_news;

// Inserts and erasures in the order of their places, which alone say where they go. So keys may repeat.
typedef struct {
  uint64_t *keys, *places;
  uint32_t *values;
  uint32_t *inserts_before; // an element more
  uint64_t most;            // of them
  ep_gpma_totals *totals;   // zero, but for `changes` and `inserts`
} ep_gpma_changes;

EP_INLINE bool ep_inserts(const ep_gpma_changes *c, uint64_t i) {
  return c->inserts_before[i + 1] != c->inserts_before[i];
}
// Keys gained before a change. It wraps round for a loss.
EP_INLINE uint64_t ep_net_before(const ep_gpma_changes *c, uint64_t i) {
  return 2 * (uint64_t)c->inserts_before[i] - i;
}
// Whether a change is the first in its window.
EP_INLINE bool ep_opens_window(const ep_gpma_changes *c, uint64_t i, uint32_t level) {
  return i == 0 || ep_leaf_of(c->places[i - 1]) >> level != ep_leaf_of(c->places[i]) >> level;
}
