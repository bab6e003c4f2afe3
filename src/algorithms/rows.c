#include "src/algorithms/rows.h"

#include "src/exchange/exchange.h"

static uint64_t first_row(const ep_graph_view *graph, int rank) {
  if (rank == graph->comm->size) return graph->vertices;
  return rank ? ep_min(ep_edge_src(graph->bounds[rank]), graph->vertices) : 0;
}

ep_row_range ep_rows_of(const ep_graph_view *graph, int rank) {
  const uint64_t next = first_row(graph, rank + 1);
  return (ep_row_range){first_row(graph, rank) / EP_STRIPE * EP_STRIPE,
                        rank + 1 == graph->comm->size ? next : next / EP_STRIPE * EP_STRIPE,
                        ep_min(next + 1, graph->vertices)};
}

ep_status ep_join_parts(const ep_graph_view *graph, void *values, uint64_t width) {
  ep_comm *comm = graph->comm;
  const ep_row_range mine = ep_rows_of(graph, comm->rank);
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  uint8_t *whole;
  if (comm->size == 1 || graph->vertices == 0) return EP_OK;
  EP_TRY(
      ep_share(comm, &whole, (uint8_t *)values + mine.first * width, mine.own_end - mine.first, width, &(uint64_t){0}));
  EP_TRY(ep_copy(comm->device, values, whole, graph->vertices * width));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}
