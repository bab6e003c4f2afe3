// Steps that find each triangle once. The vertices are ranked by degree and arcs lead upwards, so no list is long.
#pragma once

#include "kernels/algorithms/neighbour_steps.h"

#define EP_TRIANGLE_STEPS(X)                                                                                           \
  X(close_arc, ep_triangle_args)                                                                                       \
  X(credit_end, ep_triangle_args) X(count_neighbour, ep_triangle_args) X(take_coefficient, ep_coefficient_args)

typedef struct {
  ep_lists own, visiting; // the second has the rows of some rank
  uint64_t *sums;         // by vertex
  uint64_t *credits;      // by own arc, for its end. Else most atomics would queue at a few hubs
} ep_triangle_args;

// What a triangle gives the vertex that is opposite the arc.
EP_INLINE uint64_t ep_worth_of(const ep_lists *lists, uint64_t arc) {
  return lists->weights ? ep_count_directions(lists->weights[arc]) : 1;
}

// The first arc that leads to `vertex` or above.
EP_INLINE uint32_t ep_skip_to_end(const uint32_t *ends, uint32_t low, uint32_t high, uint32_t vertex) {
  while (low < high) {
    const uint32_t middle = low + (high - low) / 2;
    if (ends[middle] < vertex)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

enum { EP_LOPSIDED = 16 }; // from that ratio on, searching the longer list beats walking along it

EP_INLINE void ep_step_close_arc(const ep_triangle_args *a, uint64_t arc) {
  const uint32_t *mine = a->own.ends, *theirs = a->visiting.ends, middle = mine[arc];
  if (!ep_has_list(&a->visiting, middle)) return;
  const uint64_t row = ep_last_at_most(a->own.starts, a->own.rows, arc);
  const ep_row_span above = ep_list_of(&a->visiting, middle);
  const uint32_t my_end = (uint32_t)a->own.starts[row + 1], their_end = (uint32_t)above.end;
  uint32_t i = (uint32_t)arc + 1, j = (uint32_t)above.begin;
  const bool searches = (their_end - j) / EP_LOPSIDED > my_end - i;
  const uint64_t for_top = ep_worth_of(&a->own, arc);
  uint64_t for_low = 0, for_middle = 0;
  while (i < my_end && j < their_end) {
    const uint32_t left = mine[i], right = theirs[j];
    if (left == right) {
      for_low += ep_worth_of(&a->visiting, j);
      for_middle += ep_worth_of(&a->own, i);
      ep_add_up(&a->credits[i], for_top);
    }
    i += left <= right;
    j += right <= left;
    if (searches && i < my_end) j = ep_skip_to_end(theirs, j, their_end, mine[i]);
  }
  if (!for_low) return;
  ep_add_up(&a->sums[a->own.first_row + row], for_low);
  ep_add_up(&a->credits[arc], for_middle);
}

EP_INLINE void ep_step_credit_end(const ep_triangle_args *a, uint64_t arc) {
  if (a->credits[arc]) ep_add_up(&a->sums[a->own.ends[arc]], a->credits[arc]);
}

EP_INLINE void ep_step_count_neighbour(const ep_triangle_args *a, uint64_t arc) {
  ep_add_up(&a->sums[a->own.first_row + ep_last_at_most(a->own.starts, a->own.rows, arc)], 1);
  ep_add_up(&a->sums[a->own.ends[arc]], 1);
}

typedef struct {
  uint64_t *values;     // the edges among each vertex's neighbours, and then its coefficient
  uint64_t *neighbours; // how many it has, and then its coefficient in `unit`
  double unit;
} ep_coefficient_args;

EP_INLINE void ep_step_take_coefficient(const ep_coefficient_args *a, uint64_t vertex) {
  const uint64_t count = a->neighbours[vertex];
  const double coefficient = count > 1 ? (double)a->values[vertex] / (double)(count * (count - 1)) : 0;
  a->values[vertex] = ep_as_bits(coefficient);
  a->neighbours[vertex] = (uint64_t)(coefficient * a->unit);
}

EP_TRIANGLE_STEPS(EP_DECLARE_STEP)
