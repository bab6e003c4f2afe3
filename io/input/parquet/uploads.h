// Many threads putting arrays into one buffer on the device. Each gathers small ones in a pinned window first.
#pragma once

#include "io/system/team.h"

enum { EP_UPLOAD_WINDOW_BYTES = 1 << 20 };

// Once the buffer is full nothing more is copied, but `used` goes on counting what would have been needed.
typedef struct {
  const ep_device *device;
  uint8_t *bytes, *staging; // a window for each thread, on a GPU
  uint64_t room, window_bytes;
  _Atomic uint64_t used;
  struct ep_upload_window {
    uint64_t start, filled; // its start is 0 while it has no place
  } windows[EP_MOST_THREADS];
} ep_uploads;

void ep_start_uploads(ep_uploads *uploads, const ep_device *device, const ep_buffer *buffer, uint64_t spare,
                      uint8_t *staging, int threads);
// Gives its offset, which is a multiple of 8 and never 0. A word past its end can be read.
ep_status ep_put_upload(ep_uploads *uploads, int thread, const void *data, uint64_t size, uint64_t *offset,
                        ep_error *error);
// Once no thread puts any more.
ep_status ep_finish_uploads(ep_uploads *uploads, ep_error *error);
