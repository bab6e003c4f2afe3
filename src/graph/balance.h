// Moving the borders between the ranks' key ranges, and the edges that then belong elsewhere.
#pragma once

#include "src/graph/shard.h"

// Plans where a batch's events go. If that would overload a rank, the borders move first.
ep_status ep_plan_balanced_route(ep_graph *graph, const ep_events *events, ep_route *route);
// For a settled graph. Afterwards no rank has more than 1.2 times the mean, or than the mean rounded up.
ep_status ep_even_out(ep_graph *graph);

typedef struct {
  uint64_t edges;    // that it would have if each event of the batch were a new edge
  uint64_t events;   // that it brings
  uint64_t is_tight; // for memory
} ep_rank_load;

// Not collective. Before a batch, whose events pay off what the last move owes.
bool ep_must_move_borders(const ep_rank_load *loads, int ranks, uint64_t *events_owed);
