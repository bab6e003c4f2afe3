// The store's use of memory, and runs too long for a test that goes through text.
#include "kernels/store/store.h"
#include "tests/unit/harness.h"

enum { STRING_BYTES = 24 };

// Events on keys [first, first + count), each with a number and a string that no other batch has.
static void apply(ep_store *store, uint64_t first, uint64_t count, uint8_t op) {
  static uint64_t serial;
  ep_column columns[2], host = {0};
  ep_events events = {.columns = columns, .count = count};
  uint64_t *keys;
  OK(EP_HOST_SCRATCH(device, keys, count));
  OK(EP_HOST_SCRATCH(device, host.cells, count));
  OK(EP_HOST_SCRATCH(device, host.bytes, count * STRING_BYTES));
  for (uint64_t k = 0; k < count; k++) {
    keys[k] = (first + k) % 64 << 32 | (first + k);
    snprintf((char *)host.bytes + k * STRING_BYTES, STRING_BYTES, "%010u-%012u", (unsigned)(first + k),
             (unsigned)serial++);
    host.cells[k] = ep_string_cell(k * STRING_BYTES, STRING_BYTES - 1);
  }
  OK(EP_UPLOAD(device, events.keys, keys, count));
  OK(EP_FILLED(device, events.ops, op, count));
  OK(ep_upload_column(device, host, count, count * STRING_BYTES, &columns[1]));
  OK(EP_FILLED(device, columns[1].nulls, 0, count));
  columns[0] = (ep_column){.cells = events.keys, .nulls = columns[1].nulls};
  OK(ep_gpma_cover_rows(device, &store->gpma, 0, 64));
  OK(ep_store_apply(device, store, &events, (ep_merge_rule[]){{EP_INT64, EP_LAST}, {EP_STRING, EP_LAST}}));
  clear_scratch();
}

static void check_values_follow_their_edges(ep_store *store, uint64_t count) {
  uint64_t *keys;
  ep_selection records;
  ep_column numbers, strings;
  OK(ep_store_pack(device, store, &keys, &records));
  assert_int_equal(records.count, count);
  OK(ep_store_read(device, &store->columns[0], EP_INT64, records, &numbers));
  OK(ep_store_read(device, &store->columns[1], EP_STRING, records, &strings));
  OK(ep_download_column(device, numbers, count, &numbers));
  OK(ep_download_column(device, strings, count, &strings));
  OK(EP_DOWNLOAD(device, keys, keys, count));
  assert_memory_equal(numbers.cells, keys, count * sizeof *keys);
  for (uint64_t k = 0; k < count; k++)
    assert_int_equal(strtoul((char *)strings.bytes + ep_string_offset(strings.cells[k]), NULL, 10), (uint32_t)keys[k]);
  clear_scratch();
}

static void a_steady_graph_reuses_its_memory(void **state) {
  (void)state;
  ep_store store;
  uint64_t allocations = 0;
  OK(ep_store_init(device, &store, 2));
  apply(&store, 0, 10000, EP_INSERT);
  for (uint64_t round = 0; round < 120; round++) {
    if (round == 60) allocations = device->allocations;
    apply(&store, 10000 + round * 500, 500, EP_INSERT);
    apply(&store, round * 500, 500, EP_DELETE);
    apply(&store, 5000 + round * 500, 500, EP_INSERT);
  }
  if (!device->scratch.exact) assert_int_equal(device->allocations, allocations); // exact scratch allocates each array
  assert_int_equal(store.records, 10500);
  assert_true(store.columns[1].strings.count < 30000);
  check_values_follow_their_edges(&store, 10000);
  ep_store_free(device, &store);
}

static void a_shrinking_graph_gives_memory_back(void **state) {
  (void)state;
  ep_store store;
  OK(ep_store_init(device, &store, 2));
  apply(&store, 0, 50000, EP_INSERT);
  for (uint64_t first = 0; first < 49000; first += 7000) apply(&store, first, 7000, EP_DELETE);
  assert_true(store.records <= 4024 && store.columns[0].cells.bytes <= 4024 * sizeof(uint64_t));
  assert_true(store.columns[1].strings.count <= 4024);
  assert_int_equal(store.columns[1].codes.bits, 16);
  apply(&store, 0, 100, EP_INSERT);
  check_values_follow_their_edges(&store, 1100);
  ep_store_free(device, &store);
}

