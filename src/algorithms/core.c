// Core numbers: at level k, vertices with at most k neighbours are taken away until there is none.
#include "kernels/algorithms/core_steps.h"
#include "src/algorithms/wave.h"

enum { DEEPEST, MEMBERS };

static ep_status peel(const ep_pass *p, ep_neighbours *neighbours) {
  const ep_graph_view *graph = &p->graph;
  ep_device *device = graph->comm->device;
  ep_core_args a = {.wave.counts_down = true, .cores = p->columns[0]};
  uint32_t *lists[2];
  uint64_t *figures = p->outcome->figures;
  EP_TRY(ep_find_neighbours(graph, (ep_arc_rules){.ways = EP_BOTH_WAYS, .drops_loops = true}, neighbours));
  EP_TRY(ep_prepare_wave(device, graph->vertices, &a.wave));
  for (int k = 0; k < 2; k++) EP_TRY(EP_SCRATCH(device, lists[k], neighbours->lists.rows));
  EP_TRY(EP_SCRATCH(device, a.left_count, 1));
  a.wave.frontier.lists = neighbours->lists;
  figures[DEEPEST] = figures[MEMBERS] = 0;
  for (uint64_t mine = neighbours->lists.rows;; a.wave.level++) {
    a.left = lists[a.wave.level % 2];
    a.still_left = lists[1 - a.wave.level % 2];
    EP_TRY(ep_fill(device, a.left_count, 0, sizeof *a.left_count));
    EP_TRY(ep_run_sift_vertex(device, mine, &a));
    EP_TRY(ep_fetch(device, &mine, a.left_count, sizeof mine));
    uint64_t left = mine;
    EP_TRY(ep_reduce(graph->comm, &left, 1, EP_REDUCE_SUM));
    if (!left) return ep_join_by_rows(graph->comm, neighbours, a.cores, sizeof *a.cores);
    figures[DEEPEST] = a.wave.level;
    figures[MEMBERS] = left;
    EP_TRY(ep_run_wave(graph, neighbours, &a.wave));
  }
}

static ep_status run(const ep_pass *p) {
  return ep_with_neighbours(p, peel);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "at most %s, for %s vertices", ep_format_count(outcome->figures[DEEPEST]).text,
          ep_format_count(outcome->figures[MEMBERS]).text);
}

const ep_algorithm ep_core_algorithm = {
    .name = "core",
    .columns = {{"core", EP_INT64, EP_NARROW_VALUES}},
    .figures = {{"core_max", EP_A_COUNT, false}, {"core_size", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
