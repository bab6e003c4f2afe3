#include "src/snapshot/save.h"

#include <sys/stat.h>

#include "io/snapshot/loops.h"
#include "kernels/array/steps.h"
#include "kernels/multigraph/parallel.h"
#include "kernels/query/csr_steps.h"
#include "src/job/progress.h"
#include "src/snapshot/categories.h"
#include "src/snapshot/ids.h"
#include "src/snapshot/summary.h"

enum { VALUES_AT_ONCE = 1 << 25 };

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
  ep_dictionary numbers;                 // of the column being written, if it is asked to have one and isn't strings
  ep_map codes;                          // of the column being written
} saver;

// An element for each shard, from those of this rank's, in lasting memory.
static ep_status tabulate(saver *s, const void *mine, uint64_t bytes, void *pointer) {
  uint8_t *all, *kept;
  bytes *= s->writer.shards;
  EP_TRY(ep_allgather(s->comm, &all, mine, bytes));
  EP_TRY(EP_LASTING(s->device, kept, bytes * (uint64_t)s->comm->size));
  memcpy(kept, all, bytes * (uint64_t)s->comm->size);
  memcpy(pointer, &kept, sizeof kept);
  return EP_OK;
}

static ep_placement by_edges(const saver *s) {
  return (ep_placement){.starts = s->starts};
}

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
  EP_TRY(tabulate(s, first_keys, sizeof *first_keys, &s->manifest->shards.first_keys));
  return tabulate(s, counts, sizeof *counts, &s->manifest->shards.edges);
}

static ep_status save_ids(saver *s, const ep_manifest *replaced) {
  uint64_t counts[EP_MOST_FILLINGS];
  EP_TRY(ep_save_ids(s->graph, replaced, &s->writer, counts));
  return tabulate(s, counts, sizeof *counts, &s->manifest->shards.vertices);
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
  EP_TRY(ep_run_split_key(s->device, count, &(ep_csr_args){.keys = s->keys, .dsts = indices, .stride = 1}));
  EP_TRY(ep_lap(s->graph->job, EP_PHASE_summarize));
  EP_TRY(ep_write_array(&s->writer, (ep_placement){.starts = first_rows}, "/edges/indptr", EP_I64, indptr, rows));
  return ep_write_array(&s->writer, by_edges(s), "/edges/indices", EP_I64, indices, count);
}

static ep_status save_statistics(saver *s, uint32_t c, ep_column values) {
  const ep_column_spec *spec = &s->manifest->schema.columns[c];
  ep_column_summary *summary = &s->manifest->summaries[c];
  ep_stats *groups, shards[EP_MOST_FILLINGS];
  ep_extremes extremes = {0};
  uint64_t *words, first_words[EP_MOST_FILLINGS + 1] = {0};
  EP_TRY(EP_SCRATCH(s->device, words, (s->records.count / EP_ROW_GROUP + s->writer.shards) * EP_STATS_WORDS));
  for (uint64_t k = 0; k < s->writer.shards; k++) {
    const uint64_t first = s->starts[k], count = s->starts[k + 1] - first,
                   size = ep_ceil_div(count, EP_ROW_GROUP) * EP_STATS_WORDS;
    shards[k] = ep_no_stats();
    EP_TRY(ep_summarize(s->device, spec, s->digest_keys + first, ep_column_from(values, first), count, &groups,
                        &shards[k], &extremes, &s->manifest->digest));
    EP_TRY(ep_copy(s->device, words + first_words[k], groups, size * sizeof *words));
    first_words[k + 1] = first_words[k] + size;
  }
  EP_TRY(tabulate(s, shards, sizeof *shards, &summary->shards));
  EP_TRY(ep_merge_extremes(s->comm, &extremes));
  summary->least = extremes.least;
  summary->greatest = extremes.greatest;
  return ep_write_array(&s->writer, (ep_placement){.starts = first_words},
                        ep_column_path("/shards/row_groups", spec->name, "").text, EP_U64, words,
                        first_words[s->writer.shards]);
}

