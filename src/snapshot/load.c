#include "src/snapshot/load.h"

#include "io/schema/infer.h"
#include "io/schema/span.h"
#include "io/schema/widen.h"
#include "io/snapshot/edges.h"
#include "io/system/signals.h"
#include "src/graph/shard.h"
#include "src/job/progress.h"

ep_status ep_open_snapshot(ep_job *job, const char *folder, ep_snapshot *snapshot, uint64_t *bytes) {
  ep_comm *comm = &job->comm;
  EP_TRY(ep_snapshot_open(&job->device, folder, snapshot));
  const ep_manifest *m = &snapshot->manifest;
  uint64_t mine = ep_hash_bytes((const uint8_t *)m->token, strlen(m->token), 0), first = mine;
  EP_TRY(ep_broadcast(comm, &first, sizeof first));
  if (first != mine)
    return EP_FAIL(&job->error,
                   "the ranks see different snapshots in %s; run again once it is no longer being written, on a file "
                   "system that all nodes share",
                   folder);
  *bytes = 0;
  for (uint64_t s = ep_even_start(comm, m->shards.files.count, comm->rank);
       s < ep_even_start(comm, m->shards.files.count, comm->rank + 1); s++)
    EP_TRY(ep_check_shard(snapshot, s, bytes));
  return ep_reduce(comm, bytes, 1, EP_REDUCE_SUM);
}

// Ids that are numbered again in their order get the numbers that they had.
static ep_status load_ids(ep_graph *graph, ep_snapshot *snapshot) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint64_t total = snapshot->manifest.vertices, window = ep_window(graph->job, 2);
  for (uint64_t round = 0; round < total; round += window * (uint64_t)comm->size) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const uint64_t size = ep_min(total - round, window * (uint64_t)comm->size),
                   first = ep_even_start(comm, size, comm->rank);
    ep_key_batch batch = {.count = ep_even_start(comm, size, comm->rank + 1) - first};
    uint32_t *numbers;
    EP_TRY(ep_stop_point(device->error));
    EP_TRY(ep_read_ids(snapshot, round + first, batch.count, &batch.keys));
    if (graph->schema->string_ids && !batch.keys.bytes)
      EP_TRY(ep_widen_column(device, "id", (ep_type){.kind = EP_INT64}, (ep_type){.kind = EP_STRING}, batch.count,
                             &batch.keys));
    EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
    EP_TRY(ep_number_keys(comm, &graph->numbering, batch, 0, &numbers));
    ep_rewind_scratch(device, mark);
  }
  return ep_snapshot_require(snapshot, graph->numbering.total == total, "/vertices/id", "repeats an id");
}

static ep_status load_window(ep_graph *graph, ep_snapshot *snapshot, uint64_t first, uint64_t count) {
  ep_events edges;
  EP_TRY(ep_read_edges(snapshot, first, count, &edges));
  for (uint32_t c = 0; c < graph->schema->column_count; c++) {
    const ep_column_spec *stored = &snapshot->manifest.schema.columns[c], *wanted = &graph->schema->columns[c];
    if (!ep_same_type(stored->type, wanted->type))
      EP_TRY(ep_widen_column(&graph->job->device, stored->name, stored->type, wanted->type, count, &edges.columns[c]));
  }
  return ep_store_events(graph, &edges, true);
}

// Each rank takes an even share of the edges, and its first key becomes its bound.
static ep_status load_edges(ep_graph *graph, ep_snapshot *snapshot) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  const uint64_t total = snapshot->manifest.edges, window = ep_window(graph->job, graph->schema->column_count);
  const uint64_t begin = ep_even_start(comm, total, comm->rank), end = ep_even_start(comm, total, comm->rank + 1),
                 longest = ep_ceil_div(total, (uint64_t)comm->size);
  uint64_t *key, first_key, *bounds;
  EP_TRY(ep_read_keys(snapshot, begin, 1, &key));
  EP_TRY(ep_fetch(device, &first_key, key, sizeof first_key));
  EP_TRY(EP_ALLGATHER(comm, bounds, &first_key));
  EP_TRY(ep_open_shard(graph));
  memcpy(graph->bounds + 1, bounds + 1, (size_t)(comm->size - 1) * sizeof *bounds);
  ep_progress progress = ep_start_progress(graph->job, "loading", "edges");
  for (uint64_t done = 0; done < longest; done += window) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    const uint64_t first = ep_min(begin + done, end);
    ep_show_progress(&progress, done * (uint64_t)comm->size, done, longest);
    EP_TRY(ep_stop_point(device->error));
    EP_TRY(load_window(graph, snapshot, first, ep_min(window, end - first)));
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

static ep_status recall_null_words(ep_graph *graph, const ep_schema *stored) {
  EP_TRY(EP_LASTING(&graph->job->device, graph->null_words, stored->column_count));
  for (uint32_t c = 0; c < stored->column_count; c++)
    graph->null_words[c] = ep_sole_null_word(&stored->columns[c], graph->schema->null_words, &(bool){0});
  return ep_graph_restore_words(graph);
}

ep_status ep_load_graph(ep_graph *graph, ep_snapshot *snapshot) {
  const ep_scratch_mark mark = ep_mark_scratch(&graph->job->device);
  graph->vertices = snapshot->manifest.vertices;
  if (graph->schema->ids != EP_IDS_INDEX) EP_TRY(load_ids(graph, snapshot));
  if (snapshot->manifest.edges) {
    EP_TRY(load_edges(graph, snapshot));
    EP_TRY(recall_null_words(graph, &snapshot->manifest.schema));
  }
  ep_rewind_scratch(&graph->job->device, mark);
  return ep_lap(graph->job, EP_PHASE_load);
}
