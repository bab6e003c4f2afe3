#include "src/algorithms/vertex_sums.h"

ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  ep_device *device = graph->comm->device;
  const uint64_t leaves = graph->edges.keys ? graph->edges.slots / EP_LEAF_SLOTS : 0;
  uint64_t *starts;
  EP_TRY(ep_sum_bytes(device, graph->edges.leaf_counts, leaves, &starts, NULL));
  EP_TRY(ep_run_measure_row(device, graph->vertices, &(ep_degree_args){graph->edges, starts, degrees}));
  return ep_add_arrays(graph->comm, degrees, graph->vertices);
}

ep_status ep_spread(const ep_graph_view *graph, const uint64_t *shares, uint64_t *sums) {
  EP_TRY(ep_run_spread_share(graph->comm->device, graph->edges.slots, &(ep_spread_args){graph->edges, shares, sums}));
  return ep_add_arrays(graph->comm, sums, graph->vertices);
}

ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  EP_TRY(ep_fill(graph->comm->device, degrees, 0, graph->vertices * sizeof *degrees));
  return ep_spread(graph, NULL, degrees);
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
