// The edges that leave each vertex, and those that reach it.
#include "src/algorithms/vertex_sums.h"

enum { OUT, IN };

static ep_status run(const ep_pass *p) {
  EP_TRY(ep_out_degrees(&p->graph, p->columns[OUT]));
  EP_TRY(ep_in_degrees(&p->graph, p->columns[IN]));
  for (int way = OUT; way <= IN; way++) {
    ep_top *top;
    EP_TRY(ep_find_top(p->graph.comm->device, p->columns[way], p->graph.vertices, 1, &top));
    p->outcome->figures[way] = top->value;
  }
  return EP_OK;
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "at most %s out and %s in", ep_format_count(outcome->figures[OUT]).text,
          ep_format_count(outcome->figures[IN]).text);
}

const ep_algorithm ep_degree_algorithm = {
    .name = "degree",
    .columns = {{"out_degree", EP_INT64, EP_WIDE_VALUES}, {"in_degree", EP_INT64, EP_WIDE_VALUES}},
    .figures = {{"max_out_degree", EP_A_COUNT, false}, {"max_in_degree", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
