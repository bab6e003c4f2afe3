#include "src/algorithms/triangle_sums.h"

#include "kernels/algorithms/triangle_steps.h"
#include "kernels/array/steps.h"
#include "src/algorithms/vertex_sums.h"
#include "src/exchange/exchange.h"

static ep_status rank_by_degree(const ep_graph_view *graph, uint32_t *ranking) {
  ep_device *device = graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t vertices = graph->vertices;
  ep_selection order = {.count = vertices}, places;
  uint64_t *degrees;
  EP_TRY(EP_SCRATCH(device, degrees, 2 * vertices));
  EP_TRY(ep_out_degrees(graph, degrees));
  EP_TRY(ep_in_degrees(graph, degrees + vertices));
  EP_TRY(ep_run_add_summand(device, vertices, &(ep_summand_args){degrees + vertices, degrees, 1, vertices, false}));
  EP_TRY(ep_sort(device, degrees, vertices, 32, 32, &degrees, &order.positions));
  EP_TRY(ep_count_up(device, vertices, &places));
  EP_TRY(ep_scatter(device, ranking, places.positions, sizeof *ranking, order));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status receive_visitor(ep_comm *comm, const ep_neighbours *n, int distance, ep_lists *visitor) {
  const ep_lists *own = &n->lists;
  const uint64_t *bounds = (const uint64_t *)n->bounds.data + (comm->rank + comm->size - distance) % comm->size;
  *visitor = (ep_lists){.first_row = ep_edge_src(bounds[0]), .rows = ep_edge_src(bounds[1] - bounds[0])};
  EP_TRY(ep_pass_on(comm, distance, own->starts, (own->rows + 1) * sizeof *own->starts, (void *)&visitor->starts));
  EP_TRY(ep_pass_on(comm, distance, own->ends, own->count * sizeof *own->ends, (void *)&visitor->ends));
  return own->weights
             ? ep_pass_on(comm, distance, own->weights, own->count * sizeof *own->weights, (void *)&visitor->weights)
             : EP_OK;
}

static ep_status total_and_unrank(const ep_graph_view *graph, uint64_t *ranked, const uint32_t *ranking,
                                  uint64_t *sums) {
  EP_TRY(ep_reduce_by_vertex(graph->comm, ranked, graph->vertices, EP_REDUCE_SUM));
  return ep_run_gather(graph->comm->device, graph->vertices, &(ep_move_args){ranked, sums, ranking, sizeof *sums});
}

ep_status ep_sum_triangles(const ep_graph_view *graph, ep_neighbours *neighbours, uint64_t *sums, uint64_t *degrees) {
  ep_comm *comm = graph->comm;
  uint32_t *ranking;
  EP_TRY(EP_SCRATCH(comm->device, ranking, graph->vertices));
  EP_TRY(rank_by_degree(graph, ranking));
  EP_TRY(ep_find_neighbours(
      graph,
      (ep_arc_rules){.weighing = degrees ? EP_BY_DIRECTIONS : EP_UNWEIGHTED, .drops_loops = true, .ranking = ranking},
      neighbours));
  ep_triangle_args a = {neighbours->lists, neighbours->lists, NULL, NULL};
  EP_TRY(EP_FILLED(comm->device, a.credits, 0, a.own.count));
  EP_TRY(EP_FILLED(comm->device, a.sums, 0, graph->vertices));
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  for (int distance = 0; distance < comm->size; distance++, ep_rewind_scratch(comm->device, mark)) {
    if (graph->may_stop) EP_TRY(ep_stop_together(comm));
    if (distance) EP_TRY(receive_visitor(comm, neighbours, distance, &a.visiting));
    EP_TRY(ep_run_close_arc(comm->device, a.own.count, &a));
  }
  EP_TRY(ep_run_credit_end(comm->device, a.own.count, &a));
  EP_TRY(total_and_unrank(graph, a.sums, ranking, sums));
  if (!degrees) return EP_OK;
  EP_TRY(ep_fill(comm->device, a.sums, 0, graph->vertices * sizeof *a.sums));
  EP_TRY(ep_run_count_neighbour(comm->device, a.own.count, &a));
  return total_and_unrank(graph, a.sums, ranking, degrees);
}
