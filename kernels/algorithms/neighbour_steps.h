// Steps that make lists of neighbours from the edges. An arc is an entry of such a list.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_NEIGHBOUR_STEPS(X)                                                                                          \
  X(list_arcs, ep_arc_args)                                                                                            \
  X(flag_first_arc, ep_merge_arc_args)                                                                                 \
  X(merge_arcs, ep_merge_arc_args) X(count_arc, ep_arc_census_args) X(count_list_strips, ep_strips)

// A view of a rank's rows. Each is whole, ascending and without repeats.
typedef struct {
  uint64_t first_row, rows, count;
  const uint64_t *starts;
  const uint32_t *ends;
  const uint64_t *weights; // or NULL
} ep_lists;

EP_INLINE bool ep_has_list(const ep_lists *lists, uint64_t vertex) {
  return vertex - lists->first_row < lists->rows;
}
EP_INLINE ep_row_span ep_list_of(const ep_lists *lists, uint64_t vertex) {
  const ep_row_span arcs = {lists->starts[vertex - lists->first_row], lists->starts[vertex - lists->first_row + 1]};
  return arcs;
}

typedef enum { EP_FORWARDS, EP_BACKWARDS, EP_BOTH_WAYS } ep_ways;
// The weights of equal arcs add up. Under EP_BY_DIRECTIONS each half of the word counts the edges of one direction.
typedef enum { EP_UNWEIGHTED, EP_BY_DIRECTIONS, EP_BY_WEIGHTS } ep_weighing;

EP_INLINE uint64_t ep_count_directions(uint64_t weight) {
  return (uint64_t)(ep_edge_src(weight) != 0) + (ep_edge_dst(weight) != 0);
}

typedef struct {
  ep_ways ways;
  ep_weighing weighing;
  bool drops_loops;
  const uint64_t *weights; // by slot; NULL for 1 each
  const uint32_t *ranking; // if there is one, it renumbers the vertices, and each arc leads upwards
} ep_arc_rules;

typedef struct {
  ep_adjacency edges;
  const uint64_t *leaf_starts;
  ep_arc_rules rules;
  bool is_undirected; // so the edges go both ways already
  uint64_t *keys, *weights;
} ep_arc_args;

// Taken both ways, a loop weighs double.
EP_INLINE void ep_step_list_arcs(const ep_arc_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot)) return;
  const ep_arc_rules *rules = &a->rules;
  const uint64_t key = ep_slot_key(&a->edges, slot), copies = rules->ways == EP_BOTH_WAYS && !a->is_undirected ? 2 : 1,
                 at = ep_edges_before(&a->edges, a->leaf_starts, slot) * copies;
  const uint32_t src = rules->ranking ? rules->ranking[ep_edge_src(key)] : ep_edge_src(key),
                 dst = rules->ranking ? rules->ranking[ep_edge_dst(key)] : ep_edge_dst(key);
  const uint64_t weight = (rules->weights ? rules->weights[slot] : 1)
                          << (rules->ways == EP_BOTH_WAYS && a->is_undirected && src == dst);
  for (uint64_t copy = 0; copy < copies; copy++) {
    const bool is_turned = rules->ranking ? src > dst : copy || rules->ways == EP_BACKWARDS;
    a->keys[at + copy] = is_turned ? ep_edge_key(dst, src) : ep_edge_key(src, dst);
    if (rules->weighing)
      a->weights[at + copy] = rules->weighing == EP_BY_WEIGHTS ? weight : ep_edge_key(is_turned, !is_turned);
  }
}

typedef struct {
  const uint64_t *sorted, *weights_before;
  uint64_t count;
  bool drops_loops;
  uint8_t *flags;
  const uint32_t *firsts;
  uint64_t *keys, *weights;
} ep_merge_arc_args;

EP_INLINE void ep_step_flag_first_arc(const ep_merge_arc_args *a, uint64_t i) {
  const uint64_t key = a->sorted[i];
  a->flags[i] = (!i || a->sorted[i - 1] != key) && !(a->drops_loops && ep_edge_src(key) == ep_edge_dst(key));
}

EP_INLINE void ep_step_merge_arcs(const ep_merge_arc_args *a, uint64_t i) {
  const uint64_t first = a->firsts[i], key = a->keys[i] = a->sorted[first];
  if (a->weights)
    a->weights[i] = a->weights_before[ep_gallop(a->sorted, first + 1, a->count, key + 1)] - a->weights_before[first];
}

typedef struct {
  const uint64_t *keys;
  uint64_t *counts; // by row
} ep_arc_census_args;

EP_INLINE void ep_step_count_arc(const ep_arc_census_args *a, uint64_t i) {
  ep_add_up(&a->counts[ep_edge_src(a->keys[i])], 1);
}

// Some of a rank's rows, cut into strips of a few arcs, so that a hub costs no item more than a short row does.
typedef struct {
  ep_lists lists;
  const uint32_t *vertices; // NULL for all rows
  uint64_t count;
  uint64_t *before; // the strips before each of them, and then in all
} ep_strips;

enum { EP_STRIP_ARCS = 8 };

typedef struct {
  uint32_t vertex;
  uint64_t place; // of its row, among those that were cut
  ep_row_span arcs;
} ep_strip;

EP_INLINE uint32_t ep_vertex_in_place(const ep_strips *s, uint64_t place) {
  return s->vertices ? s->vertices[place] : (uint32_t)(s->lists.first_row + place);
}

EP_INLINE void ep_step_count_list_strips(const ep_strips *s, uint64_t place) {
  const ep_row_span arcs = ep_list_of(&s->lists, ep_vertex_in_place(s, place));
  s->before[place] = ep_ceil_div(arcs.end - arcs.begin, EP_STRIP_ARCS);
}

EP_INLINE ep_strip ep_strip_at(const ep_strips *s, uint64_t number) {
  ep_strip strip;
  strip.place = ep_last_at_most(s->before, s->count, number);
  strip.vertex = ep_vertex_in_place(s, strip.place);
  strip.arcs = ep_list_of(&s->lists, strip.vertex);
  strip.arcs.begin += (number - s->before[strip.place]) * EP_STRIP_ARCS;
  strip.arcs.end = ep_min(strip.arcs.end, strip.arcs.begin + EP_STRIP_ARCS);
  return strip;
}

EP_NEIGHBOUR_STEPS(EP_DECLARE_STEP)
