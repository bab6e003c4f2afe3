#include "src/graph/update.h"

#include "io/schema/format.h"
#include "io/schema/span.h"
#include "kernels/store/event_steps.h"
#include "kernels/store/expiry.h"
#include "kernels/store/rows.h"
#include "src/graph/balance.h"
#include "src/graph/edge_ids.h"
#include "src/graph/invariants.h"

enum { EDGES_PER_SWEPT_EVENT = 4, WORTHWHILE_THINNING = 8, THINNING_PAUSE = 16 };

static ep_status number_ids(ep_graph *graph, ep_row_args *a, ep_column ids) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  if (graph->schema->ids == EP_IDS_INDEX) {
    EP_TRY(EP_SCRATCH(device, a->numbers, 2 * a->rows));
    EP_TRY(EP_UPLOAD(device, a->vertices, &graph->vertices, 1));
    EP_TRY(ep_run_take_index(device, ep_lane_count(2 * a->rows), a));
    EP_TRY(ep_fetch(device, &graph->vertices, a->vertices, sizeof graph->vertices));
    EP_TRY(ep_reduce(comm, &graph->vertices, 1, EP_REDUCE_MAX));
  } else {
    EP_TRY(EP_SCRATCH(device, a->id_ops, 2 * a->rows));
    EP_TRY(ep_run_spread_op(device, 2 * a->rows, a));
    EP_TRY(ep_number_keys(comm, &graph->numbering, (ep_key_batch){ids, a->id_ops, 2 * a->rows},
                          ep_cache_bytes(graph->job), &a->numbers));
    graph->vertices = graph->numbering.total;
  }
  return ep_lap(graph->job, EP_PHASE_number);
}

ep_status ep_graph_add_indices(ep_graph *graph, const ep_rows *rows) {
  return number_ids(graph,
                    &(ep_row_args){.ops = rows->ops, .ids = rows->ids.cells, .rows = rows->count, .only_src = true},
                    rows->ids);
}

ep_status ep_graph_settle(ep_graph *graph, uint64_t *edges) {
  EP_TRY(ep_open_shard(graph));
  EP_TRY(ep_sweep_shard(graph));
  EP_TRY(ep_assert_invariants(graph));
  *edges = graph->store.gpma.count;
  return ep_reduce(&graph->job->comm, edges, 1, EP_REDUCE_SUM);
}

static ep_status negate_mirrored(ep_graph *graph, const char *name, const ep_events *events,
                                 const uint32_t *candidates) {
  ep_device *device = &graph->job->device;
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    const ep_column_spec *column = &graph->schema->columns[c];
    if (!events->columns[c].cells || strcmp(column->source ? column->source : column->name, name) != 0) continue;
    ep_negate_args a = {.candidates = candidates, .values = events->columns[c], .kind = column->type.kind};
    uint64_t overflowed;
    EP_TRY(EP_FILLED(device, a.overflowed, 0, 1));
    if (ep_is_summable(a.kind)) EP_TRY(ep_run_negate_mirrored(device, events->count, &a));
    EP_TRY(ep_fetch(device, &overflowed, a.overflowed, sizeof overflowed));
    if (overflowed || !ep_is_summable(a.kind))
      return EP_FAIL(device->error,
                     "the matrix is skew-symmetric, but a negated value is no %s; pass --type %s=float64",
                     ep_name_type(column->type).text, column->name);
  }
  return EP_OK;
}

