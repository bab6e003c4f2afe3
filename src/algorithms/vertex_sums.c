#include "src/algorithms/vertex_sums.h"

#include "kernels/runtime/tunable.h"
#include "src/exchange/exchange.h"

enum { SUMS_AT_ONCE = 1 << 25 }; // that arrive on a rank

// The rows of `receiver` in a round's piece, of which `sender` has summands.
static ep_row_span summands_of(const ep_graph_view *graph, int sender, int receiver, bool are_own, ep_row_span piece) {
  const ep_row_range wanted = ep_rows_of(graph, receiver),
                     held = are_own ? ep_rows_of(graph, sender) : (ep_row_range){.end = graph->vertices};
  const uint64_t begin = ep_min(ep_max(wanted.first + piece.begin, held.first), graph->vertices),
                 end = ep_min(ep_min(wanted.first + piece.end, wanted.end), held.end);
  return (ep_row_span){begin, sender == receiver ? begin : ep_max(begin, end)};
}

// If the sums `are_own`, a rank has none outside its rows.
typedef struct {
  const ep_graph_view *graph;
  uint64_t *sums;
  bool are_own, takes_greatest;
  const ep_small_sums *beside; // NULL if there are none, or once they have been added up
} addition;

ep_status ep_add_small_sums(ep_comm *comm, const ep_small_sums *small) {
  EP_TRY(ep_fetch(comm->device, small->totals, small->mine, small->count * sizeof *small->totals));
  return ep_reduce(comm, small->totals, small->count, EP_REDUCE_SUM);
}

// `totals` starts at this rank's first row.
static ep_status add_piece(addition *a, ep_row_span piece, uint64_t *totals) {
  const ep_graph_view *graph = a->graph;
  ep_comm *comm = graph->comm;
  uint64_t *begins, *ends;
  ep_transfer t;
  EP_TRY(EP_HOST_SCRATCH(comm->device, begins, (uint64_t)comm->size));
  EP_TRY(EP_HOST_SCRATCH(comm->device, ends, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) {
    const ep_row_span sent = summands_of(graph, comm->rank, r, a->are_own, piece);
    begins[r] = sent.begin * sizeof *totals;
    ends[r] = sent.end * sizeof *totals;
  }
  EP_TRY(ep_begin_exchange(comm, a->sums, begins, ends, &t));
  if (a->beside) EP_TRY(ep_add_small_sums(comm, a->beside));
  a->beside = NULL;
  EP_TRY(ep_end_exchange(comm, &comm->device->scratch, &t));
  // Unless the sums are their own, all senders have the same rows, and one pass adds them.
  const uint64_t senders = a->are_own ? 1 : (uint64_t)comm->size - 1;
  for (int r = 0; r < comm->size; r++) {
    const ep_row_span rows = summands_of(graph, r, comm->rank, a->are_own, piece);
    const ep_summand_args args = {(const uint64_t *)(t.to + t.starts[r]),
                                  totals + rows.begin - ep_rows_of(graph, comm->rank).first, senders,
                                  rows.end - rows.begin, a->takes_greatest};
    EP_TRY(ep_run_add_summand(comm->device, args.rows, &args));
    if (args.rows && senders > 1) break;
  }
  return EP_OK;
}

// Gives each rank the totals of its rows. Neighbours share rows, so what arrives is kept apart until the last piece has
// been sent.
static ep_status add_up(addition a) {
  const ep_graph_view *graph = a.graph;
  ep_comm *comm = graph->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  const ep_row_range mine = ep_rows_of(graph, comm->rank);
  const uint64_t rows = mine.end - mine.first,
                 piece = a.are_own ? graph->vertices
                                   : ep_tunable("EDGEPACK_VERTICES_AT_ONCE", SUMS_AT_ONCE) / (uint64_t)comm->size + 1;
  uint64_t longest = 0, *totals = a.sums + mine.first;
  for (int r = 0; r < comm->size && comm->size > 1; r++)
    longest = ep_max(longest, ep_rows_of(graph, r).end - ep_rows_of(graph, r).first);
  if (longest > piece) EP_TRY(EP_FILLED(comm->device, totals, 0, rows));
  const ep_scratch_mark between_pieces = ep_mark_scratch(comm->device);
  for (uint64_t done = 0; done < longest; done += piece) {
    EP_TRY(add_piece(&a, (ep_row_span){done, done + piece}, totals));
    ep_rewind_scratch(comm->device, between_pieces);
  }
  if (longest > piece)
    EP_TRY(ep_run_add_summand(comm->device, rows,
                              &(ep_summand_args){totals, a.sums + mine.first, 1, rows, a.takes_greatest}));
  ep_rewind_scratch(comm->device, mark);
  return a.beside ? ep_add_small_sums(comm, a.beside) : EP_OK;
}

ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  ep_device *device = graph->comm->device;
  const uint64_t leaves = graph->edges.keys ? graph->edges.slots / EP_LEAF_SLOTS : 0;
  uint64_t *starts;
  EP_TRY(ep_sum_bytes(device, graph->edges.leaf_counts, leaves, &starts, NULL));
  EP_TRY(ep_run_measure_row(device, graph->vertices, &(ep_degree_args){graph->edges, starts, degrees}));
  EP_TRY(add_up((addition){graph, degrees, .are_own = true}));
  return ep_join_parts(graph, degrees, sizeof *degrees);
}

