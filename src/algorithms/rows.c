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

ep_status ep_join_ranges(ep_comm *comm, ep_range mine, void *values, uint64_t width) {
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  uint8_t *whole;
  uint64_t total;
  if (comm->size == 1) return EP_OK;
  EP_TRY(ep_share(comm, &whole, (uint8_t *)values + mine.first * width, mine.count, width, &total));
  EP_TRY(ep_copy(comm->device, values, whole, total * width));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

ep_status ep_join_parts(const ep_graph_view *graph, void *values, uint64_t width) {
  const ep_row_range mine = ep_rows_of(graph, graph->comm->rank);
  return graph->vertices ? ep_join_ranges(graph->comm, (ep_range){mine.first, mine.own_end - mine.first}, values, width)
                         : EP_OK;
}
