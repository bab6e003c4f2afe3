// Seeded random numbers and edges. Each follows from its position alone.
#pragma once

#include "kernels/values/cell.h"

// Each use of chance draws from a stream of its own, below 256.
EP_INLINE uint64_t ep_draw(uint64_t seed, uint64_t stream, uint64_t position) {
  return ep_hash_word(position, seed << 8 | stream);
}

EP_INLINE double ep_fraction(uint64_t bits) {
  return (double)(bits >> 11) * 0x1p-53;
}

// With Graph500's quadrant probabilities: 0.57, 0.19, 0.19, 0.05. It takes `scale` streams.
EP_INLINE uint64_t ep_rmat_key(uint64_t seed, uint64_t first_stream, uint64_t scale, uint64_t position) {
  uint64_t src = 0, dst = 0;
  for (uint64_t level = 0; level < scale; level++) {
    const double x = ep_fraction(ep_draw(seed, first_stream + level, position));
    src = src << 1 | (x >= 0.76);
    dst = dst << 1 | ((x >= 0.57 && x < 0.76) || x >= 0.95);
  }
  return ep_edge_key(src, dst);
}

// A permutation of the numbers of `bits` bits.
EP_INLINE uint64_t ep_scramble(uint64_t x, uint64_t bits) {
  for (int round = 0; round < 3; round++) {
    x = (x * EP_PRIME_1 + EP_PRIME_2) & ep_low_bits(bits);
    x ^= x >> (bits + 1) / 2;
  }
  return x;
}
