// Which vertices matter to which rank. A rank has the edges that leave a run of them, its rows, of which the last may
// go on in the next rank. Ranks answer for whole stripes, so that a sum by lanes is the same at any rank count.
#pragma once

#include "src/algorithms/algorithm.h"

typedef struct {
  uint64_t first, own_end, end; // it answers for those before `own_end`
} ep_row_range;

// Not collective.
ep_row_range ep_rows_of(const ep_graph_view *graph, int rank);
// Collective. Gives every rank the whole of an array on the device, from the parts that the ranks answer for.
ep_status ep_join_parts(const ep_graph_view *graph, void *values, uint64_t width);
// The same for any ranges that follow one another.
ep_status ep_join_ranges(ep_comm *comm, ep_range mine, void *values, uint64_t width);
