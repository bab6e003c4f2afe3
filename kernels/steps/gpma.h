// Steps of the packed memory array. A leaf keeps its keys at its front, so gaps need no marker.
#pragma once

#include "kernels/element/cell.h"

#define EP_GPMA_STEPS(X)                                                                                               \
  X(gpma_locate, ep_gpma_locate_args)                                                                                  \
  X(gpma_sign_change, ep_gpma_plan)                                                                                    \
  X(gpma_recount, ep_gpma_plan)                                                                                        \
  X(gpma_mark_window, ep_gpma_plan)                                                                                    \
  X(gpma_choose_window, ep_gpma_plan)                                                                                  \
  X(gpma_size_window, ep_gpma_plan)                                                                                    \
  X(gpma_list_leaf, ep_gpma_plan)                                                                                      \
  X(gpma_place_window, ep_gpma_plan)                                                                                   \
  X(gpma_merge_stored, ep_gpma_plan)                                                                                   \
  X(gpma_merge_insert, ep_gpma_plan)                                                                                   \
  X(gpma_share_out, ep_gpma_plan)                                                                                      \
  X(gpma_spread, ep_gpma_plan)                                                                                         \
  X(gpma_mend_rows, ep_gpma_plan) X(gpma_pick, ep_gpma_pick_args) X(gpma_pack, ep_gpma_pack_args)

enum { EP_LEAF_SLOTS = 32 }; // a warp moves a leaf in one access
// Density bounds, per thousand. Levels between a leaf and the root lie evenly between theirs.
enum { EP_LEAF_LOWER = 80, EP_LEAF_UPPER = 920, EP_ROOT_LOWER = 420, EP_ROOT_UPPER = 840 };

// The slots of one src's keys, gaps included. A row with none has begin >= end.
typedef struct {
  uint64_t begin, end;
} ep_row_span;

typedef struct {
  uint64_t *keys;
  uint32_t *values;
  uint64_t *fences; // each leaf's first key; no leaf is empty unless it is the only one
  uint64_t *counts; // keys under each node, in heap order
  uint8_t *marks;   // per node, all 0 between batches
  uint64_t leaves;  // any number: the nodes at the tree's right edge are partial
  uint32_t height;
  ep_row_span *rows;
  uint64_t first_row;
} ep_gpma_view;

EP_INLINE uint64_t ep_gpma_node(const ep_gpma_view *g, uint64_t leaf, uint32_t level) {
  return ((UINT64_C(1) << g->height) + leaf) >> level;
}
EP_INLINE uint64_t ep_gpma_leaf_count(const ep_gpma_view *g, uint64_t leaf) {
  return g->counts[ep_gpma_node(g, leaf, 0)];
}
EP_INLINE uint64_t ep_gpma_node_leaves(const ep_gpma_view *g, uint64_t leaf, uint32_t level) {
  return ep_min(UINT64_C(1) << level, g->leaves - (leaf >> level << level));
}

EP_INLINE bool ep_gpma_within_bounds(const ep_gpma_view *g, uint64_t leaf, uint32_t level, uint64_t count) {
  const uint64_t slots = ep_gpma_node_leaves(g, leaf, level) * EP_LEAF_SLOTS, height = ep_max(g->height, 1);
  const uint64_t lower = g->height ? EP_LEAF_LOWER + (uint64_t)(EP_ROOT_LOWER - EP_LEAF_LOWER) * level / height : 0;
  const uint64_t upper = EP_LEAF_UPPER - (uint64_t)(EP_LEAF_UPPER - EP_ROOT_UPPER) * level / height;
  return count >= slots * lower / 1000 && count <= ep_ceil_div(slots * upper, 1000);
}

typedef struct {
  ep_gpma_view array;
  const uint64_t *keys;
  uint64_t *slots;
  uint32_t *values;
  uint8_t *found;
} ep_gpma_locate_args;

