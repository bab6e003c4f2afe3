// A ds2i collection as edges from terms to documents. Both its files are sequences of little-endian uint32, each led
// by its length. The first sequence of NAME.docs holds only the number of documents.
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "io/input/columnar/splits.h"
#include "io/input/text/sniff.h"

enum { WORDS_AT_ONCE = 1 << 12, FIRST_LIST = 2 * sizeof(uint32_t) };

typedef struct {
  ep_table table;
  ep_input *input; // counts the terms as its matrix's rows
  const char *path;
  FILE *docs, *freqs;
  uint32_t left; // in the current term's list
} collection;

static ep_status cannot_read(const collection *c) {
  return EP_FAIL(c->input->device->error, "cannot read %s: %s", c->path, strerror(errno));
}

static ep_status read_words(const collection *c, FILE *file, uint32_t *words, uint64_t count) {
  if (fread(words, sizeof *words, count, file) == count) return EP_OK;
  if (ferror(file)) return cannot_read(c);
  return EP_FAIL(c->input->device->error, "%s: the .%s file is cut off, with %" PRIu64 " lists begun; copy it again",
                 c->path, file == c->docs ? "docs" : "freqs", c->input->matrix_rows);
}

static bool has_ended(FILE *file) {
  return ungetc(getc(file), file) == EOF && !ferror(file);
}

static ep_status unlike_files(const collection *c) {
  return EP_FAIL(c->input->device->error,
                 "%s: the .docs and .freqs files differ in the length of list %" PRIu64
                 "; they are not of one collection",
                 c->path, c->input->matrix_rows);
}

static ep_status start_list(collection *c) {
  uint32_t length = 0;
  EP_TRY(read_words(c, c->docs, &c->left, 1));
  if (c->freqs) EP_TRY(read_words(c, c->freqs, &length, 1));
  if (c->freqs && length != c->left) return unlike_files(c);
  if (++c->input->matrix_rows > EP_NONE)
    return EP_FAIL(c->input->device->error, "%s has more than 4,294,967,295 terms, which is the limit", c->path);
  return EP_OK;
}

static ep_status read_postings(collection *c, ep_table_rows *rows, uint32_t count) {
  const ep_input *input = c->input;
  uint32_t documents[WORDS_AT_ONCE], frequencies[WORDS_AT_ONCE];
  uint64_t *cells = rows->cells + rows->count;
  EP_TRY(read_words(c, c->docs, documents, count));
  if (c->freqs) EP_TRY(read_words(c, c->freqs, frequencies, count));
  for (uint32_t k = 0; k < count; k++) {
    if (documents[k] >= input->matrix_columns)
      return EP_FAIL(input->device->error,
                     "%s: term %" PRIu64 " lists document %u, but the collection declares %" PRIu64 " documents",
                     c->path, input->matrix_rows - 1, documents[k], input->matrix_columns);
    cells[k] = input->matrix_rows - 1;
    cells[rows->room + k] = documents[k];
    if (c->freqs) cells[2 * rows->room + k] = frequencies[k];
  }
  c->left -= count;
  c->table.consumed += count * sizeof *documents;
  rows->count += count;
  return EP_OK;
}

static ep_status read_rows(ep_table *table, ep_table_rows *rows, uint64_t most) {
  collection *c = (collection *)table;
  for (const uint64_t end = rows->count + most; rows->count < end;) {
    if (c->left == 0 && has_ended(c->docs)) return !c->freqs || has_ended(c->freqs) ? EP_OK : unlike_files(c);
    if (c->left == 0) EP_TRY(start_list(c));
    EP_TRY(read_postings(c, rows, (uint32_t)ep_min(ep_min(c->left, WORDS_AT_ONCE), end - rows->count)));
  }
  return EP_OK;
}

static ep_status rewind_lists(ep_table *table) {
  collection *c = (collection *)table;
  c->input->matrix_rows = table->consumed = c->left = 0;
  return fseek(c->docs, FIRST_LIST, SEEK_SET) == 0 && (!c->freqs || fseek(c->freqs, 0, SEEK_SET) == 0) ? EP_OK
                                                                                                       : cannot_read(c);
}

static void close_collection(ep_table *table) {
  collection *c = (collection *)table;
  if (c->docs) (void)fclose(c->docs);
  if (c->freqs) (void)fclose(c->freqs);
  free(c);
}

static ep_status open_collection(ep_input *input, const ep_input_place *place) {
  static const char *const names[] = {"src", "dst", "freq"};
  static const uint8_t kinds[] = {EP_INT64, EP_INT64, EP_INT64};
  ep_error *error = input->device->error;
  const char *path = place->path;
  collection *c = malloc(sizeof *c);
  if (!c) return EP_FAIL(error, "out of host memory while opening %s; ask for more memory", path);
  *c = (collection){.table = {read_rows, rewind_lists, close_collection, names, kinds, .row_bytes = 32},
                    .input = input,
                    .path = path};
  EP_TRY(ep_adopt_table(input, &c->table));

  char freqs_path[PATH_MAX + 8];
  snprintf(freqs_path, sizeof freqs_path, "%.*sfreqs", (int)(strlen(path) - strlen("docs")), path);
  c->docs = fopen(path, "rbe");
  if (!c->docs) return EP_FAIL(error, "cannot open %s: %s", path, strerror(errno));
  c->freqs = fopen(freqs_path, "rbe");
  if (!c->freqs && errno != ENOENT) return EP_FAIL(error, "cannot open %s: %s", freqs_path, strerror(errno));

  uint32_t first[2];
  if (fread(first, sizeof first, 1, c->docs) != 1 || first[0] != 1)
    return EP_FAIL(error,
                   "%s is not a ds2i collection: it doesn't start with the number of documents; if it is text, give it "
                   "another ending",
                   path);
  input->matrix_columns = first[1];
  input->facts.size = input->file->size;
  c->table.column_count = c->freqs ? 3 : 2;
  return ep_preview_table(input);
}

static ep_status describe(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                          ep_dialect *d) {
  (void)options, (void)schema;
  d->has_indices = true;
  return ep_sniff_own_csv(input->device, head, d);
}

const ep_input_format ep_ds2i_format = {
    .ending = ".docs", .companion = ".freqs", .open = open_collection, .describe = describe, EP_TABLE_SPLITS};