ep_status ep_send_sums(const ep_graph_view *graph, uint64_t *sums, const ep_small_sums *beside) {
  const ep_row_range mine = ep_rows_of(graph, graph->comm->rank);
  EP_TRY(add_up((addition){graph, sums, .beside = beside}));
  EP_TRY(ep_fill(graph->comm->device, sums, 0, mine.first * sizeof *sums));
  return ep_fill(graph->comm->device, sums + mine.end, 0, (graph->vertices - mine.end) * sizeof *sums);
}

ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  EP_TRY(ep_fill(graph->comm->device, degrees, 0, graph->vertices * sizeof *degrees));
  EP_TRY(ep_run_count_inflow(graph->comm->device, graph->edges.slots, &(ep_degree_args){graph->edges, NULL, degrees}));
  return ep_reduce_by_vertex(graph->comm, degrees, graph->vertices, EP_REDUCE_SUM);
}

ep_status ep_reduce_by_vertex(ep_comm *comm, uint64_t *values, uint64_t vertices, ep_reduction reduction) {
  uint64_t *bounds;
  EP_TRY(EP_HOST_SCRATCH(comm->device, bounds, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) bounds[r] = ep_edge_key(ep_even_start(comm, vertices, r), 0);
  const ep_graph_view even = {.comm = comm, .vertices = vertices, .bounds = bounds};
  EP_TRY(add_up((addition){&even, values, .takes_greatest = reduction == EP_REDUCE_MAX}));
  return ep_join_parts(&even, values, sizeof *values);
}

ep_status ep_find_top(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t count, ep_top **top) {
  ep_top_args a = {.values = values, .vertices = vertices};
  EP_TRY(EP_FILLED(device, a.top, 0, count));
  for (; a.place < count; a.place++) {
    EP_TRY(ep_run_find_top_value(device, ep_lane_count(vertices), &a));
    EP_TRY(ep_run_find_top_vertex(device, vertices, &a));
  }
  return EP_DOWNLOAD(device, *top, a.top, count);
}

ep_status ep_total_by_vertex(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t *total) {
  ep_vertex_total_args a = {values, vertices, NULL};
  EP_TRY(EP_FILLED(device, a.total, 0, 1));
  EP_TRY(ep_run_total_by_vertex(device, ep_lane_count(vertices), &a));
  return ep_fetch(device, total, a.total, sizeof *total);
}
