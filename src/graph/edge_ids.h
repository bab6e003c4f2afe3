// Edges that have ids. An id's events go to the rank that owns its hash, which fetches the edge, merges them into it,
// and sends it to the owner of its key. All of this is collective.
#pragma once

#include "src/graph/shard.h"

// Replaces the events by those that arrive on `route`. If a rank would get more than `most` of them or of the edges,
// `excess` says how many, and nothing changes.
ep_status ep_apply_by_id(ep_graph *graph, ep_events *events, ep_route *route, uint64_t most, uint64_t *excess);
// For edges that have been loaded. `are_new` says whether no id that this rank owns has come twice.
ep_status ep_list_loaded_edges(ep_graph *graph, const ep_events *edges, bool *are_new);
