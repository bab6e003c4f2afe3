#include "src/graph/balance.h"

#include "kernels/array/steps.h"

// The load over the mean, in percent, that makes the borders move.
enum { USUAL_LIMIT = 150, LIMIT_IN_TIGHT_MEMORY = 115, FINAL_LIMIT = 120 };
// A move is paid off before the next, unless memory is tight. When all new keys go to the last rank, as sorted input
// sends them, keeping the ranks even would pass each edge through half of them and make no batch quicker.
enum { EVENTS_PER_MOVED_EDGE = 4 };
enum { SAMPLES_PER_RANK = 1024, NEGLIGIBLE_EDGES = 16, ARRIVING_BYTES = 64 };
// The next batches will be like the coming one, whose new vertices have the highest numbers.
enum { BATCHES_FORESEEN = 4 };

static ep_status list_strays(ep_graph *graph, ep_gpma_entries *strays) {
  const ep_comm *comm = &graph->job->comm;
  const ep_gpma *gpma = &graph->store.gpma;
  const uint64_t most = ep_window(graph->job, graph->schema->column_count);
  EP_TRY(ep_gpma_list(comm->device, gpma, 0, graph->bounds[comm->rank], most, strays));
  if (strays->values.count || comm->rank + 1 == comm->size) return EP_OK;
  return ep_gpma_list(comm->device, gpma, graph->bounds[comm->rank + 1], UINT64_MAX, most, strays);
}

static ep_status hand_over(ep_graph *graph, ep_gpma_entries strays) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  ep_events edges = {.keys = strays.keys, .count = strays.values.count};
  ep_merge_rule *rules;
  ep_route route;
  EP_TRY(ep_list_rules(graph, true, &rules));
  EP_TRY(EP_FILLED(device, edges.ops, EP_INSERT, edges.count));
  if (graph->store.has_serials) EP_TRY(EP_GATHER(device, edges.serials, graph->store.serials.data, strays.values));
  EP_TRY(ep_read_edges_of_shard(graph, strays.values, &edges));
  EP_TRY(ep_plan_route_by_range(comm, edges.keys, edges.count, graph->bounds, &route));
  EP_TRY(ep_send_events(&route, graph, &edges));
  EP_TRY(ep_store_erase(device, &graph->store, strays, rules));
  graph->moved_edges += strays.values.count;
  return ep_store_events(graph, &edges, true);
}

// In rounds of a batch's size. Every rank has been swept, so no expired edge gets in among swept ones.
static ep_status move_borders(ep_graph *graph, const uint64_t *bounds) {
  ep_comm *comm = &graph->job->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  memcpy(graph->bounds + 1, bounds + 1, (size_t)(comm->size - 1) * sizeof *bounds);
  graph->moves++;
  graph->events_owed = 0;
  for (uint64_t strays = 1; strays;) {
    ep_gpma_entries mine;
    EP_TRY(list_strays(graph, &mine));
    strays = mine.values.count;
    EP_TRY(ep_reduce(comm, &strays, 1, EP_REDUCE_SUM));
    graph->events_owed += strays * EVENTS_PER_MOVED_EDGE;
    if (strays) EP_TRY(hand_over(graph, mine));
    ep_rewind_scratch(comm->device, mark);
  }
  uint64_t first_row, end_row;
  ep_shard_rows(graph, &first_row, &end_row);
  EP_TRY(ep_gpma_frame_rows(comm->device, &graph->store.gpma, first_row, end_row));
  return ep_lap(graph->job, EP_PHASE_balance);
}

// One position from each stride, at a random place in it, so that no period of the input can bias the sample.
static ep_status draw_positions(ep_comm *comm, uint64_t count, uint64_t stride, ep_selection *sample) {
  uint32_t *positions;
  EP_TRY(EP_HOST_SCRATCH(comm->device, positions, count / stride + 1));
  sample->count = 0;
  for (uint64_t first = 0; first < count; first += stride) {
    const uint64_t position = first + ep_hash_word(first, (uint64_t)comm->rank) % stride;
    if (position < count) positions[sample->count++] = (uint32_t)position;
  }
  return EP_UPLOAD(comm->device, sample->positions, positions, sample->count);
}

// Quantiles of the stored keys together with so many batches like the coming one.
static ep_status move_to_quantiles(ep_graph *graph, const ep_events *events, uint64_t total, uint64_t batches) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size, stride = ep_ceil_div(total, SAMPLES_PER_RANK * ranks);
  ep_selection stored, coming;
  ep_gpma_entries picked;
  uint64_t *keys, *all, count, *bounds;
  EP_TRY(ep_sweep_shard(graph));
  EP_TRY(draw_positions(comm, graph->store.gpma.count, stride * batches, &stored));
  EP_TRY(draw_positions(comm, events->count, stride, &coming));
  EP_TRY(EP_SCRATCH(device, keys, stored.count + coming.count));
  EP_TRY(ep_gpma_pick(device, &graph->store.gpma, stored, &picked));
  EP_TRY(ep_copy(device, keys, picked.keys, stored.count * sizeof *keys));
  EP_TRY(ep_run_gather(device, coming.count,
                       &(ep_move_args){events->keys, keys + stored.count, coming.positions, sizeof *keys}));
  EP_TRY(EP_SHARE(comm, all, keys, stored.count + coming.count, &count));
  if (count == 0) return EP_OK;
  EP_TRY(ep_sort(device, all, count, 32, 32, &all, &(uint32_t *){NULL}));
  EP_TRY(EP_DOWNLOAD(device, all, all, count));
  EP_TRY(EP_HOST_SCRATCH(device, bounds, ranks));
  for (uint64_t r = 0; r < ranks; r++) bounds[r] = all[count * r / ranks];
  return move_borders(graph, bounds);
}

