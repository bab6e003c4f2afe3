// Reading a range of a snapshot's edges with their columns, plain or coded, into device scratch.
#pragma once

#include "io/snapshot/dictionary_columns.h"
#include "kernels/store/store.h"

// A dictionary column's codes and strings last until it is read again.
ep_status ep_read_stored(ep_snapshot *snapshot, uint32_t column, uint64_t first, uint64_t count,
                         ep_stored_values *stored);
// The same, decoded.
ep_status ep_read_values(ep_snapshot *snapshot, uint32_t column, uint64_t first, uint64_t count, ep_column *values);
// As inserts.
ep_status ep_read_edges(ep_snapshot *snapshot, uint64_t first, uint64_t count, ep_events *edges);
// Moves `edge` back to the first of its pair, and gives its key.
ep_status ep_go_to_start_of_pair(ep_snapshot *snapshot, uint64_t *edge, uint64_t *key);
