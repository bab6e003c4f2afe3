#include "src/graph.h"

#include <stdlib.h>

#include "io/span.h"
#include "kernels/expiry.h"
#include "kernels/run.h"
#include "src/route.h"

// Sorted input can send a whole batch to one rank, which takes it in pieces.
enum { MOST_EVENTS_AT_ONCE = 1 << 25, SAMPLES_PER_RANK = 256, EDGES_PER_SWEPT_EVENT = 4 };

ep_graph ep_graph_make(ep_job *job, const ep_schema *schema) {
  return (ep_graph){.job = job, .schema = schema, .numbering = ep_numbering_make()};
}

void ep_graph_free(ep_graph *graph) {
  if (!graph->job) return;
  ep_numbering_free(&graph->job->device, &graph->numbering);
  ep_store_free(&graph->job->device, &graph->store);
}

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
    EP_TRY(ep_number_keys(comm, &graph->numbering, (ep_key_batch){ids, a->id_ops, 2 * a->rows}, &a->numbers));
    graph->vertices = graph->numbering.total;
  }
  return ep_lap(graph->job, EP_PHASE_number);
}

ep_status ep_graph_add_vertices(ep_graph *graph, const ep_rows *rows) {
  return number_ids(graph,
                    &(ep_row_args){.ops = rows->ops, .ids = rows->ids.cells, .rows = rows->count, .only_src = true},
                    rows->ids);
}

ep_status ep_graph_set_bounds(ep_graph *graph, const uint64_t *bounds) {
  ep_device *device = &graph->job->device;
  const uint64_t ranks = (uint64_t)graph->job->comm.size;
  EP_TRY(EP_LASTING(device, graph->bounds, ranks));
  for (uint64_t r = 1; r < ranks; r++) graph->bounds[r] = bounds ? bounds[r] : 0;
  return ep_store_init(device, &graph->store, graph->schema->column_count);
}

static int compare_keys(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Quantiles of an even sample of the first batch that has events.
static ep_status choose_bounds(ep_graph *graph, const ep_events *events) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size;
  uint64_t total = events->count;
  EP_TRY(ep_reduce(comm, &total, 1, EP_REDUCE_SUM));
  if (total == 0) return EP_OK;
  const uint64_t stride = ep_ceil_div(total, SAMPLES_PER_RANK * ranks);
  ep_selection sample = {.count = ep_ceil_div(events->count, stride)};
  uint32_t *positions;
  uint64_t *keys, *offsets, *bounds;
  uint8_t *all;
  EP_TRY(EP_HOST_SCRATCH(device, positions, sample.count));
  for (uint64_t k = 0; k < sample.count; k++) positions[k] = (uint32_t)(k * stride);
  EP_TRY(EP_UPLOAD(device, sample.positions, positions, sample.count));
  EP_TRY(EP_GATHER(device, keys, events->keys, sample));
  EP_TRY(ep_gather_bytes(comm, keys, sample.count * sizeof *keys, &all, &offsets));
  EP_TRY(EP_HOST_SCRATCH(device, bounds, ranks));
  if (comm->rank == 0) {
    const uint64_t count = offsets[ranks] / sizeof *keys;
    qsort(all, count, sizeof *keys, compare_keys);
    for (uint64_t r = 0; r < ranks; r++) bounds[r] = ep_load64(all + count * r / ranks * sizeof *keys);
  }
  EP_TRY(ep_broadcast(comm, bounds, ranks * sizeof *bounds));
  return ep_graph_set_bounds(graph, bounds);
}

static ep_status send_to_owners(ep_graph *graph, ep_events *events) {
  ep_route route;
  EP_TRY(ep_plan_route_by_range(&graph->job->comm, events->keys, events->count, graph->bounds, &route));
  EP_TRY(EP_SEND(&route, events->keys, events->keys));
  EP_TRY(EP_SEND(&route, events->ops, events->ops));
  for (uint32_t c = 0; c < graph->schema->column_count; c++)
    if (events->columns[c].cells) EP_TRY(ep_send_column(&route, events->columns[c], &events->columns[c]));
  if (events->watermarks) EP_TRY(EP_SEND(&route, events->watermarks, events->watermarks));
  events->count = route.arrived;
  return EP_OK;
}

