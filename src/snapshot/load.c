#include "src/snapshot/load.h"

#include "io/schema/infer.h"
#include "io/schema/span.h"
#include "io/schema/widen.h"
#include "io/snapshot/edges.h"
#include "io/snapshot/files.h"
#include "io/system/signals.h"
#include "kernels/multigraph/parallel.h"
#include "src/graph/edge_ids.h"
#include "src/job/progress.h"
#include "src/snapshot/load_vertices.h"

ep_status ep_open_snapshot(ep_job *job, const char *folder, ep_snapshot *snapshot, uint64_t *bytes) {
  ep_comm *comm = &job->comm;
  EP_TRY(ep_snapshot_open(&job->device, folder, snapshot));
  snapshot->porters.threads = job->threads;
  const ep_manifest *m = &snapshot->manifest;
  uint64_t mine = ep_hash_bytes((const uint8_t *)m->token, strlen(m->token), 0), first = mine;
  EP_TRY(ep_broadcast(comm, &first, sizeof first));
  if (first != mine)
    return EP_FAIL(&job->error,
                   "the ranks see different snapshots in %s; run again once it is no longer being written, on a file "
                   "system that all nodes share",
                   folder);
  *bytes = 0;
  for (uint64_t s = ep_even_start(comm, ep_file_count(m), comm->rank);
       s < ep_even_start(comm, ep_file_count(m), comm->rank + 1); s++)
    EP_TRY(ep_check_shard(snapshot, s, bytes));
  return ep_reduce(comm, bytes, 1, EP_REDUCE_SUM);
}

ep_status ep_load_id_table(const ep_comm *comm, ep_snapshot *snapshot, ep_dealt_column *table) {
  const ep_range mine = ep_even_share(comm, table->count = snapshot->manifest.vertices);
  return ep_read_ids(snapshot, mine.first, mine.count, &table->mine);
}

// A run that starts again has kept the columns that its inputs added. One that folds another starts with its values.
static ep_status add_new_columns(const ep_graph *graph, uint32_t stored, ep_events *edges) {
  ep_device *device = &graph->job->device;
  const ep_column *read = edges->columns;
  ep_column nulls;
  if (stored == graph->schema->column_count) return EP_OK;
  EP_TRY(EP_FILLED(device, nulls.cells, 0, edges->count));
  EP_TRY(EP_FILLED(device, nulls.nulls, 1, edges->count));
  EP_TRY(EP_HOST_SCRATCH(device, edges->columns, graph->schema->column_count));
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    nulls.bytes = graph->schema->columns[c].type.kind == EP_STRING ? nulls.nulls : NULL;
    edges->columns[c] = c < stored ? read[c] : graph->schema->columns[c].source ? (ep_column){0} : nulls;
  }
  ep_lend_sources(graph->schema, edges->columns);
  return EP_OK;
}

// What one window hands on to the next.
typedef struct {
  ep_repeat_walk repeats;
  uint64_t least_key;
} edge_walk;

// Reading has checked the order within the window.
static ep_status check_seam(const ep_snapshot *snapshot, const ep_events *edges, uint64_t *least_key) {
  uint64_t first;
  if (edges->count == 0) return EP_OK;
  EP_TRY(ep_fetch(snapshot->device, &first, edges->keys, sizeof first));
  EP_TRY(ep_snapshot_require(snapshot, first >= *least_key, "/edges/indices", "is out of order"));
  EP_TRY(ep_fetch(snapshot->device, least_key, edges->keys + edges->count - 1, sizeof *least_key));
  *least_key += !ep_has_parallel_edges(&snapshot->manifest.schema);
  return EP_OK;
}

static ep_status load_window(ep_graph *graph, ep_snapshot *snapshot, uint64_t first, uint64_t count, edge_walk *walk) {
  ep_events edges;
  bool are_new;
  EP_TRY(ep_read_edges(snapshot, first, count, &edges));
  EP_TRY(check_seam(snapshot, &edges, &walk->least_key));
  for (uint32_t c = 0; c < snapshot->manifest.schema.column_count; c++) {
    const ep_column_spec *stored = &snapshot->manifest.schema.columns[c], *wanted = &graph->schema->columns[c];
    if (!ep_same_type(stored->type, wanted->type))
      EP_TRY(ep_widen_column(&graph->job->device, stored->name, stored->type, wanted->type, count, &edges.columns[c]));
  }
  EP_TRY(add_new_columns(graph, snapshot->manifest.schema.column_count, &edges));
  if (!graph->store.has_serials) return ep_append_edges(graph, &edges);
  // Both directions of an undirected edge have one place in their pairs, so that serves as their serial.
  EP_TRY(ep_number_repeats(&graph->job->device, edges.keys, count, &walk->repeats, &edges.serials));
  EP_TRY(ep_append_edges(graph, &edges));
  EP_TRY(ep_list_loaded_edges(graph, &edges, &are_new));
  return ep_snapshot_require(snapshot, are_new, graph->schema->roles[EP_EDGE_ID], "repeats an edge's id");
}

