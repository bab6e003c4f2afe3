#include "src/algorithms/frontier.h"

#include "kernels/query/csr_steps.h"
#include "kernels/runtime/tunable.h"
#include "src/algorithms/rows.h"
#include "src/algorithms/weights.h"
#include "src/exchange/exchange.h"

enum { OFFERS_AT_ONCE = 1 << 24, STRIDE_IN_EDGES = 32 };

// How far the horizon of shortest paths moves at a time. No choice of it changes a distance.
typedef struct {
  double stride, least;
  uint64_t work; // this rank's strips since it last moved
} pace;

// Sorted, the vertices for each rank lie together. One whose row spans ranks goes to them all.
static ep_status find_offers(const ep_graph_view *graph, ep_selection *found, uint64_t **begins, uint64_t **ends) {
  ep_comm *comm = graph->comm;
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size;
  ep_number_args numbers = {.narrow = found->positions};
  ep_locate_args a = {.count = found->count};
  uint64_t *borders, *sorted;
  EP_TRY(EP_SCRATCH(device, numbers.wide, found->count));
  EP_TRY(ep_run_widen_number(device, found->count, &numbers));
  EP_TRY(ep_sort(device, numbers.wide, found->count, (int)ep_bit_width(graph->vertices), 0, &sorted, &numbers.narrow));
  EP_TRY(EP_GATHER(device, found->positions, found->positions, ((ep_selection){numbers.narrow, found->count})));
  EP_TRY(EP_HOST_SCRATCH(device, borders, 2 * ranks));
  for (int r = 0; r < comm->size; r++) {
    borders[r] = ep_rows_of(graph, r).first;
    borders[comm->size + r] = r == comm->rank ? borders[r] : ep_rows_of(graph, r).end;
  }
  a.sorted = sorted;
  EP_TRY(EP_UPLOAD(device, a.values, borders, 2 * ranks));
  EP_TRY(ep_run_locate_vertex(device, 2 * ranks, &a));
  EP_TRY(EP_DOWNLOAD(device, *begins, a.values, 2 * ranks));
  *ends = *begins + ranks;
  return EP_OK;
}