static ep_status save_loop_statistics(saver *s, uint32_t c, ep_column values) {
  const ep_kind kind = s->manifest->schema.columns[c].type.kind;
  ep_stats mine = ep_no_stats(), *all, *whole = &s->manifest->summaries[c].loops;
  EP_TRY(ep_add_loop_stats(s->device, kind, values, s->loops, &mine));
  EP_TRY(EP_ALLGATHER(s->comm, all, &mine));
  *whole = ep_no_stats();
  for (int r = 0; r < s->comm->size; r++) ep_merge_stats(kind, whole, &all[r]);
  return EP_OK;
}

// For a column that isn't strings, whose stored values are not codes yet. A null flag reads as "only look up".
static ep_status encode_values(saver *s, ep_column values) {
  ep_dictionary *dictionary = &s->numbers;
  ep_dictionary_free(s->device, dictionary);
  *dictionary = ep_dictionary_make();
  for (uint64_t first = 0; first < s->records.count; first += VALUES_AT_ONCE) {
    const ep_scratch_mark mark = ep_mark_scratch(s->device);
    const ep_key_batch batch = {
        {.cells = values.cells + first}, values.nulls + first, ep_min(VALUES_AT_ONCE, s->records.count - first)};
    ep_number_args a = {.wide = batch.keys.cells};
    EP_TRY(EP_SCRATCH(s->device, a.narrow, batch.count));
    EP_TRY(ep_dictionary_encode(s->device, dictionary, batch, a.narrow, &(ep_selection){0}));
    EP_TRY(ep_run_widen_number(s->device, batch.count, &a));
    ep_rewind_scratch(s->device, mark);
  }
  return EP_OK;
}

// A run that goes on from one shard into the next is one run.
static ep_status count_runs(saver *s, const uint64_t *codes, uint64_t *runs) {
  struct ends {
    uint64_t runs, first, last;
  } mine = {0}, *all;
  EP_TRY(ep_map_count_runs(s->device, &s->codes, &mine.runs));
  if (mine.runs) EP_TRY(ep_fetch(s->device, &mine.first, codes, sizeof *codes));
  if (mine.runs) EP_TRY(ep_fetch(s->device, &mine.last, codes + s->codes.count - 1, sizeof *codes));
  EP_TRY(EP_ALLGATHER(s->comm, all, &mine));
  uint64_t last = UINT64_MAX;
  for (const struct ends *e = all; e < all + s->comm->size; e++) {
    if (e->runs == 0) continue;
    *runs += e->runs - (e->first == last);
    last = e->last;
  }
  return EP_OK;
}

// Takes the column's codes in edge order, with null after the last.
static ep_status take_codes(saver *s, uint32_t c, ep_column values, const uint32_t *replacements, uint64_t count) {
  const bool strings = s->manifest->schema.columns[c].type.kind == EP_STRING;
  return ep_map_assign(s->device, &s->codes, count + 1,
                       strings ? ep_view_map(&s->graph->store.columns[c].codes) : ep_view_cells(values.cells),
                       strings ? s->records : (ep_selection){.count = s->records.count}, replacements, values.nulls,
                       (uint32_t)count);
}

static ep_status merge_categories(saver *s, uint32_t c, ep_column values, uint64_t most, ep_categories *categories) {
  const ep_dictionary *mine =
      s->manifest->schema.columns[c].type.kind == EP_STRING ? &s->graph->store.columns[c].strings : &s->numbers;
  uint64_t largest = mine->count, *counts;
  EP_TRY(ep_reduce(s->comm, &largest, 1, EP_REDUCE_MAX));
  if (largest > most) return EP_OK;
  EP_TRY(take_codes(s, c, values, NULL, mine->count));
  EP_TRY(ep_map_count_codes(s->device, &s->codes, mine->count + 1, &counts));
  return ep_merge_dictionaries(s->comm, mine, counts, s->manifest->schema.columns[c].type.kind, most, categories);
}

