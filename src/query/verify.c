#include "src/query/verify.h"

#include "io/schema/format.h"
#include "io/snapshot/dictionary_columns.h"
#include "io/snapshot/edges.h"
#include "io/snapshot/loops.h"
#include "io/snapshot/virtual.h"
#include "kernels/array/steps.h"
#include "kernels/multigraph/parallel.h"
#include "src/analysis/history.h"
#include "src/analysis/trace.h"
#include "src/job/progress.h"
#include "src/snapshot/load.h"
#include "src/snapshot/summary.h"

typedef struct {
  ep_job *job;
  ep_snapshot snapshot;
  uint64_t digest, loops;
  ep_stats *shard_stats; // per column
  ep_extremes *extremes; // per column
  uint64_t next_key;     // no later key of this shard may be less
  uint64_t next_group;
  ep_repeat_walk repeats;
  ep_history history;
} verifier;

static ep_status require_length(verifier *v, const char *path, uint64_t length) {
  const ep_array_entry *array;
  EP_TRY(ep_find_array(&v->snapshot, path, &array));
  return ep_snapshot_require(&v->snapshot, ep_array_length(array) == length, path, "has the wrong length");
}

// Reading edges passes over the rows that none of them uses, so these are read here.
static ep_status verify_vertices(verifier *v) {
  ep_comm *comm = &v->job->comm;
  ep_snapshot *s = &v->snapshot;
  const ep_manifest *m = &s->manifest;
  const uint64_t end = ep_even_start(comm, m->vertices, comm->rank + 1), window = ep_window(v->job, 2);
  EP_TRY(require_length(v, "/edges/indptr", m->vertices + 1));
  EP_TRY(require_length(v, "/edges/indices", m->edges));
  EP_TRY(require_length(v, "/vertices/id/mask", m->vertices));
  for (uint64_t first = ep_even_start(comm, m->vertices, comm->rank); first < end; first += window) {
    const ep_scratch_mark mark = ep_mark_scratch(comm->device);
    const uint64_t count = ep_min(window, end - first);
    ep_column ids;
    uint64_t *indptr;
    EP_TRY(ep_read_ids(s, first, count, &ids));
    EP_TRY(ep_digest_vertices(comm->device, ids, first, count, &v->digest));
    EP_TRY(ep_read_indptr(s, first, count + 1, &indptr));
    for (uint64_t c = 0; c < m->results.count; c++)
      EP_TRY(ep_read_vertex_column(s, &m->results.columns[c], first, count, &ids));
    ep_rewind_scratch(comm->device, mark);
  }
  for (int last = 0; last < 2; last++) {
    uint64_t *indptr, value;
    EP_TRY(ep_read_indptr(s, last ? m->vertices : 0, 1, &indptr));
    EP_TRY(ep_fetch(comm->device, &value, indptr, sizeof value));
    EP_TRY(ep_snapshot_require(s, value == (last ? m->edges : 0), "/edges/indptr", "doesn't span the edges"));
  }
  return EP_OK;
}

static ep_status verify_column(verifier *v, uint32_t c, const uint64_t *keys, ep_column values, uint64_t rows) {
  const ep_column_spec *spec = ep_spec_of(&v->snapshot.manifest, c);
  const uint64_t count = ep_ceil_div(rows, EP_ROW_GROUP);
  ep_stats *groups, *stored;
  EP_TRY(ep_summarize(&v->job->device, &v->snapshot.manifest, c, keys, values, rows, &groups, &v->shard_stats[c],
                      &v->extremes[c], &v->digest));
  EP_TRY(ep_read_row_groups(&v->snapshot, c, v->next_group, count, &stored));
  return ep_snapshot_require(&v->snapshot, memcmp(stored, groups, count * sizeof *groups) == 0, spec->name,
                             "has wrong statistics for a row group");
}

