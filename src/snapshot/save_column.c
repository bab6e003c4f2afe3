#include "src/snapshot/save_column.h"

#include "io/snapshot/loops.h"
#include "src/snapshot/categories.h"
#include "src/snapshot/summary.h"

enum { VALUES_AT_ONCE = 1 << 25 };

typedef struct {
  ep_saved_column rows;
  ep_writer *writer;
  ep_comm *comm;
  ep_device *device;
  ep_column_spec *spec;
  ep_column_summary *summary;
  const ep_column_homes *homes;
  ep_dictionary own;   // unless the store has one
  uint32_t *own_codes; // by row
  ep_map codes;
} saver;

static ep_placement by_rows(const saver *s) {
  return (ep_placement){.starts = s->rows.starts};
}

static ep_status save_statistics(saver *s) {
  const ep_saved_column *rows = &s->rows;
  ep_manifest *m = s->writer->manifest;
  ep_stats *groups, shards[EP_MOST_FILLINGS];
  ep_extremes extremes = {0};
  uint64_t *words, first_words[EP_MOST_FILLINGS + 1] = {0};
  EP_TRY(EP_SCRATCH(s->device, words, (rows->count / EP_ROW_GROUP + s->writer->shards) * EP_STATS_WORDS));
  for (uint64_t k = 0; k < s->writer->shards; k++) {
    const uint64_t first = rows->starts[k], count = rows->starts[k + 1] - first,
                   size = ep_ceil_div(count, EP_ROW_GROUP) * EP_STATS_WORDS;
    shards[k] = ep_no_stats();
    EP_TRY(ep_summarize(s->device, m, rows->number, rows->digest_keys + first, ep_column_from(rows->values, first),
                        count, &groups, &shards[k], &extremes, &m->digest));
    EP_TRY(ep_copy(s->device, words + first_words[k], groups, size * sizeof *words));
    first_words[k + 1] = first_words[k] + size;
  }
  EP_TRY(ep_tabulate(s->writer, shards, sizeof *shards, &s->summary->shards));
  EP_TRY(ep_merge_extremes(s->comm, &extremes));
  s->summary->least = extremes.least;
  s->summary->greatest = extremes.greatest;
  return ep_write_array(s->writer, (ep_placement){.starts = first_words},
                        ep_column_path(s->homes->row_groups, s->spec->name, "").text, EP_U64, words,
                        first_words[s->writer->shards]);
}

static ep_status save_loop_statistics(saver *s) {
  const ep_kind kind = s->spec->type.kind;
  ep_stats mine = ep_no_stats(), *all, *whole = &s->summary->loops;
  EP_TRY(ep_add_loop_stats(s->device, kind, s->rows.values, *s->rows.loops, &mine));
  EP_TRY(EP_ALLGATHER(s->comm, all, &mine));
  *whole = ep_no_stats();
  for (int r = 0; r < s->comm->size; r++) ep_merge_stats(kind, whole, &all[r]);
  return EP_OK;
}

static bool has_stored_codes(const saver *s) {
  return s->rows.stored && s->spec->type.kind == EP_STRING;
}

