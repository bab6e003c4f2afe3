#include "io/input/parquet/split.h"

// A page's strings and runs are listed beside its bytes. Pages that begin outside the split are read too.
enum { LISTED_BYTES = 8, DECODED_BYTES = 10, LARGEST_USUAL_PAGE = 4 << 20, SMALLEST_BUFFER = 1 << 16 };

// The footer may overstate a chunk, and the buffer can grow if it understates one.
static uint64_t chunk_bytes(const ep_parquet_file *file, uint64_t group, uint64_t column) {
  const ep_parquet_chunk *chunk = ep_chunk_of(file, group, column);
  return ep_min(chunk->plain_bytes, 64 * (chunk->end - chunk->start));
}

uint64_t ep_row_bytes(const ep_split_reader *r, uint64_t group) {
  uint64_t bytes = 1;
  for (uint64_t c = 0; c < r->file->column_count; c++)
    if (r->uses[c]) bytes += DECODED_BYTES + chunk_bytes(r->file, group, c) / ep_rows_of_group(r->file, group);
  return bytes;
}

// The split's rows in a group, counted from that one's first.
static ep_stretch rows_in_group(const ep_parquet_split *s, uint64_t group) {
  const uint64_t *borders = s->reader->file->first_rows + group, first = ep_max(s->rows.first, borders[0]);
  return (ep_stretch){first - borders[0], ep_min(s->rows.first + s->rows.count, borders[1]) - first};
}

static uint64_t first_group(const ep_parquet_split *s) {
  return ep_group_of_row(s->reader->file, s->rows.first);
}
static uint64_t count_groups(const ep_parquet_split *s) {
  return s->rows.count ? ep_group_of_row(s->reader->file, s->rows.first + s->rows.count - 1) + 1 - first_group(s) : 0;
}

static uint64_t expected_bytes(const ep_parquet_split *s) {
  const ep_parquet_file *file = s->reader->file;
  uint64_t bytes = 0;
  for (uint64_t group = first_group(s), end = group + count_groups(s); group < end; group++) {
    const uint64_t rows = rows_in_group(s, group).count, all = ep_rows_of_group(file, group);
    for (uint64_t c = 0; c < file->column_count; c++) {
      if (!s->reader->uses[c]) continue;
      const uint64_t whole = chunk_bytes(file, group, c);
      bytes += ep_min(whole, whole / all * rows + rows + LARGEST_USUAL_PAGE) + LISTED_BYTES * rows;
    }
  }
  return bytes + bytes / 4 + SMALLEST_BUFFER;
}

static ep_bytes *pages_of_chunk(const ep_split_reader *r, uint64_t chunk) {
  return (ep_bytes *)r->chunks.data + chunk;
}
static ep_listed_page *pages_of(const ep_parquet_split *s) {
  return (ep_listed_page *)s->pages.data;
}

// Only the first group can go on from a cursor, and only the last leaves one that is of use.
static ep_status list_chunk(void *split, uint64_t chunk, int thread, ep_error *error) {
  const ep_parquet_split *s = split;
  ep_split_reader *r = s->reader;
  const uint64_t groups = ep_max(count_groups(s), 1), column = chunk / groups, group = first_group(s) + chunk % groups;
  const ep_stretch rows = rows_in_group(s, group);
  ep_page_cursor fresh = {0};
  pages_of_chunk(r, chunk)->size = 0;
  if (!r->uses[column]) return EP_OK;
  return ep_list_pages(r->file, group, column, rows.first, rows.first + rows.count,
                       chunk % groups ? &fresh : &r->cursors[column], &r->workers[thread].spare,
                       pages_of_chunk(r, chunk), error);
}

static bool has_codes(const ep_parquet_page *page) {
  return page->type != EP_PQ_DICTIONARY_PAGE &&
         (page->encoding == EP_PQ_RLE_DICTIONARY || page->encoding == EP_PQ_PLAIN_DICTIONARY);
}

static ep_status list_pages(ep_parquet_split *s, ep_error *error) {
  ep_split_reader *r = s->reader;
  const uint64_t chunks = count_groups(s) * r->file->column_count;
  EP_TRY(ep_reserve_members(&r->chunks, chunks, error));
  EP_TRY(ep_run_tasks(r->threads, chunks, list_chunk, s, error));
  s->pages.size = 0;
  for (uint64_t chunk = 0, count = 0; chunk < chunks; chunk++) {
    const ep_parquet_page *pages = (const ep_parquet_page *)pages_of_chunk(r, chunk)->data;
    const uint64_t first = count;
    for (uint64_t k = 0; k < pages_of_chunk(r, chunk)->size / sizeof *pages; k++, count++) {
      const uint64_t dictionary = pages->type == EP_PQ_DICTIONARY_PAGE ? first : UINT64_MAX;
      ep_append_bytes(&s->pages, &(ep_listed_page){.page = pages[k], .dictionary = dictionary}, sizeof(ep_listed_page));
      EP_TRY(ep_check_bytes(&s->pages, error));
      if (has_codes(&pages[k]) && dictionary != UINT64_MAX) pages_of(s)[dictionary].has_codes = true;
    }
  }
  return EP_OK;
}

