// Searching from a root, one frontier at a time. Each rank advances it over its own edges and tells what it found to
// the ranks that have those rows, so a round costs what its frontier does, however many vertices there are.
#pragma once

#include "kernels/algorithms/path_steps.h"
#include "src/algorithms/algorithm.h"

// Collective. `search` brings `rounds`, and for shortest paths `lengths` and `distances`. The root may be EP_NONE. The
// totals, on the host, are the vertices reached, and the greatest depth or distance.
ep_status ep_search(const ep_graph_view *graph, ep_path_args search, uint32_t root, uint64_t totals[EP_PATH_TOTALS]);

// Fills `lengths`, by slot, unless it is NULL. Gives this rank's first slot whose weight is negative, null, NaN or an
// infinity that is not taken, or UINT64_MAX.
ep_status ep_lay_out_weights(const ep_graph_view *graph, const ep_weights *weights, bool takes_infinity,
                             double *lengths, uint64_t *bad_slot);