// This rank's codes are replaced by those of the merged dictionary.
static ep_status save_codes(saver *s, uint32_t c, ep_column values, const ep_categories *categories) {
  const ep_column_spec *spec = &s->manifest->schema.columns[c];
  const ep_selection all = {.count = s->records.count};
  const ep_placement placement = categories->is_spread ? EP_IN_SHARDS : EP_IN_INDEX;
  ep_code_args a = {.category_count = categories->total};
  EP_TRY(take_codes(s, c, values, categories->map, categories->total));
  EP_TRY(ep_map_cells(s->device, ep_view_map(&s->codes), all, &a.codes));
  EP_TRY(count_runs(s, a.codes, &s->manifest->summaries[c].runs));
  EP_TRY(ep_run_null_code_to_file(s->device, all.count, &a));
  EP_TRY(ep_write_array(&s->writer, by_edges(s), ep_column_path("/edges/columns", spec->name, "/codes").text, EP_I32,
                        a.codes, all.count));
  if (s->manifest->loops) {
    EP_TRY(EP_GATHER(s->device, a.codes, a.codes, s->loops));
    EP_TRY(ep_write_array(&s->writer, EP_IN_SHARDS, ep_column_path("/shards/dictionaries", spec->name, "/loops").text,
                          EP_I32, a.codes, s->loops.count));
  }
  EP_TRY(ep_write_array(&s->writer, placement, ep_column_path("/shards/dictionaries", spec->name, "/counts").text,
                        EP_I64, categories->counts, categories->count));
  return ep_write_plain(&s->writer, placement, ep_column_path("/edges/columns", spec->name, "/categories").text,
                        spec->type.kind, categories->values, categories->count);
}

static ep_status save_column(saver *s, uint32_t c) {
  ep_column_spec *spec = &s->manifest->schema.columns[c];
  const ep_stored_column *stored = &s->graph->store.columns[c];
  const ep_kind kind = spec->type.kind;
  const ep_path group = ep_column_path("/edges/columns", spec->name, "");
  ep_column values;
  EP_TRY(ep_store_read(s->device, stored, kind, s->records, &values));
  EP_TRY(save_statistics(s, c, values));
  if (s->manifest->schema.undirected) EP_TRY(save_loop_statistics(s, c, values));

  ep_categories categories = {0};
  const bool asked = spec->encoding == EP_DICTIONARY;
  if (asked && kind != EP_STRING) EP_TRY(encode_values(s, values));
  if (asked || (kind == EP_STRING && spec->encoding == EP_UNDECIDED))
    EP_TRY(merge_categories(s, c, values, asked ? INT32_MAX : EP_MAX_AUTOMATIC_CATEGORIES, &categories));
  if (asked && !categories.map)
    return EP_FAIL(
        s->device->error,
        "column '%s' has more than 2,147,483,647 distinct values, the limit of a dictionary; ingest it without one",
        spec->name);
  EP_TRY(ep_lap(s->graph->job, EP_PHASE_summarize));
  spec->encoding = categories.map ? EP_DICTIONARY : EP_PLAIN;
  if (!categories.map) return ep_write_plain(&s->writer, by_edges(s), group.text, kind, values, s->records.count);
  return save_codes(s, c, values, &categories);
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
    schema->columns[c].changed = repeats[c] & CHANGED;
    schema->columns[c].repeated |= (repeats[c] & (REPEATED | CHANGED)) != 0;
    schema->columns[c].filled |= (repeats[c] & (FILLED | CHANGED)) == FILLED;
    if (s->manifest->resume.columns) schema->columns[c].encoding = EP_UNDECIDED;
  }
  return EP_OK;
}

static ep_status save(saver *s, ep_further_arrays further, ep_destination destination) {
  ep_manifest *m = s->manifest;
  const uint64_t parts = 2 + (uint64_t)m->schema.column_count;
  EP_TRY(copy_schema(s));
  EP_TRY(EP_LASTING(s->device, m->summaries, m->schema.column_count));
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
  EP_TRY(further.write(&s->writer, further.context));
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
             .records = edges->records,
             .numbers = ep_dictionary_make(),
             .codes = EP_EMPTY_MAP};
  manifest->schema = *graph->schema;
  manifest->edges = edges->total;
  manifest->vertices = graph->vertices;
  manifest->watermark = graph->watermark;
  manifest->digest = 0;
  const mode_t usual = umask(077); // HDF5 takes no mode for the files that it makes
  if (!destination.is_private) (void)umask(usual);
  const ep_status status = save(&s, further, destination);
  (void)umask(usual);
  ep_dictionary_free(s.device, &s.numbers);
  ep_writer_free(&s.writer);
  ep_buffer_free(s.device, &s.codes.memory);
  return status;
}
