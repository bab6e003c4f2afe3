#include "src/algorithms/neighbours.h"

#include "kernels/array/steps.h"
#include "kernels/query/csr_steps.h"
#include "src/algorithms/vertex_sums.h"
#include "src/exchange/route.h"

ep_status ep_list_arcs(const ep_graph_view *graph, ep_arc_rules rules, ep_arcs *arcs) {
  ep_device *device = graph->comm->device;
  ep_arc_args a = {.edges = graph->edges, .rules = rules, .is_undirected = graph->is_undirected};
  uint64_t *leaf_starts = NULL, count = graph->edges.slots;
  if (graph->edges.keys)
    EP_TRY(ep_sum_bytes(device, graph->edges.leaf_counts, count / EP_LEAF_SLOTS, &leaf_starts, &count));
  if (rules.ways == EP_BOTH_WAYS && !graph->is_undirected) count *= 2;
  a.leaf_starts = leaf_starts;
  EP_TRY(EP_SCRATCH(device, a.keys, count));
  if (rules.weighing) EP_TRY(EP_SCRATCH(device, a.weights, count));
  *arcs = (ep_arcs){a.keys, a.weights, count};
  return ep_run_list_arcs(device, a.edges.slots, &a);
}

// Sorts them, and merges equal ones.
static ep_status merge(ep_device *device, uint64_t vertices, bool drops_loops, ep_arcs *arcs) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const int bits = (int)ep_bit_width(vertices | 1);
  ep_merge_arc_args a = {
      .count = arcs->count, .drops_loops = drops_loops, .keys = arcs->keys, .weights = arcs->weights};
  ep_selection order = {.count = arcs->count}, firsts;
  uint64_t *sorted, *before;
  if (arcs->count >= EP_NONE)
    return EP_FAIL(device->error,
                   "the algorithm would list 2^32 neighbours or more on a rank, which is the limit; use more ranks");
  EP_TRY(ep_sort(device, arcs->keys, arcs->count, bits, bits, &sorted, &order.positions));
  a.sorted = sorted;
  if (arcs->weights) {
    EP_TRY(EP_SCRATCH(device, before, a.count + 1));
    EP_TRY(ep_run_gather(device, a.count, &(ep_move_args){arcs->weights, before, order.positions, sizeof *before}));
    EP_TRY(ep_prefix_sum(device, before, a.count, NULL));
    a.weights_before = before;
  }
  EP_TRY(EP_SCRATCH(device, a.flags, a.count));
  EP_TRY(ep_run_flag_first_arc(device, a.count, &a));
  EP_TRY(ep_select(device, a.flags, a.count, &firsts));
  a.firsts = firsts.positions;
  EP_TRY(ep_run_merge_arcs(device, arcs->count = firsts.count, &a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status choose_bounds(ep_comm *comm, ep_arcs arcs, uint64_t vertices, uint64_t *bounds) {
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t ranks = (uint64_t)comm->size;
  uint64_t *before, *rows, total;
  EP_TRY(EP_FILLED(device, before, 0, vertices + 1));
  EP_TRY(ep_run_count_arc(device, arcs.count, &(ep_arc_census_args){arcs.keys, before}));
  EP_TRY(ep_reduce_by_vertex(comm, before, vertices, EP_REDUCE_SUM));
  EP_TRY(ep_prefix_sum(device, before, vertices, &total));
  EP_TRY(EP_SCRATCH(device, rows, ranks));
  EP_TRY(ep_run_find_bounds(device, ranks, &(ep_bounds_args){before, vertices, 0, ep_ceil_div(total, ranks), 0, rows}));
  EP_TRY(ep_fetch(device, bounds, rows, ranks * sizeof *rows));
  for (uint64_t r = 0; r < ranks; r++) bounds[r] = ep_edge_key(bounds[r], 0);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status send_to_owners(ep_comm *comm, const uint64_t *bounds, ep_arcs *arcs) {
  ep_route route;
  ep_message message;
  EP_TRY(ep_plan_route_by_range(comm, arcs->keys, arcs->count, bounds, &route));
  EP_TRY(ep_start_message(comm->device, 3, &message));
  ep_add_edge_keys(&message, &arcs->keys, ep_bit_width(ep_edge_src(bounds[comm->size]) | 1));
  if (arcs->weights) EP_ADD_ARRAY(&message, arcs->weights, 0);
  EP_TRY(ep_send_message(&route, &message));
  arcs->count = route.arrived;
  return EP_OK;
}

static ep_status keep(ep_comm *comm, ep_arcs arcs, ep_neighbours *n) {
  const uint64_t *mine = (const uint64_t *)n->bounds.data + comm->rank;
  const uint64_t rows = ep_edge_src(mine[1] - mine[0]), weights = arcs.weights ? arcs.count : 0,
                 bytes = (rows + 1 + weights) * sizeof(uint64_t) + arcs.count * sizeof(uint32_t);
  if (bytes > n->memory.bytes) EP_TRY(ep_buffer_resize(comm->device, &n->memory, bytes));
  uint64_t *starts = n->memory.data, *kept = starts + rows + 1;
  uint32_t *ends = (uint32_t *)(kept + weights);
  n->lists = (ep_lists){ep_edge_src(*mine), rows, arcs.count, starts, ends, arcs.weights ? kept : NULL};
  EP_TRY(ep_run_find_bounds(comm->device, rows + 1,
                            &(ep_bounds_args){arcs.keys, arcs.count, *mine, ep_edge_key(1, 0), 0, starts}));
  EP_TRY(ep_copy(comm->device, kept, arcs.weights, weights * sizeof *kept));
  return ep_run_narrow_number(comm->device, arcs.count, &(ep_number_args){ends, arcs.keys, 0});
}

// Each rank merges its own first, or a large community's arcs would all go to one.
ep_status ep_deal_arcs(ep_comm *comm, ep_arcs arcs, uint64_t vertices, bool drops_loops, ep_neighbours *n) {
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  EP_TRY(ep_buffer_resize(comm->device, &n->bounds, ((uint64_t)comm->size + 1) * sizeof(uint64_t)));
  uint64_t *bounds = n->bounds.data;
  bounds[0] = 0;
  bounds[comm->size] = ep_edge_key(n->vertices = vertices, 0);
  EP_TRY(merge(comm->device, vertices, drops_loops, &arcs));
  if (comm->size > 1) {
    EP_TRY(choose_bounds(comm, arcs, vertices, bounds));
    EP_TRY(send_to_owners(comm, bounds, &arcs));
    EP_TRY(merge(comm->device, vertices, false, &arcs));
  }
  EP_TRY(keep(comm, arcs, n));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

ep_status ep_find_neighbours(const ep_graph_view *graph, ep_arc_rules rules, ep_neighbours *neighbours) {
  const ep_scratch_mark mark = ep_mark_scratch(graph->comm->device);
  ep_arcs arcs;
  EP_TRY(ep_list_arcs(graph, rules, &arcs));
  EP_TRY(ep_deal_arcs(graph->comm, arcs, graph->vertices, rules.drops_loops, neighbours));
  ep_rewind_scratch(graph->comm->device, mark);
  return EP_OK;
}

void ep_neighbours_free(ep_device *device, ep_neighbours *neighbours) {
  ep_buffer_free(device, &neighbours->memory);
  ep_buffer_free(device, &neighbours->bounds);
}

ep_status ep_with_neighbours(const ep_pass *pass, ep_status (*work)(const ep_pass *, ep_neighbours *)) {
  ep_neighbours neighbours = EP_NO_NEIGHBOURS;
  const ep_status status = pass->is_unchanged ? EP_OK : work(pass, &neighbours);
  ep_neighbours_free(pass->graph.comm->device, &neighbours);
  return status;
}

ep_status ep_join_by_rows(ep_comm *comm, const ep_neighbours *n, void *values, uint64_t width) {
  return ep_join_ranges(comm, (ep_range){n->lists.first_row, n->lists.rows}, values, width);
}

ep_status ep_cut_strips(ep_device *device, ep_strips *strips, uint64_t *total) {
  EP_TRY(EP_SCRATCH(device, strips->before, strips->count + 1));
  EP_TRY(ep_run_count_list_strips(device, strips->count, strips));
  return ep_prefix_sum(device, strips->before, strips->count, total);
}