// Each rank takes an even share of the edges, in whole pairs, and its first key becomes its bound.
static ep_status load_edges(ep_graph *graph, ep_snapshot *snapshot) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint64_t total = snapshot->manifest.edges, window = ep_loading_window(graph->job, graph->schema->column_count);
  struct {
    uint64_t edge, key;
  } start = {ep_even_start(comm, total, comm->rank), 0}, *all;
  edge_walk walk = {0};
  uint64_t longest = 0, end = total;
  EP_TRY(ep_go_to_start_of_pair(snapshot, &start.edge, &start.key));
  EP_TRY(EP_ALLGATHER(comm, all, &start));
  EP_TRY(ep_open_shard(graph));
  for (int r = 0; r < comm->size; r++) {
    const uint64_t next = r + 1 < comm->size ? all[r + 1].edge : total;
    longest = ep_max(longest, next - all[r].edge);
    if (r == comm->rank) end = next;
    if (r) graph->bounds[r] = all[r].key;
  }
  graph->next_serial = total;
  ep_progress progress = ep_start_progress(graph->job, "loading", "edges");
  for (uint64_t done = 0; done < longest; done += window) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const uint64_t first = ep_min(start.edge + done, end);
    ep_show_progress(&progress, done * (uint64_t)comm->size, done, longest);
    EP_TRY(ep_stop_point(device->error));
    EP_TRY(load_window(graph, snapshot, first, ep_min(window, end - first), &walk));
    ep_rewind_scratch(device, mark);
  }
  return EP_OK;
}

static ep_status widen_time(const ep_schema *schema, ep_type old, uint64_t cell, uint64_t *key, ep_error *error) {
  const ep_column_spec *time = ep_time_column(schema);
  if (!ep_same_type(old, time->type)) EP_TRY(ep_widen_cell(time->name, old, time->type, &cell, error));
  *key = ep_time_key(time->type.kind, cell);
  return EP_OK;
}

ep_status ep_inherit_times(const ep_manifest *earlier, const ep_schema *schema, uint64_t *watermark, uint64_t *oldest,
                           ep_error *error) {
  ep_type old;
  uint64_t cell;
  *watermark = *oldest = 0;
  if (!ep_find_watermark(earlier, &old, &cell) || !ep_find_lifetime(schema, &(ep_lifetime){0})) return EP_OK;
  EP_TRY(widen_time(schema, old, cell, watermark, error));
  if (!earlier->oldest_time) return EP_OK;
  return widen_time(schema, old, ep_cell_of_order_key(old.kind, earlier->oldest_time), oldest, error);
}

ep_status ep_inherit_periods(const ep_manifest *earlier, const ep_schema *schema, ep_applied_inputs *inputs,
                             ep_error *error) {
  ep_lifetime old;
  const bool are_timed = ep_find_lifetime(&earlier->schema, &old) && ep_find_lifetime(schema, &(ep_lifetime){0});
  for (ep_applied_period *p = inputs->periods; p < inputs->periods + inputs->names.count; p++) {
    if (!are_timed) *p = (ep_applied_period){0};
    if (!p->newest) continue;
    EP_TRY(widen_time(schema, old.type, ep_cell_of_order_key(old.type.kind, p->oldest), &p->oldest, error));
    EP_TRY(widen_time(schema, old.type, ep_cell_of_order_key(old.type.kind, p->newest), &p->newest, error));
  }
  return EP_OK;
}

static ep_status recall_null_words(ep_graph *graph, const ep_schema *stored) {
  EP_TRY(EP_LASTING(&graph->job->device, graph->null_words, EP_MAX_FIELDS + 1));
  for (uint32_t c = 0; c < stored->column_count; c++)
    graph->null_words[c] = ep_sole_null_word(&stored->columns[c], graph->schema->null_words, &(bool){0});
  return ep_graph_restore_words(graph);
}

ep_status ep_load_graph(ep_graph *graph, ep_snapshot *snapshot) {
  const ep_scratch_mark mark = ep_mark_scratch(&graph->job->device);
  EP_TRY(ep_load_vertices(graph, snapshot, NULL));
  if (snapshot->manifest.edges) {
    EP_TRY(load_edges(graph, snapshot));
    EP_TRY(recall_null_words(graph, &snapshot->manifest.schema));
  }
  ep_rewind_scratch(&graph->job->device, mark);
  return ep_lap(graph->job, EP_PHASE_load);
}
