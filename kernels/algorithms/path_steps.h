// Steps that advance a frontier, for BFS and shortest paths. An item is a strip: a few neighbouring slots of one row.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_PATH_STEPS(X)                                                                                               \
  X(count_strips, ep_path_args)                                                                                        \
  X(visit_strip, ep_path_args)                                                                                         \
  X(visit_offered, ep_path_args)                                                                                       \
  X(relax_strip, ep_path_args)                                                                                         \
  X(relax_offered, ep_path_args)                                                                                       \
  X(find_nearest, ep_path_args)                                                                                        \
  X(recall_vertex, ep_path_args)                                                                                       \
  X(find_overflow, ep_path_args)                                                                                       \
  X(locate_vertex, ep_locate_args)                                                                                     \
  X(lay_out_weight, ep_path_args) X(survey_distances, ep_path_args)

enum { EP_STRIP_SLOTS = 8 };
enum { EP_REACHED, EP_FARTHEST, EP_PATH_TOTALS };

typedef struct {
  ep_column values; // by record
  ep_kind kind;
  double divisor; // of a decimal; else 1
} ep_weights;

typedef struct {
  ep_adjacency edges;
  ep_weights weights;
  double *lengths; // the weights by slot
  uint64_t vertices;
  uint32_t round;
  uint32_t *rounds;    // per vertex: the last round that queued it, which for BFS is its depth
  uint64_t *distances; // per vertex. Doubles that aren't negative sort as their bits do

  uint32_t *frontier, *next;
  uint64_t frontier_count, *next_count;
  uint64_t *strips; // before each vertex of the frontier

  // Shortest paths put off the vertices that lie past the horizon.
  uint64_t horizon, old_horizon;
  uint8_t *is_far; // by vertex: it has been put off at some time
  uint32_t *far, *still_far;
  uint64_t *far_count, *nearest;

  const uint32_t *offered; // by other ranks
  const uint64_t *offered_distances;
  uint64_t *totals;
  bool takes_infinity;
} ep_path_args;

EP_INLINE void ep_step_count_strips(const ep_path_args *a, uint64_t i) {
  const ep_row_span row = ep_row_slots(&a->edges, a->frontier[i]);
  a->strips[i] = row.begin == row.end ? 0 : ep_ceil_div(row.end, EP_STRIP_SLOTS) - row.begin / EP_STRIP_SLOTS;
  if (!a->strips[i] || !a->distances || a->distances[a->frontier[i]] <= a->horizon) return;
  a->strips[i] = 0;
  if (!a->is_far[a->frontier[i]]) a->far[ep_atomic_add(a->far_count, 1)] = a->frontier[i];
  a->is_far[a->frontier[i]] = 1;
}

// One that has come nearer meanwhile has had its turn.
EP_INLINE void ep_step_find_nearest(const ep_path_args *a, uint64_t i) {
  if (a->distances[a->far[i]] > a->horizon) ep_atomic_min(a->nearest, a->distances[a->far[i]]);
}

EP_INLINE void ep_step_recall_vertex(const ep_path_args *a, uint64_t i) {
  const uint64_t distance = a->distances[a->far[i]];
  if (distance > a->horizon)
    a->still_far[ep_atomic_add(a->far_count, 1)] = a->far[i];
  else if (distance > a->old_horizon)
    a->frontier[ep_atomic_add(a->next_count, 1)] = a->far[i];
}

// The strip's slots that hold edges.
EP_INLINE ep_row_span ep_find_strip(const ep_path_args *a, uint64_t strip, uint32_t *src) {
  const uint64_t i = ep_last_at_most(a->strips, a->frontier_count, strip);
  *src = a->frontier[i];
  const ep_row_span row = ep_row_slots(&a->edges, *src);
  const uint64_t first = (row.begin / EP_STRIP_SLOTS + strip - a->strips[i]) * EP_STRIP_SLOTS;
  const ep_row_span slots = {ep_max(first, row.begin),
                             ep_min(ep_min(first + EP_STRIP_SLOTS, row.end), ep_leaf_end(&a->edges, first))};
  return slots;
}

// Once a round. `seen` is the vertex's last round, as the caller read it.
EP_INLINE void ep_enqueue(const ep_path_args *a, uint32_t vertex, uint32_t seen) {
  if (ep_claim(&a->rounds[vertex], seen, a->round)) a->next[ep_atomic_add(a->next_count, 1)] = vertex;
}

