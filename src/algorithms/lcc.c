// The local clustering coefficient, as LDBC Graphalytics defines it: the share of the possible directed edges that a
// vertex's neighbours have among them.
#include "kernels/algorithms/triangle_steps.h"
#include "src/algorithms/triangle_sums.h"
#include "src/algorithms/vertex_sums.h"

static ep_status measure(const ep_pass *p, ep_neighbours *neighbours) {
  ep_device *device = p->graph.comm->device;
  const uint64_t vertices = p->graph.vertices;
  ep_coefficient_args a = {p->columns[0], NULL, (double)(EP_SIGN >> ep_bit_width(vertices))};
  uint64_t total;
  EP_TRY(EP_SCRATCH(device, a.neighbours, vertices));
  EP_TRY(ep_sum_triangles(&p->graph, neighbours, a.values, a.neighbours));
  EP_TRY(ep_run_take_coefficient(device, vertices, &a));
  EP_TRY(ep_total_by_vertex(device, a.neighbours, vertices, &total));
  p->outcome->figures[0] = vertices ? ep_as_bits((double)total / a.unit / (double)vertices) : EP_NAN;
  return EP_OK;
}

static ep_status run(const ep_pass *p) {
  return ep_with_neighbours(p, measure);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "mean %.6g", ep_as_double(outcome->figures[0]));
}

const ep_algorithm ep_lcc_algorithm = {
    .name = "lcc",
    .columns = {{"lcc", EP_FLOAT64, EP_WIDE_VALUES}},
    .figures = {{"lcc_mean", EP_A_REAL, false}},
    .run = run,
    .describe = describe,
};
