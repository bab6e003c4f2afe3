// A stable radix sort, least significant digit first, that passes over bits in which all keys agree.
#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct {
  const uint64_t *keys;
  const uint32_t *values; // NULL: the keys' positions
  uint64_t *out_keys;
  uint32_t *out_values;
  uint64_t shift, mask;
  uint32_t (*next)[DIGITS]; // by part: its counts, and then where its keys go
} sorting;

static void find_differences(uint64_t part, uint64_t first, uint64_t end, void *context) {
  sorting *s = context;
  uint64_t differing = 0;
  (void)part;
  for (uint64_t i = first; i < end; i++) differing |= s->keys[i] ^ s->keys[0];
  ep_atomic_or(&s->mask, differing);
}

static void count_digits(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const sorting s = *(const sorting *)context;
  memset(s.next[part], 0, sizeof *s.next);
  for (uint64_t i = first; i < end; i++) s.next[part][s.keys[i] >> s.shift & s.mask]++;
}

static void deal_keys(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const sorting s = *(const sorting *)context;
  for (uint64_t i = first; i < end; i++) {
    const uint64_t key = s.keys[i], to = s.next[part][key >> s.shift & s.mask]++;
    s.out_keys[to] = key;
    s.out_values[to] = s.values ? s.values[i] : (uint32_t)i;
  }
}

static void sort_by_digit(const ep_device *device, ep_parts parts, sorting *s) {
  uint32_t start = 0;
  ep_share_parts(device, parts, count_digits, s);
  for (uint64_t digit = 0; digit <= s->mask; digit++) {
    for (uint64_t part = 0; part < parts.count; part++) {
      const uint32_t count = s->next[part][digit];
      s->next[part][digit] = start;
      start += count;
    }
  }
  ep_share_parts(device, parts, deal_keys, s);
}

ep_status ep_cpu_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                      uint64_t *sorted, uint32_t *order) {
  const ep_parts parts = ep_cut_into_parts(device, count);
  sorting s = {.keys = keys};
  ep_share_parts(device, parts, find_differences, &s);
  uint64_t differing = s.mask;
  if (high_bits == 0) differing &= ep_low_bits((uint32_t)low_bits);

  uint32_t shifts[64 / DIGIT_BITS + 1] = {0}, passes = 0;
  for (uint64_t left = differing; left; passes++) {
    shifts[passes] = ep_lowest_bit(left);
    left &= ~((uint64_t)(DIGITS - 1) << shifts[passes]);
  }
  if (passes == 0) passes = 1;

  uint64_t *spare_keys;
  uint32_t *spare_values;
  EP_TRY(EP_SCRATCH(device, spare_keys, count));
  EP_TRY(EP_SCRATCH(device, spare_values, count));
  EP_TRY(EP_HOST_SCRATCH(device, s.next, parts.count));
  for (uint32_t pass = 0; pass < passes; pass++) {
    const bool to_result = (passes - pass) % 2 == 1;
    s.out_keys = to_result ? sorted : spare_keys;
    s.out_values = to_result ? order : spare_values;
    s.shift = shifts[pass];
    s.mask = differing >> s.shift & (DIGITS - 1);
    sort_by_digit(device, parts, &s);
    s.keys = s.out_keys;
    s.values = s.out_values;
  }
  return EP_OK;
}