static ep_status list_rules(const ep_graph *graph, bool restoring, ep_merge_rule **rules) {
  const ep_column_spec *columns = graph->schema->columns;
  EP_TRY(EP_HOST_SCRATCH(&graph->job->device, *rules, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++)
    (*rules)[c] = (ep_merge_rule){columns[c].type.kind, restoring ? EP_LAST : columns[c].rule};
  return EP_OK;
}

static ep_status sweep(ep_graph *graph) {
  ep_lifetime life;
  ep_merge_rule *rules;
  if (!*graph->schema->expire || graph->swept_watermark == graph->watermark) return EP_OK;
  graph->swept_watermark = graph->watermark;
  graph->unswept_events = 0;
  ep_find_lifetime(graph->schema, &life);
  EP_TRY(list_rules(graph, false, &rules));
  return ep_store_expire(&graph->job->device, &graph->store, &life, graph->watermark, rules);
}

ep_status ep_graph_settle(ep_graph *graph, uint64_t *edges) {
  if (!graph->bounds) EP_TRY(ep_graph_set_bounds(graph, NULL));
  EP_TRY(sweep(graph));
  *edges = graph->store.gpma.count;
  return ep_reduce(&graph->job->comm, edges, 1, EP_REDUCE_SUM);
}

static ep_status store_events(ep_graph *graph, const ep_events *events, bool restoring) {
  const ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint32_t columns = graph->schema->column_count;
  const uint64_t end_row =
      comm->rank + 1 < comm->size ? ep_edge_src(graph->bounds[comm->rank + 1]) + UINT64_C(1) : UINT64_MAX;
  EP_TRY(ep_gpma_cover_rows(device, &graph->store.gpma, ep_edge_src(graph->bounds[comm->rank]),
                            ep_min(end_row, graph->vertices)));
  ep_merge_rule *rules;
  ep_events piece = *events;
  EP_TRY(list_rules(graph, restoring, &rules));
  EP_TRY(EP_HOST_SCRATCH(device, piece.columns, columns));
  for (uint64_t first = 0; first < events->count; first += MOST_EVENTS_AT_ONCE) {
    piece.keys = events->keys + first;
    piece.ops = events->ops + first;
    if (events->watermarks) piece.watermarks = events->watermarks + first;
    piece.count = ep_min(MOST_EVENTS_AT_ONCE, events->count - first);
    for (uint32_t c = 0; c < columns; c++) piece.columns[c] = ep_column_from(events->columns[c], first);
    EP_TRY(ep_store_apply(device, &graph->store, &piece, rules));
  }
  return EP_OK;
}

ep_status ep_graph_restore(ep_graph *graph, const ep_events *edges) {
  ep_events arrived = *edges;
  if (graph->job->comm.size > 1) EP_TRY(send_to_owners(graph, &arrived));
  return store_events(graph, &arrived, true);
}

static ep_status negate_mirrored(ep_graph *graph, const ep_events *events, const uint32_t *candidates) {
  ep_device *device = &graph->job->device;
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    const ep_column_spec *column = &graph->schema->columns[c];
    if (!events->columns[c].cells) continue;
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

static ep_status make_events(ep_graph *graph, const ep_rows *rows, ep_mirroring mirroring, ep_events *events) {
  ep_device *device = &graph->job->device;
  ep_row_args a = {.ops = rows->ops, .ids = rows->ids.cells, .rows = rows->count, .mirror = mirroring != EP_AS_GIVEN};
  ep_selection wanted;
  EP_TRY(number_ids(graph, &a, rows->ids));
  EP_TRY(EP_SCRATCH(device, a.wanted, a.rows << a.mirror));
  EP_TRY(ep_run_flag_event(device, a.rows << a.mirror, &a));
  EP_TRY(ep_select(device, a.wanted, a.rows << a.mirror, &wanted));
  a.candidates = wanted.positions;
  EP_TRY(EP_SCRATCH(device, a.keys, wanted.count));
  EP_TRY(EP_SCRATCH(device, a.event_rows, wanted.count));
  EP_TRY(ep_run_make_event(device, wanted.count, &a));

  const ep_selection sources = {a.event_rows, wanted.count};
  *events = (ep_events){.keys = a.keys, .count = wanted.count};
  EP_TRY(EP_GATHER(device, events->ops, rows->ops, sources));
  if (rows->watermarks) EP_TRY(EP_GATHER(device, events->watermarks, rows->watermarks, sources));
  if (ep_find_lifetime(graph->schema, &events->life)) {
    EP_TRY(ep_raise_watermark(device, rows, &events->life, &graph->watermark));
    EP_TRY(ep_reduce(&graph->job->comm, &graph->watermark, 1, EP_REDUCE_MAX));
  }
  EP_TRY(EP_HOST_SCRATCH(device, events->columns, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    events->columns[c] = (ep_column){0};
    if (rows->columns[c].cells) EP_TRY(ep_gather_column(device, rows->columns[c], sources, &events->columns[c]));
  }
  return mirroring == EP_MIRRORED_NEGATED ? negate_mirrored(graph, events, wanted.positions) : EP_OK;
}

ep_status ep_graph_apply(ep_graph *graph, const ep_rows *rows, ep_mirroring mirroring) {
  ep_job *job = graph->job;
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  ep_events events;
  graph->batches++;
  EP_TRY(make_events(graph, rows, mirroring, &events));
  if (!graph->bounds) EP_TRY(choose_bounds(graph, &events));
  if (graph->bounds) {
    if (job->comm.size > 1) {
      EP_TRY(send_to_owners(graph, &events));
      EP_TRY(ep_lap(job, EP_PHASE_exchange));
    }
    EP_TRY(store_events(graph, &events, false));
  }
  ep_rewind_scratch(&job->device, mark);

  // A sweep reads every edge, so it waits for a share of as many events. Other ranks' count too: they move the
  // watermark.
  graph->unswept_events += ep_max(events.count, rows->count);
  if (graph->bounds && graph->unswept_events > graph->store.gpma.count / EDGES_PER_SWEPT_EVENT) EP_TRY(sweep(graph));
  ep_rewind_scratch(&job->device, mark);
  return ep_lap(job, EP_PHASE_update);
}

ep_status ep_graph_check_sums(ep_graph *graph, bool end) {
  uint64_t last = 0; // the last such column, from 1
  for (uint32_t c = 0; c < graph->store.column_count; c++) {
    const ep_column_spec *column = &graph->schema->columns[c];
    if (graph->store.columns[c].overflowed && (end || column->declared || column->inherited)) last = c + 1;
  }
  EP_TRY(ep_reduce(&graph->job->comm, &last, 1, EP_REDUCE_MAX));
  if (last == 0) return EP_OK;
  const ep_column_spec *column = &graph->schema->columns[last - 1];
  return EP_FAIL(&graph->job->error, "an edge's sum in column '%s' overflows %s; pass --type %s=%s", column->name,
                 ep_name_type(column->type).text, column->name, column->type.kind < EP_INT64 ? "int64" : "float64");
}