static void ten_million_events_on_one_edge_fold_in_order(void **state) {
  (void)state;
  enum { EVENTS = 10000000, DELETED = 1234567, RULES = 6 };
  uint64_t *cells, random = 1;
  double sum = 0, least = 2, greatest = -1;
  OK(EP_HOST_SCRATCH(device, cells, (uint64_t)EVENTS));
  for (uint64_t k = 0; k < EVENTS; k++) {
    const double value = (double)(random_word(&random) >> 11) * 0x1p-53 + (double)k * 1e-9;
    cells[k] = ep_as_bits(value);
    if (k <= DELETED) continue;
    sum += value;
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  ep_store store;
  ep_column columns[RULES];
  ep_merge_rule rules[RULES];
  ep_events events = {.columns = columns, .count = EVENTS};
  OK(ep_store_init(device, &store, RULES));
  OK(ep_gpma_cover_rows(device, &store.gpma, 0, 1));
  OK(EP_FILLED(device, events.keys, 0, events.count));
  OK(EP_FILLED(device, events.ops, EP_INSERT, events.count));
  OK(ep_fill(device, events.ops + DELETED, EP_DELETE, 1));
  OK(ep_upload_column(device, (ep_column){.cells = cells}, EVENTS, 0, &columns[0]));
  OK(EP_FILLED(device, columns[0].nulls, 0, events.count));
  for (int rule = 0; rule < RULES; rule++) {
    columns[rule] = rule == EP_COUNT ? (ep_column){0} : columns[0];
    rules[rule] = (ep_merge_rule){rule == EP_COUNT ? EP_INT64 : EP_FLOAT64, (ep_rule)rule};
  }
  OK(ep_store_apply(device, &store, &events, rules));
  const uint64_t expected[RULES] = {
      [EP_LAST] = cells[EVENTS - 1], [EP_FIRST] = cells[DELETED + 1], [EP_SUM] = ep_as_bits(sum),
      [EP_MIN] = ep_as_bits(least),  [EP_MAX] = ep_as_bits(greatest), [EP_COUNT] = EVENTS - DELETED - 1};
  for (int rule = 0; rule < RULES; rule++) {
    uint64_t cell;
    OK(ep_fetch(device, &cell, store.columns[rule].cells.data, sizeof cell));
    assert_int_equal(cell, expected[rule]);
  }
  ep_store_free(device, &store);
  clear_scratch();
}

enum { SIDE = 1 << 12, PAIRS = SIDE * SIDE / 8 };

// Some rows stay empty, some short, and some deletes name a row that there is no room for.
static void apply_random(ep_store *store, uint8_t *present, uint64_t count, uint64_t *random) {
  ep_events events = {.count = count, .vertices = SIDE};
  uint64_t *keys;
  uint8_t *ops;
  OK(EP_HOST_SCRATCH(device, keys, count));
  OK(EP_HOST_SCRATCH(device, ops, count));
  for (uint64_t k = 0; k < count; k++) {
    const uint64_t src = random_below(random, SIDE), dst = random_below(random, src % 3 ? SIDE / 8 : 1 + src % 7);
    const bool inserts = src % 5 && src < SIDE - 9 && random_below(random, 4);
    keys[k] = ep_edge_key((uint32_t)src, (uint32_t)dst);
    ops[k] = inserts ? EP_INSERT : EP_DELETE;
    present[src * (SIDE / 8) + dst] = inserts;
  }
  OK(EP_UPLOAD(device, events.keys, keys, count));
  OK(EP_UPLOAD(device, events.ops, ops, count));
  OK(ep_store_apply(device, store, &events, NULL));
  clear_scratch();
}

// A GPU sorts and finds the keys of few, many, sparse and dense batches in different ways.
static void batches_of_every_size_meet_their_edges(void **state) {
  (void)state;
  static uint8_t present[PAIRS];
  const uint64_t sizes[] = {33, 300001, 1, 400, 16384, 900000, 31, 1000, 16417, 100000, 1024, 262145, 700};
  uint64_t random = 5, *keys;
  ep_selection records;
  ep_store store;
  OK(ep_store_init(device, &store, 0));
  OK(ep_gpma_cover_rows(device, &store.gpma, 1, SIDE - 9));
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
    uint64_t rank = 0;
    apply_random(&store, present, sizes[k], &random);
    OK(ep_store_pack(device, &store, &keys, &records));
    OK(EP_DOWNLOAD(device, keys, keys, records.count));
    for (uint32_t pair = 0; pair < PAIRS; pair++)
      if (present[pair])
        assert_true(rank < records.count && keys[rank++] == ep_edge_key(pair / (SIDE / 8), pair % (SIDE / 8)));
    assert_int_equal(rank, records.count);
  }
  ep_store_free(device, &store);
  clear_scratch();
}

SUITE(TEST(batches_of_every_size_meet_their_edges), TEST(a_steady_graph_reuses_its_memory),
      TEST(a_shrinking_graph_gives_memory_back), TEST(ten_million_events_on_one_edge_fold_in_order))