bool ep_must_move_borders(const ep_rank_load *loads, int ranks, bool is_tight, uint64_t *events_owed) {
  uint64_t total = 0, most = 0;
  for (const ep_rank_load *load = loads; load < loads + ranks; load++) {
    total += load->stored + load->arriving;
    most = ep_max(most, load->stored + load->arriving);
    *events_owed -= ep_min(*events_owed, load->arriving);
  }
  const uint64_t limit = total / (uint64_t)ranks * (is_tight ? LIMIT_IN_TIGHT_MEMORY : USUAL_LIMIT) / 100;
  return most > limit + NEGLIGIBLE_EDGES && (is_tight || !*events_owed);
}

typedef struct {
  ep_rank_load *loads;
  uint64_t total, most_arrivals;
  bool is_tight;
} forecast;

// One sum tells every rank of all. Each also says how many arrivals its memory has room for.
static ep_status plan_route(ep_graph *graph, const ep_events *events, ep_route *route, forecast *f) {
  ep_comm *comm = &graph->job->comm;
  const uint64_t ranks = (uint64_t)comm->size, roomy = graph->job->memory / 4;
  struct {
    ep_rank_load load;
    uint64_t room;
  } * all;
  EP_TRY(ep_plan_route_by_range(comm, events->keys, events->count, graph->bounds, route));
  EP_TRY(EP_HOST_SCRATCH(comm->device, all, ranks));
  memset(all, 0, ranks * sizeof *all);
  for (uint64_t r = 0; r < ranks; r++) all[r].load.arriving = route->sent[r + 1] - route->sent[r];
  all[comm->rank].load.stored = graph->store.gpma.count;
  all[comm->rank].room = roomy - ep_min(roomy, ep_graph_bytes(graph));
  EP_TRY(ep_reduce(comm, (uint64_t *)all, ranks * (sizeof *all / sizeof(uint64_t)), EP_REDUCE_SUM));
  *f = (forecast){0};
  EP_TRY(EP_HOST_SCRATCH(comm->device, f->loads, ranks));
  for (uint64_t r = 0; r < ranks; r++) {
    const ep_rank_load load = f->loads[r] = all[r].load;
    f->total += load.stored + load.arriving;
    f->most_arrivals = ep_max(f->most_arrivals, load.arriving);
    f->is_tight |= load.arriving * ARRIVING_BYTES >= all[r].room;
  }
  return EP_OK;
}

ep_status ep_plan_balanced_route(ep_graph *graph, const ep_events *events, ep_route *route, uint64_t *most_arrivals) {
  ep_comm *comm = &graph->job->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  forecast f;
  EP_TRY(plan_route(graph, events, route, &f));
  if (ep_must_move_borders(f.loads, comm->size, f.is_tight, &graph->events_owed)) {
    ep_rewind_scratch(comm->device, mark);
    EP_TRY(move_to_quantiles(graph, events, f.total, f.is_tight ? 1 : BATCHES_FORESEEN));
    ep_rewind_scratch(comm->device, mark);
    EP_TRY(plan_route(graph, events, route, &f));
  }
  *most_arrivals = f.most_arrivals;
  return EP_OK;
}

ep_status ep_even_out(ep_graph *graph) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint64_t *starts, most = 0, *bounds;
  ep_gpma_entries picked;
  EP_TRY(ep_offsets(comm, graph->store.gpma.count, &starts));
  const uint64_t ranks = (uint64_t)comm->size, total = starts[ranks];
  for (uint64_t r = 0; r < ranks; r++) most = ep_max(most, starts[r + 1] - starts[r]);
  if (most * ranks * 100 <= total * FINAL_LIMIT) return EP_OK;

  ep_selection borders = {0};
  uint32_t *positions;
  EP_TRY(EP_HOST_SCRATCH(device, positions, ranks));
  for (int r = 0; r < comm->size; r++) {
    const uint64_t position = ep_even_start(comm, total, r) - starts[comm->rank];
    if (position < graph->store.gpma.count) positions[borders.count++] = (uint32_t)position;
  }
  EP_TRY(EP_UPLOAD(device, borders.positions, positions, borders.count));
  EP_TRY(ep_gpma_pick(device, &graph->store.gpma, borders, &picked));
  EP_TRY(EP_SHARE(comm, bounds, picked.keys, borders.count, &(uint64_t){0}));
  EP_TRY(EP_DOWNLOAD(device, bounds, bounds, ranks));
  EP_TRY(move_borders(graph, bounds));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
