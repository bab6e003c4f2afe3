// Buffers that grow: what they keep, what they hold, and what a failure leaves.
#include "tests/unit/harness.h"

enum { MIB = 1 << 20 };

static void check_marks(const ep_buffer *buffer, uint64_t mebibytes) {
  for (uint64_t k = 0; k < mebibytes; k++) {
    uint8_t ends[2];
    OK(ep_fetch(device, &ends[0], (uint8_t *)buffer->data + k * MIB, 1));
    OK(ep_fetch(device, &ends[1], (uint8_t *)buffer->data + (k + 1) * MIB - 1, 1));
    assert_true(ends[0] == (uint8_t)k && ends[1] == (uint8_t)k);
  }
}

static void grow(ep_buffer *buffer, uint64_t from, uint64_t to) {
  for (uint64_t k = from; k < to; k++) {
    OK(ep_buffer_reserve(device, buffer, (k + 1) * MIB, k * MIB));
    OK(ep_fill(device, (uint8_t *)buffer->data + k * MIB, (uint8_t)k, MIB));
  }
}

static void a_large_buffer_grows_without_a_second_copy(void **state) {
  (void)state;
  ep_buffer buffer = EP_DEVICE_BUFFER;
  grow(&buffer, 0, 100);
  check_marks(&buffer, 100);
  assert_int_equal(device->held_bytes, buffer.bytes);
  if (!device->scratch.exact) assert_in_range(device->peak_bytes, 100 * MIB, 109 * MIB);
  OK(ep_buffer_reserve(device, &buffer, UINT64_C(1100) * MIB, UINT64_C(100) * MIB)); // past a GPU's reserved addresses
  check_marks(&buffer, 100);
  OK(ep_buffer_resize_loosely(device, &buffer, UINT64_C(20) * MIB, 0, UINT64_C(20) * MIB));
  check_marks(&buffer, 20);
  assert_int_equal(device->held_bytes, 20 * MIB);
  ep_buffer_free(device, &buffer);
  assert_int_equal(device->held_bytes, 0);
}

static void a_buffer_that_cannot_grow_stays_whole(void **state) {
  (void)state;
  ep_buffer buffer = EP_DEVICE_BUFFER;
  grow(&buffer, 0, 30);
  device->most_bytes = UINT64_C(80) * MIB;
  assert_int_equal(ep_buffer_reserve(device, &buffer, UINT64_C(81) * MIB, UINT64_C(30) * MIB), EP_FAILED);
  assert_non_null(strstr(the_error.message, "out of"));
  device->most_bytes = UINT64_MAX;
  if (device->is_gpu) { // and when the driver refuses the pages
    OK(ep_buffer_reserve(device, &buffer, device->free_bytes / 8, UINT64_C(30) * MIB));
    assert_int_equal(ep_buffer_reserve(device, &buffer, 4 * device->free_bytes, UINT64_C(30) * MIB), EP_FAILED);
    assert_non_null(strstr(the_error.message, "out of GPU memory"));
  }
  grow(&buffer, 30, 50);
  check_marks(&buffer, 50);
  ep_buffer_free(device, &buffer);
}

// More in all than any GPU has.
static void freeing_gives_the_pages_back(void **state) {
  (void)state;
  if (!device->is_gpu) skip();
  for (uint64_t taken = 0; taken < 2 * device->free_bytes; taken += UINT64_C(2048) * MIB) {
    ep_buffer buffer = EP_DEVICE_BUFFER;
    OK(ep_buffer_reserve(device, &buffer, 8, 0));
    for (uint64_t bytes = UINT64_C(512) * MIB; bytes <= UINT64_C(2048) * MIB; bytes *= 2)
      OK(ep_buffer_reserve(device, &buffer, bytes, 8));
    ep_buffer_free(device, &buffer);
  }
}

SUITE(TEST(a_large_buffer_grows_without_a_second_copy), TEST(a_buffer_that_cannot_grow_stays_whole),
      TEST(freeing_gives_the_pages_back))
