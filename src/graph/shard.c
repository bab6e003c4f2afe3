#include "src/graph/shard.h"

#include "io/schema/span.h"

enum { MOST_EVENTS_AT_ONCE = 1 << 25 };

ep_status ep_open_shard(ep_graph *graph) {
  if (graph->bounds) return EP_OK;
  EP_TRY(EP_LASTING(&graph->job->device, graph->bounds, (uint64_t)graph->job->comm.size));
  EP_TRY(ep_store_init(&graph->job->device, &graph->store, graph->schema->column_count));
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

static void keep_first(ep_conflict *first, ep_conflict found, uint64_t offset) {
  if (first->event == UINT64_MAX && found.event != UINT64_MAX)
    *first = (ep_conflict){offset + found.event, found.detail};
}

ep_status ep_store_events(ep_graph *graph, const ep_events *events, bool restoring) {
  ep_device *device = &graph->job->device;
  const uint32_t columns = graph->schema->column_count;
  ep_merge_rule *rules;
  ep_events piece = *events;
  ep_scrutiny *all = events->scrutiny;
  const ep_scrutiny planned = all ? *all : (ep_scrutiny){0};
  uint64_t first_row, end_row;
  piece.vertices = graph->vertices;
  ep_shard_rows(graph, &first_row, &end_row);
  EP_TRY(ep_gpma_cover_rows(device, &graph->store.gpma, first_row, end_row));
  EP_TRY(ep_list_rules(graph, restoring, &rules));
  if (all && all->time_column < columns) simplify_time_rule(graph->schema, all, &rules[all->time_column]);
  EP_TRY(EP_HOST_SCRATCH(device, piece.columns, columns));
  for (uint64_t first = 0; first < events->count; first += MOST_EVENTS_AT_ONCE) {
    piece.keys = events->keys + first;
    piece.ops = events->ops + first;
    if (events->watermarks) piece.watermarks = events->watermarks + first;
    piece.count = ep_min(MOST_EVENTS_AT_ONCE, events->count - first);
    for (uint32_t c = 0; c < columns; c++) piece.columns[c] = ep_column_from(events->columns[c], first);
    ep_scrutiny scrutiny = planned;
    if (all) piece.scrutiny = &scrutiny;
    EP_TRY(ep_store_apply(device, &graph->store, &piece, rules));
    if (!all) continue;
    keep_first(&all->stale, scrutiny.stale, first);
    keep_first(&all->replacement, scrutiny.replacement, first);
  }
  return EP_OK;
}

ep_status ep_sweep_shard(ep_graph *graph) {
  ep_lifetime life;
  ep_merge_rule *rules;
  if (!*graph->schema->expire || graph->swept_watermark == graph->watermark) return EP_OK;
  graph->swept_watermark = graph->watermark;
  graph->unswept_events = 0;
  ep_find_lifetime(graph->schema, &life);
  EP_TRY(ep_list_rules(graph, false, &rules));
  return ep_store_expire(&graph->job->device, &graph->store, &life, graph->watermark, rules);
}

ep_status ep_send_events(ep_route *route, const ep_graph *graph, ep_events *events) {
  const ep_schema *schema = graph->schema;
  ep_message message;
  EP_TRY(ep_start_message(route->comm->device, 4 + 2 * schema->column_count, &message));
  ep_add_edge_keys(&message, &events->keys, ep_bit_width(graph->vertices - (graph->vertices > 0)));
  EP_ADD_ARRAY(&message, events->ops, 1);
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (events->columns[c].cells)
      ep_add_column(&message, &events->columns[c], ep_is_float(schema->columns[c].type.kind));
  if (events->watermarks) EP_ADD_ARRAY(&message, events->watermarks, 0);
  EP_TRY(ep_send_message(route, &message));
  events->count = route->arrived;
  return EP_OK;
}
