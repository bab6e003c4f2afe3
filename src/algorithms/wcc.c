// Weakly connected components: each rank makes a forest of its own edges, and the ranks merge their forests.
#include "kernels/array/steps.h"
#include "src/algorithms/algorithm.h"
#include "src/algorithms/components.h"

// While no edge has died, components can only merge.
static ep_status run(const ep_pass *p) {
  const ep_graph_view *graph = &p->graph;
  const ep_additions *additions = p->additions;
  ep_device *device = graph->comm->device;
  uint32_t *labels = p->columns[0];
  const uint64_t known = additions ? p->known : 0;
  ep_forest_args a = {.parents = labels, .vertices = graph->vertices, .edges = graph->edges};
  EP_TRY(ep_run_count_up(device, a.vertices - known, &(ep_count_up_args){.narrow = labels + known, .first = known}));
  a.keys = additions ? additions->keys : NULL;
  EP_TRY(additions ? ep_run_unite_key(device, additions->count, &a) : ep_run_unite_slot(device, a.edges.slots, &a));
  EP_TRY(ep_finish_forest(graph->comm, &a));
  return ep_count_trees(device, &a, p->outcome->figures);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  ep_describe_groups(out, "component(s)", outcome->figures);
}

const ep_algorithm ep_wcc_algorithm = {
    .name = "wcc",
    .columns = {{"wcc", EP_INT64, EP_VERTEX_NUMBERS}},
    .figures = {{"wcc_components", EP_A_COUNT, false}, {"wcc_largest", EP_A_COUNT, false}},
    .uses_additions = true,
    .run = run,
    .describe = describe,
};
