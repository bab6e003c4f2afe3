// Whatever is packed comes out with the same bits, in the owners' order, and in as few bytes as its range allows.
#include <math.h>

#include "kernels/message/message.h"
#include "tests/unit/harness.h"

enum { COUNT = 5000, LONGEST = 20 };

// The elements come back as if each peer had sent its message.
static ep_packed_messages round_trip(ep_message *message, const uint64_t *owners, uint64_t count, uint64_t peers,
                                     uint32_t **order) {
  ep_selection sorted;
  ep_packed_messages packed;
  uint64_t *firsts, *on_device;
  OK(EP_UPLOAD(device, on_device, owners, count));
  OK(ep_partition(device, on_device, count, peers, &sorted, &firsts));
  OK(ep_pack_messages(device, message, sorted.positions, firsts, peers, &packed));
  OK(ep_unpack_messages(device, &packed, NULL, message));
  OK(EP_DOWNLOAD(device, *order, sorted.positions, count));
  uint64_t at = 0;
  for (uint64_t peer = 0; peer < peers; peer++) {
    assert_int_equal(firsts[peer], at);
    for (uint64_t i = 0; i < count; i++)
      if (owners[i] == peer) assert_int_equal((*order)[at++], i);
  }
  return packed;
}

// Returns the bytes of a record.
static uint64_t check_cells(const uint64_t *cells, uint64_t count, bool is_float) {
  static const uint64_t owners[COUNT];
  ep_column column = {0};
  ep_message message;
  uint32_t *order;
  OK(EP_UPLOAD(device, column.cells, cells, count));
  OK(ep_start_message(device, 1, &message));
  ep_add_column(&message, &column, is_float);
  const uint64_t bytes = round_trip(&message, owners, count, 1, &order).record_bytes[0];
  OK(EP_DOWNLOAD(device, column.cells, column.cells, count));
  assert_memory_equal(column.cells, cells, count * sizeof *cells);
  clear_scratch();
  return bytes;
}

static void integers_take_the_bits_of_their_range(void **state) {
  (void)state;
  static uint64_t cells[COUNT];
  uint64_t seed = 1;
  for (uint64_t bits = 0; bits <= 64; bits++) {
    const uint64_t least = 0 - (ep_low_bits(bits) / 2 + 1);
    for (int i = 0; i < COUNT; i++)
      cells[i] = least + (i < 2 ? (uint64_t)-i : random_word(&seed)) % (bits < 64 ? UINT64_C(1) << bits : UINT64_MAX);
    assert_int_equal(check_cells(cells, COUNT, false), (bits + 7) / 8);
  }
}

static void floats_keep_their_bits(void **state) {
  (void)state;
  const double odd[] = {-0.0,      NAN,  INFINITY, -INFINITY, 5e-324,           1e300,
                        0.1 + 0.2, 1e-9, 1e-10,    0x1p48,    281474976710.655, -3e12};
  static uint64_t cells[COUNT];
  uint64_t seed = 2;
  for (int i = 0; i < COUNT; i++) cells[i] = ep_as_bits(((double)random_below(&seed, 60000) - 30000) / 100);
  assert_int_equal(check_cells(cells, COUNT, true), 2);
  for (size_t k = 0; k < sizeof odd / sizeof *odd; k++) {
    cells[77] = ep_as_bits(odd[k]);
    check_cells(cells, COUNT, true);
  }
  for (int trial = 0; trial < 300; trial++) {
    for (int i = 0; i < 4; i++)
      cells[i] = ep_as_bits((double)((int64_t)random_word(&seed) >> random_below(&seed, 64)) /
                            pow(10, (double)random_below(&seed, 11)));
    check_cells(cells, 4, true);
  }
}

static void draw_column(uint64_t *seed, bool strings, ep_column *host, ep_column *column) {
  *host = (ep_column){0};
  OK(EP_HOST_SCRATCH(device, host->cells, (uint64_t)COUNT));
  OK(EP_HOST_SCRATCH(device, host->nulls, (uint64_t)COUNT));
  if (strings) OK(EP_HOST_SCRATCH(device, host->bytes, (uint64_t)COUNT + LONGEST));
  for (int i = 0; strings && i < COUNT + LONGEST; i++) host->bytes[i] = (uint8_t)random_word(seed);
  for (int i = 0; i < COUNT; i++) {
    host->nulls[i] = random_below(seed, 5) == 0;
    host->cells[i] = host->nulls[i] ? 0
                     : strings      ? ep_string_cell(random_below(seed, COUNT), random_below(seed, LONGEST))
                                    : 1700000000 + random_below(seed, 999);
  }
  OK(ep_upload_column(device, *host, COUNT, COUNT + LONGEST, column));
}

static void rows_reach_their_owners_in_order(void **state) {
  (void)state;
  static uint64_t owners[COUNT], keys[COUNT];
  const uint64_t cases[][2] = {{0, 3}, {1, 3}, {COUNT, 2}, {COUNT, 7}, {COUNT, 300}, {33, 64}};
  uint64_t seed = 3;
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const uint64_t count = cases[k][0], peers = cases[k][1];
    ep_column given[3], columns[3];
    ep_message message;
    uint64_t *arrived;
    uint32_t *order;
    for (uint64_t i = 0; i < count; i++) {
      owners[i] = random_below(&seed, peers) & ~UINT64_C(2); // so some get nothing
      keys[i] = random_word(&seed) & ep_edge_key(0xFFFFFFFF, 0x1FF);
    }
    OK(EP_UPLOAD(device, arrived, keys, count));
    OK(ep_start_message(device, 8, &message));
    ep_add_edge_keys(&message, &arrived, 0);
    for (int c = 0; c < 3; c++) {
      draw_column(&seed, c != 1, &given[c], &columns[c]);
      ep_add_column(&message, &columns[c], false);
    }
    assert_true(round_trip(&message, owners, count, peers, &order).record_bytes[0] <= 8); // 32 + 9 + 6 + 11 + 6 bits
    OK(EP_DOWNLOAD(device, arrived, arrived, count));
    for (uint64_t i = 0; i < count; i++) assert_int_equal(arrived[i], keys[order[i]]);
    for (int c = 0; c < 3; c++) {
      ep_column got;
      OK(ep_download_column(device, columns[c], count, &got));
      for (uint64_t i = 0; i < count; i++) {
        assert_int_equal(got.nulls[i], given[c].nulls[order[i]]);
        assert_true(ep_same_cells(got.cells[i], got.bytes, given[c].cells[order[i]], given[c].bytes));
      }
    }
    clear_scratch();
  }
}

SUITE(TEST(integers_take_the_bits_of_their_range), TEST(floats_keep_their_bits), TEST(rows_reach_their_owners_in_order))
