// Where the reading of an input stands. A checkpoint stores it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A border between two blocks of an input.
typedef struct {
  uint64_t offset; // in its data, in the format's own unit; in text a multiple of 64
  uint64_t state;  // that the format carries from one split to the next
  uint64_t line, rows_rejected;
  uint64_t fingerprint;
  uint64_t fingerprint_ahead; // of the next bytes, where the last row may end
} ep_input_position;

static inline bool ep_has_read_the_same(const ep_input_position *a, const ep_input_position *b) {
  return a->offset == b->offset && a->fingerprint == b->fingerprint && a->fingerprint_ahead == b->fingerprint_ahead;
}
