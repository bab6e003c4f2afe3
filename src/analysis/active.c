#include "src/analysis/active.h"

#include "kernels/algorithms/active_steps.h"
#include "src/algorithms/vertex_sums.h"

ep_status ep_take_flagged(ep_device *device, const uint8_t *flags, uint64_t vertices, ep_active_set *set,
                          uint64_t **before) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_selection found;
  EP_TRY(ep_select(device, flags, vertices, &found));
  set->count = found.count;
  EP_TRY(ep_buffer_reserve(device, &set->vertices, (found.count + 1) * sizeof *found.positions, 0)); // so never NULL
  EP_TRY(ep_copy(device, set->vertices.data, found.positions, found.count * sizeof *found.positions));
  ep_rewind_scratch(device, mark);
  return ep_sum_bytes(device, flags, vertices, before, NULL);
}

ep_status ep_find_active(const ep_graph_view *graph, ep_active_set *active, uint64_t **before) {
  ep_device *device = graph->comm->device;
  ep_active_args a = {.vertices = graph->vertices};
  uint64_t *degrees;
  EP_TRY(EP_SCRATCH(device, a.flags, a.vertices));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_SCRATCH(device, degrees, 2 * a.vertices));
  EP_TRY(ep_out_degrees(graph, degrees));
  EP_TRY(ep_in_degrees(graph, degrees + a.vertices));
  a.degrees = degrees;
  EP_TRY(ep_run_flag_active(device, a.vertices, &a));
  ep_rewind_scratch(device, mark);
  return ep_take_flagged(device, a.flags, a.vertices, active, before);
}

static ep_status count_active_below(const ep_graph_view *graph, const uint64_t *before, uint64_t vertex,
                                    uint64_t *count) {
  return ep_fetch(graph->comm->device, count, before + ep_min(vertex, graph->vertices), sizeof *count);
}

// Of the bounds, algorithms use only the srcs.
ep_status ep_narrow_to_active(const ep_active_set *active, const uint64_t *before, ep_graph_view *graph) {
  ep_device *device = graph->comm->device;
  ep_adjacency *edges = &graph->edges;
  ep_active_args a = {.before = before, .active = active->vertices.data, .edges = *edges};
  uint64_t *bounds, end_row;
  EP_TRY(EP_HOST_SCRATCH(device, bounds, (uint64_t)graph->comm->size));
  for (int r = 0; r < graph->comm->size; r++) {
    EP_TRY(count_active_below(graph, before, ep_edge_src(graph->bounds[r]), &bounds[r]));
    bounds[r] = ep_edge_key(bounds[r], 0);
  }
  EP_TRY(count_active_below(graph, before, edges->first_row, &a.first_row));
  EP_TRY(count_active_below(graph, before, edges->first_row + edges->row_count, &end_row));
  EP_TRY(EP_SCRATCH(device, a.keys, edges->slots));
  EP_TRY(EP_SCRATCH(device, a.rows, end_row - a.first_row));
  EP_TRY(ep_run_renumber_slot(device, edges->slots, &a));
  EP_TRY(ep_run_renumber_row(device, end_row - a.first_row, &a));
  edges->keys = a.keys;
  edges->rows = a.rows;
  edges->first_row = a.first_row;
  edges->row_count = end_row - a.first_row;
  graph->bounds = bounds;
  graph->vertices = active->count;
  return EP_OK;
}

ep_status ep_number_among_active(ep_device *device, const uint64_t *before, uint64_t *vertex) {
  uint64_t counts[2];
  if (*vertex >= EP_NONE) return EP_OK;
  EP_TRY(ep_fetch(device, counts, before + *vertex, sizeof counts));
  *vertex = counts[1] > counts[0] ? counts[0] : EP_NONE;
  return EP_OK;
}

ep_status ep_number_among_all(ep_device *device, const ep_active_set *active, uint64_t *vertex) {
  uint32_t number;
  if (*vertex >= EP_NONE) return EP_OK;
  EP_TRY(ep_fetch(device, &number, (const uint32_t *)active->vertices.data + *vertex, sizeof number));
  *vertex = number;
  return EP_OK;
}