typedef struct {
  ep_parquet_split *split;
  int thread;
  const ep_parquet_column *column;
  const ep_parquet_page *page;
  ep_byte_reader contents;
  ep_bytes *spare;
  ep_error *error;
} page_work;

static ep_status put(const page_work *w, const void *data, uint64_t size, uint64_t *offset) {
  return ep_put_upload(&w->split->uploads, w->thread, data, size, offset, w->error);
}

static ep_status put_plain(page_work *w, uint32_t encoding, ep_stretch wanted, ep_page_part *part) {
  ep_plain_room *room = &w->split->reader->workers[w->thread].plain;
  const ep_host_values v = ep_read_plain_values(w->column, encoding, &w->contents, w->page->values, wanted, room);
  if (ep_has_run_out(room)) return EP_OUT_OF_HOST_MEMORY(w->error);
  if (w->contents.is_broken) return EP_OK;
  part->first_value = v.first;
  part->plain.count = v.first + wanted.count;
  EP_TRY(put(w, v.values, v.values_size, &part->plain.values));
  return v.strings ? put(w, v.strings, v.strings_size, &part->plain.strings) : EP_OK;
}

// Booleans in runs are codes too, in a dictionary of false and true.
static ep_status put_codes(page_work *w, ep_stretch values, ep_page_part *part) {
  ep_byte_reader *r = &w->contents;
  const bool is_bool = w->page->encoding == EP_PQ_RLE;
  const uint8_t *lead = ep_take_bytes(r, is_bool ? sizeof(uint32_t) : 1);
  part->has_codes = true;
  part->first_value = values.first;
  part->code_bits = is_bool || !lead ? 1 : *lead;
  r->is_broken |= part->code_bits > 32 || (is_bool && w->column->physical != EP_PQ_BOOLEAN);
  ep_list_runs(r, part->code_bits, values, w->spare);
  EP_TRY(ep_check_bytes(w->spare, w->error));
  if (r->is_broken) return EP_OK;
  part->run_count = w->spare->size / sizeof(ep_code_run);
  part->plain.count = is_bool ? 2 : 0;
  if (is_bool) EP_TRY(put(w, &(uint8_t){2}, 1, &part->plain.values));
  EP_TRY(put(w, w->spare->data, w->spare->size, &part->runs));
  return put(w, r->at, (uint64_t)(r->end - r->at), &part->codes);
}

static ep_status put_levels(page_work *w, ep_stretch rows, ep_stretch *values, ep_page_part *part) {
  ep_byte_reader *r = &w->contents;
  const ep_parquet_page *page = w->page;
  const uint32_t most = w->column->most_level;
  uint64_t size = page->level_bytes;
  *values = rows;
  w->spare->size = 0;
  ep_take_bytes(r, page->repetition_bytes);
  if (most && page->level_encoding == EP_PQ_BIT_PACKED) {
    *values = ep_read_packed_levels(r, most, page->values, rows, w->spare);
  } else {
    const uint8_t *length = most && page->type == EP_PQ_DATA_PAGE ? ep_take_bytes(r, sizeof(uint32_t)) : NULL;
    if (length) size = (uint32_t)ep_load64(length);
    const uint8_t *levels = ep_take_bytes(r, size);
    ep_byte_reader own = {levels, r->at, most && page->level_encoding != EP_PQ_RLE};
    if (most && levels) *values = ep_read_levels(&own, most, rows, w->spare);
    r->is_broken |= own.is_broken;
  }
  EP_TRY(ep_check_bytes(w->spare, w->error));
  return w->spare->size ? put(w, w->spare->data, w->spare->size, &part->levels) : EP_OK;
}

static ep_status put_data(page_work *w, ep_stretch in_group, ep_page_part *part) {
  const ep_parquet_page *page = w->page;
  const uint64_t first = ep_max(in_group.first, page->first_row),
                 end = ep_min(in_group.first + in_group.count, page->first_row + page->values);
  ep_stretch values;
  part->first_row = w->split->reader->file->first_rows[page->group] + first - w->split->rows.first;
  EP_TRY(put_levels(w, (ep_stretch){first - page->first_row, end - first}, &values, part));
  if (!values.count || w->contents.is_broken) return EP_OK;
  return has_codes(page) || page->encoding == EP_PQ_RLE ? put_codes(w, values, part)
                                                        : put_plain(w, page->encoding, values, part);
}

