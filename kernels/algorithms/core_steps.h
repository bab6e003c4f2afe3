// Steps that peel a graph level by level. A vertex's value in the wave is the neighbours that it has left.
#pragma once

#include "kernels/algorithms/wave_steps.h"

#define EP_CORE_STEPS(X) X(sift_vertex, ep_core_args)

typedef struct {
  ep_wave wave;
  const uint32_t *left; // after the level before the last; at level 0 all rows are
  uint32_t *still_left, *cores;
  uint64_t *left_count;
} ep_core_args;

EP_INLINE void ep_step_sift_vertex(const ep_core_args *a, uint64_t i) {
  const ep_wave *w = &a->wave;
  const uint32_t vertex = w->level ? a->left[i] : (uint32_t)(w->frontier.lists.first_row + i);
  if (!w->level) w->values[vertex] = w->frontier.lists.starts[i + 1] - w->frontier.lists.starts[i];
  if (w->values[vertex] < w->level) return; // the last wave took it
  a->cores[vertex] = (uint32_t)w->level;
  if (w->values[vertex] == w->level) ep_push(w, EP_OWN_QUEUE, vertex);
  a->still_left[ep_atomic_add(a->left_count, 1)] = vertex;
}

EP_CORE_STEPS(EP_DECLARE_STEP)
