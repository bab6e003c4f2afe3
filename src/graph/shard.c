#include "src/graph/shard.h"

#include "io/schema/span.h"
#include "kernels/multigraph/parallel.h"

enum { MOST_EVENTS_AT_ONCE = 1 << 25 };

ep_status ep_open_shard(ep_graph *graph) {
  if (graph->bounds) return ep_store_add_columns(&graph->job->device, &graph->store, graph->schema->column_count);
  EP_TRY(EP_LASTING(&graph->job->device, graph->bounds, (uint64_t)graph->job->comm.size));
  EP_TRY(ep_store_init(&graph->job->device, &graph->store, graph->schema->column_count));
  graph->store.has_serials = ep_edge_id_column(graph->schema);
  for (uint32_t c = 0; c < graph->schema->column_count; c++)
    graph->store.columns[c].changed = graph->schema->columns[c].changed;
  return EP_OK;
}

void ep_shard_rows(const ep_graph *graph, uint64_t *first, uint64_t *end) {
  const ep_comm *comm = &graph->job->comm;
  *first = ep_edge_src(graph->bounds[comm->rank]);
  *end = graph->vertices;
  if (comm->rank + 1 < comm->size) *end = ep_min(*end, ep_edge_src(graph->bounds[comm->rank + 1]) + UINT64_C(1));
}

ep_status ep_list_rules(const ep_graph *graph, bool restoring, ep_merge_rule **rules) {
  const ep_column_spec *columns = graph->schema->columns;
  EP_TRY(EP_HOST_SCRATCH(&graph->job->device, *rules, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++)
    (*rules)[c] = (ep_merge_rule){columns[c].type.kind, restoring ? EP_LAST : columns[c].rule};
  return EP_OK;
}

// The newest time is the last if they ascend, which is quicker, and `last` means the newest under --order time. A float
// column may hold times that aren't finite.
static void simplify_time_rule(const ep_schema *schema, const ep_scrutiny *s, ep_merge_rule *rule) {
  if (schema->order == EP_ORDER_TIME) rule->rule = EP_MAX;
  if (s->times_ascend && rule->rule == EP_MAX && !ep_is_float(rule->kind)) rule->rule = EP_LAST;
}

ep_status ep_list_batch_rules(const ep_graph *graph, const ep_scrutiny *s, ep_merge_rule **rules) {
  const ep_schema *schema = graph->schema;
  EP_TRY(ep_list_rules(graph, false, rules));
  if (s && s->time_column < schema->column_count) simplify_time_rule(schema, s, *rules + s->time_column);
  for (uint32_t c = 0; c < schema->column_count && schema->parallel; c++)
    if ((*rules)[c].rule != EP_COUNT) (*rules)[c].rule = EP_LAST;
  return EP_OK;
}

void ep_lend_sources(const ep_schema *schema, ep_column *columns) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].source && !columns[c].cells)
      columns[c] = columns[ep_find_column(schema, schema->columns[c].source) - schema->columns];
}

static void keep_first(ep_conflict *first, ep_conflict found, uint64_t offset) {
  if (first->event == UINT64_MAX && found.event != UINT64_MAX)
    *first = (ep_conflict){offset + found.event, found.detail};
}

static ep_status cover_rows(ep_graph *graph) {
  uint64_t first, end;
  ep_shard_rows(graph, &first, &end);
  return ep_gpma_cover_rows(&graph->job->device, &graph->store.gpma, first, end);
}

ep_status ep_append_edges(ep_graph *graph, const ep_events *edges) {
  ep_merge_rule *rules;
  EP_TRY(cover_rows(graph));
  EP_TRY(ep_list_rules(graph, true, &rules));
  return ep_store_append(&graph->job->device, &graph->store, edges, rules);
}

ep_status ep_store_events(ep_graph *graph, const ep_events *events, bool restoring) {
  ep_device *device = &graph->job->device;
  const uint32_t columns = graph->schema->column_count;
  ep_merge_rule *rules;
  ep_events piece = *events;
  ep_scrutiny *all = events->scrutiny;
  const ep_scrutiny planned = all ? *all : (ep_scrutiny){0};
  piece.vertices = graph->vertices;
  EP_TRY(cover_rows(graph));
  EP_TRY(restoring ? ep_list_rules(graph, true, &rules) : ep_list_batch_rules(graph, all, &rules));
  if (events->serials) return ep_store_put(device, &graph->store, &piece, rules); // at once, as it sorts them by serial
  EP_TRY(EP_HOST_SCRATCH(device, piece.columns, columns));
  for (uint64_t first = 0; first < events->count; first += MOST_EVENTS_AT_ONCE) {
    piece.keys = events->keys + first;
    piece.ops = events->ops + first;
    if (events->watermarks) piece.watermarks = events->watermarks + first;
    piece.count = ep_min(MOST_EVENTS_AT_ONCE, events->count - first);
    for (uint32_t c = 0; c < columns; c++) piece.columns[c] = ep_column_from(events->columns[c], first);
    ep_lend_sources(graph->schema, piece.columns);
    ep_scrutiny scrutiny = planned;
    if (all) piece.scrutiny = &scrutiny;
    EP_TRY((graph->schema->parallel ? ep_store_apply_parallel : ep_store_apply)(device, &graph->store, &piece, rules));
    if (!all) continue;
    keep_first(&all->stale, scrutiny.stale, first);
    keep_first(&all->replacement, scrutiny.replacement, first);
  }
  return EP_OK;
}

ep_status ep_sweep_shard(ep_graph *graph) {
  ep_lifetime life;
  ep_merge_rule *rules;
  if (!*graph->schema->expire || graph->swept_watermark == ep_graph_now(graph)) return EP_OK;
  graph->swept_watermark = ep_graph_now(graph);
  graph->unswept_events = 0;
  ep_find_lifetime(graph->schema, &life);
  EP_TRY(ep_list_rules(graph, false, &rules));
  return ep_store_expire(&graph->job->device, &graph->store, &life, graph->swept_watermark, rules);
}

ep_status ep_read_edges_of_shard(const ep_graph *graph, ep_selection records, ep_events *edges) {
  ep_device *device = &graph->job->device;
  EP_TRY(EP_HOST_SCRATCH(device, edges->columns, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++)
    EP_TRY(ep_store_read(device, &graph->store.columns[c], graph->schema->columns[c].type.kind, records,
                         &edges->columns[c]));
  return EP_OK;
}

void ep_add_event_columns(ep_message *message, const ep_schema *schema, ep_events *events) {
  for (uint32_t c = 0; c < schema->column_count && events->columns; c++)
    if (events->columns[c].cells)
      ep_add_column(message, &events->columns[c], ep_is_float(schema->columns[c].type.kind));
}

ep_status ep_send_events(ep_route *route, const ep_graph *graph, ep_events *events) {
  ep_message message;
  EP_TRY(ep_start_message(route->comm->device, 5 + 2 * graph->schema->column_count, &message));
  ep_add_edge_keys(&message, &events->keys, ep_bit_width(graph->vertices - (graph->vertices > 0)));
  if (events->ops) EP_ADD_ARRAY(&message, events->ops, 1);
  ep_add_event_columns(&message, graph->schema, events);
  if (events->watermarks) EP_ADD_ARRAY(&message, events->watermarks, 0);
  if (events->serials) EP_ADD_ARRAY(&message, events->serials, 0);
  EP_TRY(ep_send_message(route, &message));
  events->count = route->arrived;
  return EP_OK;
}
