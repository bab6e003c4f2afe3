// Steps that choose a subgraph's vertices, from a list of its edges.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_SUBGRAPH_STEPS(X)                                                                                           \
  X(reach_end, ep_reach_args)                                                                                          \
  X(keep_flagged, ep_reach_args)                                                                                       \
  X(offer_component, ep_largest_args) X(flag_largest, ep_largest_args) X(reverse_key, ep_reverse_args)

typedef struct {
  const uint64_t *keys;
  bool follows_out, follows_in;
  uint8_t *reached, *fresh; // by vertex
  const uint8_t *allowed;
} ep_reach_args;

EP_INLINE void ep_step_reach_end(const ep_reach_args *a, uint64_t i) {
  const uint32_t src = ep_edge_src(a->keys[i]), dst = ep_edge_dst(a->keys[i]);
  if (a->follows_out && a->reached[src] && !a->reached[dst]) EP_POKE(&a->fresh[dst], 1);
  if (a->follows_in && a->reached[dst] && !a->reached[src]) EP_POKE(&a->fresh[src], 1);
}

EP_INLINE void ep_step_keep_flagged(const ep_reach_args *a, uint64_t vertex) {
  a->reached[vertex] &= a->allowed[vertex];
}

// Of the components that have an edge, the one with the most vertices, and then with the lowest number.
typedef struct {
  const uint64_t *keys;
  const uint32_t *roots;
  const uint64_t *members;
  uint64_t *best;
  uint32_t root;
  uint8_t *flags;
} ep_largest_args;

EP_INLINE void ep_step_offer_component(const ep_largest_args *a, uint64_t i) {
  const uint32_t root = a->roots[ep_edge_src(a->keys[i])];
  ep_atomic_max(a->best, a->members[root] << 32 | (uint32_t)~root);
}

EP_INLINE void ep_step_flag_largest(const ep_largest_args *a, uint64_t vertex) {
  a->flags[vertex] = a->roots[vertex] == a->root;
}

typedef struct {
  uint64_t *keys;
} ep_reverse_args;

EP_INLINE void ep_step_reverse_key(const ep_reverse_args *a, uint64_t i) {
  a->keys[i] = ep_edge_key(ep_edge_dst(a->keys[i]), ep_edge_src(a->keys[i]));
}

EP_SUBGRAPH_STEPS(EP_DECLARE_STEP)
