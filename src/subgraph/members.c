#include "src/subgraph/members.h"

#include "io/schema/condition.h"
#include "kernels/algorithms/component_steps.h"
#include "kernels/query/subgraph_steps.h"
#include "src/algorithms/components.h"
#include "src/graph/vertices.h"
#include "src/query/vertex_table.h"

static ep_status test_vertices(ep_scan *scan, const ep_schema *table, const char *text, ep_range mine, uint8_t *ops) {
  ep_device *device = &scan->job->device;
  const uint64_t window = ep_window(scan->job, 1);
  ep_test_args a = {0};
  EP_TRY(ep_parse_condition(device, table, "--where-vertex", text, &a.condition));
  EP_TRY(EP_UPLOAD(device, a.condition.text, a.condition.text, a.condition.length));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint64_t done = 0; done < mine.count; done += window, ep_rewind_scratch(device, mark)) {
    const ep_range range = {mine.first + done, ep_min(window, mine.count - done)};
    a.ops = ops + done;
    EP_TRY(ep_read_vertex_values(&scan->snapshot, a.condition.column, range, &a.column.values));
    EP_TRY(ep_run_test_condition(device, range.count, &a));
  }
  return EP_OK;
}

static ep_status keep_matching(ep_scan *scan, ep_names conditions) {
  ep_comm *comm = &scan->job->comm;
  const ep_range mine = ep_even_share(comm, scan->snapshot.manifest.vertices);
  ep_ends_args a = {0};
  ep_schema table;
  EP_TRY(ep_list_vertex_columns(&scan->snapshot, &table));
  EP_TRY(EP_FILLED(comm->device, a.ops, EP_INSERT, mine.count));
  EP_TRY(EP_SCRATCH(comm->device, a.wanted, mine.count));
  for (uint64_t k = 0; k < conditions.count; k++) EP_TRY(test_vertices(scan, &table, conditions.items[k], mine, a.ops));
  EP_TRY(ep_run_test_ends(comm->device, mine.count, &a));
  return EP_SHARE(comm, scan->among, a.wanted, mine.count, &(uint64_t){0});
}

// Replaces the list by this rank's part of the edges that the scan wants.
static ep_status list_edges(ep_scan *scan, ep_buffer *keys, uint64_t *count) {
  ep_device *device = &scan->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  *count = 0;
  for (uint64_t round = 0; round < scan->rounds; round++, ep_rewind_scratch(device, mark)) {
    ep_scanned_window window;
    ep_selection wanted;
    EP_TRY(ep_scan_wanted(scan, round, &window, &wanted));
    EP_TRY(
        ep_buffer_append(device, keys, *count * sizeof *window.keys, window.keys, wanted.count * sizeof *window.keys));
    *count += wanted.count;
  }
  return EP_OK;
}

static ep_status flag_seeds(ep_graph *graph, ep_names ids, uint8_t **flags) {
  EP_TRY(EP_FILLED(&graph->job->device, *flags, 0, graph->vertices));
  for (uint64_t k = 0; k < ids.count; k++) {
    uint32_t number;
    EP_TRY(ep_require_vertex(graph, "around", ids.items[k], &number));
    EP_TRY(ep_fill(&graph->job->device, *flags + number, 1, 1));
  }
  return EP_OK;
}

static ep_status reach(ep_scan *scan, const ep_member_rules *rules, ep_reach_args a, uint64_t edges) {
  ep_comm *comm = &scan->job->comm;
  const ep_manifest *m = &scan->snapshot.manifest;
  ep_selection mine, all = {.count = 1};
  a.follows_out = rules->direction != EP_INWARDS || m->schema.undirected;
  a.follows_in = rules->direction != EP_OUTWARDS || m->schema.undirected;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  for (uint64_t hop = 0; hop < rules->hops && all.count; hop++, ep_rewind_scratch(comm->device, mark)) {
    EP_TRY(EP_FILLED(comm->device, a.fresh, 0, m->vertices));
    EP_TRY(ep_run_reach_end(comm->device, edges, &a));
    EP_TRY(ep_select(comm->device, a.fresh, m->vertices, &mine));
    EP_TRY(EP_SHARE(comm, all.positions, mine.positions, mine.count, &all.count));
    EP_TRY(ep_set_flags(comm->device, a.reached, 1, all));
  }
  a.allowed = scan->among; // a seed may not be
  scan->among = a.reached;
  return a.allowed ? ep_run_keep_flagged(comm->device, m->vertices, &a) : EP_OK;
}

static ep_status keep_largest(ep_scan *scan, const uint64_t *keys, uint64_t edges) {
  ep_comm *comm = &scan->job->comm;
  ep_device *device = comm->device;
  ep_forest_args forest = {.vertices = scan->snapshot.manifest.vertices, .keys = keys};
  ep_largest_args a = {.keys = keys};
  uint64_t best;
  EP_TRY(EP_SCRATCH(device, a.flags, forest.vertices));
  scan->among = a.flags;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_selection roots;
  EP_TRY(ep_count_up(device, forest.vertices, &roots));
  a.roots = forest.parents = roots.positions;
  EP_TRY(ep_run_unite_key(device, edges, &forest));
  EP_TRY(ep_finish_forest(comm, &forest));
  a.members = forest.members;
  EP_TRY(EP_FILLED(device, a.best, 0, 1));
  EP_TRY(ep_run_offer_component(device, edges, &a));
  EP_TRY(ep_fetch(device, &best, a.best, sizeof best));
  EP_TRY(ep_reduce(comm, &best, 1, EP_REDUCE_MAX));
  a.root = ~(uint32_t)best;
  EP_TRY(ep_run_flag_largest(device, forest.vertices, &a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status choose(const ep_member_rules *rules, ep_graph *graph, ep_scan *scan, ep_buffer *keys) {
  ep_reach_args seeds = {0};
  uint64_t edges;
  if (rules->around.count) EP_TRY(flag_seeds(graph, rules->around, &seeds.reached));
  if (rules->where.count) EP_TRY(keep_matching(scan, rules->where));
  if (rules->around.count) {
    EP_TRY(list_edges(scan, keys, &edges));
    seeds.keys = keys->data;
    EP_TRY(reach(scan, rules, seeds, edges));
  }
  if (!rules->takes_largest) return EP_OK;
  EP_TRY(list_edges(scan, keys, &edges));
  return keep_largest(scan, keys->data, edges);
}

ep_status ep_choose_members(const ep_member_rules *rules, ep_graph *graph, ep_scan *scan) {
  ep_buffer keys = EP_DEVICE_BUFFER;
  const ep_status status = choose(rules, graph, scan, &keys);
  ep_buffer_free(&scan->job->device, &keys);
  return status;
}
