// Degrees and PageRank: every rank adds up what its own edges carry, and the ranks add their sums.
#include "kernels/algorithms/pagerank_steps.h"
#include "src/algorithms/algorithm.h"

ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  ep_device *device = graph->comm->device;
  const uint64_t leaves = graph->edges.keys ? graph->edges.slots / EP_LEAF_SLOTS : 0;
  uint64_t *starts;
  EP_TRY(ep_sum_bytes(device, graph->edges.leaf_counts, leaves, &starts, NULL));
  EP_TRY(ep_run_measure_row(device, graph->vertices, &(ep_degree_args){graph->edges, starts, degrees}));
  return ep_add_arrays(graph->comm, degrees, graph->vertices);
}

static ep_status spread(const ep_graph_view *graph, const uint64_t *shares, uint64_t *sums) {
  EP_TRY(ep_run_spread_share(graph->comm->device, graph->edges.slots, &(ep_spread_args){graph->edges, shares, sums}));
  return ep_add_arrays(graph->comm, sums, graph->vertices);
}

ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees) {
  EP_TRY(ep_fill(graph->comm->device, degrees, 0, graph->vertices * sizeof *degrees));
  return spread(graph, NULL, degrees);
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

static ep_status update(ep_device *device, const ep_rank_args *a, uint64_t totals[EP_RANK_TOTALS]) {
  EP_TRY(ep_fill(device, a->totals, 0, EP_RANK_TOTALS * sizeof *totals));
  EP_TRY(ep_run_update_rank(device, ep_lane_count(a->vertices), a));
  return ep_fetch(device, totals, a->totals, EP_RANK_TOTALS * sizeof *totals);
}

ep_status ep_pagerank(const ep_graph_view *graph, const ep_pagerank_rule *rule, uint64_t known, uint64_t *ranks,
                      ep_convergence *convergence) {
  ep_device *device = graph->comm->device;
  const uint64_t vertices = graph->vertices;
  ep_rank_args a = {.vertices = vertices, .ranks = ranks, .known = known, .factor = UINT64_MAX};
  uint64_t *degrees, totals[EP_RANK_TOTALS];
  *convergence = (ep_convergence){0};
  if (vertices == 0) return EP_OK;
  EP_TRY(EP_SCRATCH(device, degrees, vertices));
  EP_TRY(EP_SCRATCH(device, a.shares, vertices));
  EP_TRY(EP_SCRATCH(device, a.sums, vertices));
  EP_TRY(EP_SCRATCH(device, a.totals, (uint64_t)EP_RANK_TOTALS));
  EP_TRY(ep_out_degrees(graph, degrees));
  a.degrees = degrees;
  EP_TRY(ep_run_seed_rank(device, vertices, &a));
  EP_TRY(update(device, &a, totals));

  // Each iteration shrinks the change by the damping at least. If it stays above that bound, rounding is what is left.
  a.factor = rule->damping < 1 ? (uint64_t)(rule->damping * 0x1p64) : UINT64_MAX;
  const bool to_tolerance = rule->iterations == UINT64_MAX;
  for (double bound = 16; convergence->iterations < rule->iterations;) {
    a.base = (EP_WHOLE_RANK - ep_multiply_high(EP_WHOLE_RANK, a.factor) +
              ep_multiply_high(totals[EP_DANGLING_RANK], a.factor) + vertices / 2) /
             vertices;
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    EP_TRY(spread(graph, a.shares, a.sums));
    EP_TRY(update(device, &a, totals));
    convergence->iterations++;
    convergence->residual = (double)totals[EP_RANK_CHANGE] * 0x1p-62;
    if (to_tolerance && (convergence->residual <= rule->tolerance || bound <= rule->tolerance)) break;
    bound *= rule->damping;
  }
  return ep_run_rank_to_float(device, vertices, &a);
}