static ep_status verify_window(verifier *v, uint64_t shard, uint64_t first, uint64_t done, uint64_t count) {
  ep_device *device = &v->job->device;
  const ep_manifest *m = &v->snapshot.manifest;
  ep_events edges;
  uint64_t least, greatest;
  EP_TRY(ep_read_edges(&v->snapshot, first + done, count, &edges));
  EP_TRY(ep_fetch(device, &least, edges.keys, sizeof least));
  EP_TRY(ep_fetch(device, &greatest, edges.keys + count - 1, sizeof greatest));
  const bool in_range =
      least >= v->next_key && (shard + 1 == m->shards.files.count || greatest < m->shards.first_keys[shard + 1]);
  EP_TRY(ep_snapshot_require(&v->snapshot, in_range, m->shards.files.items[shard],
                             "has edges out of order, or outside its range of keys"));
  v->next_key = greatest + !ep_has_parallel_edges(&m->schema);
  ep_selection loops = {0};
  if (m->schema.undirected) EP_TRY(ep_select_loops(device, edges.keys, count, &loops));
  v->loops += loops.count;
  if (ep_has_parallel_edges(&m->schema))
    EP_TRY(ep_tell_repeats_apart(device, edges.keys, count, &v->repeats, &edges.keys));
  EP_TRY(ep_digest_edges(device, edges.keys, count, &v->digest));
  for (uint32_t c = 0; c < m->schema.column_count; c++)
    EP_TRY(verify_column(v, c, edges.keys, edges.columns[c], count));
  v->next_group += ep_ceil_div(count, EP_ROW_GROUP);
  return EP_OK;
}

// Sums are taken in the writer's order, so even those of floats must match exactly.
static ep_status require_shard_statistics(verifier *v, uint32_t c, uint64_t shard) {
  const ep_manifest *m = &v->snapshot.manifest;
  return ep_snapshot_require(&v->snapshot,
                             memcmp(&v->shard_stats[c], &ep_summary_of(m, c)->shards[shard], sizeof(ep_stats)) == 0,
                             ep_spec_of(m, c)->name, "has wrong statistics");
}