static ep_status make_events(ep_graph *graph, const ep_rows *rows, const ep_batch *batch, ep_events *events,
                             const uint32_t **event_rows) {
  ep_device *device = &graph->job->device;
  const bool by_id = ep_edge_id_column(graph->schema), undirected = batch->mirroring != EP_AS_GIVEN;
  ep_row_args a = {.ops = rows->ops,
                   .ids = rows->ids.cells,
                   .rows = rows->count,
                   .by_id = by_id,
                   .orders_ends = by_id && undirected,
                   .mirror = !by_id && undirected};
  ep_selection wanted;
  EP_TRY(number_ids(graph, &a, rows->ids));
  a.vertex_count = graph->vertices;
  EP_TRY(EP_SCRATCH(device, a.wanted, a.rows << a.mirror));
  EP_TRY(ep_run_flag_event(device, a.rows << a.mirror, &a));
  EP_TRY(ep_select(device, a.wanted, a.rows << a.mirror, &wanted));
  a.candidates = wanted.positions;
  EP_TRY(EP_SCRATCH(device, a.keys, wanted.count));
  EP_TRY(EP_SCRATCH(device, a.event_rows, wanted.count));
  EP_TRY(ep_run_make_event(device, wanted.count, &a));

  const ep_selection sources = {a.event_rows, wanted.count};
  *event_rows = a.event_rows;
  *events = (ep_events){.keys = a.keys, .count = wanted.count};
  EP_TRY(EP_GATHER(device, events->ops, rows->ops, sources));
  if (rows->watermarks) EP_TRY(EP_GATHER(device, events->watermarks, rows->watermarks, sources));
  EP_TRY(EP_HOST_SCRATCH(device, events->columns, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    events->columns[c] = (ep_column){0};
    if (rows->columns[c].cells) EP_TRY(ep_gather_column(device, rows->columns[c], sources, &events->columns[c]));
  }
  return batch->mirroring == EP_MIRRORED_NEGATED ? negate_mirrored(graph, batch->negated, events, wanted.positions)
                                                 : EP_OK;
}

// Times that come in order can't conflict, and the last of them is the newest.
static ep_scrutiny plan_scrutiny(const ep_schema *schema, const ep_batch *batch) {
  ep_scrutiny s = {.time_column = UINT32_MAX,
                   .finds_replacements = batch->finds_replacements,
                   .stale = EP_NO_CONFLICT,
                   .replacement = EP_NO_CONFLICT};
  ep_lifetime life;
  if (!ep_find_lifetime(schema, &life)) return s;
  const ep_rule rule = schema->columns[life.column].rule;
  s.time_column = life.column;
  s.times_ascend = batch->is_in_order;
  if (batch->is_in_order || rule == EP_SUM) return s;
  s.times = schema->order == EP_ORDER_TIME ? EP_PREFERS_NEWEST : batch->finds_stale ? EP_FINDS_STALE : EP_IGNORES_TIMES;
  return s;
}

// Each owner's first conflict goes back to its sender. Events arrive in input order, so the first of them is the first.
static ep_status return_conflict(ep_route *route, ep_conflict *conflict, uint8_t *kind) {
  ep_device *device = route->comm->device;
  uint8_t *kinds;
  uint64_t *details;
  ep_selection found;
  uint32_t event;
  EP_TRY(EP_FILLED(device, kinds, 0, route->arrived));
  EP_TRY(EP_FILLED(device, details, 0, route->arrived));
  if (*kind) {
    EP_TRY(ep_fill(device, kinds + conflict->event, *kind, 1));
    EP_TRY(ep_copy(device, details + conflict->event, &conflict->detail, sizeof *details));
  }
  EP_TRY(EP_REPLY(route, kinds, 0));
  EP_TRY(EP_REPLY(route, details, 0));
  EP_TRY(ep_select(device, kinds, route->order.count, &found));
  *kind = 0;
  if (found.count == 0) return EP_OK;
  EP_TRY(ep_fetch(device, &event, found.positions, sizeof event));
  conflict->event = event;
  EP_TRY(ep_fetch(device, kind, kinds + event, 1));
  return ep_fetch(device, &conflict->detail, details + event, sizeof *details);
}

static ep_status find_conflicting_row(ep_route *route, const uint32_t *event_rows, const ep_scrutiny *s,
                                      ep_batch *batch) {
  ep_comm *comm = route->comm;
  const bool stale = s->stale.event <= s->replacement.event;
  struct {
    ep_conflict conflict;
    uint8_t kind;
  } first = {stale ? s->stale : s->replacement, 0};
  int rank;
  uint32_t row;
  if (first.conflict.event != UINT64_MAX) first.kind = stale ? EP_STALE_ROW : EP_REPLACING_ROW;
  if (comm->size > 1) EP_TRY(return_conflict(route, &first.conflict, &first.kind));
  EP_TRY(ep_take_first(comm, first.kind, &first, sizeof first, &rank));
  batch->found = first.kind;
  batch->detail = first.conflict.detail;
  batch->row = UINT64_MAX;
  if (rank != comm->rank) return EP_OK;
  EP_TRY(ep_fetch(comm->device, &row, event_rows + first.conflict.event, sizeof row));
  batch->row = row;
  return EP_OK;
}

// Only in a graph without columns does a pair's last event say all. Elsewhere each may be a stop, or change a flag that
// the snapshot keeps. Where few are dropped, it is tried only now and then.
static ep_status drop_overridden_events(ep_graph *graph, ep_events *events) {
  const uint64_t count = events->count;
  if (graph->schema->column_count || graph->schema->parallel || graph->batches < graph->next_thinning) return EP_OK;
  EP_TRY(ep_keep_last_events(&graph->job->device, events));
  if (count - events->count < count / WORTHWHILE_THINNING) graph->next_thinning = graph->batches + THINNING_PAUSE;
  return EP_OK;
}

// As ep_apply_by_id.
static ep_status apply_by_key(ep_graph *graph, ep_events *events, ep_route *route, uint64_t most, uint64_t *excess) {
  if (graph->job->comm.size > 1) {
    uint64_t arrivals;
    EP_TRY(drop_overridden_events(graph, events));
    EP_TRY(ep_plan_balanced_route(graph, events, route, &arrivals));
    *excess = arrivals > most ? arrivals : 0;
    if (*excess) return EP_OK;
    EP_TRY(ep_send_events(route, graph, events));
    EP_TRY(ep_lap(graph->job, EP_PHASE_exchange));
  }
  return ep_store_events(graph, events, false);
}

ep_status ep_graph_apply(ep_graph *graph, const ep_rows *rows, ep_batch *batch) {
  ep_job *job = graph->job;
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  ep_scrutiny scrutiny = plan_scrutiny(graph->schema, batch);
  ep_events events;
  ep_route route = {.comm = &job->comm};
  const uint32_t *event_rows;
  EP_TRY(make_events(graph, rows, batch, &events, &event_rows));
  events.scrutiny = &scrutiny;
  EP_TRY(ep_open_shard(graph));
  const bool timed = ep_find_lifetime(graph->schema, &events.life);
  EP_TRY((graph->store.has_serials ? ep_apply_by_id : apply_by_key)(graph, &events, &route, batch->most_arrivals,
                                                                    &batch->excess_arrivals));
  if (batch->excess_arrivals) return EP_OK;
  graph->batches++;
  if (timed && batch->newest) graph->watermark = ep_max(graph->watermark, *batch->newest);
  if (timed && !batch->newest) EP_TRY(ep_raise_watermark(&job->device, rows, &events.life, &graph->watermark));
  uint64_t news[] = {graph->watermark, ep_min(scrutiny.stale.event, scrutiny.replacement.event) != UINT64_MAX};
  EP_TRY(ep_reduce(&job->comm, news, 2, EP_REDUCE_MAX));
  graph->watermark = news[0];
  if (news[1]) EP_TRY(find_conflicting_row(&route, event_rows, &scrutiny, batch));
  ep_rewind_scratch(&job->device, mark);

  // A sweep reads every edge, so it waits for a share of as many events. Other ranks' count too: they move the
  // watermark.
  graph->unswept_events += ep_max(events.count, rows->count);
  if (graph->unswept_events > graph->store.gpma.count / EDGES_PER_SWEPT_EVENT) EP_TRY(ep_sweep_shard(graph));
  ep_rewind_scratch(&job->device, mark);
  EP_TRY(ep_assert_invariants(graph));
  return ep_lap(job, EP_PHASE_update);
}

ep_status ep_graph_pack(ep_graph *graph, ep_packed_edges *packed) {
  ep_device *device = &graph->job->device;
  ep_numbered_keys_free(device, &graph->numbering.cache); // writing needs the room
  EP_TRY(ep_graph_settle(graph, &packed->total));
  for (uint32_t c = 0; c < graph->store.column_count; c++)
    if (graph->schema->columns[c].type.kind == EP_STRING) EP_TRY(ep_store_prune(device, &graph->store, c));
  return ep_store_pack(device, &graph->store, &packed->keys, &packed->records);
}