// All loads go out before any result is used, here and in relaxing.
EP_INLINE void ep_step_visit_strip(const ep_path_args *a, uint64_t strip) {
  uint32_t src, dsts[EP_STRIP_SLOTS];
  const ep_row_span slots = ep_find_strip(a, strip, &src);
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_SLOTS; k++) {
    dsts[k] = slots.begin + k < slots.end ? ep_slot_dst(&a->edges, slots.begin + k) : src;
    if (EP_PEEK(&a->rounds[dsts[k]]) != EP_NONE) dsts[k] = EP_NONE;
  }
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_SLOTS; k++)
    if (dsts[k] != EP_NONE) ep_enqueue(a, dsts[k], EP_NONE);
}

EP_INLINE void ep_step_visit_offered(const ep_path_args *a, uint64_t i) {
  if (EP_PEEK(&a->rounds[a->offered[i]]) == EP_NONE) ep_enqueue(a, a->offered[i], EP_NONE);
}

EP_INLINE double ep_weight(const ep_weights *w, uint64_t record) {
  const uint64_t cell = w->values.cells[record];
  if (ep_is_float(w->kind)) return ep_as_double(cell);
  return w->kind == EP_UINT64 ? (double)cell : (double)(int64_t)cell / w->divisor;
}

EP_INLINE void ep_shorten(const ep_path_args *a, uint32_t vertex, uint64_t distance) {
  ep_atomic_min(&a->distances[vertex], distance);
  ep_enqueue(a, vertex, EP_PEEK(&a->rounds[vertex]));
}

// If the src's own distance falls meanwhile, it is queued again.
EP_INLINE void ep_step_relax_strip(const ep_path_args *a, uint64_t strip) {
  uint32_t src, dsts[EP_STRIP_SLOTS];
  uint64_t distances[EP_STRIP_SLOTS];
  const ep_row_span slots = ep_find_strip(a, strip, &src);
  if (slots.begin >= slots.end) return;
  const double from = ep_as_double(EP_PEEK(&a->distances[src]));
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_SLOTS; k++) {
    const uint64_t slot = ep_min(slots.begin + k, slots.end - 1);
    dsts[k] = ep_slot_dst(&a->edges, slot);
    distances[k] = ep_as_bits(from + a->lengths[slot]);
    if (slot != slots.begin + k || distances[k] >= EP_PEEK(&a->distances[dsts[k]])) dsts[k] = EP_NONE;
  }
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_SLOTS; k++)
    if (dsts[k] != EP_NONE) ep_shorten(a, dsts[k], distances[k]);
}

EP_INLINE void ep_step_relax_offered(const ep_path_args *a, uint64_t i) {
  if (a->offered_distances[i] < EP_PEEK(&a->distances[a->offered[i]]))
    ep_shorten(a, a->offered[i], a->offered_distances[i]);
}

// At the end. Raises totals[0] if an edge of finite length leads on from a finite distance to none.
EP_INLINE void ep_step_find_overflow(const ep_path_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot) || ep_as_bits(a->lengths[slot]) == EP_INFINITY) return;
  const uint64_t key = ep_slot_key(&a->edges, slot);
  if (a->distances[ep_edge_src(key)] != EP_INFINITY && a->distances[ep_edge_dst(key)] == EP_INFINITY)
    ep_atomic_max(a->totals, 1);
}

typedef struct {
  const uint64_t *sorted;
  uint64_t count, *values; // each is replaced by how many of those are less
} ep_locate_args;

EP_INLINE void ep_step_locate_vertex(const ep_locate_args *a, uint64_t i) {
  a->values[i] = ep_lower_bound(a->sorted, 0, a->count, a->values[i]);
}

// Records lie in order of arrival, so fetching a weight is a random read, and is done once. Lowers totals[0] to the
// first slot whose weight is null, NaN, negative or an infinity that is not taken.
EP_INLINE void ep_step_lay_out_weight(const ep_path_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot)) return;
  const uint64_t record = ep_slot_record(&a->edges, slot);
  const double length = ep_weight(&a->weights, record);
  if (a->lengths) a->lengths[slot] = length;
  if (length > 0 ? ep_as_bits(length) == EP_INFINITY && !a->takes_infinity
                 : length != 0 || a->weights.values.nulls[record]) // a null is 0
    ep_atomic_min(a->totals, slot);
}

EP_INLINE void ep_step_survey_distances(const ep_path_args *a, uint64_t lane) {
  uint64_t reached = 0, farthest = 0;
  for (uint64_t v = ep_lane_begin(lane); v < ep_lane_end(lane, a->vertices); v += EP_LANES) {
    if (a->rounds[v] == EP_NONE) continue;
    reached++;
    farthest = ep_max(farthest, a->distances ? a->distances[v] : a->rounds[v]);
  }
  if (reached) ep_add_up(&a->totals[EP_REACHED], reached);
  ep_atomic_max(&a->totals[EP_FARTHEST], farthest);
}

EP_PATH_STEPS(EP_DECLARE_STEP)