EP_INLINE void ep_step_gpma_locate(const ep_gpma_locate_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  const uint64_t key = a->keys[i], leaf = ep_last_at_most(g->fences, g->leaves, key);
  const uint64_t end = leaf * EP_LEAF_SLOTS + ep_gpma_leaf_count(g, leaf),
                 slot = ep_lower_bound(g->keys, leaf * EP_LEAF_SLOTS, end, key);
  const bool found = slot < end && g->keys[slot] == key;
  a->slots[i] = slot;
  a->found[i] = found;
  a->values[i] = found ? g->values[slot] : 0;
}

// Ascending, distinct keys: inserts of absent ones and erasures of present ones, with the slots that locating gave.
typedef struct {
  const uint64_t *keys, *slots;
  const uint32_t *values;
  const uint8_t *erases;
  uint64_t count;
} ep_gpma_changes;

// A batch is planned from counts alone. Then the windows' keys and the changes merge into one packed run, and spread
// back.
typedef struct {
  ep_gpma_view array;
  ep_gpma_changes changes;
  uint64_t *net; // keys gained before each change, and after the last
  uint8_t *levels, *opens_window;

  // Per window. The last two have an element more.
  uint64_t windows;
  const uint32_t *window_change;
  uint64_t *window_leaf, *window_listed, *window_packed;

  // Per leaf of the windows.
  uint64_t listed;
  uint64_t *listed_leaf;
  uint32_t *listed_window;
  uint64_t *listed_change; // its first change; an element more
  uint64_t *listed_start;  // its first key's rank: among the old keys for merging, in the packed run for spreading

  uint64_t *packed_keys;
  uint32_t *packed_values;
} ep_gpma_plan;

EP_INLINE uint64_t ep_change_leaf(const ep_gpma_plan *p, uint64_t change) {
  return p->changes.slots[change] / EP_LEAF_SLOTS;
}
EP_INLINE bool ep_change_opens_leaf(const ep_gpma_plan *p, uint64_t i) {
  return i == 0 || ep_change_leaf(p, i - 1) != ep_change_leaf(p, i);
}

// Erasing a row's first key empties the row, until mending finds another.
EP_INLINE void ep_step_gpma_sign_change(const ep_gpma_plan *p, uint64_t i) {
  p->net[i] = p->changes.erases[i] ? UINT64_MAX : 1;
  if (!p->changes.erases[i]) return;
  ep_row_span *row = &p->array.rows[ep_edge_src(p->changes.keys[i]) - p->array.first_row];
  if (row->begin == p->changes.slots[i]) row->begin = UINT64_MAX;
}

// Item i is the border before change i. A node gains the net at its right border less the net at its left.
EP_INLINE void ep_step_gpma_recount(const ep_gpma_plan *p, uint64_t i) {
  const ep_gpma_view *g = &p->array;
  uint64_t left = i > 0 ? ep_gpma_node(g, ep_change_leaf(p, i - 1), 0) : 0;
  uint64_t right = i < p->changes.count ? ep_gpma_node(g, ep_change_leaf(p, i), 0) : 0;
  for (; left != right; left /= 2, right /= 2) {
    if (left) ep_atomic_add(&g->counts[left], p->net[i]);
    if (right) ep_atomic_add(&g->counts[right], 0 - p->net[i]);
  }
}

EP_INLINE void ep_step_gpma_mark_window(const ep_gpma_plan *p, uint64_t i) {
  if (!ep_change_opens_leaf(p, i)) return;
  const ep_gpma_view *g = &p->array;
  const uint64_t leaf = ep_change_leaf(p, i);
  uint32_t level = 0;
  while (level < g->height && !ep_gpma_within_bounds(g, leaf, level, g->counts[ep_gpma_node(g, leaf, level)])) level++;
  if (level) g->marks[ep_gpma_node(g, leaf, level)] = 1;
}

// Where marked windows nest, the outermost is rebalanced.
EP_INLINE void ep_step_gpma_choose_window(const ep_gpma_plan *p, uint64_t i) {
  p->opens_window[i] = 0;
  if (!ep_change_opens_leaf(p, i)) return;
  const uint64_t leaf = ep_change_leaf(p, i);
  uint32_t level = p->array.height;
  while (level && !p->array.marks[ep_gpma_node(&p->array, leaf, level)]) level--;
  p->levels[i] = (uint8_t)level;
  p->opens_window[i] = i == 0 || ep_change_leaf(p, i - 1) >> level != leaf >> level;
}

