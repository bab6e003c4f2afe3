// Steps of a union-find forest that threads share without locks. A parent is never greater than its child, so a
// tree's root is its smallest vertex whatever the order of the unions.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_COMPONENT_STEPS(X)                                                                                          \
  X(unite_slot, ep_forest_args)                                                                                        \
  X(unite_key, ep_forest_args)                                                                                         \
  X(unite_parent, ep_forest_args)                                                                                      \
  X(shorten_path, ep_forest_args)                                                                                      \
  X(offer_leader, ep_leader_args)                                                                                      \
  X(take_leader, ep_leader_args)                                                                                       \
  X(point_at_root, ep_forest_args) X(count_members, ep_forest_args) X(count_components, ep_forest_args)

enum { EP_COMPONENT_COUNT, EP_LARGEST_COMPONENT, EP_COMPONENT_TOTALS };

typedef struct {
  uint32_t *parents;
  uint64_t vertices;
  ep_adjacency edges;
  const uint64_t *keys;
  const uint32_t *other_parents;
  uint64_t *members; // per root, without itself
  uint64_t *totals;
} ep_forest_args;

// Halves the path. A stale parent is still an ancestor, so these races do no harm.
EP_INLINE uint32_t ep_find_root(uint32_t *parents, uint32_t vertex) {
  for (uint32_t parent = EP_PEEK(&parents[vertex]); parent != vertex; parent = EP_PEEK(&parents[vertex])) {
    const uint32_t grandparent = EP_PEEK(&parents[parent]);
    if (grandparent == parent) return parent;
    EP_POKE(&parents[vertex], grandparent);
    vertex = grandparent;
  }
  return vertex;
}

EP_INLINE void ep_unite(uint32_t *parents, uint32_t a, uint32_t b) {
  a = ep_find_root(parents, a);
  b = ep_find_root(parents, b);
  while (a != b) {
    const uint32_t low = a < b ? a : b, high = a < b ? b : a, seen = ep_atomic_cas32(&parents[high], high, low);
    if (seen == high) return;
    a = low;
    b = ep_find_root(parents, seen);
  }
}

EP_INLINE void ep_step_unite_slot(const ep_forest_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot)) return;
  const uint64_t key = ep_slot_key(&a->edges, slot);
  ep_unite(a->parents, ep_edge_src(key), ep_edge_dst(key));
}
EP_INLINE void ep_step_unite_key(const ep_forest_args *a, uint64_t i) {
  ep_unite(a->parents, ep_edge_src(a->keys[i]), ep_edge_dst(a->keys[i]));
}
EP_INLINE void ep_step_unite_parent(const ep_forest_args *a, uint64_t vertex) {
  if (a->other_parents[vertex] != vertex) ep_unite(a->parents, (uint32_t)vertex, a->other_parents[vertex]);
}

EP_INLINE void ep_step_shorten_path(const ep_forest_args *a, uint64_t vertex) {
  (void)ep_find_root(a->parents, (uint32_t)vertex);
}

// It writes only its own parent, since halving could undo another item's result.
EP_INLINE void ep_step_point_at_root(const ep_forest_args *a, uint64_t vertex) {
  uint32_t root = a->parents[vertex];
  for (uint32_t parent; (parent = EP_PEEK(&a->parents[root])) != root;) root = parent;
  EP_POKE(&a->parents[vertex], root);
}

// A lane adds each stretch of one root at once, or a giant component would queue up every vertex.
EP_INLINE void ep_step_count_members(const ep_forest_args *a, uint64_t lane) {
  uint64_t root = 0, count = 0;
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->vertices); v += EP_LANES) {
    if (a->parents[v] == v) continue;
    if (count && a->parents[v] != root) ep_add_up(&a->members[root], count);
    count = a->parents[v] == root ? count + 1 : 1;
    root = a->parents[v];
  }
  if (count) ep_add_up(&a->members[root], count);
}

EP_INLINE void ep_step_count_components(const ep_forest_args *a, uint64_t lane) {
  uint64_t components = 0, largest = 0;
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->vertices); v += EP_LANES) {
    components += a->parents[v] == v;
    largest = ep_max(largest, a->members[v] + 1);
  }
  if (components) ep_add_up(&a->totals[EP_COMPONENT_COUNT], components);
  ep_atomic_max(&a->totals[EP_LARGEST_COMPONENT], largest);
}

// Labels below the number of vertices become a flat forest.
typedef struct {
  const uint32_t *labels;
  uint32_t *leaders, *parents; // by label, and by vertex
} ep_leader_args;

EP_INLINE void ep_step_offer_leader(const ep_leader_args *a, uint64_t vertex) {
  ep_atomic_min32(&a->leaders[a->labels[vertex]], (uint32_t)vertex);
}
EP_INLINE void ep_step_take_leader(const ep_leader_args *a, uint64_t vertex) {
  a->parents[vertex] = a->leaders[a->labels[vertex]];
}

EP_COMPONENT_STEPS(EP_DECLARE_STEP)
