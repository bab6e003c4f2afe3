// Sums by vertex: every rank adds up what its own edges carry, and the ranks add their sums. Arrays are on the device.
#pragma once

#include "kernels/algorithms/pagerank_steps.h"
#include "src/algorithms/rows.h"

// A few words on each rank's device, and room for their totals on the host.
typedef struct {
  const uint64_t *mine;
  uint64_t *totals, count;
} ep_small_sums;

// These five are collective.
ep_status ep_add_small_sums(ep_comm *comm, const ep_small_sums *small);
ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees);
ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees);
// Gives each rank the totals of its own rows, and leaves its other sums as zeros. The small sums are added up within
// the same wait for the device.
ep_status ep_send_sums(const ep_graph_view *graph, uint64_t *sums, const ep_small_sums *beside);
// Gives every rank all totals, or all maxima.
ep_status ep_reduce_by_vertex(ep_comm *comm, uint64_t *values, uint64_t vertices, ep_reduction reduction);

// The `count` greatest values, in host scratch; places beyond the vertices stay zero.
ep_status ep_find_top(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t count, ep_top **top);
// The total is on the host.
ep_status ep_total_by_vertex(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t *total);
