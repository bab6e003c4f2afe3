// What a GPMA owns. Its buffers are device memory; the struct itself is on the host.
#pragma once

#include "kernels/array/array.h"
#include "kernels/gpma/adjacency.h"

enum { EP_GPMA_ARRAYS = 4 }; // keys, values, fences, and counts with the verdicts after them

typedef struct {
  ep_gpma_view view;
  uint64_t count;
  ep_verdicts verdicts;
  ep_buffer arrays[EP_GPMA_ARRAYS], row_memory;
  ep_buffer news, respread_segments;   // the host reads the first in place
  uint64_t leaves_set_aside;           // in growing, so many are quicker to copy than to move in rounds
  uint64_t rebuilds, rewritten_leaves; // the latter in spreading windows
} ep_gpma;

// Room in scratch, with no totals.
ep_status ep_make_changes(ep_device *device, uint64_t most, ep_gpma_changes *changes);
