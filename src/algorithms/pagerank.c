// PageRank, as LDBC Graphalytics defines it, in fixed point.
#include <math.h>

#include "src/algorithms/vertex_sums.h"

enum { DAMPING, ITERATIONS, TOLERANCE };
enum { STEPS_TAKEN, RESIDUAL, TOP, PLACES = 5 }; // a vertex and its rank, for each place

typedef struct {
  double damping, tolerance;
  uint64_t iterations; // UINT64_MAX to run until the ranks change by at most the tolerance, in all
} stopping_rule;

typedef struct {
  uint64_t iterations;
  double residual;
} progress;

// Each rank updates its own rows.
static ep_status update(ep_comm *comm, const ep_rank_args *a, uint64_t totals[EP_RANK_TOTALS]) {
  EP_TRY(ep_fill(comm->device, a->totals, 0, EP_RANK_TOTALS * sizeof *totals));
  EP_TRY(ep_run_update_rank(comm->device, ep_lane_count(a->end - a->first), a));
  EP_TRY(ep_fetch(comm->device, totals, a->totals, EP_RANK_TOTALS * sizeof *totals));
  return ep_reduce(comm, totals, EP_RANK_TOTALS, EP_REDUCE_SUM);
}

// `ranks` are doubles. The first `known` vertices start from theirs.
static ep_status iterate(const ep_graph_view *graph, const stopping_rule *rule, uint64_t known, uint64_t *ranks,
                         progress *convergence) {
  ep_device *device = graph->comm->device;
  const uint64_t vertices = graph->vertices;
  const ep_row_range mine = ep_rows_of(graph, graph->comm->rank);
  ep_rank_args a = {.vertices = vertices,
                    .first = mine.first,
                    .counted_end = mine.own_end,
                    .end = mine.end,
                    .ranks = ranks,
                    .known = known,
                    .factor = UINT64_MAX};
  uint64_t *degrees, totals[EP_RANK_TOTALS];
  *convergence = (progress){0};
  if (vertices == 0) return EP_OK;
  EP_TRY(EP_SCRATCH(device, degrees, vertices));
  EP_TRY(EP_SCRATCH(device, a.shares, vertices));
  EP_TRY(EP_SCRATCH(device, a.sums, vertices));
  EP_TRY(EP_SCRATCH(device, a.totals, (uint64_t)EP_RANK_TOTALS));
  EP_TRY(ep_out_degrees(graph, degrees));
  a.degrees = degrees;
  EP_TRY(ep_run_seed_rank(device, vertices, &a));
  EP_TRY(update(graph->comm, &a, totals));

  // Each iteration shrinks the change by the damping at least. If it stays above that bound, rounding is what is left.
  a.factor = rule->damping < 1 ? (uint64_t)(rule->damping * 0x1p64) : UINT64_MAX;
  const bool to_tolerance = rule->iterations == UINT64_MAX;
  for (double bound = 16; convergence->iterations < rule->iterations;) {
    a.base = (EP_WHOLE_RANK - ep_multiply_high(EP_WHOLE_RANK, a.factor) +
              ep_multiply_high(totals[EP_DANGLING_RANK], a.factor) + vertices / 2) /
             vertices;
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    EP_TRY(ep_spread(graph, a.shares, a.sums));
    EP_TRY(update(graph->comm, &a, totals));
    convergence->iterations++;
    convergence->residual = (double)totals[EP_RANK_CHANGE] * 0x1p-62;
    if (to_tolerance && (convergence->residual <= rule->tolerance || bound <= rule->tolerance)) break;
    bound *= rule->damping;
  }
  EP_TRY(ep_join_parts(graph, ranks, sizeof *ranks));
  return ep_run_rank_to_float(device, vertices, &a);
}

// A fixed number of iterations is defined from even ranks, so only a run to a tolerance may start from the last.
static ep_status run(const ep_pass *p) {
  const stopping_rule rule = {ep_as_double(p->arguments[DAMPING].cell), ep_as_double(p->arguments[TOLERANCE].cell),
                              p->arguments[ITERATIONS].cell};
  const bool to_tolerance = rule.iterations == UINT64_MAX;
  const uint64_t places = ep_min(PLACES, p->graph.vertices);
  ep_device *device = p->graph.comm->device;
  uint64_t *figures = p->outcome->figures;
  progress reached;
  ep_top *top;
  if (p->is_unchanged) return EP_OK;
  EP_TRY(iterate(&p->graph, &rule, to_tolerance ? p->known : 0, p->columns[0], &reached));
  if (to_tolerance && reached.residual > rule.tolerance)
    return EP_MISUSE(device->error, "rounding keeps PageRank's residual at %g; pass a --tolerance above that",
                     reached.residual);
  if (!to_tolerance) p->outcome->arguments[TOLERANCE].cell = EP_NAN;
  figures[STEPS_TAKEN] = p->outcome->arguments[ITERATIONS].cell = reached.iterations;
  figures[RESIDUAL] = ep_as_bits(reached.residual);
  EP_TRY(ep_find_top(device, p->columns[0], p->graph.vertices, places, &top));
  for (uint64_t k = 0; k < PLACES; k++) {
    figures[TOP + 2 * k] = k < places ? ~top[k].inverted_vertex : UINT64_MAX;
    figures[TOP + 2 * k + 1] = k < places ? top[k].value : EP_NAN;
  }
  return EP_OK;
}

static ep_status check(const ep_argument *arguments, ep_error *error) {
  if (ep_as_double(arguments[DAMPING].cell) == 1 && !arguments[ITERATIONS].text)
    return EP_MISUSE(error, "with --damping 1 PageRank need not converge; pass --iterations");
  if (arguments[ITERATIONS].text && arguments[TOLERANCE].text)
    return EP_MISUSE(error, "--iterations runs exactly so many, which leaves no use for --tolerance; give one of them");
  return EP_OK;
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  const uint64_t *figures = outcome->figures;
  fprintf(out, "damping %g, %s iteration(s), residual %.3g", ep_as_double(outcome->arguments[DAMPING].cell),
          ep_format_count(figures[STEPS_TAKEN]).text, ep_as_double(figures[RESIDUAL]));
  for (int k = TOP; names && k < TOP + 2 * PLACES && figures[k] != UINT64_MAX; k += 2)
    fprintf(out, "%s '%s' %.6g", k > TOP ? "," : "; top", names[k].text, ep_as_double(figures[k + 1]));
}

// clang-format off
#define PLACE(place) {"pagerank_top" #place, EP_A_VERTEX, true}, {"pagerank_top" #place "_rank", EP_A_REAL, true}
// clang-format on

const ep_algorithm ep_pagerank_algorithm = {
    .name = "pagerank",
    .parameters = {{"damping", "the chance of following an edge", EP_TAKES_REAL, .most = 1, .usual = 0.85},
                   {"iterations", "run exactly so many", EP_TAKES_COUNT, .is_figure_too = true, .usual = NAN},
                   {"tolerance", "else run until the ranks change by at most this in all", EP_TAKES_REAL,
                    .least = 1e-16, .most = 2, .usual = 1e-9}},
    .columns = {{"pagerank", EP_FLOAT64, EP_WIDE_VALUES}},
    .figures = {{"pagerank_iterations", EP_A_COUNT, false},
                {"pagerank_residual", EP_A_REAL, false},
                PLACE(1),
                PLACE(2),
                PLACE(3),
                PLACE(4),
                PLACE(5)},
    .check = check,
    .run = run,
    .describe = describe,
};
