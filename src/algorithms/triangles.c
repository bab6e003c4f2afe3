// The triangles through each vertex, whatever the edges' direction.
#include "src/algorithms/triangle_sums.h"
#include "src/algorithms/vertex_sums.h"

static ep_status count(const ep_pass *p, ep_neighbours *neighbours) {
  EP_TRY(ep_sum_triangles(&p->graph, neighbours, p->columns[0], NULL));
  EP_TRY(ep_total_by_vertex(p->graph.comm->device, p->columns[0], p->graph.vertices, p->outcome->figures));
  p->outcome->figures[0] /= 3;
  return EP_OK;
}

static ep_status run(const ep_pass *p) {
  return ep_with_neighbours(p, count);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "%s in all", ep_format_count(outcome->figures[0]).text);
}

const ep_algorithm ep_triangles_algorithm = {
    .name = "triangles",
    .columns = {{"triangles", EP_INT64, EP_WIDE_VALUES}},
    .figures = {{"triangles_total", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
