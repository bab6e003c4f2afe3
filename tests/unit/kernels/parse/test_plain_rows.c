// The plain syntax has tuned code. A comment mark that no row holds leads past it, and must change nothing.
#include "kernels/parse/parse.h"
#include "tests/unit/harness.h"

enum { ROWS = 600, VALUES = 3, FIELDS = 3 + VALUES, ROOM = ROWS * FIELDS * 100 };

static const char *const odd_cells[] = {
    "",    " ",  "0",   "00",  "07",    "0.5",     "00.5",   "5.",  ".5",   "1.2.3", "-4",    "+4",       " 7",
    "7 ",  "\t", "7\t", "1e3", "1E+17", "7.0",     "NA",     "\\N", "a\\b", "é",     "\xC3",  "\"7\"",    "a\"b",
    "a b", "#",  "---", "1:2", "1/2",   "inserts", "INSERT", "del", "src",  "dst",   "Total", "\"a,\nb\""};

static char *put_digits(char *at, uint64_t count, uint64_t *random) {
  for (uint64_t k = 0; k < count; k++)
    *at++ = (char)(k ? '0' + random_below(random, 10) : '1' + random_below(random, 9));
  return at;
}

static char *put_cell(char *at, const ep_field_plan *field, uint64_t *random) {
  if (random_below(random, 12) == 0)
    return stpcpy(at, odd_cells[random_below(random, sizeof odd_cells / sizeof *odd_cells)]);
  if (field->role == EP_ROLE_OP) return stpcpy(at, random_below(random, 2) ? "insert" : "delete");
  if (field->reading.type.kind == EP_STRING) {
    at = put_digits(at, random_below(random, 40), random);
    *at++ = (char)(random_below(random, 20) ? 'x' : 0);
    return put_digits(at, random_below(random, 9), random);
  }
  if (!ep_is_float(field->reading.type.kind)) return put_digits(at, 1 + random_below(random, 19), random);
  at = put_digits(at, 1 + random_below(random, 10), random);
  if (random_below(random, 4)) *at++ = '.';
  return put_digits(at, random_below(random, 11), random);
}

static uint64_t draw_text(char *text, const ep_field_plan *fields, char delimiter, uint64_t *random) {
  char *at = text;
  for (int row = 0; row < ROWS; row++) {
    const uint64_t count = random_below(random, 20) ? FIELDS : random_below(random, FIELDS + 3);
    for (uint64_t k = 0; k < count; k++) {
      if (k) *at++ = delimiter;
      at = put_cell(at, &fields[k % FIELDS], random);
    }
    at = stpcpy(at, random_below(random, 4) ? "\n" : "\r\n");
  }
  return (uint64_t)(at - text);
}

static void draw_fields(ep_field_plan *fields, uint64_t *random) {
  const ep_kind kinds[] = {EP_INT64, EP_FLOAT64, EP_STRING, EP_FLOAT32, EP_INT16};
  const ep_kind id_kind = random_below(random, 4) ? EP_INT64 : EP_STRING;
  for (uint32_t k = 0; k < FIELDS; k++) {
    const bool is_id = k <= EP_ROLE_DST;
    fields[k] = (ep_field_plan){
        .role = k < EP_ROLE_VALUE ? (ep_role)k : EP_ROLE_VALUE,
        .column = k < EP_ROLE_VALUE ? 0 : k - EP_ROLE_VALUE,
        .seed = random_word(random),
        .reading = {.type.kind = is_id ? id_kind : kinds[random_below(random, 5)], .declared = random_below(random, 2)},
        .can_widen = random_below(random, 2),
        .untyped = !is_id && !random_below(random, 9),
        .watched = !is_id && !random_below(random, 9),
        .wants_numbers = !is_id && !random_below(random, 5),
        .is_index = is_id && id_kind == EP_INT64 && !random_below(random, 9),
        .is_inferred = is_id,
        .among_integers = is_id && id_kind == EP_INT64,
        .header_hash = is_id ? ep_hash_bytes((const uint8_t *)(k ? "dst" : "src"), 3, 0) : 0,
        .index_count = UINT32_MAX};
  }
}

static ep_parsed_slice parse(const char *text, uint64_t size, ep_syntax syntax, const ep_row_plan *plan) {
  ep_slice slice = {.owned = size, .size = size};
  ep_scanned_slice scanned;
  ep_parsed_slice parsed;
  OK(EP_FILLED(device, slice.text, 0, ep_text_room(size)));
  OK(ep_copy(device, slice.text, text, size));
  OK(ep_scan_quotes(device, slice, syntax, &scanned));
  OK(ep_find_rows(device, &scanned, EP_ROW_START));
  OK(ep_parse_rows(device, &scanned, plan, &parsed));
  return parsed;
}

// In the rows that `ops`, on the host, doesn't skip; or in all.
static void expect_equal(const void *one, const void *other, uint64_t rows, uint64_t width, const uint8_t *ops) {
  uint8_t *a, *b;
  OK(EP_DOWNLOAD(device, a, (const uint8_t *)one, rows * width));
  OK(EP_DOWNLOAD(device, b, (const uint8_t *)other, rows * width));
  for (uint64_t row = 0; row < rows; row++)
    if (!ops || ops[row] != EP_SKIP) assert_memory_equal(a + row * width, b + row * width, width);
}

static void tuned_code_reads_rows_as_the_step_does(void **state) {
  (void)state;
  static char text[ROOM];
  uint64_t random = 5, good = 0;
  for (int round = 0; round < 300; round++) {
    ep_field_plan fields[FIELDS];
    ep_notation notation = {.marks = {round % 7 ? '.' : ',', 0}};
    ep_syntax syntax = ep_plain_syntax((uint8_t) ",\t;"[round % 3]);
    const ep_row_plan plan = {fields, FIELDS, VALUES, .notation = &notation, .doubts = {true, true, true, true, true}};
    uint8_t *ops;
    if (round % 11 == 0) notation.null_words[0] = '7';
    clear_scratch();
    draw_fields(fields, &random);
    const uint64_t size = draw_text(text, fields, (char)syntax.delimiter, &random);
    const ep_parsed_slice tuned = parse(text, size, syntax, &plan);
    syntax.comment = '~';
    const ep_parsed_slice general = parse(text, size, syntax, &plan);
    const uint64_t rows = general.rows.count;
    assert_int_equal(tuned.rows.count, rows);
    assert_int_equal(tuned.narrow_row, general.narrow_row);
    assert_memory_equal(tuned.evidence, general.evidence, (VALUES + 2) * sizeof *tuned.evidence);
    OK(EP_DOWNLOAD(device, ops, general.rows.ops, rows));
    expect_equal(tuned.rows.ops, general.rows.ops, rows, 1, NULL);
    expect_equal(tuned.faults, general.faults, rows, sizeof *tuned.faults, NULL);
    expect_equal(tuned.hashes, general.hashes, rows, sizeof *tuned.hashes, NULL);
    expect_equal(tuned.rows.ids.cells, general.rows.ids.cells, rows, 2 * sizeof(uint64_t), ops);
    for (uint32_t c = 0; c < VALUES; c++) {
      expect_equal(tuned.rows.columns[c].cells, general.rows.columns[c].cells, rows, sizeof(uint64_t), ops);
      expect_equal(tuned.rows.columns[c].nulls, general.rows.columns[c].nulls, rows, 1, ops);
    }
    for (uint64_t row = 0; row < rows; row++) good += ops[row] != EP_SKIP;
  }
  assert_true(good > 30000);
}

SUITE(TEST(tuned_code_reads_rows_as_the_step_does))
