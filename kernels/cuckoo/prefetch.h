// For the CPU back end's loops over keys.
#pragma once

#include "kernels/values/cell.h"

static inline void ep_prefetch_string(ep_column strings, uint64_t position) {
  const uint64_t cell = strings.cells[position];
  __builtin_prefetch(strings.bytes + ep_string_offset(cell));
  __builtin_prefetch(strings.bytes + ep_string_offset(cell) + ep_string_length(cell));
}
