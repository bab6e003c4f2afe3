// A ds2i collection as edges from terms to documents. Both its files are sequences of little-endian uint32, each led
// by its length. The first sequence of NAME.docs holds only the number of documents.
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/input/columnar/table.h"

enum { POSTINGS_AT_ONCE = 1 << 16 };

typedef struct {
  ep_rendered rendered;
  FILE *docs, *freqs;
  bool started;
  uint32_t left; // in the current term's list
} collection;

static ep_status next_word(collection *c, FILE *file, uint32_t *word, ep_error *error) {
  if (fread(word, sizeof *word, 1, file) == 1) return EP_OK;
  if (ferror(file)) return EP_FAIL(error, "cannot read %s: %s", c->rendered.base.name, strerror(errno));
  return EP_FAIL(error, "%s: the .%s file is cut off, with %" PRIu64 " lists begun; copy it again",
                 c->rendered.base.name, file == c->docs ? "docs" : "freqs", c->rendered.matrix_rows);
}

static bool has_ended(FILE *file) {
  return ungetc(getc(file), file) == EOF && !ferror(file);
}

static ep_status unlike_files(const collection *c, ep_error *error) {
  return EP_FAIL(
      error, "%s: the .docs and .freqs files differ in the length of list %" PRIu64 "; they are not of one collection",
      c->rendered.base.name, c->rendered.matrix_rows);
}

static ep_status start_list(collection *c, ep_error *error) {
  uint32_t length = 0;
  EP_TRY(next_word(c, c->docs, &c->left, error));
  if (c->freqs) EP_TRY(next_word(c, c->freqs, &length, error));
  if (c->freqs && length != c->left) return unlike_files(c, error);
  if (++c->rendered.matrix_rows > EP_NONE)
    return EP_FAIL(error, "%s has more than 4,294,967,295 terms, which is the limit", c->rendered.base.name);
  return EP_OK;
}

static void put_number(FILE *out, uint64_t number, char after) {
  ep_put_csv_cell(out, (ep_type){.kind = EP_INT64}, (ep_column){.cells = &number}, 0, (ep_names){0});
  putc_unlocked(after, out);
}

static ep_status render(ep_rendered *rendered, FILE *out, ep_error *error) {
  collection *c = (collection *)rendered;
  if (!c->started) fputs(c->freqs ? "src,dst,freq\n" : "src,dst\n", out);
  c->started = true;
  for (int postings = 0; postings < POSTINGS_AT_ONCE; postings++, c->left--) {
    while (c->left == 0) {
      if (has_ended(c->docs)) return !c->freqs || has_ended(c->freqs) ? EP_OK : unlike_files(c, error);
      EP_TRY(start_list(c, error));
    }
    uint32_t document, frequency = 0;
    EP_TRY(next_word(c, c->docs, &document, error));
    if (c->freqs) EP_TRY(next_word(c, c->freqs, &frequency, error));
    if (document >= rendered->matrix_columns)
      return EP_FAIL(error, "%s: term %" PRIu64 " lists document %u, but the collection declares %" PRIu64 " documents",
                     rendered->base.name, rendered->matrix_rows - 1, document, rendered->matrix_columns);
    put_number(out, rendered->matrix_rows - 1, ',');
    put_number(out, document, c->freqs ? ',' : '\n');
    if (c->freqs) put_number(out, frequency, '\n');
  }
  rendered->consumed += POSTINGS_AT_ONCE * sizeof(uint32_t);
  return EP_OK;
}

static void close_collection(ep_source *source) {
  collection *c = (collection *)source;
  if (c->docs) (void)fclose(c->docs);
  if (c->freqs) (void)fclose(c->freqs);
  ep_memstream_discard(&c->rendered.stream);
  free(c);
}

ep_status ep_open_ds2i(const char *docs_path, ep_rendered **rendered, uint8_t *kinds, ep_error *error) {
  ep_source *source;
  EP_TRY(ep_source_new((ep_source){ep_read_rendered, close_collection, docs_path}, sizeof(collection), &source, error));
  collection *c = (collection *)source;
  *rendered = &c->rendered;
  c->rendered.render = render;
  kinds[2] = EP_INT64;

  struct stat facts;
  c->docs = fopen(docs_path, "rbe");
  if (!c->docs || fstat(fileno(c->docs), &facts) != 0)
    return EP_FAIL(error, "cannot open %s: %s", docs_path, strerror(errno));
  c->rendered.size = (uint64_t)facts.st_size;
  char freqs_path[PATH_MAX + 8];
  snprintf(freqs_path, sizeof freqs_path, "%.*sfreqs", (int)(strlen(docs_path) - strlen("docs")), docs_path);
  c->freqs = fopen(freqs_path, "rbe");
  if (!c->freqs && errno != ENOENT) return EP_FAIL(error, "cannot open %s: %s", freqs_path, strerror(errno));

  uint32_t first[2];
  if (fread(first, sizeof first, 1, c->docs) != 1 || first[0] != 1)
    return EP_FAIL(error,
                   "%s is not a ds2i collection: it doesn't start with the number of documents; if it is text, give it "
                   "another ending",
                   docs_path);
  c->rendered.matrix_columns = first[1];
  return EP_OK;
}
