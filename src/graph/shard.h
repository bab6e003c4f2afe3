// One rank's part of the live graph: taking in the events of its key range, and sweeping out expired edges.
#pragma once

#include "src/exchange/route.h"
#include "src/graph/graph.h"

// None but the last is collective.
// Makes the store, once the schema has settled.
ep_status ep_open_shard(ep_graph *graph);
// The srcs that this rank's range of keys touches.
void ep_shard_rows(const ep_graph *graph, uint64_t *first, uint64_t *end);
// In host scratch. While `restoring`, values are stored as they are.
ep_status ep_list_rules(const ep_graph *graph, bool restoring, ep_merge_rule **rules);
ep_status ep_store_events(ep_graph *graph, const ep_events *events, bool restoring);
ep_status ep_sweep_shard(ep_graph *graph);

// Replaces the events by those that arrive.
ep_status ep_send_events(ep_route *route, const ep_graph *graph, ep_events *events);
