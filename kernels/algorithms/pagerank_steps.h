// Steps for degrees and PageRank. Ranks are fixed-point numbers, whose sums don't depend on their order, so they come
// out the same on every back end and rank count.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_PAGERANK_STEPS(X)                                                                                           \
  X(measure_row, ep_degree_args)                                                                                       \
  X(spread_share, ep_spread_args)                                                                                      \
  X(add_summand, ep_summand_args)                                                                                      \
  X(seed_rank, ep_rank_args)                                                                                           \
  X(update_rank, ep_rank_args)                                                                                         \
  X(rank_to_float, ep_rank_args) X(find_top_value, ep_top_args) X(find_top_vertex, ep_top_args)

#define EP_WHOLE_RANK (UINT64_C(1) << 63)

typedef struct {
  ep_adjacency edges;
  const uint64_t *leaf_starts; // edges before each leaf of a GPMA
  uint64_t *degrees;
} ep_degree_args;

EP_INLINE uint64_t ep_edges_before(const ep_degree_args *a, uint64_t slot) {
  return a->edges.keys ? a->leaf_starts[slot / EP_LEAF_SLOTS] + slot % EP_LEAF_SLOTS : slot;
}

EP_INLINE void ep_step_measure_row(const ep_degree_args *a, uint64_t vertex) {
  const ep_row_span row = ep_row_slots(&a->edges, vertex);
  a->degrees[vertex] = row.begin == row.end ? 0 : ep_edges_before(a, row.end - 1) + 1 - ep_edges_before(a, row.begin);
}

typedef struct {
  ep_adjacency edges;
  const uint64_t *shares; // by src; NULL for 1 each
  uint64_t *sums;         // by dst
} ep_spread_args;

EP_INLINE void ep_step_spread_share(const ep_spread_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot)) return;
  const uint64_t key = ep_slot_key(&a->edges, slot);
  ep_add_up(&a->sums[ep_edge_dst(key)], a->shares ? a->shares[ep_edge_src(key)] : 1);
}

typedef struct {
  const uint64_t *summands;
  uint64_t *sums;
} ep_summand_args;

EP_INLINE void ep_step_add_summand(const ep_summand_args *a, uint64_t i) {
  a->sums[i] += a->summands[i];
}

enum { EP_DANGLING_RANK, EP_RANK_CHANGE, EP_RANK_TOTALS };

typedef struct {
  uint64_t vertices, *ranks, *shares, *sums;
  const uint64_t *degrees;
  uint64_t base, factor;            // a new rank is base + factor / 2^64 * its sum
  uint64_t known;                   // vertices that have a rank to start from
  uint64_t first, counted_end, end; // of the vertices to update, and of those among them that count in the totals
  uint64_t *totals;
} ep_rank_args;

// Makes the sums such that an update takes the ranks from there.
EP_INLINE void ep_step_seed_rank(const ep_rank_args *a, uint64_t vertex) {
  if (vertex >= a->known) a->ranks[vertex] = 0;
  a->sums[vertex] = vertex < a->first || vertex >= a->end ? 0
                    : vertex < a->known
                        ? (uint64_t)(ep_as_double(a->ranks[vertex]) * (double)a->known / (double)a->vertices * 0x1p63)
                        : EP_WHOLE_RANK / a->vertices;
}

EP_INLINE void ep_step_update_rank(const ep_rank_args *a, uint64_t lane) {
  uint64_t dangling = 0, change = 0;
  lane += ep_lane_count(a->first);
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->end); v += EP_LANES) {
    const uint64_t old = a->ranks[v], degree = a->degrees[v], rank = a->base + ep_multiply_high(a->sums[v], a->factor);
    change += ep_max(rank, old) - ep_min(rank, old);
    dangling += degree ? 0 : rank;
    a->shares[v] = degree ? (rank + degree / 2) / degree : 0;
    a->ranks[v] = rank;
    a->sums[v] = 0;
  }
  if (ep_lane_begin(lane) >= a->counted_end) return;
  if (dangling) ep_add_up(&a->totals[EP_DANGLING_RANK], dangling);
  if (change) ep_add_up(&a->totals[EP_RANK_CHANGE], change / 2); // it may be as much as two wholes
}

EP_INLINE void ep_step_rank_to_float(const ep_rank_args *a, uint64_t vertex) {
  a->ranks[vertex] = ep_as_bits((double)a->ranks[vertex] * 0x1p-63);
}

// The greatest values, one after another; among equal ones the lowest vertex comes first.
typedef struct {
  uint64_t value, inverted_vertex; // both start at 0
} ep_top;

typedef struct {
  const uint64_t *values;
  uint64_t vertices, place;
  ep_top *top;
} ep_top_args;

EP_INLINE bool ep_is_unplaced(const ep_top_args *a, uint64_t vertex) {
  if (a->place == 0) return true;
  const ep_top above = a->top[a->place - 1];
  return a->values[vertex] < above.value || (a->values[vertex] == above.value && ~vertex < above.inverted_vertex);
}

EP_INLINE void ep_step_find_top_value(const ep_top_args *a, uint64_t lane) {
  uint64_t best = 0;
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->vertices); v += EP_LANES)
    if (ep_is_unplaced(a, v)) best = ep_max(best, a->values[v]);
  ep_atomic_max(&a->top[a->place].value, best);
}

EP_INLINE void ep_step_find_top_vertex(const ep_top_args *a, uint64_t vertex) {
  if (a->values[vertex] == a->top[a->place].value && ep_is_unplaced(a, vertex))
    ep_atomic_max(&a->top[a->place].inverted_vertex, ~vertex);
}

EP_PAGERANK_STEPS(EP_DECLARE_STEP)
