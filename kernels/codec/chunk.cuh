// What the codecs' kernels share. Each gives a chunk to a thread block.
#pragma once

#include "kernels/codec/chunk.h"
#include "kernels/runtime/cuda.cuh"

template <typename T> EP_INLINE T warp_inclusive_sum(T x) {
#pragma unroll
  for (unsigned distance = 1; distance < warp_lanes; distance *= 2) {
    const T other = __shfl_up_sync(all_lanes, x, distance);
    if (threadIdx.x % warp_lanes >= distance) x += other;
  }
  return x;
}

// Where a 16-byte unit lies in shared memory, so that no banks collide whether threads take units in turn or in runs.
EP_INLINE uint32_t swizzled(uint32_t unit) {
  return unit ^ (unit >> 3 & 7);
}
template <typename T> EP_INLINE uint32_t swizzled_element(uint32_t k) {
  constexpr uint32_t per_unit = 16 / sizeof(T);
  return swizzled(k / per_unit) * per_unit + k % per_unit;
}

// One thread's part of ep_chunk_checksum.
struct fletcher_sums {
  uint32_t plain = 0;
  uint64_t weighted = 0;

  // Word w of a chunk of `size` bytes. Gives it with the bytes past the end cleared.
  __device__ uint64_t add(uint64_t word, uint32_t w, uint32_t size) {
    if (8 * w + 8 > size) word &= ep_low_bits(8 * (size - 8 * w));
    const uint32_t x = static_cast<uint32_t>(word), y = static_cast<uint32_t>(word >> 32);
    const uint32_t sum =
        __dp4a(x, 0x00010001U, __dp4a(y, 0x00010001U, 0U)) * 256 + __dp4a(x, 0x01000100U, __dp4a(y, 0x01000100U, 0U));
    const uint32_t lost =
        __dp4a(x, 0x00010000U, __dp4a(y, 0x00030002U, 0U)) * 256 + __dp4a(x, 0x01000000U, __dp4a(y, 0x03000200U, 0U));
    plain += sum;
    weighted += uint64_t{sum} * ((size + 1) / 2 - 4 * w) - lost;
    return word;
  }

  // Collective. Thread 0 gets the checksum. Adding a sum's 16-bit digits keeps it modulo 65535, and keeps it from 0.
  template <unsigned threads> __device__ uint32_t finish() const {
    __shared__ uint2 of_warps[threads / warp_lanes];
    const uint32_t digits = static_cast<uint32_t>((weighted & 0xFFFF) + (weighted >> 16 & 0xFFFF) + (weighted >> 32));
    const uint2 of_warp = {__reduce_add_sync(all_lanes, (plain & 0xFFFF) + (plain >> 16)),
                           __reduce_add_sync(all_lanes, digits)};
    if (threadIdx.x % warp_lanes == 0) of_warps[threadIdx.x / warp_lanes] = of_warp;
    __syncthreads();
    if (threadIdx.x >= warp_lanes) return 0;
    const uint2 part = threadIdx.x < threads / warp_lanes ? of_warps[threadIdx.x] : uint2{0, 0};
    return ep_fold_sums(__reduce_add_sync(all_lanes, part.x), __reduce_add_sync(all_lanes, part.y));
  }
};

// Collective. It also brings the chunk into the L1 cache with many loads in flight, for the decoder that follows.
template <unsigned threads> EP_INLINE void check_chunk(const ep_codec_args &a, const ep_chunk &chunk) {
  constexpr unsigned at_once = 8;
  const auto *words = reinterpret_cast<const ep_atomic_word *>(a.encoded.bytes + chunk.offset);
  const auto size = static_cast<uint32_t>(chunk.size);
  fletcher_sums sums;
  for (uint32_t first = threadIdx.x; 8 * first < size; first += at_once * threads) {
    uint64_t loaded[at_once];
#pragma unroll
    for (uint32_t j = 0, w = first; j < at_once; j++, w += threads) loaded[j] = 8 * w < size ? __ldg(words + w) : 0;
#pragma unroll
    for (uint32_t j = 0, w = first; j < at_once; j++, w += threads)
      if (8 * w < size) sums.add(loaded[j], w, size);
  }
  const uint32_t checksum = sums.finish<threads>();
  if (threadIdx.x == 0) ep_compare_checksum(&a, &chunk, checksum);
}

ep_status ep_cuda_encode_blocks(ep_device *device, uint64_t count, const void *arguments);
