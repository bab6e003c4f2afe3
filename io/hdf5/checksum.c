#include "io/hdf5/checksum.h"

#include "kernels/runtime/portable.h"

enum { WORDS = 3, BLOCK_BYTES = WORDS * sizeof(uint32_t) };

static uint32_t rotate(uint32_t word, int bits) {
  return word << bits | word >> (32 - bits);
}

static void mix(uint32_t *state) {
  static const int turns[] = {4, 6, 8, 16, 19, 4};
  for (size_t k = 0; k < sizeof turns / sizeof *turns; k++) {
    uint32_t *target = &state[k % WORDS], *source = &state[(k + 2) % WORDS];
    *target = (*target - *source) ^ rotate(*source, turns[k]);
    *source += state[(k + 1) % WORDS];
  }
}

static uint32_t finish(uint32_t *state) {
  static const int turns[] = {14, 11, 25, 16, 4, 14, 24};
  for (size_t k = 0; k < sizeof turns / sizeof *turns; k++) {
    uint32_t *target = &state[(k + 2) % WORDS], source = state[(k + 1) % WORDS];
    *target = (*target ^ source) - rotate(source, turns[k]);
  }
  return state[2];
}

bool ep_h5_ends_with_its_checksum(const uint8_t *record, uint64_t size) {
  uint32_t stored;
  if (size <= sizeof stored) return false;
  size -= sizeof stored;
  memcpy(&stored, record + size, sizeof stored);
  const uint32_t start = 0xDEADBEEF + (uint32_t)size;
  uint32_t state[WORDS] = {start, start, start};
  for (uint64_t at = 0; at < size; at += BLOCK_BYTES) {
    uint32_t block[WORDS] = {0};
    memcpy(block, record + at, ep_min(BLOCK_BYTES, size - at));
    if (at) mix(state);
    for (int k = 0; k < WORDS; k++) state[k] += block[k];
  }
  return finish(state) == stored;
}
