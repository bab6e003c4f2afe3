// Brings this rank's slices of an input to the device, one ahead of the slice in use.
//
// An input's data is cut into blocks, and each block into one slice a rank. Text that can only be read in sequence
// is all rank 0's.
#pragma once

#include <pthread.h>

#include "io/input/input.h"
#include "kernels/parse/parse.h"

enum { EP_MOST_READERS = 16 };

typedef struct {
  ep_device *device;
  int rank, ranks, readers;
  ep_buffer text[2], staging, carried; // kept from one input to the next

  // The current input.
  const char *name;
  ep_input *input;
  int descriptor;
  uint64_t data_offset, slice_bytes, block, carried_size;
  uint64_t position, border; // in the data: where the next block starts, and where some block must end
  uint64_t end;              // of the data that is given out; it may be lowered to any place past that given so far
  uint64_t whole_lines;      // of the data that has been read in sequence

  // The slice being read.
  pthread_t threads[EP_MOST_READERS];
  int running;
  ep_slice ahead;
  bool ahead_is_last;
  _Atomic uint64_t next_piece;
  _Atomic uint64_t produced; // of the data, in sequence
  atomic_int next_reader;
  atomic_bool failed;
  ep_error error;
} ep_slicer;

void ep_slicer_init(ep_slicer *slicer, ep_device *device, int rank, int ranks, int readers);
void ep_slicer_free(ep_slicer *slicer);

// The data starts at `data_offset` in `head`, the input's first bytes. Slices are at most `most_bytes` long.
// A block ends at `border`, which is whole tiles; an input that can be sliced may start there.
ep_status ep_slicer_start(ep_slicer *slicer, const char *name, ep_input *input, const uint8_t *head,
                          uint64_t data_offset, uint64_t most_bytes, uint64_t border, bool from_border);
// The slice is valid until the next call. A rank whose slice is the last gets empty ones afterwards, and
// once a signal has asked for a stop every slice is empty.
ep_status ep_slicer_next(ep_slicer *slicer, ep_slice *slice, bool *last);
// Call it before the input is closed, whether or not the input was read to its end.
void ep_slicer_stop(ep_slicer *slicer);
