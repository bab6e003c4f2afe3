// A column with a value for each vertex, dealt out evenly over the ranks, in which any rank can look up any value.
#pragma once

#include "kernels/values/cell.h"
#include "src/comm/comm.h"

// A view.
typedef struct {
  ep_column mine;
  uint64_t count; // over all ranks
} ep_dealt_column;

// Not collective. On the host, in scratch: each rank's first, when the values from `first` up to `end` are dealt out.
ep_status ep_even_starts(const ep_comm *comm, uint64_t first, uint64_t end, uint64_t **starts);

ep_status ep_look_up_vertices(ep_comm *comm, const ep_dealt_column *column, uint64_t *numbers, uint64_t count,
                              ep_column *values);
// Each key's src, and then each one's dst.
ep_status ep_look_up_ends(ep_comm *comm, const ep_dealt_column *column, uint64_t *keys, uint64_t count,
                          ep_column *values);
// The reverse: deals out values that any ranks hold under distinct numbers, from `first` up to `end`. A number that
// none has gets a null.
ep_status ep_deal_out(ep_comm *comm, uint64_t *numbers, ep_column values, uint64_t count, uint64_t first, uint64_t end,
                      ep_column *mine);