static ep_status verify_attribute_window(verifier *v, uint32_t c, uint64_t first, uint64_t count) {
  ep_device *device = &v->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_count_up_args numbers = {.first = first};
  ep_column values;
  EP_TRY(ep_read_values(&v->snapshot, c, first, count, &values));
  EP_TRY(EP_SCRATCH(device, numbers.wide, count));
  EP_TRY(ep_run_count_up(device, count, &numbers));
  EP_TRY(verify_column(v, c, numbers.wide, values, count));
  v->next_group += ep_ceil_div(count, EP_ROW_GROUP);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status verify_attribute(verifier *v, uint32_t c) {
  const ep_comm *comm = &v->job->comm;
  const ep_manifest *m = &v->snapshot.manifest;
  const uint64_t window = ep_window(v->job, 2);
  uint64_t first = 0;
  for (uint64_t shard = 0, groups = 0, rows; shard < m->shards.files.count; shard++, first += rows) {
    rows = ep_summary_of(m, c)->shards[shard].count + ep_summary_of(m, c)->shards[shard].nulls;
    v->next_group = groups;
    groups += ep_ceil_div(rows, EP_ROW_GROUP);
    if (shard % (uint64_t)comm->size != (uint64_t)comm->rank) continue;
    v->shard_stats[c] = ep_no_stats();
    for (uint64_t done = 0; done < rows; done += window)
      EP_TRY(verify_attribute_window(v, c, first + done, ep_min(window, rows - done)));
    EP_TRY(require_shard_statistics(v, c, shard));
  }
  return ep_snapshot_require(&v->snapshot, first == m->vertices, ep_spec_of(m, c)->name, "has the wrong length");
}

static ep_status verify_shards(verifier *v) {
  ep_comm *comm = &v->job->comm;
  const ep_manifest *m = &v->snapshot.manifest;
  const uint64_t window = ep_window(v->job, m->schema.column_count);
  ep_progress progress = ep_start_progress(v->job, "verifying", "edges");
  uint64_t first = 0, groups = 0;
  for (uint64_t shard = 0; shard < m->shards.files.count; first += m->shards.edges[shard++]) {
    v->next_group = groups;
    groups += ep_ceil_div(m->shards.edges[shard], EP_ROW_GROUP);
    if (shard % (uint64_t)comm->size != (uint64_t)comm->rank) continue;
    v->next_key = m->shards.first_keys[shard];
    for (uint32_t c = 0; c < m->schema.column_count; c++) v->shard_stats[c] = ep_no_stats();
    for (uint64_t done = 0; done < m->shards.edges[shard]; done += window) {
      const ep_scratch_mark mark = ep_mark_scratch(comm->device);
      const uint64_t in_all = first + done * ep_min((uint64_t)comm->size, m->shards.files.count - shard);
      ep_show_progress(&progress, in_all, in_all, m->edges);
      EP_TRY(verify_window(v, shard, first, done, ep_min(window, m->shards.edges[shard] - done)));
      ep_rewind_scratch(comm->device, mark);
    }
    for (uint32_t c = 0; c < m->schema.column_count; c++) EP_TRY(require_shard_statistics(v, c, shard));
  }
  return ep_snapshot_require(&v->snapshot, first == m->edges, "/shards/edges", "doesn't add up");
}

static ep_status verify_counts(verifier *v, uint32_t c) {
  const ep_manifest *m = &v->snapshot.manifest;
  ep_census census;
  EP_TRY(ep_check_categories(&v->snapshot, c));
  EP_TRY(ep_take_census(&v->snapshot, c, 0, NULL, &census));
  if (m->loops && !ep_is_attribute(m, c))
    EP_TRY(ep_read_array(&v->snapshot, ep_column_path("/shards/dictionaries", m->schema.columns[c].name, "/loops").text,
                         0, m->loops, &(uint64_t *){NULL}));
  return ep_snapshot_require(&v->snapshot, census.edges == ep_summary_of(m, c)->whole.count, ep_spec_of(m, c)->name,
                             "has wrong counts for its categories");
}

static ep_status verify_trace(verifier *v) {
  ep_comm *comm = &v->job->comm;
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  const uint64_t rows = ep_trace_length(&v->snapshot.manifest), end = ep_even_start(comm, rows, comm->rank + 1),
                 window = ep_window(v->job, 2);
  ep_trace_column column;
  for (size_t c = 0; ep_describe_trace_column(&v->snapshot.manifest, c, &column); c++) {
    for (uint64_t first = ep_even_start(comm, rows, comm->rank); first < end && column.exists; first += window) {
      EP_TRY(ep_read_trace(&v->snapshot, c, first, ep_min(window, end - first), &(ep_column){0}));
      ep_rewind_scratch(comm->device, mark);
    }
  }
  return EP_OK;
}

static bool same_text(ep_text a, ep_text b) {
  return a.length == b.length && (a.length == 0 || memcmp(a.at, b.at, a.length) == 0);
}

static ep_status verify(verifier *v, const char *folder) {
  ep_comm *comm = &v->job->comm;
  const ep_manifest *m = &v->snapshot.manifest;
  EP_TRY(ep_open_snapshot(v->job, folder, &v->snapshot, &(uint64_t){0}));
  EP_TRY(EP_LASTING(comm->device, v->shard_stats, ep_all_columns(m)));
  EP_TRY(EP_LASTING(comm->device, v->extremes, ep_all_columns(m)));
  if (comm->rank == 0) EP_TRY(ep_check_virtual_arrays(comm->device, &v->snapshot.index, m));
  if (comm->rank == 0) EP_TRY(ep_load_history(&v->snapshot, &v->history));
  EP_TRY(verify_vertices(v));
  EP_TRY(verify_trace(v));
  EP_TRY(verify_shards(v));
  for (uint32_t c = 0; c < ep_all_columns(m); c++) {
    if (ep_is_attribute(m, c)) EP_TRY(verify_attribute(v, c));
    if (comm->rank == 0 && ep_spec_of(m, c)->encoding == EP_DICTIONARY) EP_TRY(verify_counts(v, c));
    EP_TRY(ep_merge_extremes(comm, &v->extremes[c]));
    const bool same = same_text(v->extremes[c].least, ep_summary_of(m, c)->least) &&
                      same_text(v->extremes[c].greatest, ep_summary_of(m, c)->greatest);
    EP_TRY(
        ep_snapshot_require(&v->snapshot, same || comm->rank != 0, ep_spec_of(m, c)->name, "has a wrong min or max"));
  }
  EP_TRY(ep_reduce(comm, &v->digest, 1, EP_REDUCE_SUM));
  EP_TRY(ep_snapshot_require(&v->snapshot, v->digest == m->digest, "the digest", "is not that of the data"));
  EP_TRY(ep_reduce(comm, &v->loops, 1, EP_REDUCE_SUM));
  if (m->version == 1) v->snapshot.manifest.loops = v->loops;
  EP_TRY(ep_snapshot_require(&v->snapshot, v->loops == m->loops, "the number of loops", "is not that of the data"));
  ep_erase_progress();
  return EP_OK;
}

ep_status ep_verify(ep_job *job, const char *folder, ep_manifest *manifest) {
  verifier v = {.job = job};
  const ep_status status = verify(&v, folder);
  *manifest = v.snapshot.manifest;
  ep_history_free(&job->device, &v.history);
  ep_snapshot_close(&v.snapshot);
  return status;
}
