#include "src/graph/invariants.h"

#include <assert.h>

#ifdef NDEBUG
ep_status ep_assert_invariants(const ep_graph *graph) {
  (void)graph;
  return EP_OK;
}
#else
// The view and any serials are on the host. `is_used` has a flag for each record.
static void assert_leaves(const ep_graph *graph, const ep_gpma_view *g, const uint64_t *serials, bool *is_used) {
  const ep_comm *comm = &graph->job->comm;
  const ep_gpma *gpma = &graph->store.gpma;
  uint64_t count = 0, serial = 0, least = graph->bounds[comm->rank];
  for (uint64_t leaf = 0; leaf < g->leaves; leaf++) {
    const uint64_t first = leaf * EP_LEAF_SLOTS;
    assert(g->counts[leaf] <= EP_LEAF_SLOTS && (g->counts[leaf] || g->leaves == 1));
    assert(!g->counts[leaf] || g->fences[leaf] == g->keys[first]);
    for (uint64_t slot = first; slot < first + g->counts[leaf]; slot++, count++) {
      const uint64_t key = g->keys[slot], row = ep_edge_src(key) - g->first_row, record = g->values[slot];
      assert(key >= least && (comm->rank + 1 == comm->size || key < graph->bounds[comm->rank + 1]));
      assert(ep_edge_src(key) < graph->vertices && ep_edge_dst(key) < graph->vertices);
      assert(row < gpma->view.row_count && g->rows[row].begin <= slot && slot < g->rows[row].end);
      assert(!serials || !count || key > least || serials[record] > serial);
      least = key + !ep_has_parallel_edges(graph->schema);
      if (serials) serial = serials[record];
      if (graph->store.column_count == 0) continue;
      assert(record < graph->store.records && !is_used[record]);
      is_used[record] = true;
    }
  }
  assert(count == gpma->count);
}

ep_status ep_assert_invariants(const ep_graph *graph) {
  ep_device *device = &graph->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_gpma_view g = graph->store.gpma.view;
  uint64_t *serials = NULL;
  bool *is_used;
  EP_TRY(EP_DOWNLOAD(device, g.keys, g.keys, g.leaves * EP_LEAF_SLOTS));
  EP_TRY(EP_DOWNLOAD(device, g.values, g.values, g.leaves * EP_LEAF_SLOTS));
  EP_TRY(EP_DOWNLOAD(device, g.fences, g.fences, g.leaves));
  EP_TRY(EP_DOWNLOAD(device, g.counts, g.counts, g.leaves));
  EP_TRY(EP_DOWNLOAD(device, g.rows, g.rows, graph->store.gpma.view.row_count));
  if (graph->store.has_serials) EP_TRY(EP_DOWNLOAD(device, serials, graph->store.serials.data, graph->store.records));
  EP_TRY(EP_HOST_SCRATCH(device, is_used, graph->store.records));
  memset(is_used, 0, graph->store.records * sizeof *is_used);
  assert_leaves(graph, &g, serials, is_used);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
#endif
