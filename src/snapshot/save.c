#include "src/snapshot/save.h"

#include <sys/stat.h>

#include "io/snapshot/loops.h"
#include "kernels/array/steps.h"
#include "kernels/multigraph/parallel.h"
#include "kernels/query/csr_steps.h"
#include "src/job/progress.h"
#include "src/snapshot/ids.h"
#include "src/snapshot/save_column.h"

typedef struct {
  const ep_graph *graph;
  ep_comm *comm;
  ep_device *device;
  ep_manifest *manifest;
  ep_writer writer;
  uint64_t *keys, *digest_keys;
  ep_selection records;
  uint64_t starts[EP_MOST_FILLINGS + 1]; // of this rank's shards, among its edges
  ep_selection loops;                    // of an undirected graph
} saver;

// Into even shares of whole pairs.
static ep_status divide_edges(saver *s) {
  const uint64_t shards = s->writer.shards, count = s->starts[shards] = s->records.count;
  uint64_t first_keys[EP_MOST_FILLINGS], counts[EP_MOST_FILLINGS], *found;
  EP_TRY(EP_SCRATCH(s->device, found, 1));
  for (uint64_t k = 0; k < shards; k++) {
    first_keys[k] = s->graph->bounds[s->comm->rank];
    if (k == 0 || count == 0) continue;
    EP_TRY(ep_fetch(s->device, &first_keys[k], s->keys + count * k / shards, sizeof *first_keys));
    EP_TRY(ep_run_find_bounds(s->device, 1, &(ep_bounds_args){s->keys, count, first_keys[k], .bounds = found}));
    EP_TRY(ep_fetch(s->device, &s->starts[k], found, sizeof *found));
  }
  for (uint64_t k = 0; k < shards; k++) counts[k] = s->starts[k + 1] - s->starts[k];
  EP_TRY(ep_tabulate(&s->writer, first_keys, sizeof *first_keys, &s->manifest->shards.first_keys));
  return ep_tabulate(&s->writer, counts, sizeof *counts, &s->manifest->shards.edges);
}

static ep_status save_ids(saver *s, const ep_manifest *replaced) {
  uint64_t counts[EP_MOST_FILLINGS];
  EP_TRY(ep_save_ids(s->graph, replaced, &s->writer, counts));
  return ep_tabulate(&s->writer, counts, sizeof *counts, &s->manifest->shards.vertices);
}

// A shard has indptr[v] if the key (v, 0) is in its range.
static uint64_t first_row_of(const saver *s, uint64_t shard) {
  const ep_shard_table *shards = &s->manifest->shards;
  const uint64_t entries = s->graph->vertices + 1;
  if (shard == shards->files.count) return entries;
  return ep_min(entries,
                (uint64_t)ep_edge_src(shards->first_keys[shard]) + (ep_edge_dst(shards->first_keys[shard]) != 0));
}

static ep_status save_structure(saver *s) {
  const uint64_t rank = (uint64_t)s->comm->rank, shards = s->writer.shards, count = s->records.count,
                 first_row = first_row_of(s, rank * shards), rows = first_row_of(s, (rank + 1) * shards) - first_row;
  uint64_t *offsets, *indptr, *indices, first_rows[EP_MOST_FILLINGS];
  EP_TRY(ep_offsets(s->comm, count, &offsets));

  for (uint64_t k = 0; k < shards; k++) first_rows[k] = first_row_of(s, rank * shards + k) - first_row;
  EP_TRY(ep_digest_edges(s->device, s->digest_keys, count, &s->manifest->digest));
  EP_TRY(EP_SCRATCH(s->device, indptr, rows));
  EP_TRY(ep_run_find_bounds(
      s->device, rows,
      &(ep_bounds_args){s->keys, count, ep_edge_key(first_row, 0), ep_edge_key(1, 0), offsets[rank], indptr}));
  EP_TRY(EP_SCRATCH(s->device, indices, count));
  EP_TRY(ep_run_split_key(s->device, count, &(ep_csr_args){.keys = s->keys, .dsts = indices}));
  EP_TRY(ep_lap(s->graph->job, EP_PHASE_summarize));
  EP_TRY(ep_write_array(&s->writer, (ep_placement){.starts = first_rows}, "/edges/indptr", EP_I64, indptr, rows));
  return ep_write_array(&s->writer, (ep_placement){.starts = s->starts}, "/edges/indices", EP_I64, indices, count);
}

static ep_status save_edge_column(saver *s, uint32_t c) {
  const ep_stored_column *stored = &s->graph->store.columns[c];
  ep_saved_column column = {c,
                            .count = s->records.count,
                            .starts = s->starts,
                            .digest_keys = s->digest_keys,
                            .stored = stored,
                            .records = s->records,
                            .loops = s->manifest->schema.undirected ? &s->loops : NULL};
  EP_TRY(ep_store_read(s->device, stored, s->manifest->schema.columns[c].type.kind, s->records, &column.values));
  return ep_save_column(s->graph->job, &s->writer, &column);
}

