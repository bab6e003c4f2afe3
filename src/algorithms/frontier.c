#include "src/algorithms/frontier.h"

enum { OFFERS_AT_ONCE = 1 << 24 };

static ep_status take_offers(ep_comm *comm, ep_path_args *a, ep_selection mine) {
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint64_t *distances, count;
  EP_TRY(EP_SHARE(comm, a->offered, mine.positions, mine.count, &count));
  if (a->distances) {
    EP_TRY(EP_GATHER(device, distances, a->distances, mine));
    EP_TRY(EP_SHARE(comm, a->offered_distances, distances, mine.count, &count));
  }
  EP_TRY(a->distances ? ep_run_relax_offered(device, count, a) : ep_run_visit_offered(device, count, a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status exchange_findings(ep_comm *comm, ep_path_args *a) {
  const uint64_t share = ep_ceil_div(OFFERS_AT_ONCE, (uint64_t)comm->size);
  uint64_t found;
  EP_TRY(ep_fetch(comm->device, &found, a->next_count, sizeof found));
  uint64_t most = found;
  EP_TRY(ep_reduce(comm, &most, 1, EP_REDUCE_MAX));
  for (uint64_t done = 0; done < most; done += share) {
    const uint64_t first = ep_min(done, found);
    EP_TRY(take_offers(comm, a, (ep_selection){a->next + first, ep_min(share, found - first)}));
  }
  return EP_OK;
}

static ep_status advance(ep_comm *comm, ep_path_args *a) {
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint64_t strips;
  EP_TRY(ep_fill(device, a->next_count, 0, sizeof *a->next_count));
  EP_TRY(ep_run_count_strips(device, a->frontier_count, a));
  EP_TRY(ep_prefix_sum(device, a->strips, a->frontier_count, &strips));
  EP_TRY(a->distances ? ep_run_relax_strip(device, strips, a) : ep_run_visit_strip(device, strips, a));
  if (comm->size > 1) EP_TRY(exchange_findings(comm, a));
  uint32_t *spent = a->frontier;
  a->frontier = a->next;
  a->next = spent;
  ep_rewind_scratch(device, mark);
  return ep_fetch(device, &a->frontier_count, a->next_count, sizeof a->frontier_count);
}

ep_status ep_search(const ep_graph_view *graph, ep_path_args a, uint32_t root, uint64_t totals[EP_PATH_TOTALS]) {
  ep_device *device = graph->comm->device;
  a.edges = graph->edges;
  a.vertices = graph->vertices;
  EP_TRY(ep_fill(device, a.rounds, 0xFF, a.vertices * sizeof *a.rounds));
  EP_TRY(EP_SCRATCH(device, a.frontier, a.vertices));
  EP_TRY(EP_SCRATCH(device, a.next, a.vertices));
  EP_TRY(EP_SCRATCH(device, a.strips, a.vertices + 1));
  EP_TRY(EP_SCRATCH(device, a.next_count, 1));
  if (root != EP_NONE) {
    a.frontier_count = 1;
    EP_TRY(ep_copy(device, a.frontier, &root, sizeof root));
    EP_TRY(ep_fill(device, a.rounds + root, 0, sizeof *a.rounds));
    if (a.distances) EP_TRY(ep_fill(device, a.distances + root, 0, sizeof *a.distances));
  }
  for (a.round = 1; a.frontier_count; a.round++) {
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    EP_TRY(advance(graph->comm, &a));
  }

  EP_TRY(EP_FILLED(device, a.totals, 0, (uint64_t)EP_PATH_TOTALS));
  EP_TRY(ep_run_survey_distances(device, ep_lane_count(a.vertices), &a));
  return ep_fetch(device, totals, a.totals, EP_PATH_TOTALS * sizeof *totals);
}

ep_status ep_lay_out_weights(const ep_graph_view *graph, const ep_weights *weights, double *lengths,
                             uint64_t *bad_slot) {
  ep_device *device = graph->comm->device;
  ep_path_args a = {.edges = graph->edges, .weights = *weights, .lengths = lengths};
  EP_TRY(EP_FILLED(device, a.totals, 0xFF, 1));
  EP_TRY(ep_run_lay_out_weight(device, a.edges.slots, &a));
  return ep_fetch(device, bad_slot, a.totals, sizeof *bad_slot);
}
