// Under --expire, the reader follows the watermark from row to row and over the ranks.
#pragma once

#include "io/faults.h"
#include "io/span.h"
#include "kernels/expiry.h"
#include "src/comm.h"

// A row that moves the watermark by half a span or more.
typedef struct {
  double spans;
  uint64_t from, to, line, row;
  int rank;
} ep_leap;

// A block's longest leaps, in input order. A sparse log has one in every row, and examining each costs a sweep.
enum { EP_MOST_LEAPS = 8 };
typedef struct {
  ep_leap items[EP_MOST_LEAPS];
  uint64_t count;
} ep_leaps;

typedef struct {
  uint64_t watermark, dropped;
  ep_leaps leaps;     // of the last block
  ep_leap last_whole; // of a whole span or more, in this input's earlier blocks; its line is 0 if there is none
} ep_time_watch;

// `first_line` is that of this rank's slice, and `field` that of the times.
ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, const ep_scanned_slice *scanned, uint64_t first_line,
                         uint32_t field, ep_parsed_slice *parsed, ep_time_watch *watch);
// Not collective. Completes the words for a late row whose watermark is given.
void ep_explain_late_row(const ep_time_watch *watch, const ep_schema *schema, uint64_t watermark, ep_bad_row *bad);
