#include "jobs/bench/codecs_lists.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

typedef struct {
  uint64_t *values;
  uint64_t count, low, high; // distinct values in [low, high)
  bool clustered;
} stretch;

static uint64_t draw(uint64_t *draws) {
  return ep_draw(1, 0, ++*draws);
}

// Sums of exponential gaps are spread like sorted uniform draws. Adding each value's position keeps them distinct.
static void fill_uniformly(stretch s, uint64_t *draws) {
  double sum = 0;
  for (uint64_t k = 0; k <= s.count; k++) {
    sum -= log(1 - ep_fraction(draw(draws)));
    if (k < s.count) s.values[k] = ep_as_bits(sum);
  }
  const double scale = (double)(s.high - s.low - s.count) / sum;
  for (uint64_t k = 0; k < s.count; k++) s.values[k] = s.low + k + (uint64_t)(ep_as_double(s.values[k]) * scale);
}

// After Anh and Moffat's ClusterData: half of the values go to each side of a random cut. Half of the time both sides
// are cut again, and otherwise one of them is uniform.
static void fill(stretch whole, uint64_t *draws) {
  stretch waiting[64] = {whole};
  for (int count = 1; count;) {
    const stretch s = waiting[--count];
    if (!s.clustered || s.count <= 10) {
      fill_uniformly(s, draws);
      continue;
    }
    const uint64_t half = s.count / 2, cut = s.low + half + draw(draws) % (s.high - s.low - s.count + 1),
                   uniform_side = draw(draws) % 4;
    waiting[count++] = (stretch){s.values, half, s.low, cut, uniform_side != 0};
    waiting[count++] = (stretch){s.values + half, s.count - half, cut, s.high, uniform_side != 1};
  }
}

ep_status ep_draw_list(ep_bench *bench, bool clustered, uint64_t count, ep_lists *list) {
  uint64_t draws = 0;
  *list = (ep_lists){.count = count, .lists = 1};
  EP_TRY(EP_HOST_SCRATCH(bench->device, list->values, count));
  fill((stretch){list->values, count, 0, UINT64_C(1) << EP_LIST_UNIVERSE_BITS, clustered}, &draws);
  return EP_OK;
}

typedef struct {
  ep_device *device;
  const char *path, *queries_path;
  FILE *docs, *queries;
  uint64_t words, terms; // of the collection
  uint8_t *named;        // for each term
} collection;

static ep_status read_words(const collection *c, uint32_t *words, uint64_t count) {
  if (fread(words, sizeof *words, count, c->docs) == count) return EP_OK;
  return EP_FAIL(c->device->error, "%s is cut off, or is not a ds2i collection", c->path);
}

// Widens the words in place, from the back.
static ep_status read_list(const collection *c, uint64_t *values, uint32_t length) {
  EP_TRY(read_words(c, (uint32_t *)values, length));
  for (uint64_t k = length; k-- > 0;) {
    uint32_t word;
    memcpy(&word, (const uint8_t *)values + k * sizeof word, sizeof word);
    values[k] = word;
  }
  return EP_OK;
}

// Counts the terms and the lists that are named, and reads those if there is room. The first two words are no list.
static ep_status walk_lists(collection *c, ep_lists *lists) {
  lists->count = lists->lists = c->terms = 0;
  for (uint64_t at = 2; at < c->words; c->terms++) {
    uint32_t length;
    if (fseeko(c->docs, (off_t)(at * sizeof length), SEEK_SET) != 0)
      return EP_FAIL(c->device->error, "cannot read %s: %s", c->path, strerror(errno));
    EP_TRY(read_words(c, &length, 1));
    at += UINT64_C(1) + length;
    if (at > c->words) return EP_FAIL(c->device->error, "%s is cut off; copy it again", c->path);
    if (!c->named || !c->named[c->terms]) continue;
    if (lists->values) EP_TRY(read_list(c, lists->values + lists->count, length));
    lists->count += length;
    lists->lists++;
  }
  return EP_OK;
}

// A query is a line of term numbers.
static ep_status mark_terms(collection *c) {
  EP_TRY(EP_HOST_SCRATCH(c->device, c->named, c->terms));
  memset(c->named, 0, c->terms);
  for (int next = getc(c->queries); next != EOF;) {
    if (isspace(next)) {
      next = getc(c->queries);
      continue;
    }
    uint64_t term = isdigit(next) ? 0 : c->terms;
    for (; isdigit(next) && term < c->terms; next = getc(c->queries)) term = 10 * term + (uint64_t)(next - '0');
    if (term >= c->terms)
      return EP_FAIL(c->device->error, "%s must hold term numbers below %" PRIu64 ", the number of lists in %s",
                     c->queries_path, c->terms, c->path);
    c->named[term] = 1;
  }
  return ferror(c->queries) ? EP_FAIL(c->device->error, "cannot read %s: %s", c->queries_path, strerror(errno)) : EP_OK;
}

static ep_status read_named_lists(collection *c, ep_lists *lists) {
  struct stat facts;
  uint32_t first[2];
  c->docs = fopen(c->path, "rbe");
  if (!c->docs || fstat(fileno(c->docs), &facts) != 0)
    return EP_FAIL(c->device->error, "cannot open %s: %s", c->path, strerror(errno));
  c->queries = fopen(c->queries_path, "re");
  if (!c->queries) return EP_FAIL(c->device->error, "cannot open %s: %s", c->queries_path, strerror(errno));
  c->words = (uint64_t)facts.st_size / sizeof *first;
  EP_TRY(read_words(c, first, 2));
  if (first[0] != 1)
    return EP_FAIL(c->device->error, "%s is not a ds2i collection: it doesn't start with the number of documents",
                   c->path);
  EP_TRY(walk_lists(c, lists));
  EP_TRY(mark_terms(c));
  EP_TRY(walk_lists(c, lists));
  if (lists->count == 0) return EP_FAIL(c->device->error, "%s names no term that has documents", c->queries_path);
  EP_TRY(EP_HOST_SCRATCH(c->device, lists->values, lists->count));
  return walk_lists(c, lists);
}

ep_status ep_read_queried_lists(ep_bench *bench, ep_lists *lists) {
  collection c = {.device = bench->device, .queries_path = bench->queries};
  const char *ending = strrchr(bench->collection, '.');
  *lists = (ep_lists){0};
  EP_TRY(ep_lasting_text(c.device, &c.path, "%s%s", bench->collection,
                         ending && strcmp(ending, ".docs") == 0 ? "" : ".docs"));
  const ep_status status = read_named_lists(&c, lists);
  if (c.docs) (void)fclose(c.docs);
  if (c.queries) (void)fclose(c.queries);
  return status;
}
