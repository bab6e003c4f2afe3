// Communities by the Louvain method. A sweep has a few turns, which a hash gives to the vertices, and those of a turn
// move at once. A sweep that lowers the modularity is taken back. The levels are climbed twice, since single vertices
// often do better elsewhere once the communities are whole.
#include "kernels/algorithms/louvain_steps.h"
#include "kernels/array/steps.h"
#include "src/algorithms/components.h"
#include "src/algorithms/tally.h"
#include "src/algorithms/vertex_sums.h"
#include "src/algorithms/weights.h"
#include "src/exchange/exchange.h"

enum { WEIGHT, RESOLUTION };
enum { MODULARITY = EP_COMPONENT_TOTALS };
// Few vertices are each a large part of the whole, so their moves disturb one another more.
enum { FEW_VERTICES = 1 << 16, TURNS = 8, TURNS_OF_FEW = 32, MOST_POOR_SWEEPS = 2, CLIMBS = 2 };
static const double POOR_GAIN = 1e-4;

// One level. Its arrays are in scratch.
typedef struct {
  const ep_graph_view *graph;
  ep_community_args a;
  uint64_t strips;
  double modularity;
} level;

static ep_status measure(level *l) {
  ep_comm *comm = l->graph->comm;
  ep_community_args *a = &l->a;
  uint64_t inside, squares;
  EP_TRY(EP_FILLED(comm->device, a->terms, 0, (uint64_t)EP_INSIDE_WORDS));
  EP_TRY(EP_FILLED(comm->device, a->count, 0, 1));
  EP_TRY(ep_run_weigh_inside(comm->device, l->strips, a));
  EP_TRY(ep_run_square_totals(comm->device, ep_lane_count(a->vertices), a));
  EP_TRY(ep_total_by_vertex(comm->device, a->terms, EP_INSIDE_WORDS, &inside));
  EP_TRY(ep_fetch(comm->device, &squares, a->count, sizeof squares));
  EP_TRY(ep_reduce(comm, &inside, 1, EP_REDUCE_SUM));
  l->modularity = (double)inside / a->whole - a->resolution * ((double)squares * 0x1p-62);
  return EP_OK;
}

// Without `labels` each vertex starts alone.
static ep_status start_level(const ep_neighbours *neighbours, const uint32_t *labels, level *l) {
  ep_device *device = l->graph->comm->device;
  ep_community_args *a = &l->a;
  uint64_t whole;
  a->vertices = neighbours->vertices;
  a->turns = a->vertices > FEW_VERTICES ? TURNS : ep_min(TURNS_OF_FEW, 2 * a->vertices);
  a->all = (ep_strips){.lists = neighbours->lists, .count = neighbours->lists.rows};
  EP_TRY(ep_cut_strips(device, &a->all, &l->strips));
  EP_TRY(EP_FILLED(device, a->strengths, 0, a->vertices));
  EP_TRY(ep_run_weigh_strip(device, l->strips, a));
  EP_TRY(ep_join_by_rows(l->graph->comm, neighbours, a->strengths, sizeof *a->strengths));
  EP_TRY(ep_total_by_vertex(device, a->strengths, a->vertices, &whole));
  a->whole = (double)whole;
  EP_TRY(EP_FILLED(device, a->totals, 0, a->vertices));
  EP_TRY(EP_SCRATCH(device, a->labels, a->vertices));
  EP_TRY(EP_SCRATCH(device, a->called, a->all.count));
  EP_TRY(labels ? ep_copy(device, a->labels, labels, a->vertices * sizeof *labels)
                : ep_run_count_up(device, a->vertices, &(ep_count_up_args){.narrow = a->labels}));
  return ep_run_add_strength(device, a->vertices, a);
}

static ep_status take_turn(ep_comm *comm, ep_community_args *a, uint64_t *moved) {
  ep_device *device = comm->device;
  uint64_t count;
  EP_TRY(EP_FILLED(device, a->count, 0, 2));
  EP_TRY(ep_run_call_vertex(device, a->all.count, a));
  EP_TRY(ep_fetch(device, &count, a->count++, sizeof count));
  a->tally =
      (ep_label_tally){.rows = {a->all.lists, a->called, count, NULL}, .labels = a->labels, .weighing = EP_BY_WEIGHTS};
  EP_TRY(ep_tally_labels(device, &a->tally));
  EP_TRY(ep_run_choose_community(device, a->tally.strips, a));
  EP_TRY(EP_SCRATCH(device, a->moves, count));
  EP_TRY(ep_run_list_move(device, count, a));
  EP_TRY(ep_fetch(device, &count, a->count, sizeof count));
  if (comm->size > 1) EP_TRY(EP_SHARE(comm, a->moves, a->moves, count, &count));
  *moved += count;
  return ep_run_make_move(device, count, a);
}

static ep_status sweep(level *l, uint64_t *moved) {
  ep_comm *comm = l->graph->comm;
  ep_community_args *a = &l->a;
  const level before = *l;
  uint32_t *labels;
  uint64_t *totals;
  EP_TRY(EP_SCRATCH(comm->device, labels, a->vertices));
  EP_TRY(EP_SCRATCH(comm->device, totals, a->vertices));
  EP_TRY(ep_copy(comm->device, labels, a->labels, a->vertices * sizeof *labels));
  EP_TRY(ep_copy(comm->device, totals, a->totals, a->vertices * sizeof *totals));
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  if (l->graph->may_stop) EP_TRY(ep_stop_together(comm));
  for (a->turn = *moved = 0; a->turn < a->turns; a->turn++, ep_rewind_scratch(comm->device, mark))
    EP_TRY(take_turn(comm, a, moved));
  a->sweep++;
  if (*moved) EP_TRY(measure(l));
  if (l->modularity >= before.modularity) return EP_OK;
  l->modularity = before.modularity;
  EP_TRY(ep_copy(comm->device, a->labels, labels, a->vertices * sizeof *labels));
  return ep_copy(comm->device, a->totals, totals, a->vertices * sizeof *totals);
}