EP_INLINE uint32_t ep_window_level(const ep_gpma_plan *p, uint64_t window) {
  return p->levels[p->window_change[window]];
}

EP_INLINE void ep_step_gpma_size_window(const ep_gpma_plan *p, uint64_t w) {
  const uint64_t leaf = ep_change_leaf(p, p->window_change[w]);
  const uint32_t level = ep_window_level(p, w);
  p->window_leaf[w] = leaf >> level << level;
  p->window_listed[w] = ep_gpma_node_leaves(&p->array, leaf, level);
}

// The tree already holds the new counts, so a leaf's old count is worked back from its changes.
EP_INLINE void ep_step_gpma_list_leaf(const ep_gpma_plan *p, uint64_t f) {
  const uint64_t w = ep_last_at_most(p->window_listed, p->windows, f),
                 leaf = p->window_leaf[w] + f - p->window_listed[w];
  const uint64_t last = w + 1 < p->windows ? p->window_change[w + 1] : p->changes.count;
  const uint64_t begin = ep_lower_bound(p->changes.slots, p->window_change[w], last, leaf * EP_LEAF_SLOTS);
  const uint64_t end = ep_lower_bound(p->changes.slots, begin, last, (leaf + 1) * EP_LEAF_SLOTS);
  p->listed_leaf[f] = leaf;
  p->listed_window[f] = (uint32_t)w;
  p->listed_change[f] = begin;
  if (f + 1 == p->listed) p->listed_change[f + 1] = end;
  p->listed_start[f] = ep_gpma_leaf_count(&p->array, leaf) - (p->net[end] - p->net[begin]);
}

EP_INLINE void ep_step_gpma_place_window(const ep_gpma_plan *p, uint64_t w) {
  const uint64_t f = p->window_listed[w];
  p->window_packed[w] = p->listed_start[f] + p->net[p->listed_change[f]];
}

EP_INLINE void ep_step_gpma_merge_stored(const ep_gpma_plan *p, uint64_t i) {
  const uint64_t f = i / EP_LEAF_SLOTS, rank = p->listed_start[f] + i % EP_LEAF_SLOTS;
  if (rank >= p->listed_start[f + 1]) return;
  const uint64_t slot = p->listed_leaf[f] * EP_LEAF_SLOTS + i % EP_LEAF_SLOTS, key = p->array.keys[slot],
                 end = p->listed_change[f + 1];
  const uint64_t change = ep_lower_bound(p->changes.keys, p->listed_change[f], end, key);
  if (change < end && p->changes.keys[change] == key) return;
  p->packed_keys[rank + p->net[change]] = key;
  p->packed_values[rank + p->net[change]] = p->array.values[slot];
}

EP_INLINE void ep_step_gpma_merge_insert(const ep_gpma_plan *p, uint64_t i) {
  if (p->changes.erases[i]) return;
  const uint64_t f = ep_last_at_most(p->listed_leaf, p->listed, ep_change_leaf(p, i));
  const uint64_t rank = p->listed_start[f] + p->changes.slots[i] % EP_LEAF_SLOTS + p->net[i];
  p->packed_keys[rank] = p->changes.keys[i];
  p->packed_values[rank] = p->changes.values[i];
}

// Gives a leaf its even share of its window, and sets the nodes that start at it.
EP_INLINE void ep_step_gpma_share_out(const ep_gpma_plan *p, uint64_t f) {
  const ep_gpma_view *g = &p->array;
  const uint64_t w = p->listed_window[f], index = f - p->window_listed[w], leaf = p->window_leaf[w] + index;
  const uint64_t leaves = p->window_listed[w + 1] - p->window_listed[w],
                 keys = p->window_packed[w + 1] - p->window_packed[w];
  const uint64_t before = keys * index / leaves;
  p->listed_leaf[f] = leaf;
  p->listed_start[f] = p->window_packed[w] + before;
  g->fences[leaf] = keys ? p->packed_keys[p->window_packed[w] + before] : 0;
  for (uint32_t level = 0; level <= ep_window_level(p, w) && (leaf & ep_low_bits(level)) == 0; level++) {
    g->counts[ep_gpma_node(g, leaf, level)] = keys * (index + ep_gpma_node_leaves(g, leaf, level)) / leaves - before;
    g->marks[ep_gpma_node(g, leaf, level)] = 0;
  }
}

