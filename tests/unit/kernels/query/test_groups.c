// Counts and sums by group against a plain loop, with so many codes that a GPU takes each of its ways.
#include "kernels/dictionary/map.h"
#include "kernels/query/groups.h"
#include "tests/unit/harness.h"

enum { ROWS = 400009, MOST_SUMS = 11 };

static const ep_kind kinds[MOST_SUMS] = {EP_INT64, EP_UINT64, EP_FLOAT64, EP_INT64,  EP_INT64,  EP_FLOAT64,
                                         EP_INT64, EP_UINT64, EP_INT64,   EP_UINT64, EP_FLOAT64};
static uint64_t cells[MOST_SUMS][ROWS];
static uint8_t nulls[MOST_SUMS][ROWS], ops[ROWS];
static uint32_t codes[ROWS];

// Integers of every width, so that sums carry past 32 and 64 bits, and floats that add exactly.
static uint64_t draw_cell(ep_kind kind, uint64_t *random) {
  const uint64_t word = random_word(random), shift = random_below(random, 3) * 27;
  if (kind == EP_FLOAT64) return word % 50 ? ep_as_bits((double)(word % 4001) / 8 - 200) : EP_NAN;
  return kind == EP_UINT64 ? word >> shift : (uint64_t)((int64_t)word >> shift);
}

// Half the rows have the first or last few codes, so that narrow counts wrap, also side by side and at the end.
static uint32_t draw_code(uint64_t code_count, uint64_t *random) {
  const uint64_t any = random_below(random, code_count);
  return (uint32_t)(random_below(random, 2) ? any : (any % 8 + 4 * code_count - 4) % code_count);
}

static void add_on_host(uint32_t sum_count, uint64_t row, uint64_t *totals) {
  totals[0]++;
  for (uint64_t k = 0; k < sum_count; k++) {
    const uint64_t cell = cells[k][row];
    uint64_t *sum = totals + 1 + 2 * k;
    if (nulls[k][row] || (kinds[k] == EP_FLOAT64 && cell == EP_NAN)) continue;
    if (kinds[k] == EP_FLOAT64) {
      *sum = ep_as_bits(ep_as_double(*sum) + ep_as_double(cell));
      continue;
    }
    const ep_u128 total =
        ((ep_u128)sum[1] << 64 | sum[0]) + (kinds[k] == EP_UINT64 ? (ep_u128)cell : (ep_u128)(int64_t)cell);
    sum[0] = (uint64_t)total;
    sum[1] = (uint64_t)(total >> 64);
  }
}

static ep_stored_values upload_key(uint64_t categories) {
  ep_stored_values key = {.coded = true, .codes.bits = ep_map_bits(categories + 1), .category_count = categories};
  const uint64_t bytes = (uint64_t)ROWS * 4;
  OK(EP_LASTING(device, key.codes.data, bytes));
  OK(EP_HOST_SCRATCH(device, key.values.cells, categories));
  for (uint64_t row = 0; row < ROWS; row++) ep_map_set(key.codes, row, codes[row]);
  for (uint64_t code = 0; code < categories; code++) key.values.cells[code] = code;
  OK(EP_UPLOAD(device, key.codes.data, key.codes.data, bytes));
  OK(EP_UPLOAD(device, key.values.cells, key.values.cells, categories));
  return key;
}

static void check_groups(uint64_t categories, uint32_t sum_count) {
  const uint64_t words = ep_total_words(sum_count);
  uint64_t random = categories, *expected = calloc((categories + 1) * words, sizeof *expected), with_rows = 0;
  assert_non_null(expected);
  for (uint64_t row = 0; row < ROWS; row++) {
    codes[row] = draw_code(categories + 1, &random);
    ops[row] = random_below(&random, 9) ? EP_INSERT : EP_SKIP;
    for (uint32_t k = 0; k < sum_count; k++) {
      cells[k][row] = draw_cell(kinds[k], &random);
      nulls[k][row] = random_below(&random, 20) == 0;
    }
    if (ops[row] == EP_SKIP) continue;
    with_rows += expected[codes[row] * words] == 0;
    add_on_host(sum_count, row, expected + codes[row] * words);
  }

  ep_stored_values columns[1 + MOST_SUMS] = {upload_key(categories)}, *sums = columns + 1;
  ep_groups groups;
  ep_group_table table;
  uint8_t *device_ops;
  for (uint32_t k = 0; k < sum_count; k++) {
    OK(EP_UPLOAD(device, sums[k].values.cells, cells[k], (uint64_t)ROWS));
    OK(EP_UPLOAD(device, sums[k].values.nulls, nulls[k], (uint64_t)ROWS));
  }
  OK(EP_UPLOAD(device, device_ops, ops, (uint64_t)ROWS));
  OK(ep_groups_init(device, &groups, &(ep_group_plan){1, sum_count, 0, {EP_INT64}, kinds, NULL}, columns));
  OK(ep_groups_add(device, &groups, columns, device_ops, ROWS));
  OK(ep_groups_finish(device, &groups, &table));
  assert_int_equal(table.count, with_rows);
  ep_column keys;
  OK(ep_download_column(device, table.keys.columns[0], table.count, &keys));
  for (uint64_t word = 0; word < words; word++) {
    uint64_t *totals;
    OK(EP_DOWNLOAD(device, totals, table.totals[word], table.count));
    for (uint64_t g = 0; g < table.count; g++)
      assert_int_equal(totals[g], expected[(keys.nulls[g] ? categories : keys.cells[g]) * words + word]);
  }
  free(expected);
  ep_groups_free(device, &groups);
  clear_scratch();
}

static void totals_are_exact_for_any_number_of_codes(void **state) {
  (void)state;
  static const uint64_t categories[] = {1, 5, 300, 3000, 7000, 12000, 30000, 50000, 100000, 200000};
  static const uint32_t sum_counts[] = {0, 1, 3, MOST_SUMS};
  for (size_t c = 0; c < sizeof categories / sizeof *categories; c++)
    for (size_t s = 0; s < sizeof sum_counts / sizeof *sum_counts; s++) check_groups(categories[c], sum_counts[s]);
}

static void sliced_sums_are_exact(void **state) {
  (void)state;
  check_groups(17000, 3);
  check_groups(20000, 3);
}

SUITE(TEST(totals_are_exact_for_any_number_of_codes), TEST(sliced_sums_are_exact))
