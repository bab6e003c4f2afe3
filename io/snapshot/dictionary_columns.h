// Reading a snapshot's dictionary columns. A small dictionary is kept whole; a large one is only ever read in windows.
#pragma once

#include "io/snapshot/snapshot.h"

// The rows of a large dictionary come decoded.
ep_status ep_read_coded(ep_snapshot *snapshot, uint32_t column, uint64_t first, uint64_t count,
                        ep_stored_values *stored);
ep_status ep_decode_stored(ep_device *device, const ep_stored_values *stored, uint64_t count, ep_column *column);

// On the host: the `most` commonest categories, or all if they are fewer, and the edges that have each.
typedef struct {
  ep_column categories;
  uint64_t *counts, shown;
  uint64_t count, edges; // of all categories
} ep_census;
// With `loop_codes`, as ep_read_loops gives them, it counts each undirected edge once.
ep_status ep_take_census(ep_snapshot *snapshot, uint32_t column, uint64_t most, const ep_buffer *loop_codes,
                         ep_census *census);
// Reads all categories, and checks their order.
ep_status ep_check_categories(ep_snapshot *snapshot, uint32_t column);