static ep_status save_attribute(saver *s, uint32_t c) {
  const ep_range mine = ep_even_share(s->comm, s->graph->vertices);
  uint64_t starts[EP_MOST_FILLINGS + 1], *numbers;
  for (uint64_t k = 0; k <= s->writer.shards; k++) starts[k] = mine.count * k / s->writer.shards;
  EP_TRY(EP_SCRATCH(s->device, numbers, mine.count));
  EP_TRY(ep_run_count_up(s->device, mine.count, &(ep_count_up_args){.wide = numbers, .first = mine.first}));
  ep_saved_column column = {c, .count = mine.count, .starts = starts, .digest_keys = numbers};
  EP_TRY(ep_collect_attribute(s->comm, &s->graph->attributes, c - s->manifest->schema.column_count, s->graph->vertices,
                              &column.values));
  return ep_save_column(s->graph->job, &s->writer, &column);
}

static ep_status save_column(saver *s, uint32_t c) {
  return ep_is_attribute(s->manifest, c) ? save_attribute(s, c) : save_edge_column(s, c);
}

// Writing decides the encodings. A checkpoint's bind no one, so it takes those that cost least.
static ep_status copy_schema(saver *s) {
  ep_schema *schema = &s->manifest->schema;
  enum { REPEATED = 1, FILLED = 2, CHANGED = 4 };
  const ep_stored_column *stored = s->graph->store.columns;
  uint64_t *repeats;
  EP_TRY(EP_LASTING(s->device, schema->columns, schema->column_count));
  EP_TRY(EP_HOST_SCRATCH(s->device, repeats, schema->column_count));
  for (uint32_t c = 0; c < schema->column_count; c++)
    repeats[c] =
        (stored[c].repeated ? REPEATED : 0) | (stored[c].filled ? FILLED : 0) | (stored[c].changed ? CHANGED : 0);
  EP_TRY(ep_reduce(s->comm, repeats, schema->column_count, EP_REDUCE_OR));
  for (uint32_t c = 0; c < schema->column_count; c++) {
    schema->columns[c] = s->graph->schema->columns[c];
    schema->columns[c].changed |= (repeats[c] & CHANGED) != 0;
    schema->columns[c].repeated |= (repeats[c] & (REPEATED | CHANGED)) != 0;
    schema->columns[c].filled |= (repeats[c] & (FILLED | CHANGED)) == FILLED;
  }
  ep_schema *attributes = &s->manifest->attributes;
  EP_TRY(EP_LASTING(s->device, attributes->columns, attributes->column_count));
  for (uint32_t c = 0; c < attributes->column_count; c++)
    attributes->columns[c] = s->graph->attributes.schema->columns[c];
  for (uint32_t c = 0; c < ep_all_columns(s->manifest) && s->manifest->resume.columns; c++)
    ep_spec_of(s->manifest, c)->encoding = EP_UNDECIDED;
  return EP_OK;
}

static ep_status save(saver *s, ep_further_arrays further, ep_destination destination) {
  ep_manifest *m = s->manifest;
  const uint64_t parts = 2 + (uint64_t)ep_all_columns(m);
  EP_TRY(copy_schema(s));
  EP_TRY(EP_LASTING(s->device, m->summaries, m->schema.column_count));
  EP_TRY(EP_LASTING(s->device, m->attribute_summaries, m->attributes.column_count));
  EP_TRY(ep_writer_start(&s->writer, s->graph->job, destination.folder, destination.single_file, m));
  EP_TRY(divide_edges(s));
  if (m->schema.undirected) {
    EP_TRY(ep_select_loops(s->device, s->keys, s->records.count, &s->loops));
    m->loops = s->loops.count;
    EP_TRY(ep_reduce(s->comm, &m->loops, 1, EP_REDUCE_SUM));
  }
  s->digest_keys = s->keys;
  if (ep_has_parallel_edges(&m->schema))
    EP_TRY(ep_tell_repeats_apart(s->device, s->keys, s->records.count, &(ep_repeat_walk){0}, &s->digest_keys));
  ep_progress progress = ep_start_progress(s->graph->job, "writing", "values");
  for (uint32_t part = 0; part < parts; part++) {
    const ep_scratch_mark mark = ep_mark_scratch(s->device);
    EP_TRY(part == 0 ? save_structure(s) : part == 1 ? save_ids(s, destination.continued) : save_column(s, part - 2));
    EP_TRY(ep_lap(s->graph->job, EP_PHASE_write));
    ep_show_progress(&progress, m->edges * ep_max(part, 1), part + 1, parts);
    ep_rewind_scratch(s->device, mark);
  }
  if (further.write) EP_TRY(further.write(&s->writer, further.context));
  EP_TRY(ep_reduce(s->comm, &m->digest, 1, EP_REDUCE_SUM));
  return ep_writer_finish(&s->writer);
}

ep_status ep_save_graph(const ep_graph *graph, const ep_packed_edges *edges, ep_further_arrays further,
                        ep_destination destination, ep_manifest *manifest) {
  saver s = {.graph = graph,
             .comm = &graph->job->comm,
             .device = &graph->job->device,
             .manifest = manifest,
             .keys = edges->keys,
             .records = edges->records};
  manifest->schema = *graph->schema;
  manifest->attributes = *graph->attributes.schema;
  manifest->erased = graph->erased_count;
  manifest->edges = edges->total;
  manifest->vertices = graph->vertices;
  manifest->watermark = graph->watermark;
  manifest->digest = 0;
  const mode_t usual = umask(077); // HDF5 takes no mode for the files that it makes
  if (!destination.is_private) (void)umask(usual);
  const ep_status status = save(&s, further, destination);
  (void)umask(usual);
  ep_writer_free(&s.writer);
  return status;
}
