#include "src/graph/edge_ids.h"

#include "io/schema/span.h"
#include "kernels/array/steps.h"
#include "kernels/multigraph/parallel.h"
#include "src/graph/balance.h"

// `life` is room for the rules' own.
static ep_directory_rules rules_of(const ep_graph *graph, const ep_merge_rule *merging, ep_lifetime *life) {
  const ep_schema *schema = graph->schema;
  return (ep_directory_rules){.id_column = (uint32_t)(ep_edge_id_column(schema) - schema->columns),
                              .column_count = schema->column_count,
                              .rules = merging,
                              .undirected = schema->undirected,
                              .life = *schema->expire && ep_find_lifetime(schema, life) ? life : NULL,
                              .watermark = ep_graph_now(graph)};
}

// An event's serial is its place among all. Gives the most that a rank is to get, and how many there are.
static ep_status give_serials(const ep_graph *graph, const ep_route *route, ep_events *events, uint64_t *most,
                              uint64_t *total) {
  ep_comm *comm = route->comm;
  const uint64_t ranks = (uint64_t)comm->size;
  uint64_t *counts, first = graph->next_serial;
  EP_TRY(EP_HOST_SCRATCH(comm->device, counts, 2 * ranks));
  for (uint64_t r = 0; r < ranks; r++) {
    counts[r] = r == (uint64_t)comm->rank ? events->count : 0;
    counts[ranks + r] = ranks > 1 ? route->sent[r + 1] - route->sent[r] : 0;
  }
  EP_TRY(ep_reduce(comm, counts, 2 * ranks, EP_REDUCE_SUM));
  *most = *total = 0;
  for (uint64_t r = 0; r < ranks; *total += counts[r++]) {
    if (r == (uint64_t)comm->rank) first += *total;
    *most = ep_max(*most, counts[ranks + r]);
  }
  EP_TRY(EP_SCRATCH(comm->device, events->serials, events->count));
  return ep_run_count_up(comm->device, events->count, &(ep_count_up_args){.wide = events->serials, .first = first});
}

// Gives the edges their columns.
static ep_status fetch_edges(ep_graph *graph, ep_events *edges) {
  const ep_schema *schema = graph->schema;
  ep_comm *comm = &graph->job->comm;
  ep_events asked = *edges;
  ep_selection records;
  ep_route route;
  ep_message message;
  EP_TRY(ep_plan_route_by_range(comm, asked.keys, asked.count, graph->bounds, &route));
  EP_TRY(ep_send_events(&route, graph, &asked));
  EP_TRY(ep_store_find(comm->device, &graph->store, &asked, &records));
  EP_TRY(ep_read_edges_of_shard(graph, records, edges));
  EP_TRY(ep_start_message(comm->device, 2 * schema->column_count, &message));
  ep_add_event_columns(&message, schema, edges);
  return ep_reply_message(&route, &message);
}

static ep_status put_edges(ep_graph *graph, ep_events *puts, uint64_t most, uint64_t *excess) {
  ep_route route;
  uint64_t arrivals;
  if (graph->job->comm.size > 1) {
    EP_TRY(ep_lap(graph->job, EP_PHASE_update));
    EP_TRY(ep_plan_balanced_route(graph, puts, &route, &arrivals));
    if (arrivals > 2 * most) *excess = arrivals; // an event may remove an edge and put another
    if (*excess) return EP_OK;
    EP_TRY(ep_send_events(&route, graph, puts));
    EP_TRY(ep_lap(graph->job, EP_PHASE_exchange));
  }
  return ep_store_events(graph, puts, true);
}

ep_status ep_apply_by_id(ep_graph *graph, ep_events *events, ep_route *route, uint64_t most, uint64_t *excess) {
  ep_comm *comm = &graph->job->comm;
  ep_merge_rule *merging;
  ep_lifetime life;
  ep_id_batch batch;
  ep_events known, puts;
  uint64_t arrivals, total;
  EP_TRY(ep_list_batch_rules(graph, events->scrutiny, &merging));
  const ep_directory_rules rules = rules_of(graph, merging, &life);
  EP_TRY(ep_plan_route_by_hash(comm, events->columns[rules.id_column], events->count, route));
  EP_TRY(give_serials(graph, route, events, &arrivals, &total));
  *excess = arrivals > most ? arrivals : 0;
  if (*excess) return EP_OK;
  EP_TRY(ep_send_events(route, graph, events));
  EP_TRY(ep_lap(graph->job, EP_PHASE_exchange));
  ep_lend_sources(graph->schema, events->columns);
  EP_TRY(ep_look_up_edges(comm->device, &graph->directory, &rules, events, &batch, &known));
  EP_TRY(fetch_edges(graph, &known));
  EP_TRY(ep_merge_by_id(comm->device, &graph->directory, &rules, events, &known, graph->store.columns, &batch, &puts));
  EP_TRY(put_edges(graph, &puts, most, excess));
  if (*excess) return EP_OK;
  graph->next_serial += total;
  return ep_commit_ids(comm->device, &graph->directory, &batch);
}

ep_status ep_list_loaded_edges(ep_graph *graph, const ep_events *edges, bool *are_new) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  ep_lifetime life;
  const ep_directory_rules rules = rules_of(graph, NULL, &life);
  ep_half_args halves = {edges->keys, rules.undirected, NULL};
  ep_selection wanted;
  ep_route route;
  EP_TRY(EP_SCRATCH(device, halves.flags, edges->count));
  EP_TRY(ep_run_flag_listed_half(device, edges->count, &halves));
  EP_TRY(ep_select(device, halves.flags, edges->count, &wanted));
  ep_events listed = {.count = wanted.count};
  EP_TRY(EP_GATHER(device, listed.keys, edges->keys, wanted));
  EP_TRY(EP_GATHER(device, listed.serials, edges->serials, wanted));
  EP_TRY(EP_GATHER(device, listed.ops, edges->ops, wanted));
  EP_TRY(EP_HOST_SCRATCH(device, listed.columns, rules.column_count));
  for (uint32_t c = 0; c < rules.column_count; c++) {
    listed.columns[c] = (ep_column){0};
    if (c == rules.id_column || (rules.life && c == life.column))
      EP_TRY(ep_gather_column(device, edges->columns[c], wanted, &listed.columns[c]));
  }
  EP_TRY(ep_plan_route_by_hash(comm, listed.columns[rules.id_column], listed.count, &route));
  EP_TRY(ep_send_events(&route, graph, &listed));
  return ep_list_edges(device, &graph->directory, &rules, &listed, are_new);
}
