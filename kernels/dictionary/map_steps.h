// Steps on a map of codes.
#pragma once

#include "kernels/runtime/portable.h"
#include "kernels/runtime/step.h"

#define EP_MAP_STEPS(X)                                                                                                \
  X(copy_codes, ep_map_args) X(read_codes, ep_map_args) X(count_codes, ep_map_args) X(count_runs, ep_map_args)

// Codes of 0, 1, 8, 16, 24 or 32 bits, back to back. A view of cells has 64.
typedef struct {
  uint8_t *data;
  uint32_t bits;
} ep_map_view;

EP_INLINE uint32_t ep_map_get(ep_map_view map, uint64_t i) {
  switch (map.bits) {
  case 0: return 0;
  case 1: return (uint32_t)map.data[i / 8] >> i % 8 & 1;
  case 8: return map.data[i];
  case 16: return ((const uint16_t *)map.data)[i];
  case 24: return map.data[3 * i] | (uint32_t)map.data[3 * i + 1] << 8 | (uint32_t)map.data[3 * i + 2] << 16;
  case 32: return ((const uint32_t *)map.data)[i];
  default: return (uint32_t)((const uint64_t *)map.data)[i];
  }
}

// Other items may set their own elements meanwhile.
EP_INLINE void ep_map_set(ep_map_view map, uint64_t i, uint32_t code) {
  if (map.bits == 1)
    ep_atomic_set_bit((uint64_t *)map.data + i / 64, i % 64, code & 1);
  else if (map.bits == 32)
    ((uint32_t *)map.data)[i] = code;
  else
    for (uint32_t b = 0; b < map.bits / 8; b++) map.data[i * (map.bits / 8) + b] = (uint8_t)(code >> 8 * b);
}

typedef struct {
  ep_map_view from, to;
  uint64_t first, to_first, count;
  const uint32_t *positions;    // in `from`; NULL for consecutive ones from `first`
  const uint32_t *replacements; // by code; may be NULL
  const uint8_t *nulls;         // by item; may be NULL
  uint32_t null_code;
  uint64_t *out;
} ep_map_args;

EP_INLINE uint32_t ep_map_item(const ep_map_args *a, uint64_t i) {
  if (a->nulls && a->nulls[i]) return a->null_code;
  const uint32_t code = ep_map_get(a->from, a->positions ? a->positions[i] : a->first + i);
  return a->replacements ? a->replacements[code] : code;
}

EP_INLINE void ep_step_copy_codes(const ep_map_args *a, uint64_t i) {
  ep_map_set(a->to, a->to_first + i, ep_map_item(a, i));
}
EP_INLINE void ep_step_read_codes(const ep_map_args *a, uint64_t i) {
  a->out[i] = ep_map_item(a, i);
}

// Atomics on a few counters would queue up, so a lane keeps the lowest codes' counts to itself.
EP_INLINE void ep_step_count_codes(const ep_map_args *a, uint64_t lane) {
  uint64_t low = 0; // eight counters of a byte each
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    const uint32_t code = ep_map_item(a, i);
    if (code < 8)
      low += UINT64_C(1) << 8 * code;
    else
      ep_add_up(&a->out[code], 1);
  }
  for (uint32_t code = 0; low; code++, low >>= 8)
    if (low & 0xFF) ep_add_up(&a->out[code], low & 0xFF);
}

EP_INLINE void ep_step_count_runs(const ep_map_args *a, uint64_t lane) {
  uint64_t runs = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES)
    runs += i == 0 || ep_map_item(a, i) != ep_map_item(a, i - 1);
  ep_add_up(a->out, runs);
}

EP_MAP_STEPS(EP_DECLARE_STEP)
