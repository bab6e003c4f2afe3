// Brings this rank's slices of a text to the device, one ahead of the slice in use.
//
// The data is cut into blocks, and each block into one slice a rank. Text that can only be read in sequence is all
// rank 0's.
#pragma once

#include "io/input/format.h"
#include "io/system/team.h"

// It owns its threads and its descriptor, and borrows the input's buffers.
typedef struct {
  ep_device *device;
  ep_input *input;
  ep_split_plan plan;
  int descriptor;
  uint64_t data_offset, slice_bytes, block, carried_size;
  uint64_t position; // in the data, where the next block starts

  // The slice being read.
  ep_team readers;
  ep_slice ahead;
  bool ahead_is_last;
  _Atomic uint64_t produced; // of the data, in sequence
} ep_slicer;

// Stop it even if this fails. It must not move.
ep_status ep_slicer_start(ep_slicer *slicer, ep_input *input, const ep_split_plan *plan);
// The slice is valid until the next call. A rank whose slice is the last gets empty ones afterwards, and
// once a signal has asked for a stop every slice is empty.
ep_status ep_slicer_next(ep_slicer *slicer, ep_slice *slice, bool *last);
// Waits for the slice `ahead`, and says whether it has been read. Another thread may call it, while this one makes no
// call.
bool ep_slicer_wait(ep_slicer *slicer);
void ep_slicer_stop(ep_slicer *slicer);