static ep_status read_page(void *split, uint64_t k, int thread, ep_error *error) {
  ep_parquet_split *s = split;
  ep_split_reader *r = s->reader;
  ep_listed_page *listed = &pages_of(s)[k];
  const ep_parquet_page *page = &listed->page;
  const ep_stretch in_group = rows_in_group(s, page->group);
  const bool is_dictionary = page->type == EP_PQ_DICTIONARY_PAGE, begins_here = page->first_row >= in_group.first;
  page_work w = {s, thread, &r->file->columns[page->column], page, .spare = &r->workers[thread].spare, .error = error};
  listed->part = (ep_page_part){0};
  if (r->team.is_cancelled) return EP_FAIL(error, "reading %s was cancelled", r->file->name);
  if (is_dictionary && !listed->has_codes && !begins_here) return EP_OK;
  EP_TRY(ep_read_page(r->file, page, &r->workers[thread].reader, &w.contents, &listed->hash, error));
  if (!begins_here || r->uses[page->column] != EP_READ) listed->hash = 0;
  if (!is_dictionary) EP_TRY(put_data(&w, in_group, &listed->part));
  w.contents.is_broken |= is_dictionary && page->encoding != EP_PQ_PLAIN && page->encoding != EP_PQ_PLAIN_DICTIONARY;
  if (is_dictionary && listed->has_codes)
    EP_TRY(put_plain(&w, EP_PQ_PLAIN, (ep_stretch){0, page->values}, &listed->part));
  if (!w.contents.is_broken) return EP_OK;
  return ep_damaged_page(r->file, page,
                         page->encoding > EP_PQ_SPLIT_BYTES ? "has an encoding that edgepack doesn't know"
                         : page->encoding == EP_PQ_DELTA_STRINGS
                             ? "has values that make no sense, or that pass the limit of 512 MiB"
                             : "has values that make no sense, or too few",
                         error);
}

static ep_status read_pages(ep_parquet_split *s, ep_error *error) {
  const ep_split_reader *r = s->reader;
  ep_start_uploads(&s->uploads, r->device, s->bytes, EP_CONSTANT_ROOM, s->staging->data, r->threads);
  EP_TRY(ep_run_tasks(r->threads, s->pages.size / sizeof(ep_listed_page), read_page, s, error));
  return ep_finish_uploads(&s->uploads, error);
}

static ep_status read_split(void *split, uint64_t task, int thread, ep_error *error) {
  (void)task, (void)thread;
  EP_TRY(list_pages(split, error));
  return read_pages(split, error);
}

ep_status ep_start_split(ep_split_reader *r, ep_stretch rows, ep_buffer *bytes, ep_buffer *staging,
                         ep_parquet_split *s) {
  ep_device *device = r->device;
  *s = (ep_parquet_split){r, rows, bytes, staging, .pages = s->pages};
  EP_TRY(ep_wait(device)); // kernels may still be reading this buffer
  EP_TRY(ep_buffer_reserve(device, bytes, expected_bytes(s) + EP_CONSTANT_ROOM, 0));
  if (device->is_gpu) EP_TRY(ep_buffer_reserve(device, staging, (uint64_t)r->threads * EP_UPLOAD_WINDOW_BYTES, 0));
  ep_team_start(&r->team, 1, 1, read_split, s);
  return EP_OK;
}

ep_status ep_wait_for_split(ep_parquet_split *s) {
  ep_device *device = s->reader->device;
  EP_TRY(ep_team_wait(&s->reader->team, device->error));
  while (s->uploads.used > s->uploads.room) {
    EP_TRY(ep_buffer_reserve(device, s->bytes, s->uploads.used + s->uploads.used / 4 + EP_CONSTANT_ROOM, 0));
    EP_TRY(read_pages(s, device->error));
  }
  for (uint64_t k = 0; k < s->pages.size / sizeof(ep_listed_page); k++) {
    ep_listed_page *listed = &pages_of(s)[k];
    s->fingerprint += listed->hash;
    if (has_codes(&listed->page) && listed->dictionary != UINT64_MAX)
      listed->part.plain = pages_of(s)[listed->dictionary].part.plain;
  }
  return EP_OK;
}

void ep_free_split_reader(ep_split_reader *r) {
  ep_team_cancel(&r->team);
  ep_free_with_members(&r->chunks);
  for (int k = 0; k < r->threads; k++) {
    ep_free_page_reader(&r->workers[k].reader);
    ep_free_plain_room(&r->workers[k].plain);
    ep_free_bytes(&r->workers[k].spare);
  }
}
