// Ordering rows by strings that share long prefixes, and by floats with NaN and null.
#include <math.h>

#include "kernels/sort/rows.h"
#include "tests/unit/harness.h"

enum { LONGEST = 40 };

typedef struct {
  uint8_t text[LONGEST];
  uint64_t length;
  double number;
  bool text_is_null, number_is_null;
} row;

// Two letters, of which one is a zero byte, and that rarely: so strings tie over many rounds.
static row draw_row(uint64_t *random) {
  static const double numbers[] = {-INFINITY, -2.5, 0, 1e-300, 7, INFINITY, NAN};
  row r = {.length = random_word(random) % LONGEST, .number = numbers[random_word(random) % 7]};
  for (uint64_t k = 0; k < r.length; k++) r.text[k] = random_word(random) % 25 ? 0xE9 : 0;
  if ((r.text_is_null = random_word(random) % 9 == 0)) r.length = 0;
  if ((r.number_is_null = random_word(random) % 9 == 0)) r.number = 0;
  return r;
}

static int compare(const row *a, const row *b) {
  int order = a->text_is_null - b->text_is_null;
  if (!order) order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
  if (!order) order = (a->length > b->length) - (a->length < b->length);
  if (!order) order = a->number_is_null - b->number_is_null;
  if (!order) order = !!isnan(a->number) - !!isnan(b->number);
  return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void check_order(uint64_t count) {
  ep_row_keys keys = {.kinds = {EP_STRING, EP_FLOAT64}, .count = 2};
  uint64_t random = count, *cells;
  uint8_t *nulls;
  row *rows;
  ep_selection order;
  OK(EP_HOST_SCRATCH(device, rows, count));
  OK(EP_HOST_SCRATCH(device, cells, 2 * count));
  OK(EP_HOST_SCRATCH(device, nulls, 2 * count));
  for (uint64_t k = 0; k < count; k++) {
    rows[k] = draw_row(&random);
    cells[k] = rows[k].text_is_null ? 0 : ep_string_cell(k * sizeof *rows, rows[k].length);
    memcpy(&cells[count + k], &rows[k].number, sizeof *cells);
    nulls[k] = rows[k].text_is_null;
    nulls[count + k] = rows[k].number_is_null;
  }
  OK(EP_UPLOAD(device, keys.columns[0].bytes, (uint8_t *)rows, count * sizeof *rows));
  for (uint64_t c = 0; c < 2; c++) {
    OK(EP_UPLOAD(device, keys.columns[c].cells, cells + c * count, count));
    OK(EP_UPLOAD(device, keys.columns[c].nulls, nulls + c * count, count));
  }
  OK(ep_order_rows(device, &keys, count, &order));
  OK(EP_DOWNLOAD(device, order.positions, order.positions, count));
  assert_int_equal(order.count, count);
  for (uint64_t k = 1; k < count; k++) {
    const uint32_t a = order.positions[k - 1], b = order.positions[k];
    assert_true(a < count && b < count);
    const int found = compare(&rows[a], &rows[b]);
    if (found > 0 || (found == 0 && a >= b)) fail_msg("wrong at %zu of %zu", k, count);
  }
  clear_scratch();
}

static void rows_are_ordered_stably(void **state) {
  (void)state;
  static const uint64_t counts[] = {0, 1, 2, 700, 70000};
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) check_order(counts[c]);
}

SUITE(TEST(rows_are_ordered_stably))
