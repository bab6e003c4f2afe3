// Sorting, at the sizes and in the shapes of keys at which a back end changes its method.
#include "kernels/array/array.h"
#include "kernels/values/cell.h"
#include "tests/unit/harness.h"

typedef enum { UNIFORM, ONE_IN_SEVEN_GREATEST, ASCENDING, ALL_EQUAL, OFTEN_REPEATED, SKEWED, SHAPES } shape;

static uint64_t draw_key(shape s, uint64_t position, uint64_t *random) {
  uint64_t word = random_word(random);
  if (s == ONE_IN_SEVEN_GREATEST && position % 7 == 0) return UINT64_MAX;
  if (s == ASCENDING) return ep_edge_key(position / 50, position % 50);
  if (s == ALL_EQUAL) return 0;
  if (s == OFTEN_REPEATED) return random_word(&(uint64_t){word % 500});
  if (s == SKEWED) word = ep_edge_key(word >> 32 >> word % 32, (uint32_t)word >> word / 32 % 32);
  return word;
}

static void check_sort(shape s, uint64_t count, int low_bits, int high_bits) {
  const uint64_t mask = ep_edge_key(ep_low_bits((uint64_t)high_bits), ep_low_bits((uint64_t)low_bits));
  uint64_t *given, *keys, random = count;
  uint32_t *order;
  OK(EP_HOST_SCRATCH(device, given, count));
  for (uint64_t k = 0; k < count; k++) given[k] = draw_key(s, k, &random) & (high_bits ? mask : UINT64_MAX);
  OK(EP_UPLOAD(device, keys, given, count));
  OK(ep_sort(device, keys, count, low_bits, high_bits, &keys, &order));
  OK(EP_DOWNLOAD(device, keys, keys, count));
  OK(EP_DOWNLOAD(device, order, order, count));
  for (uint64_t k = 0; k < count; k++) {
    const bool ascends = k == 0 || (keys[k - 1] & mask) < (keys[k] & mask) ||
                         (((keys[k - 1] ^ keys[k]) & mask) == 0 && order[k - 1] < order[k]);
    if (!ascends || order[k] >= count || keys[k] != given[order[k]])
      fail_msg("shape %d, %d and %d bits: wrong at %zu of %zu", s, low_bits, high_bits, k, count);
  }
  clear_scratch();
}

static void sorting_is_stable_at_every_size(void **state) {
  (void)state;
  static const uint64_t counts[] = {1, 511, 512, 513, 10000, 16384, 16385, 65536, 65537, 262144, 300000};
  static const int bits[][2] = {{32, 32}, {3, 0}, {9, 0}, {5, 4}, {20, 20}};
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
    for (size_t b = 0; b < sizeof bits / sizeof *bits; b++)
      for (shape s = UNIFORM; s < SHAPES; s++) check_sort(s, counts[c], bits[b][0], bits[b][1]);
}

static void few_buckets_sort_every_shape(void **state) {
  (void)state;
  for (shape s = UNIFORM; s < SHAPES; s++) check_sort(s, 140000, 26, 26);
}

// The GPU's largest sample sort has the fewest samples for a bucket, and some buckets overflow shared memory.
static void the_largest_batches_sort(void **state) {
  (void)state;
  if (!device->is_gpu) skip();
  for (uint64_t more = 0; more < 2; more++) {
    check_sort(UNIFORM, (1 << 24) + more, 26, 26);
    check_sort(SKEWED, (1 << 24) + more, 32, 32);
  }
}

SUITE(TEST(sorting_is_stable_at_every_size), TEST(few_buckets_sort_every_shape), TEST(the_largest_batches_sort))