static ep_status swap_offers(const ep_graph_view *graph, ep_path_args *a, ep_selection found) {
  ep_comm *comm = graph->comm;
  ep_device *device = comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint64_t *begins, *ends, *starts, *distances;
  EP_TRY(find_offers(graph, &found, &begins, &ends));
  EP_TRY(ep_exchange(comm, found.positions, begins, ends, sizeof *a->offered, (void *)&a->offered, &starts));
  if (a->distances) {
    EP_TRY(EP_GATHER(device, distances, a->distances, found));
    EP_TRY(ep_exchange(comm, distances, begins, ends, sizeof *distances, (void *)&a->offered_distances, &starts));
  }
  EP_TRY(a->distances ? ep_run_relax_offered(device, starts[comm->size], a)
                      : ep_run_visit_offered(device, starts[comm->size], a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// `most` is the most that any rank has found.
static ep_status exchange_findings(const ep_graph_view *graph, ep_path_args *a, uint64_t *most) {
  ep_comm *comm = graph->comm;
  const uint64_t share = ep_ceil_div(ep_tunable("EDGEPACK_VERTICES_AT_ONCE", OFFERS_AT_ONCE), (uint64_t)comm->size);
  EP_TRY(ep_fetch(comm->device, most, a->next_count, sizeof *most));
  const uint64_t found = a->frontier_count = *most;
  if (comm->size == 1) return EP_OK;
  EP_TRY(ep_reduce(comm, most, 1, EP_REDUCE_MAX));
  for (uint64_t done = 0; done < *most; done += share) {
    const uint64_t first = ep_min(done, found);
    EP_TRY(swap_offers(graph, a, (ep_selection){a->next + first, ep_min(share, found - first)}));
  }
  return ep_fetch(comm->device, &a->frontier_count, a->next_count, sizeof a->frontier_count);
}

static ep_status advance(const ep_graph_view *graph, ep_path_args *a, pace *p, uint64_t *found) {
  ep_device *device = graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint64_t strips;
  EP_TRY(ep_fill(device, a->next_count, 0, sizeof *a->next_count));
  EP_TRY(ep_run_count_strips(device, a->frontier_count, a));
  EP_TRY(ep_prefix_sum(device, a->strips, a->frontier_count, &strips));
  EP_TRY(a->distances ? ep_run_relax_strip(device, strips, a) : ep_run_visit_strip(device, strips, a));
  p->work += strips;
  EP_TRY(exchange_findings(graph, a, found));
  uint32_t *spent = a->frontier;
  a->frontier = a->next;
  a->next = spent;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status set_horizon(const ep_graph_view *graph, ep_path_args *a, pace *p) {
  ep_device *device = graph->comm->device;
  uint64_t edges;
  double typical;
  EP_TRY(ep_gauge_weights(graph, a->lengths, &edges, &typical));
  p->stride = p->least = edges ? typical * (STRIDE_IN_EDGES * (double)ep_min(a->vertices, edges) / (double)edges) : 0;
  a->horizon = ep_as_bits(p->stride);
  EP_TRY(EP_FILLED(device, a->is_far, 0, a->vertices));
  EP_TRY(EP_SCRATCH(device, a->far, a->vertices));
  EP_TRY(EP_SCRATCH(device, a->still_far, a->vertices));
  EP_TRY(EP_FILLED(device, a->far_count, 0, 1));
  return EP_SCRATCH(device, a->nearest, 1);
}

// Each move goes through all far vertices, so the stride doubles while that is most of the work.
static ep_status move_horizon(const ep_graph_view *graph, ep_path_args *a, pace *p, uint64_t *found) {
  ep_device *device = graph->comm->device;
  uint64_t far, nearest;
  EP_TRY(ep_fetch(device, &far, a->far_count, sizeof far));
  EP_TRY(ep_fill(device, a->nearest, 0xFF, sizeof *a->nearest));
  EP_TRY(ep_run_find_nearest(device, far, a));
  EP_TRY(ep_fetch(device, &nearest, a->nearest, sizeof nearest));
  uint64_t most[] = {~nearest, far, p->work};
  EP_TRY(ep_reduce(graph->comm, most, 3, EP_REDUCE_MAX));
  *found = most[0] != 0;
  if (!*found) return EP_OK;
  if (most[1] > 4 * most[2]) p->stride *= 2;
  if (most[1] < most[2] && p->stride > p->least) p->stride /= 2;
  p->work = 0;
  a->old_horizon = a->horizon;
  a->horizon = ep_as_bits(ep_as_double(~most[0]) + p->stride);
  EP_TRY(ep_fill(device, a->far_count, 0, sizeof *a->far_count));
  EP_TRY(ep_fill(device, a->next_count, 0, sizeof *a->next_count));
  EP_TRY(ep_run_recall_vertex(device, far, a));
  uint32_t *spent = a->far;
  a->far = a->still_far;
  a->still_far = spent;
  return ep_fetch(device, &a->frontier_count, a->next_count, sizeof a->frontier_count);
}

ep_status ep_search(const ep_graph_view *graph, ep_path_args a, uint32_t root, uint64_t totals[EP_PATH_TOTALS]) {
  ep_device *device = graph->comm->device;
  a.edges = graph->edges;
  a.vertices = graph->vertices;
  EP_TRY(ep_fill(device, a.rounds, 0xFF, a.vertices * sizeof *a.rounds));
  EP_TRY(EP_SCRATCH(device, a.frontier, a.vertices));
  EP_TRY(EP_SCRATCH(device, a.next, a.vertices));
  EP_TRY(EP_SCRATCH(device, a.strips, a.vertices + 1));
  EP_TRY(EP_SCRATCH(device, a.next_count, 1));
  if (root != EP_NONE) {
    a.frontier_count = 1;
    EP_TRY(ep_copy(device, a.frontier, &root, sizeof root));
    EP_TRY(ep_fill(device, a.rounds + root, 0, sizeof *a.rounds));
    if (a.distances) EP_TRY(ep_fill(device, a.distances + root, 0, sizeof *a.distances));
  }
  pace p = {0};
  if (a.distances) EP_TRY(set_horizon(graph, &a, &p));
  a.round = 1;
  for (uint64_t found = a.frontier_count; found; a.round++) {
    if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
    EP_TRY(advance(graph, &a, &p, &found));
    if (!found && a.distances) EP_TRY(move_horizon(graph, &a, &p, &found));
  }
  EP_TRY(ep_join_parts(graph, a.rounds, sizeof *a.rounds));
  if (a.distances) EP_TRY(ep_join_parts(graph, a.distances, sizeof *a.distances));

  EP_TRY(EP_FILLED(device, a.totals, 0, (uint64_t)EP_PATH_TOTALS));
  EP_TRY(ep_run_survey_distances(device, ep_lane_count(a.vertices), &a));
  return ep_fetch(device, totals, a.totals, EP_PATH_TOTALS * sizeof *totals);
}

ep_status ep_lay_out_weights(const ep_graph_view *graph, const ep_weights *weights, bool takes_infinity,
                             double *lengths, uint64_t *bad_slot) {
  ep_device *device = graph->comm->device;
  ep_path_args a = {.edges = graph->edges, .weights = *weights, .lengths = lengths, .takes_infinity = takes_infinity};
  EP_TRY(EP_FILLED(device, a.totals, 0xFF, 1));
  EP_TRY(ep_run_lay_out_weight(device, a.edges.slots, &a));
  return ep_fetch(device, bad_slot, a.totals, sizeof *bad_slot);
}