EP_INLINE void ep_step_gpma_spread(const ep_gpma_plan *p, uint64_t i) {
  const uint64_t f = i / EP_LEAF_SLOTS, place = i % EP_LEAF_SLOTS, leaf = p->listed_leaf[f];
  if (place >= ep_gpma_leaf_count(&p->array, leaf)) return;
  p->array.keys[leaf * EP_LEAF_SLOTS + place] = p->packed_keys[p->listed_start[f] + place];
  p->array.values[leaf * EP_LEAF_SLOTS + place] = p->packed_values[p->listed_start[f] + place];
}

// Records a border between rows if neighbouring slots, either of which may be UINT64_MAX for none, lie in two rows.
EP_INLINE void ep_gpma_row_border(const ep_gpma_view *g, uint64_t left, uint64_t right) {
  const uint64_t ending = left == UINT64_MAX ? left : ep_edge_src(g->keys[left]),
                 starting = right == UINT64_MAX ? right : ep_edge_src(g->keys[right]);
  if (ending == starting) return;
  if (left != UINT64_MAX) g->rows[ending - g->first_row].end = left + 1;
  if (right != UINT64_MAX) g->rows[starting - g->first_row].begin = right;
}

EP_INLINE void ep_step_gpma_mend_rows(const ep_gpma_plan *p, uint64_t i) {
  const ep_gpma_view *g = &p->array;
  const uint64_t place = i % EP_LEAF_SLOTS, leaf = p->listed_leaf[i / EP_LEAF_SLOTS],
                 count = ep_gpma_leaf_count(g, leaf);
  if (place >= count) return;
  const uint64_t slot = leaf * EP_LEAF_SLOTS + place;
  if (place)
    ep_gpma_row_border(g, slot - 1, slot);
  else
    ep_gpma_row_border(g, leaf ? slot - EP_LEAF_SLOTS + ep_gpma_leaf_count(g, leaf - 1) - 1 : UINT64_MAX, slot);
  if (place + 1 == count) ep_gpma_row_border(g, slot, leaf + 1 < g->leaves ? (leaf + 1) * EP_LEAF_SLOTS : UINT64_MAX);
}

typedef struct {
  ep_gpma_view array;
  const uint32_t *ranks;
  uint64_t *keys;
} ep_gpma_pick_args;

EP_INLINE void ep_step_gpma_pick(const ep_gpma_pick_args *a, uint64_t i) {
  const ep_gpma_view *g = &a->array;
  uint64_t node = 1, rank = a->ranks[i];
  for (uint32_t level = 0; level < g->height; level++) {
    node *= 2;
    if (rank >= g->counts[node]) rank -= g->counts[node++];
  }
  a->keys[i] = g->keys[(node - ep_gpma_node(g, 0, 0)) * EP_LEAF_SLOTS + rank];
}

typedef struct {
  ep_gpma_view array;
  uint64_t first_leaf;
  uint64_t *starts; // per leaf from the first on, and one more
  uint64_t *keys;   // may be NULL
  uint32_t *values;
  bool renumber;
} ep_gpma_pack_args;

EP_INLINE void ep_step_gpma_pack(const ep_gpma_pack_args *a, uint64_t i) {
  const uint64_t rank = a->starts[i / EP_LEAF_SLOTS] + i % EP_LEAF_SLOTS, slot = a->first_leaf * EP_LEAF_SLOTS + i;
  if (rank >= a->starts[i / EP_LEAF_SLOTS + 1]) return;
  if (a->keys) a->keys[rank] = a->array.keys[slot];
  a->values[rank] = a->array.values[slot];
  if (a->renumber) a->array.values[slot] = (uint32_t)rank;
}