static ep_status move_vertices(level *l) {
  ep_device *device = l->graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(measure(l));
  for (uint64_t moved = 1, poor = 0; moved && poor < MOST_POOR_SWEEPS; ep_rewind_scratch(device, mark)) {
    const double before = l->modularity;
    EP_TRY(sweep(l, &moved));
    poor = l->modularity - before < POOR_GAIN ? poor + 1 : 0;
  }
  return EP_OK;
}

// `members` has the level's vertex for each of the graph's. The lists stay as they are if no two have joined.
static ep_status contract(const level *l, uint32_t *members, ep_neighbours *neighbours) {
  ep_device *device = l->graph->comm->device;
  const uint64_t vertices = l->a.vertices;
  ep_contraction_args a = {.all = l->a.all, .labels = l->a.labels};
  ep_arcs arcs = {.count = neighbours->lists.count};
  uint64_t *numbers, communities;
  EP_TRY(EP_FILLED(device, a.flags, 0, vertices));
  EP_TRY(ep_run_flag_community(device, vertices, &a));
  EP_TRY(ep_sum_bytes(device, a.flags, vertices, &numbers, &communities));
  if (communities == vertices) return EP_OK;
  a.numbers = numbers;
  EP_TRY(ep_run_renumber_community(device, vertices, &a));
  EP_TRY(ep_run_gather(device, l->graph->vertices, &(ep_move_args){a.labels, members, members, sizeof *members}));
  EP_TRY(EP_SCRATCH(device, a.keys, arcs.count));
  EP_TRY(ep_run_contract_strip(device, l->strips, &a));
  arcs.keys = a.keys;
  EP_TRY(EP_SCRATCH(device, arcs.weights, arcs.count));
  EP_TRY(ep_copy(device, arcs.weights, neighbours->lists.weights, arcs.count * sizeof *arcs.weights));
  return ep_deal_arcs(l->graph->comm, arcs, communities, false, neighbours);
}

// From the communities that `members` has, and back into it.
static ep_status climb(level *l, const uint64_t *weights, uint32_t *members, ep_neighbours *neighbours) {
  const ep_graph_view *graph = l->graph;
  ep_device *device = graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(ep_find_neighbours(graph, (ep_arc_rules){.ways = EP_BOTH_WAYS, .weighing = EP_BY_WEIGHTS, .weights = weights},
                            neighbours));
  for (bool is_first = true; is_first || l->a.vertices != neighbours->vertices;
       is_first = false, ep_rewind_scratch(device, mark)) {
    EP_TRY(start_level(neighbours, is_first ? members : NULL, l));
    if (l->a.whole == 0) return EP_OK;
    if (is_first) EP_TRY(ep_run_count_up(device, graph->vertices, &(ep_count_up_args){.narrow = members}));
    EP_TRY(move_vertices(l));
    EP_TRY(contract(l, members, neighbours));
  }
  return EP_OK;
}

static ep_status find_communities(const ep_pass *p, ep_neighbours *neighbours) {
  const ep_graph_view *graph = &p->graph;
  ep_device *device = graph->comm->device;
  level l = {
      .graph = graph, .a.resolution = ep_as_double(p->arguments[RESOLUTION].cell), .modularity = ep_as_double(EP_NAN)};
  uint32_t *members = p->columns[0];
  if (p->weights) EP_TRY(ep_scale_to_integers(graph, p->weights));
  EP_TRY(ep_run_count_up(device, graph->vertices, &(ep_count_up_args){.narrow = members}));
  for (int k = 0; k < CLIMBS; k++) EP_TRY(climb(&l, (const uint64_t *)p->weights, members, neighbours));
  p->outcome->figures[MODULARITY] = ep_float_cell(l.modularity);
  return ep_name_by_smallest(device, members, graph->vertices, members, p->outcome->figures);
}

static ep_status run(const ep_pass *p) {
  return ep_with_neighbours(p, find_communities);
}

static void describe(FILE *out, const ep_outcome *outcome, const ep_excerpt *names) {
  (void)names;
  if (outcome->arguments[WEIGHT].text)
    fprintf(out, "by '%s', ", ep_excerpt_of(ep_text_of(outcome->arguments[WEIGHT].text)).text);
  fprintf(out, "resolution %g, modularity %.6g, ", ep_as_double(outcome->arguments[RESOLUTION].cell),
          ep_as_double(outcome->figures[MODULARITY]));
  ep_describe_groups(out, outcome->figures[EP_COMPONENT_COUNT] == 1 ? "community" : "communities", outcome->figures);
}

const ep_algorithm ep_louvain_algorithm = {
    .name = "louvain",
    .parameters = {EP_WEIGHT_PARAMETER,
                   {"resolution", "a higher one gives smaller communities", EP_TAKES_REAL, .most = 1e9, .usual = 1}},
    .columns = {{"louvain", EP_INT64, EP_VERTEX_NUMBERS}},
    .figures = {{"louvain_communities", EP_A_COUNT, false},
                {"louvain_largest", EP_A_COUNT, false},
                {"louvain_modularity", EP_A_REAL, false}},
    .run = run,
    .describe = describe,
};
