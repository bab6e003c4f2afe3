// Where the steps of --every SPAN fall among a block's events.
#pragma once

#include "kernels/store/period_steps.h"
#include "src/graph/graph.h"

enum { EP_MOST_STEPS_AT_ONCE = 100000 };

// Collective. `first_event` is this rank's, among all. The cuts are in order, in host scratch.
ep_status ep_find_time_cuts(const ep_graph *graph, uint64_t span, const ep_rows *rows, uint64_t first_event,
                            ep_time_cut **cuts, uint64_t *count);
// Not collective. Lets the edges expire that are older than the step by more than their span, and gives its timestamp.
uint64_t ep_advance_to_step(ep_graph *graph, uint64_t span, int64_t step);
