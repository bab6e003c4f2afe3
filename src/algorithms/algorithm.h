// LDBC Graphalytics' algorithms. Each rank reads its own edges, and all hold the same arrays by vertex, which the
// caller provides. Temporaries are left in scratch.
#pragma once

#include "kernels/algorithms/pagerank_steps.h"
#include "kernels/algorithms/path_steps.h"
#include "kernels/array/array.h"
#include "src/comm/comm.h"

typedef struct {
  ep_comm *comm;
  ep_adjacency edges;
  uint64_t vertices;
  bool may_stop; // on a signal, between rounds
} ep_graph_view;

ep_status ep_out_degrees(const ep_graph_view *graph, uint64_t *degrees);
ep_status ep_in_degrees(const ep_graph_view *graph, uint64_t *degrees);
// Not collective. The `count` greatest values, on the host; there must be as many vertices.
ep_status ep_find_top(ep_device *device, const uint64_t *values, uint64_t vertices, uint64_t count, ep_top **top);

typedef struct {
  double damping, tolerance;
  uint64_t iterations; // UINT64_MAX to run until the ranks change by at most the tolerance, in all
} ep_pagerank_rule;

typedef struct {
  uint64_t iterations;
  double residual;
} ep_convergence;

// `ranks` are doubles. The first `known` vertices start from theirs.
ep_status ep_pagerank(const ep_graph_view *graph, const ep_pagerank_rule *rule, uint64_t known, uint64_t *ranks,
                      ep_convergence *convergence);

// The labels of the first `known` vertices, and this rank's edges that have been added since they were right.
typedef struct {
  uint64_t known;
  const uint64_t *keys;
  uint64_t count;
} ep_additions;

// `additions` is NULL to start afresh. The totals are the components, and the vertices of the largest.
ep_status ep_components(const ep_graph_view *graph, const ep_additions *additions, uint32_t *labels,
                        uint64_t totals[2]);

// The root may be EP_NONE. The totals are the vertices reached, and the greatest depth or distance.
ep_status ep_bfs(const ep_graph_view *graph, uint32_t root, uint32_t *depths, uint64_t totals[EP_PATH_TOTALS]);
ep_status ep_sssp(const ep_graph_view *graph, double *lengths, uint32_t root, uint64_t *distances,
                  uint64_t totals[EP_PATH_TOTALS]);
// Not collective. Fills `lengths`, by slot, unless it is NULL. Gives this rank's first slot with a weight that sssp
// can't take, or UINT64_MAX.
ep_status ep_lay_out_weights(const ep_graph_view *graph, const ep_weights *weights, double *lengths,
                             uint64_t *bad_slot);
