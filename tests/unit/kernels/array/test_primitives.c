// Scans and selections, whole and in the pieces that a very long array takes, and uploads.
#include "kernels/array/array.h"
#include "tests/unit/harness.h"

enum { COUNT = 40000 };
static const uint64_t piece_sizes[] = {1 << 30, COUNT, COUNT - 1, COUNT / 2, 999};

static void sums_and_selections(void **state) {
  (void)state;
  static uint8_t bytes[COUNT];
  uint64_t seed = 1;
  for (uint64_t i = 0; i < COUNT; i++) bytes[i] = (uint8_t)random_below(&seed, 3);
  for (size_t p = 0; p < sizeof piece_sizes / sizeof *piece_sizes; p++, clear_scratch()) {
    uint8_t *flags;
    uint64_t *sums, total, sum = 0, found = 0;
    ep_selection selected;
    device->most_items = piece_sizes[p];
    OK(EP_UPLOAD(device, flags, bytes, (uint64_t)COUNT));
    OK(ep_sum_bytes(device, flags, COUNT, &sums, &total));
    OK(ep_select(device, flags, COUNT, &selected));
    OK(EP_DOWNLOAD(device, sums, sums, (uint64_t)COUNT));
    OK(EP_DOWNLOAD(device, selected.positions, selected.positions, selected.count));
    for (uint64_t i = 0; i < COUNT; sum += bytes[i++]) {
      assert_int_equal(sums[i], sum);
      if (bytes[i]) assert_int_equal(selected.positions[found++], i);
    }
    assert_int_equal(total, sum);
    assert_int_equal(selected.count, found);
  }
}

static void host_memory_may_change_right_after_an_upload(void **state) {
  (void)state;
  static uint8_t host[1 << 21];
  enum { ROUNDS = 60 };
  for (uint64_t size = 7; size <= sizeof host; size *= 5, clear_scratch()) {
    uint8_t *copies[ROUNDS];
    for (int k = 0; k < ROUNDS; k++) OK(EP_UPLOAD(device, copies[k], memset(host, k, size), size));
    for (int k = 0; k < ROUNDS; k++) {
      OK(EP_DOWNLOAD(device, copies[k], copies[k], size));
      assert_memory_equal(copies[k], memset(host, k, size), size);
    }
  }
}

SUITE(TEST(sums_and_selections), TEST(host_memory_may_change_right_after_an_upload))
