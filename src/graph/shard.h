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
// The same for events that have had this scrutiny, which may be NULL.
ep_status ep_list_batch_rules(const ep_graph *graph, const ep_scrutiny *scrutiny, ep_merge_rule **rules);
// Gives each column that folds another's values those values, unless it has its own.
void ep_lend_sources(const ep_schema *schema, ep_column *columns);
// Events with edge ids are always `restoring`, since they have been merged elsewhere.
ep_status ep_store_events(ep_graph *graph, const ep_events *events, bool restoring);
// For loading: the edges are in order, and follow all that are stored.
ep_status ep_append_edges(ep_graph *graph, const ep_events *edges);
ep_status ep_sweep_shard(ep_graph *graph);
// Gives the edges the columns of these records.
ep_status ep_read_edges_of_shard(const ep_graph *graph, ep_selection records, ep_events *edges);
void ep_add_event_columns(ep_message *message, const ep_schema *schema, ep_events *events);

// Replaces the events by those that arrive. They may lack any array but the keys.
ep_status ep_send_events(ep_route *route, const ep_graph *graph, ep_events *events);
