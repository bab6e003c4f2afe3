// The sorts among which ep_cuda_sort chooses. Each is stable.
#pragma once

#include "kernels/runtime/chain.cuh"
#include "kernels/runtime/portable.h"

struct ep_ordering {
  uint64_t *keys;
  uint32_t *order;
};

constexpr uint32_t ep_most_for_tiles = 1 << 17, ep_most_for_buckets = 1 << 24;

// With `labels`, the result's order holds them in place of positions.
ep_status ep_sort_in_tiles(ep_device *device, const uint64_t *keys, const uint32_t *labels, uint32_t count,
                           ep_ordering result);
bool ep_buckets_suit(const ep_device *device, uint64_t count);
ep_status ep_sort_in_buckets(ep_device *device, const uint64_t *keys, uint32_t count, int low_bits, int high_bits,
                             ep_ordering result);

// Pushes the halves' bits in use together, which keeps the order.
static __device__ uint64_t squeeze(uint64_t key, int low_bits) {
  return key >> 32 << low_bits | static_cast<uint32_t>(key);
}
static __device__ uint64_t unsqueeze(uint64_t squeezed, int low_bits) {
  return squeezed >> low_bits << 32 | (squeezed & ((uint64_t{1} << low_bits) - 1));
}
