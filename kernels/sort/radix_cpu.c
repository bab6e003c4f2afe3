// A stable radix sort, least significant digit first, that passes over bits in which all keys agree.
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/device.h"
#include "kernels/runtime/portable.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const uint64_t *keys, const uint32_t *values, uint64_t count, uint32_t shift, uint64_t mask,
                          uint64_t *out_keys, uint32_t *out_values) {
  uint64_t next[DIGITS + 1] = {0};
  for (uint64_t i = 0; i < count; i++) next[(keys[i] >> shift & mask) + 1]++;
  for (int digit = 1; digit < DIGITS; digit++) next[digit] += next[digit - 1];
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t to = next[keys[i] >> shift & mask]++;
    out_keys[to] = keys[i];
    out_values[to] = values ? values[i] : (uint32_t)i;
  }
}

ep_status ep_cpu_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                      uint64_t *sorted, uint32_t *order) {
  const uint32_t *values = NULL;
  uint64_t differing = 0;
  for (uint64_t i = 0; i < count; i++) differing |= keys[i] ^ keys[0];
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
  for (uint32_t pass = 0; pass < passes; pass++) {
    const bool to_result = (passes - pass) % 2 == 1;
    uint64_t *out_keys = to_result ? sorted : spare_keys;
    uint32_t *out_values = to_result ? order : spare_values;
    sort_by_digit(keys, values, count, shifts[pass], differing >> shifts[pass] & (DIGITS - 1), out_keys, out_values);
    keys = out_keys;
    values = out_values;
  }
  return EP_OK;
}
