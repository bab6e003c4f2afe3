// Shortest paths by the near-far method. Adding is monotonic, so every order of relaxing ends at the same distances.
#include "kernels/array/steps.h"
#include "src/algorithms/frontier.h"

enum { START, WEIGHT };
enum { ROOT, REACHED, DISTANCE };

// Only a sum of two numbers that large can round to infinity.
static const double LEAST_OVERFLOWING = 0x1p970;

static ep_status refuse_overflow(const ep_pass *p, ep_path_args a) {
  ep_device *device = p->graph.comm->device;
  uint64_t found;
  a.edges = p->graph.edges;
  EP_TRY(EP_FILLED(device, a.totals, 0, 1));
  EP_TRY(ep_run_find_overflow(device, a.edges.slots, &a));
  EP_TRY(ep_fetch(device, &found, a.totals, sizeof found));
  EP_TRY(ep_reduce(p->graph.comm, &found, 1, EP_REDUCE_MAX));
  if (!found) return EP_OK;
  return EP_FAIL(device->error,
                 "a shortest path by '%s' is longer than float64 can hold; scale the weights down, or write inf for an "
                 "edge that can't be taken",
                 ep_excerpt_of(ep_text_of(p->arguments[WEIGHT].text)).text);
}

static ep_status run(const ep_pass *p) {
  ep_device *device = p->graph.comm->device;
  const uint32_t root = (uint32_t)p->arguments[START].cell;
  uint64_t *figures = p->outcome->figures;
  ep_path_args a = {.lengths = p->weights, .distances = p->columns[0]};
  EP_TRY(EP_SCRATCH(device, a.rounds, p->graph.vertices));
  EP_TRY(ep_run_repeat_word(device, p->graph.vertices, &(ep_word_args){a.distances, EP_INFINITY}));
  EP_TRY(ep_search(&p->graph, a, root, figures + REACHED));
  figures[ROOT] = root == EP_NONE ? UINT64_MAX : root;
  if (root == EP_NONE) figures[DISTANCE] = EP_NAN;
  return ep_as_double(figures[DISTANCE]) >= LEAST_OVERFLOWING ? refuse_overflow(p, a) : EP_OK;
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "from '%s' by '%s', %s vertices reached, the farthest at %g",
          ep_excerpt_of(ep_text_of(outcome->arguments[START].text)).text,
          ep_excerpt_of(ep_text_of(outcome->arguments[WEIGHT].text)).text,
          ep_format_count(outcome->figures[REACHED]).text,
          outcome->figures[REACHED] ? ep_as_double(outcome->figures[DISTANCE]) : 0);
}

const ep_algorithm ep_sssp_algorithm = {
    .name = "sssp",
    .parameters = {EP_ROOT_PARAMETER,
                   {"weight", "a column of edge lengths", EP_TAKES_WEIGHTS, .is_required = true,
                    .takes_infinity = true}},
    .columns = {{"sssp", EP_FLOAT64, EP_WIDE_VALUES}},
    .figures = {{"sssp_root", EP_A_VERTEX, true},
                {"sssp_reached", EP_A_COUNT, false},
                {"sssp_distance", EP_A_REAL, false}},
    .run = run,
    .describe = describe,
};
