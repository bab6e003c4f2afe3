// Moving the borders between the ranks' key ranges, and the edges that then belong elsewhere.
#pragma once

#include "src/graph/shard.h"

// Plans where a batch's events go. If that would overload a rank, the borders move first. It gives the most events that
// any rank is to get.
ep_status ep_plan_balanced_route(ep_graph *graph, const ep_events *events, ep_route *route, uint64_t *most_arrivals);
// For a settled graph. Afterwards no rank has more than 1.2 times the mean, or than the mean rounded up, but that a
// pair's edges stay together.
ep_status ep_even_out(ep_graph *graph);

// Per rank, on the host.
typedef struct {
  uint64_t stored, arriving; // edges and events
} ep_rank_load;

// Not collective. Before a batch, whose events pay off what the last move owes. `is_tight` is for any rank's memory.
bool ep_must_move_borders(const ep_rank_load *loads, int ranks, bool is_tight, uint64_t *events_owed);
