// Communities by label propagation, as LDBC Graphalytics defines it: all vertices at once take the commonest label of
// their neighbours, or the least of those. A neighbour both ways counts twice.
#include "kernels/array/steps.h"
#include "src/algorithms/components.h"
#include "src/algorithms/tally.h"

static ep_status propagate(const ep_pass *p, ep_neighbours *neighbours) {
  const ep_graph_view *graph = &p->graph;
  ep_device *device = graph->comm->device;
  uint32_t *labels = p->columns[0], *names;
  EP_TRY(ep_find_neighbours(graph, (ep_arc_rules){.ways = EP_BOTH_WAYS, .weighing = EP_BY_DIRECTIONS}, neighbours));
  EP_TRY(ep_run_count_up(device, graph->vertices, &(ep_count_up_args){.narrow = labels}));
  const ep_lists lists = neighbours->lists;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint64_t done = 0, has_changed = 1; done < p->arguments[0].cell && has_changed;
       done++, ep_rewind_scratch(device, mark)) {
    ep_label_tally tally = {
        .rows = {.lists = lists, .count = lists.rows}, .labels = labels, .weighing = EP_BY_DIRECTIONS};
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    EP_TRY(ep_tally_labels(device, &tally));
    EP_TRY(ep_run_vote_for_label(device, tally.strips, &tally));
    ep_adoption_args a = {tally.choices, labels + lists.first_row, NULL};
    EP_TRY(EP_FILLED(device, a.has_changed, 0, 1));
    EP_TRY(ep_run_adopt_label(device, lists.rows, &a));
    EP_TRY(ep_fetch(device, &has_changed, a.has_changed, sizeof has_changed));
    EP_TRY(ep_reduce(graph->comm, &has_changed, 1, EP_REDUCE_OR));
    EP_TRY(ep_join_by_rows(graph->comm, neighbours, labels, sizeof *labels));
  }
  EP_TRY(EP_SCRATCH(device, names, graph->vertices));
  return ep_name_by_smallest(device, labels, graph->vertices, names, p->outcome->figures);
}

static ep_status run(const ep_pass *p) {
  return ep_with_neighbours(p, propagate);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  fprintf(out, "%s iteration(s), ", ep_format_count(outcome->arguments[0].cell).text);
  ep_describe_groups(out, "label(s)", outcome->figures);
}

const ep_algorithm ep_cdlp_algorithm = {
    .name = "cdlp",
    .parameters = {{"iterations", "run exactly so many", EP_TAKES_COUNT, .usual = 10}},
    .columns = {{"cdlp", EP_INT64, EP_VERTEX_NUMBERS}},
    .figures = {{"cdlp_communities", EP_A_COUNT, false}, {"cdlp_largest", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
