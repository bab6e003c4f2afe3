// PageRank, as LDBC Graphalytics defines it, in fixed point.
#include <math.h>

#include "kernels/runtime/tunable.h"
#include "src/algorithms/neighbours.h"
#include "src/algorithms/vertex_sums.h"
#include "src/algorithms/weights.h"

enum { DAMPING, ITERATIONS, TOLERANCE, WEIGHT, SEEDS };
// A short stretch of sorted edges has few srcs, whose shares stay in the cache; a long one has fewer atomics an edge.
enum { SORTED_PER_VERTEX = 2, FEWEST_SORTED = 1 << 22, MOST_SORTED = 1 << 26 };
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
static ep_status update(ep_device *device, const ep_rank_args *a) {
  EP_TRY(ep_fill(device, a->totals, 0, EP_RANK_TOTALS * sizeof *a->totals));
  return ep_run_update_rank(device, ep_lane_count(a->end - a->first), a);
}

static ep_status list_inflows(const ep_graph_view *graph, const uint64_t *fractions, ep_inflow_args *inflows) {
  ep_device *device = graph->comm->device;
  const uint64_t most = ep_tunable("EDGEPACK_VERTICES_AT_ONCE",
                                   ep_clamp(SORTED_PER_VERTEX * graph->vertices, FEWEST_SORTED, MOST_SORTED));
  ep_arcs arcs;
  EP_TRY(ep_list_arcs(
      graph, (ep_arc_rules){.weighing = fractions ? EP_BY_WEIGHTS : EP_UNWEIGHTED, .weights = fractions}, &arcs));
  *inflows = (ep_inflow_args){.keys = arcs.keys, .fractions = arcs.weights, .count = arcs.count};
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint64_t done = 0; done < arcs.count; done += most, ep_rewind_scratch(device, mark)) {
    ep_selection order = {.count = ep_min(most, arcs.count - done)};
    uint64_t *sorted;
    EP_TRY(ep_sort(device, arcs.keys + done, order.count, (int)ep_bit_width(graph->vertices), 0, &sorted,
                   &order.positions));
    EP_TRY(ep_copy(device, arcs.keys + done, sorted, order.count * sizeof *sorted));
    if (!fractions) continue;
    EP_TRY(EP_GATHER(device, sorted, arcs.weights + done, order));
    EP_TRY(ep_copy(device, arcs.weights + done, sorted, order.count * sizeof *sorted));
  }
  return EP_OK;
}

// The column has doubles. Its first `known` vertices start from theirs. `seeds` is how many get the jumps.
static ep_status iterate(const ep_pass *p, const stopping_rule *rule, uint64_t known, uint64_t seeds,
                         progress *convergence) {
  const ep_graph_view *graph = &p->graph;
  uint64_t *ranks = p->columns[0];
  ep_inflow_args inflows;
  ep_device *device = graph->comm->device;
  const uint64_t vertices = graph->vertices;
  const ep_row_range mine = ep_rows_of(graph, graph->comm->rank);
  ep_rank_args a = {.vertices = vertices,
                    .first = mine.first,
                    .counted_end = mine.own_end,
                    .end = mine.end,
                    .ranks = ranks,
                    .is_weighted = p->weights,
                    .seeds = p->listed,
                    .known = known,
                    .factor = UINT64_MAX};
  uint64_t *degrees, totals[EP_RANK_TOTALS];
  if (seeds == 0) return ep_fill(device, ranks, 0, vertices * sizeof *ranks);
  EP_TRY(EP_SCRATCH(device, degrees, vertices));
  EP_TRY(EP_SCRATCH(device, a.shares, vertices));
  EP_TRY(EP_SCRATCH(device, a.sums, vertices));
  EP_TRY(EP_SCRATCH(device, a.totals, (uint64_t)EP_RANK_TOTALS));
  EP_TRY(ep_out_degrees(graph, degrees));
  if (p->weights) EP_TRY(ep_divide_by_row(graph, p->weights, degrees));
  EP_TRY(list_inflows(graph, (const uint64_t *)p->weights, &inflows));
  a.degrees = degrees;
  inflows.shares = a.shares;
  inflows.sums = a.sums;
  EP_TRY(ep_run_seed_rank(device, vertices, &a));
  EP_TRY(update(device, &a));

  // An update's totals come with the next iteration's sums, so that the ranks wait for their devices once for both.
  // Each iteration shrinks the change by the damping at least. If it stays above that bound, rounding is what is left.
  const ep_small_sums last_totals = {a.totals, totals, EP_RANK_TOTALS};
  a.factor = rule->damping < 1 ? (uint64_t)(rule->damping * 0x1p64) : UINT64_MAX;
  const bool to_tolerance = rule->iterations == UINT64_MAX;
  for (double bound = 16;; convergence->iterations++) {
    const bool is_last = convergence->iterations == rule->iterations;
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    if (!is_last) EP_TRY(ep_run_pull_shares(device, ep_ceil_div(inflows.count, EP_INFLOWS_AT_ONCE), &inflows));
    EP_TRY(is_last ? ep_add_small_sums(graph->comm, &last_totals) : ep_send_sums(graph, a.sums, &last_totals));
    if (convergence->iterations) {
      convergence->residual = (double)totals[EP_RANK_CHANGE] * 0x1p-62;
      if (to_tolerance && (convergence->residual <= rule->tolerance || bound <= rule->tolerance)) break;
      bound *= rule->damping;
    }
    if (is_last) break;
    a.base = (EP_WHOLE_RANK - ep_multiply_high(EP_WHOLE_RANK, a.factor) +
              ep_multiply_high(totals[EP_DANGLING_RANK], a.factor) + seeds / 2) /
             seeds;
    EP_TRY(update(device, &a));
  }
  EP_TRY(ep_join_parts(graph, ranks, sizeof *ranks));
  return ep_run_rank_to_float(device, vertices, &a);
}

// A fixed number of iterations is defined from even ranks, so only a run to a tolerance may start from the last.
static ep_status run(const ep_pass *p) {
  const stopping_rule rule = {ep_as_double(p->arguments[DAMPING].cell), ep_as_double(p->arguments[TOLERANCE].cell),
                              p->arguments[ITERATIONS].cell};
  const bool to_tolerance = rule.iterations == UINT64_MAX;
  ep_device *device = p->graph.comm->device;
  uint64_t *figures = p->outcome->figures;
  ep_selection seeds = {.count = p->graph.vertices};
  progress reached = {0};
  ep_top *top;
  if (p->is_unchanged) return EP_OK;
  if (p->listed) EP_TRY(ep_select(device, p->listed, p->graph.vertices, &seeds));
  const uint64_t places = seeds.count ? ep_min(PLACES, p->graph.vertices) : 0;
  EP_TRY(iterate(p, &rule, to_tolerance ? p->known : 0, seeds.count, &reached));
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
  if (outcome->arguments[WEIGHT].text)
    fprintf(out, "by '%s', ", ep_excerpt_of(ep_text_of(outcome->arguments[WEIGHT].text)).text);
  if (outcome->arguments[SEEDS].text)
    fprintf(out, "from the seeds in %s, ", ep_excerpt_of(ep_text_of(outcome->arguments[SEEDS].text)).text);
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
                    .least = 1e-16, .most = 2, .usual = 1e-9},
                   EP_WEIGHT_PARAMETER,
                   {"seeds", "jump only to the ids that it lists", .takes = EP_TAKES_VERTICES}},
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
