// Steps for degrees and PageRank. Ranks are fixed-point numbers, whose sums don't depend on their order, so they come
// out the same on every back end and rank count.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_PAGERANK_STEPS(X)                                                                                           \
  X(measure_row, ep_degree_args)                                                                                       \
  X(count_inflow, ep_degree_args)                                                                                      \
  X(pull_shares, ep_inflow_args)                                                                                       \
  X(add_summand, ep_summand_args)                                                                                      \
  X(total_by_vertex, ep_vertex_total_args)                                                                             \
  X(seed_rank, ep_rank_args)                                                                                           \
  X(update_rank, ep_rank_args)                                                                                         \
  X(rank_to_float, ep_rank_args) X(find_top_value, ep_top_args) X(find_top_vertex, ep_top_args)

#define EP_WHOLE_RANK (UINT64_C(1) << 63)

typedef struct {
  ep_adjacency edges;
  const uint64_t *leaf_starts; // edges before each leaf of a GPMA
  uint64_t *degrees;
} ep_degree_args;

EP_INLINE void ep_step_measure_row(const ep_degree_args *a, uint64_t vertex) {
  const ep_row_span row = ep_row_slots(&a->edges, vertex);
  a->degrees[vertex] = row.begin == row.end ? 0
                                            : ep_edges_before(&a->edges, a->leaf_starts, row.end - 1) + 1 -
                                                  ep_edges_before(&a->edges, a->leaf_starts, row.begin);
}

EP_INLINE void ep_step_count_inflow(const ep_degree_args *a, uint64_t slot) {
  if (slot < ep_leaf_end(&a->edges, slot)) ep_add_up(&a->degrees[ep_slot_dst(&a->edges, slot)], 1);
}

// Long stretches of the edges are in the order of their dsts, so a share costs a read and seldom an atomic.
typedef struct {
  const uint64_t *keys, *fractions; // of its src's share that each carries, in EP_WHOLE_RANK; NULL for all of it
  uint64_t count;
  const uint64_t *shares; // by src
  uint64_t *sums;         // by dst
} ep_inflow_args;

enum { EP_INFLOWS_AT_ONCE = 8 };

EP_INLINE void ep_step_pull_shares(const ep_inflow_args *a, uint64_t item) {
  const uint64_t first = item * EP_INFLOWS_AT_ONCE;
  uint64_t shares[EP_INFLOWS_AT_ONCE], sum = 0;
  uint32_t dsts[EP_INFLOWS_AT_ONCE + 1];
  EP_UNROLL
  for (uint64_t k = 0; k < EP_INFLOWS_AT_ONCE; k++) {
    const uint64_t i = ep_min(first + k, a->count - 1), key = a->keys[i], share = a->shares[ep_edge_src(key)];
    dsts[k] = ep_edge_dst(key);
    shares[k] = i != first + k ? 0 : a->fractions ? 2 * ep_multiply_high(share, a->fractions[i]) : share;
  }
  dsts[EP_INFLOWS_AT_ONCE] = EP_NONE;
  EP_UNROLL
  for (uint64_t k = 0; k < EP_INFLOWS_AT_ONCE; k++) {
    sum += shares[k];
    if (dsts[k] == dsts[k + 1]) continue;
    ep_add_up(&a->sums[dsts[k]], sum);
    sum = 0;
  }
}

typedef struct {
  const uint64_t *summands; // the rows of one sender after another
  uint64_t *sums, senders, rows;
  bool takes_greatest;
} ep_summand_args;

EP_INLINE void ep_step_add_summand(const ep_summand_args *a, uint64_t i) {
  uint64_t sum = a->sums[i];
  for (uint64_t at = i; at < a->senders * a->rows; at += a->rows)
    sum = a->takes_greatest ? ep_max(sum, a->summands[at]) : sum + a->summands[at];
  a->sums[i] = sum;
}

typedef struct {
  const uint64_t *values;
  uint64_t vertices, *total;
} ep_vertex_total_args;

EP_INLINE void ep_step_total_by_vertex(const ep_vertex_total_args *a, uint64_t lane) {
  uint64_t total = 0;
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->vertices); v += EP_LANES) total += a->values[v];
  if (total) ep_add_up(a->total, total);
}

enum { EP_DANGLING_RANK, EP_RANK_CHANGE, EP_RANK_TOTALS };

typedef struct {
  uint64_t vertices, *ranks, *shares, *sums;
  const uint64_t *degrees;
  bool is_weighted;                 // then the degrees are sums of weights, and the edges divide a rank
  const uint8_t *seeds;             // only they get the base; or NULL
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
    const uint64_t old = a->ranks[v], degree = a->degrees[v],
                   rank = (!a->seeds || a->seeds[v] ? a->base : 0) + ep_multiply_high(a->sums[v], a->factor);
    change += ep_max(rank, old) - ep_min(rank, old);
    dangling += degree ? 0 : rank;
    a->shares[v] = a->is_weighted ? rank : degree ? (rank + degree / 2) / degree : 0;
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
