#include "src/algorithms/weights.h"

#include "kernels/algorithms/weight_steps.h"
#include "src/algorithms/vertex_sums.h"

ep_status ep_gauge_weights(const ep_graph_view *graph, const double *weights, uint64_t *edges, double *typical) {
  ep_device *device = graph->comm->device;
  ep_gauge_args a = {graph->edges, weights, NULL};
  uint64_t totals[EP_GAUGES];
  EP_TRY(EP_FILLED(device, a.totals, 0, (uint64_t)EP_GAUGES));
  EP_TRY(ep_run_gauge_weights(device, ep_lane_count(a.edges.slots), &a));
  EP_TRY(ep_fetch(device, totals, a.totals, sizeof totals));
  EP_TRY(ep_reduce(graph->comm, totals, EP_GAUGES, EP_REDUCE_SUM));
  *edges = totals[EP_GAUGED_EDGES];
  *typical = ep_as_double(totals[EP_SUM_OF_LOGARITHMS] / ep_max(totals[EP_POSITIVE_WEIGHTS], 1) << EP_LOGARITHM_SHIFT);
  return EP_OK;
}

static ep_status find_maxima(ep_comm *comm, uint64_t groups, ep_weight_args *a) {
  EP_TRY(EP_FILLED(comm->device, a->maxima, 0, groups));
  EP_TRY(ep_run_offer_weight(comm->device, a->edges.slots, a));
  return ep_reduce_by_vertex(comm, a->maxima, groups, EP_REDUCE_MAX);
}

static ep_status round_weights(ep_comm *comm, uint64_t groups, ep_weight_args *a) {
  EP_TRY(EP_FILLED(comm->device, a->sums, 0, groups));
  EP_TRY(ep_run_round_weight(comm->device, ep_ceil_div(a->edges.slots, EP_LEAF_SLOTS), a));
  return ep_reduce_by_vertex(comm, a->sums, groups, EP_REDUCE_SUM);
}

ep_status ep_divide_by_row(const ep_graph_view *graph, double *weights, uint64_t *degrees) {
  ep_device *device = graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_weight_args a = {.edges = graph->edges, .weights = (uint64_t *)weights, .degrees = degrees};
  EP_TRY(find_maxima(graph->comm, graph->vertices, &a));
  EP_TRY(round_weights(graph->comm, graph->vertices, &a));
  EP_TRY(ep_run_weight_to_fraction(device, a.edges.slots, &a));
  EP_TRY(ep_copy(device, degrees, a.sums, graph->vertices * sizeof *degrees));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// A first, coarse rounding finds their sum, so that one huge weight leaves the others their digits.
ep_status ep_scale_to_integers(const ep_graph_view *graph, double *weights) {
  ep_weight_args a = {.edges = graph->edges, .weights = (uint64_t *)weights, .only_sums = true};
  uint64_t edges, sum;
  EP_TRY(ep_gauge_weights(graph, weights, &edges, &(double){0}));
  EP_TRY(find_maxima(graph->comm, 1, &a));
  a.scale = (double)(EP_SIGN >> ep_bit_width(edges));
  EP_TRY(round_weights(graph->comm, 1, &a));
  EP_TRY(ep_fetch(graph->comm->device, &sum, a.sums, sizeof sum));
  a.scale = sum ? a.scale * 0x1p60 / (double)(sum + edges) : 0;
  a.only_sums = false;
  return round_weights(graph->comm, 1, &a);
}
