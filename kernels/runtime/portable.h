// What lets one source compile as C11 for the CPU and as CUDA C++ for the GPU.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define EP_INLINE static __device__ __forceinline__
#define EP_OUTLINE static __device__ __noinline__
#define EP_UNROLL _Pragma("unroll")
#else
#define EP_INLINE static inline
#define EP_OUTLINE static __attribute__((noinline, unused))
#define EP_UNROLL
#endif

// No vertex, row or dictionary entry has this number, which is why each is limited to 2^32 - 1.
#define EP_NONE UINT32_MAX

typedef unsigned __int128 ep_u128;

EP_INLINE uint64_t ep_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}
EP_INLINE uint64_t ep_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}
EP_INLINE uint64_t ep_clamp(uint64_t value, uint64_t low, uint64_t high) {
  return ep_min(ep_max(value, low), high);
}
EP_INLINE uint64_t ep_ceil_div(uint64_t a, uint64_t b) {
  return (a + b - 1) / b;
}
// The first of the elements that part k gets when `count` are dealt out evenly.
EP_INLINE uint64_t ep_start_of_part(uint64_t count, uint64_t parts, uint64_t k) {
  return count / parts * k + count % parts * k / parts;
}
EP_INLINE uint64_t ep_low_bits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

EP_INLINE double ep_as_double(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

EP_INLINE uint64_t ep_as_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// The first index in [low, high) whose value is at least `value`, or `high`.
EP_INLINE uint64_t ep_lower_bound(const uint64_t *sorted, uint64_t low, uint64_t high, uint64_t value) {
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (sorted[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// As ep_lower_bound, in time that grows with the distance from `low`.
EP_INLINE uint64_t ep_gallop(const uint64_t *sorted, uint64_t low, uint64_t high, uint64_t value) {
  uint64_t reach = 1;
  for (; low + reach <= high && sorted[low + reach - 1] < value; reach *= 2) low += reach;
  return ep_lower_bound(sorted, low, ep_min(low + reach - 1, high), value);
}

// The same, searching backwards from a value that is known not to be less.
EP_INLINE uint64_t ep_gallop_back(const uint64_t *values, uint64_t from, uint64_t value) {
  uint64_t reach = 1;
  while (reach <= from && values[from - reach] >= value) reach *= 2;
  return ep_lower_bound(values, from + 1 - ep_min(reach, from + 1), from - reach / 2, value);
}

// The last index whose value is at most `value`, or 0.
EP_INLINE uint64_t ep_last_at_most(const uint64_t *sorted, uint64_t count, uint64_t value) {
  uint64_t low = 0;
  while (count > 1) {
    const uint64_t half = count / 2;
    if (sorted[low + half] <= value) low += half;
    count -= half;
  }
  return low;
}

// A reduction gives each item a lane: every 32nd element of a stripe, so that a warp's loads coalesce.
enum { EP_LANES = 32, EP_STRIPE = 2048 };
EP_INLINE uint64_t ep_lane_count(uint64_t elements) {
  return ep_ceil_div(elements, EP_STRIPE) * EP_LANES;
}
EP_INLINE uint64_t ep_lane_begin(uint64_t lane) {
  return lane / EP_LANES * EP_STRIPE + lane % EP_LANES;
}
EP_INLINE uint64_t ep_lane_end(uint64_t lane, uint64_t elements) {
  return ep_min((lane / EP_LANES + 1) * EP_STRIPE, elements);
}

#ifdef __CUDACC__

EP_INLINE uint32_t ep_bit_width(uint64_t x) {
  return 64 - __clzll((long long)x);
}
EP_INLINE uint32_t ep_lowest_bit(uint64_t x) {
  return __ffsll((long long)x) - 1;
}
EP_INLINE uint32_t ep_popcount(uint64_t x) {
  return __popcll(x);
}
EP_INLINE uint64_t ep_multiply_high(uint64_t a, uint64_t b) {
  return __umul64hi(a, b);
}
EP_INLINE uint64_t ep_swap_bytes(uint64_t x) {
  return (uint64_t)__byte_perm((uint32_t)x, 0, 0x0123) << 32 | __byte_perm((uint32_t)(x >> 32), 0, 0x0123);
}

// Any alignment. Allocations are padded to whole words, so both loads stay inside.
EP_INLINE uint64_t ep_load64(const uint8_t *at) {
  const uint32_t skew = (uintptr_t)at & 7;
  const uint64_t *word = (const uint64_t *)(at - skew);
  return skew ? word[0] >> 8 * skew | word[1] << (64 - 8 * skew) : word[0];
}

#else

EP_INLINE uint32_t ep_bit_width(uint64_t x) {
  return x ? 64 - (uint32_t)__builtin_clzll(x) : 0;
}
EP_INLINE uint32_t ep_lowest_bit(uint64_t x) {
  return (uint32_t)__builtin_ctzll(x);
}
EP_INLINE uint32_t ep_popcount(uint64_t x) {
  return (uint32_t)__builtin_popcountll(x);
}
EP_INLINE uint64_t ep_multiply_high(uint64_t a, uint64_t b) {
  return (uint64_t)((ep_u128)a * b >> 64);
}
EP_INLINE uint64_t ep_swap_bytes(uint64_t x) {
  return __builtin_bswap64(x);
}

EP_INLINE uint64_t ep_load64(const uint8_t *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

#endif
