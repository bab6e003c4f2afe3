// Moving the borders between the ranks' key ranges, and the edges that then belong elsewhere.
#pragma once

#include "src/graph/shard.h"

// Plans where a batch's events go. If that would overload a rank, the borders move first.
ep_status ep_plan_balanced_route(ep_graph *graph, const ep_events *events, ep_route *route);
// For a settled graph. Afterwards no rank has more than 1.2 times the mean, or than the mean rounded up.
ep_status ep_even_out(ep_graph *graph);
