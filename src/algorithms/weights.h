// The edges' weights, by slot. All is collective. The last two replace them by integers.
#pragma once

#include "src/algorithms/algorithm.h"

// `typical` is about the geometric mean of those above 0, or 0 if there is none.
ep_status ep_gauge_weights(const ep_graph_view *graph, const double *weights, uint64_t *edges, double *typical);
// Each becomes its part of its row's sum, in 2^-63. A row whose weights are all 0 gets the degree 0.
ep_status ep_divide_by_row(const ep_graph_view *graph, double *weights, uint64_t *degrees);
// They keep their proportions, and add up to at most 2^60.
ep_status ep_scale_to_integers(const ep_graph_view *graph, double *weights);
