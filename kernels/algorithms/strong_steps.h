// Steps that split vertices into classes, which no strong component crosses, until each has found its own.
#pragma once

#include "kernels/algorithms/wave_steps.h"

#define EP_STRONG_STEPS(X)                                                                                             \
  X(count_holders, ep_strong_args)                                                                                     \
  X(start_trim, ep_strong_args)                                                                                        \
  X(settle_trimmed, ep_strong_args)                                                                                    \
  X(start_colour, ep_strong_args) X(start_return, ep_strong_args) X(settle_component, ep_strong_args)

typedef struct {
  ep_wave wave;
  uint32_t *classes; // EP_NONE once the vertex has its label
  uint32_t *labels;
  uint32_t pivot; // the only one to start a colour; or EP_NONE for all
  uint64_t *has_unsettled;
} ep_strong_args;

EP_INLINE void ep_start_wave_at(const ep_wave *w, uint32_t vertex, bool starts, uint64_t value) {
  w->values[vertex] = starts ? value : UINT64_MAX;
  if (starts && ep_has_list(&w->frontier.lists, vertex)) ep_push(w, EP_OWN_QUEUE, vertex);
}

// The wave's lists lead against the trim here.
EP_INLINE void ep_step_count_holders(const ep_strong_args *a, uint64_t row) {
  const ep_lists *lists = &a->wave.frontier.lists;
  const uint64_t vertex = lists->first_row + row;
  a->wave.values[vertex] = a->classes[vertex] == EP_NONE ? 0 : lists->starts[row + 1] - lists->starts[row];
}

EP_INLINE void ep_step_start_trim(const ep_strong_args *a, uint64_t vertex) {
  if (!ep_has_list(&a->wave.frontier.lists, vertex))
    a->wave.values[vertex] = 0;
  else if (!a->wave.values[vertex] && a->classes[vertex] != EP_NONE)
    ep_push(&a->wave, EP_OWN_QUEUE, (uint32_t)vertex);
}

EP_INLINE void ep_step_settle_trimmed(const ep_strong_args *a, uint64_t vertex) {
  if (a->wave.values[vertex]) return;
  a->labels[vertex] = (uint32_t)vertex;
  a->classes[vertex] = EP_NONE;
}

// A colour is a vertex below its hash. In that order a chain is halved each time, as by the pivots of a quicksort.
EP_INLINE void ep_step_start_colour(const ep_strong_args *a, uint64_t vertex) {
  if (a->classes[vertex] == EP_NONE) return;
  ep_start_wave_at(&a->wave, (uint32_t)vertex, a->pivot == EP_NONE || a->pivot == vertex,
                   ep_edge_key(ep_hash_word(vertex, 0) >> 32, vertex));
}

EP_INLINE void ep_step_start_return(const ep_strong_args *a, uint64_t vertex) {
  if (a->classes[vertex] == EP_NONE) return;
  const uint64_t colour = a->wave.values[vertex];
  a->classes[vertex] = colour == UINT64_MAX ? !a->pivot : ep_edge_dst(colour);
  ep_start_wave_at(&a->wave, (uint32_t)vertex, ep_edge_dst(colour) == vertex, 0);
}

EP_INLINE void ep_step_settle_component(const ep_strong_args *a, uint64_t vertex) {
  if (a->classes[vertex] == EP_NONE) return;
  a->labels[vertex] = a->classes[vertex];
  if (a->wave.values[vertex])
    ep_atomic_max(a->has_unsettled, 1);
  else
    a->classes[vertex] = EP_NONE;
}

EP_STRONG_STEPS(EP_DECLARE_STEP)
