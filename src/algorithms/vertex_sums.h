// Sums by vertex: every rank adds up what its own edges carry, and the ranks add their sums. Arrays are on the device.
#pragma once

#include "kernels/algorithms/pagerank_steps.h"
#include "src/algorithms/rows.h"

// These three are collective. The last adds each src's share to the sums of its dsts, which start as zeros. It needs
// and gives only the values of this rank's rows, and leaves the other sums as zeros.
ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees);
ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees);
ep_status ep_spread(const ep_graph_view *graph, const uint64_t *shares, uint64_t *sums);

// The `count` greatest values, in host scratch; there must be as many vertices.
ep_status ep_find_top(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t count, ep_top **top);
