// Strong components. What lies before or after all cycles is trimmed off. Each other vertex takes the least colour that
// reaches it within its class, and those that reach their colour's vertex in turn are its component. The first time
// only a hub has a colour, which finds the giant one cheaply.
#include "kernels/algorithms/strong_steps.h"
#include "src/algorithms/components.h"
#include "src/algorithms/vertex_sums.h"
#include "src/algorithms/wave.h"

static ep_status finish_wave(const ep_graph_view *graph, const ep_neighbours *neighbours, ep_wave *wave) {
  EP_TRY(ep_run_wave(graph, neighbours, wave));
  return ep_join_by_rows(graph->comm, neighbours, wave->values, sizeof *wave->values);
}

// Settles the vertices that no cycle leads to `along` those lists. The others' values say how many arcs still do.
static ep_status trim(const ep_graph_view *graph, const ep_neighbours *along, const ep_neighbours *against,
                      ep_strong_args *a) {
  ep_device *device = graph->comm->device;
  a->wave.frontier.lists = against->lists;
  EP_TRY(ep_run_count_holders(device, against->lists.rows, a));
  EP_TRY(ep_join_by_rows(graph->comm, against, a->wave.values, sizeof *a->wave.values));
  a->wave.frontier.lists = along->lists;
  EP_TRY(ep_run_start_trim(device, graph->vertices, a));
  EP_TRY(finish_wave(graph, along, &a->wave));
  return ep_run_settle_trimmed(device, graph->vertices, a);
}

static ep_status spread(const ep_graph_view *graph, const ep_neighbours *neighbours, ep_ways way, ep_strong_args *a) {
  a->wave.frontier.lists = neighbours->lists;
  EP_TRY((way == EP_FORWARDS ? ep_run_start_colour : ep_run_start_return)(graph->comm->device, graph->vertices, a));
  return finish_wave(graph, neighbours, &a->wave);
}

static ep_status label(const ep_graph_view *graph, ep_neighbours owned[2], uint32_t *labels) {
  ep_device *device = graph->comm->device;
  const ep_ways last = graph->is_undirected ? EP_FORWARDS : EP_BACKWARDS;
  const ep_neighbours *ways[] = {&owned[EP_FORWARDS], &owned[last]};
  ep_strong_args a = {.wave.counts_down = true, .labels = labels};
  ep_top *hub;
  for (ep_ways way = EP_FORWARDS; way <= last; way++)
    EP_TRY(ep_find_neighbours(graph, (ep_arc_rules){.ways = way, .drops_loops = true}, &owned[way]));
  EP_TRY(ep_prepare_wave(device, graph->vertices, &a.wave));
  EP_TRY(EP_FILLED(device, a.classes, 0, graph->vertices));
  a.wave.classes = a.classes;
  for (ep_ways way = EP_FORWARDS; way <= last; way++) EP_TRY(trim(graph, ways[way], ways[!way], &a));
  EP_TRY(ep_find_top(device, a.wave.values, graph->vertices, 1, &hub));
  a.wave.counts_down = false;
  a.pivot = (uint32_t)~hub->inverted_vertex;
  for (uint64_t has_unsettled = 1; has_unsettled; a.pivot = EP_NONE) {
    for (ep_ways way = EP_FORWARDS; way <= EP_BACKWARDS; way++) EP_TRY(spread(graph, ways[way], way, &a));
    EP_TRY(EP_FILLED(device, a.has_unsettled, 0, 1));
    EP_TRY(ep_run_settle_component(device, graph->vertices, &a));
    EP_TRY(ep_fetch(device, &has_unsettled, a.has_unsettled, sizeof has_unsettled));
  }
  return EP_OK;
}

static ep_status run(const ep_pass *p) {
  ep_device *device = p->graph.comm->device;
  ep_neighbours ways[] = {EP_NO_NEIGHBOURS, EP_NO_NEIGHBOURS};
  if (p->is_unchanged) return EP_OK;
  const ep_status status = label(&p->graph, ways, p->columns[0]);
  for (ep_ways way = EP_FORWARDS; way <= EP_BACKWARDS; way++) ep_neighbours_free(device, &ways[way]);
  EP_TRY(status);
  return ep_name_by_smallest(device, p->columns[0], p->graph.vertices, p->columns[0], p->outcome->figures);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  ep_describe_groups(out, "component(s)", outcome->figures);
}

const ep_algorithm ep_scc_algorithm = {
    .name = "scc",
    .columns = {{"scc", EP_INT64, EP_VERTEX_NUMBERS}},
    .figures = {{"scc_components", EP_A_COUNT, false}, {"scc_largest", EP_A_COUNT, false}},
    .run = run,
    .describe = describe,
};
