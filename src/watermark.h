// Under --expire, the reader follows the watermark from row to row and over the ranks.
#pragma once

#include "io/faults.h"
#include "io/span.h"
#include "kernels/expiry.h"
#include "src/comm.h"

// The row that moves the watermark furthest in a block, if that is by half a span or more.
typedef struct {
  double spans; // 0 if there is none
  uint64_t from, to, line, row;
  int rank;
} ep_leap;

typedef struct {
  uint64_t watermark, dropped;
  ep_leap leap;       // in the last block
  ep_leap last_whole; // the last of a whole span or more in this input
} ep_time_watch;

// `first_line` is that of this rank's slice, and `field` that of the times.
ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, const ep_scanned_slice *scanned, uint64_t first_line,
                         uint32_t field, ep_parsed_slice *parsed, ep_time_watch *watch);
// Not collective. Completes the words for a late row whose watermark is given.
void ep_explain_late_row(const ep_time_watch *watch, const ep_schema *schema, uint64_t watermark, ep_bad_row *bad);