// It gives up once there are more than `most` distinct values. A null flag reads as "only look up".
static ep_status encode_values(saver *s, uint64_t most) {
  EP_TRY(EP_SCRATCH(s->device, s->own_codes, s->rows.count));
  for (uint64_t first = 0; first < s->rows.count && s->own.count <= most; first += VALUES_AT_ONCE) {
    const ep_scratch_mark mark = ep_mark_scratch(s->device);
    const ep_column values = ep_column_from(s->rows.values, first);
    const ep_key_batch batch = {
        {values.cells, NULL, values.bytes}, values.nulls, ep_min(VALUES_AT_ONCE, s->rows.count - first)};
    EP_TRY(ep_dictionary_encode(s->device, &s->own, batch, s->own_codes + first, &(ep_selection){0}));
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

// Takes the column's codes in the order of its rows, with null after the last.
static ep_status take_codes(saver *s, const uint32_t *replacements, uint64_t count) {
  const ep_saved_column *rows = &s->rows;
  return ep_map_assign(s->device, &s->codes, count + 1,
                       has_stored_codes(s) ? ep_view_map(&rows->stored->codes)
                                           : (ep_map_view){(uint8_t *)s->own_codes, 32},
                       has_stored_codes(s) ? rows->records : (ep_selection){.count = rows->count}, replacements,
                       rows->values.nulls, (uint32_t)count);
}

static ep_status merge_categories(saver *s, uint64_t most, ep_categories *categories) {
  const ep_dictionary *mine = has_stored_codes(s) ? &s->rows.stored->strings : &s->own;
  if (!has_stored_codes(s)) EP_TRY(encode_values(s, most));
  uint64_t largest = mine->count, *counts;
  EP_TRY(ep_reduce(s->comm, &largest, 1, EP_REDUCE_MAX));
  if (largest > most) return EP_OK;
  EP_TRY(take_codes(s, NULL, mine->count));
  EP_TRY(ep_map_count_codes(s->device, &s->codes, mine->count + 1, &counts));
  return ep_merge_dictionaries(s->comm, mine, counts, s->spec->type.kind, most, categories);
}

// This rank's codes are replaced by those of the merged dictionary.
static ep_status save_codes(saver *s, const ep_categories *categories) {
  const char *name = s->spec->name;
  const ep_selection all = {.count = s->rows.count}, *loops = s->rows.loops;
  const ep_placement placement = categories->is_spread ? EP_IN_SHARDS : EP_IN_INDEX;
  ep_code_args a = {.category_count = categories->total};
  EP_TRY(take_codes(s, categories->map, categories->total));
  EP_TRY(ep_map_cells(s->device, ep_view_map(&s->codes), all, &a.codes));
  EP_TRY(count_runs(s, a.codes, &s->summary->runs));
  EP_TRY(ep_run_null_code_to_file(s->device, all.count, &a));
  EP_TRY(ep_write_array(s->writer, by_rows(s), ep_column_path(s->homes->columns, name, "/codes").text, EP_I32, a.codes,
                        all.count));
  if (loops && s->writer->manifest->loops) {
    EP_TRY(EP_GATHER(s->device, a.codes, a.codes, *loops));
    EP_TRY(ep_write_array(s->writer, EP_IN_SHARDS, ep_column_path(s->homes->dictionaries, name, "/loops").text, EP_I32,
                          a.codes, loops->count));
  }
  EP_TRY(ep_write_array(s->writer, placement, ep_column_path(s->homes->dictionaries, name, "/counts").text, EP_I64,
                        categories->counts, categories->count));
  return ep_write_plain(s->writer, placement, ep_column_path(s->homes->columns, name, "/categories").text,
                        s->spec->type.kind, categories->values, categories->count);
}

static ep_status save(saver *s, ep_job *job) {
  ep_column_spec *spec = s->spec;
  ep_categories categories = {0};
  const bool asked = spec->encoding == EP_DICTIONARY;
  EP_TRY(save_statistics(s));
  if (s->rows.loops) EP_TRY(save_loop_statistics(s));
  if (asked || (spec->type.kind == EP_STRING && spec->encoding == EP_UNDECIDED))
    EP_TRY(merge_categories(s, asked ? INT32_MAX : EP_MAX_AUTOMATIC_CATEGORIES, &categories));
  if (asked && !categories.map)
    return EP_FAIL(
        s->device->error,
        "column '%s' has more than 2,147,483,647 distinct values, the limit of a dictionary; ingest it without one",
        spec->name);
  EP_TRY(ep_lap(job, EP_PHASE_summarize));
  spec->encoding = categories.map ? EP_DICTIONARY : EP_PLAIN;
  if (categories.map) return save_codes(s, &categories);
  return ep_write_plain(s->writer, by_rows(s), ep_column_path(s->homes->columns, spec->name, "").text, spec->type.kind,
                        s->rows.values, s->rows.count);
}

ep_status ep_save_column(ep_job *job, ep_writer *writer, const ep_saved_column *column) {
  const ep_manifest *m = writer->manifest;
  saver s = {*column,
             writer,
             &job->comm,
             &job->device,
             ep_spec_of(m, column->number),
             ep_summary_of(m, column->number),
             ep_homes_of(m, column->number),
             ep_dictionary_make(),
             NULL,
             EP_EMPTY_MAP};
  const ep_status status = save(&s, job);
  ep_dictionary_free(s.device, &s.own);
  ep_buffer_free(s.device, &s.codes.memory);
  return status;
}
