#include "io/snapshot/results.h"

#include "io/snapshot/manifest.h"

const char *const ep_algorithm_names[] = {"degree", "wcc", "pagerank", "bfs", "sssp", NULL};

#define COLUMN(name, algorithm, kind)                                                                                  \
  { name, "/vertices/columns/" name, algorithm, kind }
const ep_vertex_column_spec ep_vertex_columns[] = {
    COLUMN("out_degree", EP_DEGREE, EP_INT64), COLUMN("in_degree", EP_DEGREE, EP_INT64),
    COLUMN("wcc", EP_WCC, EP_INT64),           COLUMN("pagerank", EP_PAGERANK, EP_FLOAT64),
    COLUMN("bfs", EP_BFS, EP_INT64),           COLUMN("sssp", EP_SSSP, EP_FLOAT64)};

#define PLACE(place)                                                                                                   \
  {"pagerank_top" #place, EP_PAGERANK, EP_A_VERTEX}, {                                                                 \
    "pagerank_top" #place "_rank", EP_PAGERANK, EP_A_REAL                                                              \
  }
const ep_figure_spec ep_figure_specs[] = {{"events", EP_ALGORITHMS, EP_A_COUNT},
                                          {"vertices", EP_ALGORITHMS, EP_A_COUNT},
                                          {"edges", EP_ALGORITHMS, EP_A_COUNT},
                                          {"watermark", EP_ALGORITHMS, EP_A_TIME},
                                          {"seconds", EP_ALGORITHMS, EP_A_REAL},
                                          {"max_out_degree", EP_DEGREE, EP_A_COUNT},
                                          {"max_in_degree", EP_DEGREE, EP_A_COUNT},
                                          {"wcc_components", EP_WCC, EP_A_COUNT},
                                          {"wcc_largest", EP_WCC, EP_A_COUNT},
                                          {"pagerank_iterations", EP_PAGERANK, EP_A_COUNT},
                                          {"pagerank_residual", EP_PAGERANK, EP_A_REAL},
                                          PLACE(1),
                                          PLACE(2),
                                          PLACE(3),
                                          PLACE(4),
                                          PLACE(5),
                                          {"bfs_root", EP_BFS, EP_A_VERTEX},
                                          {"bfs_reached", EP_BFS, EP_A_COUNT},
                                          {"bfs_depth", EP_BFS, EP_A_COUNT},
                                          {"sssp_root", EP_SSSP, EP_A_VERTEX},
                                          {"sssp_reached", EP_SSSP, EP_A_COUNT},
                                          {"sssp_distance", EP_SSSP, EP_A_REAL}};

ep_type ep_figure_type(ep_figure figure, ep_type time) {
  if (ep_figure_specs[figure].is == EP_A_TIME) return time;
  return (ep_type){.kind = ep_figure_specs[figure].is == EP_A_REAL ? EP_FLOAT64 : EP_INT64};
}

uint64_t ep_absent_figure(ep_figure figure, ep_type time) {
  if (ep_is_float(ep_figure_type(figure, time).kind)) return EP_NAN;
  return ep_figure_specs[figure].is == EP_A_TIME ? ep_cell_of_order_key(time.kind, 0) : UINT64_MAX;
}

ep_figures ep_no_figures(ep_type time) {
  ep_figures none;
  for (ep_figure k = 0; k < EP_FIGURES; k++) none.cells[k] = ep_absent_figure(k, time);
  return none;
}

static void visit_parameters(ep_fields *f, const char *group, ep_algorithm algorithm, ep_results *results) {
  if (algorithm == EP_BFS || algorithm == EP_SSSP) ep_field_text(f, group, "root", &results->roots[algorithm]);
  if (algorithm == EP_SSSP) ep_field_text(f, group, "weight", &results->weight);
  if (algorithm == EP_PAGERANK) {
    ep_field_number(f, group, "damping", H5T_NATIVE_DOUBLE, &results->damping);
    ep_field_number(f, group, "tolerance", H5T_NATIVE_DOUBLE, &results->tolerance);
    ep_field_count(f, group, "iterations", &results->figures.cells[EP_FIGURE_ITERATIONS]);
  }
  for (ep_figure k = 0; k < EP_FIGURES; k++)
    if (ep_figure_specs[k].algorithm == algorithm)
      ep_field_number(f, group, ep_figure_specs[k].name,
                      ep_figure_specs[k].is == EP_A_REAL ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64,
                      &results->figures.cells[k]);
}

void ep_visit_results(ep_fields *f, ep_results *results) {
  uint64_t position = 0;
  for (const ep_vertex_column_spec *c = ep_vertex_columns; c < ep_vertex_columns + EP_VERTEX_COLUMNS; c++) {
    results->has[c->algorithm] = ep_field_exists(f, c->group, NULL, results->has[c->algorithm]);
    if (!results->has[c->algorithm]) continue;
    ep_visit_column_group(f, c->group, c->name, position++, &(ep_type){.kind = c->kind}, &(ep_encoding){EP_PLAIN});
    visit_parameters(f, c->group, c->algorithm, results);
  }
}

void ep_put_result(FILE *out, const ep_results *r, ep_algorithm algorithm) {
  const uint64_t *cells = r->figures.cells;
  if (algorithm == EP_DEGREE)
    fprintf(out, "at most %s out and %s in", ep_format_count(cells[EP_FIGURE_OUT_DEGREE]).text,
            ep_format_count(cells[EP_FIGURE_IN_DEGREE]).text);
  if (algorithm == EP_WCC)
    fprintf(out, "%s component(s), the largest of %s vertices", ep_format_count(cells[EP_FIGURE_COMPONENTS]).text,
            ep_format_count(cells[EP_FIGURE_LARGEST]).text);
  if (algorithm == EP_PAGERANK)
    fprintf(out, "damping %g, %s iteration(s), residual %.3g", r->damping,
            ep_format_count(cells[EP_FIGURE_ITERATIONS]).text, ep_as_double(cells[EP_FIGURE_RESIDUAL]));
  if (algorithm == EP_BFS)
    fprintf(out, "from '%s', %s vertices reached, depth %s", ep_excerpt_of(ep_text_of(r->roots[EP_BFS])).text,
            ep_format_count(cells[EP_FIGURE_BFS_REACHED]).text, ep_format_count(cells[EP_FIGURE_BFS_DEPTH]).text);
  if (algorithm == EP_SSSP)
    fprintf(out, "from '%s' by '%s', %s vertices reached, the farthest at %g",
            ep_excerpt_of(ep_text_of(r->roots[EP_SSSP])).text, ep_excerpt_of(ep_text_of(r->weight)).text,
            ep_format_count(cells[EP_FIGURE_SSSP_REACHED]).text, ep_as_double(cells[EP_FIGURE_SSSP_DISTANCE]));
}
