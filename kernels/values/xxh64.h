// XXH64, written out because the xxHash library has no device functions. Tests compare the two.
#pragma once

#include "kernels/runtime/portable.h"

#define EP_PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define EP_PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define EP_PRIME_3 UINT64_C(0x165667B19E3779F9)
#define EP_PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define EP_PRIME_5 UINT64_C(0x27D4EB2F165667C5)

EP_INLINE uint64_t ep_rotate(uint64_t x, int by) {
  return x << by | x >> (64 - by);
}
EP_INLINE uint64_t ep_hash_round(uint64_t state, uint64_t word) {
  return ep_rotate(state + word * EP_PRIME_2, 31) * EP_PRIME_1;
}
EP_INLINE uint64_t ep_hash_absorb(uint64_t state, uint64_t word) {
  return ep_rotate(state ^ ep_hash_round(0, word), 27) * EP_PRIME_1 + EP_PRIME_4;
}

EP_INLINE uint64_t ep_hash_finish(uint64_t state) {
  state = (state ^ state >> 33) * EP_PRIME_2;
  state = (state ^ state >> 29) * EP_PRIME_3;
  return state ^ state >> 32;
}

// The hash of a word's eight little-endian bytes.
EP_INLINE uint64_t ep_hash_word(uint64_t word, uint64_t seed) {
  return ep_hash_finish(ep_hash_absorb(seed + EP_PRIME_5 + 8, word));
}

EP_INLINE uint64_t ep_hash_bytes(const uint8_t *bytes, uint64_t length, uint64_t seed) {
  uint64_t state = seed + EP_PRIME_5, at = 0;
  if (length >= 32) {
    uint64_t lanes[4] = {seed + EP_PRIME_1 + EP_PRIME_2, seed + EP_PRIME_2, seed, seed - EP_PRIME_1};
    for (; at + 32 <= length; at += 32)
      for (uint64_t k = 0; k < 4; k++) lanes[k] = ep_hash_round(lanes[k], ep_load64(bytes + at + 8 * k));
    state = ep_rotate(lanes[0], 1) + ep_rotate(lanes[1], 7) + ep_rotate(lanes[2], 12) + ep_rotate(lanes[3], 18);
    for (int k = 0; k < 4; k++) state = (state ^ ep_hash_round(0, lanes[k])) * EP_PRIME_1 + EP_PRIME_4;
  }
  state += length;
  for (; at + 8 <= length; at += 8) state = ep_hash_absorb(state, ep_load64(bytes + at));
  if (at + 4 <= length) {
    uint64_t half = 0;
    for (int k = 0; k < 4; k++) half |= (uint64_t)bytes[at++] << 8 * k;
    state = ep_rotate(state ^ half * EP_PRIME_1, 23) * EP_PRIME_2 + EP_PRIME_3;
  }
  for (; at < length; at++) state = ep_rotate(state ^ bytes[at] * EP_PRIME_5, 11) * EP_PRIME_1;
  return ep_hash_finish(state);
}
