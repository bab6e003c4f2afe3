// Under --expire, the reader follows the watermark from row to row and over the ranks.
#pragma once

#include "io/input/binding/bad_row_words.h"
#include "io/schema/span.h"
#include "kernels/store/expiry.h"
#include "src/comm/comm.h"
#include "src/read/block.h"

// A row that expires all that came before it, and so may be why later ones are late. Its line is 0 if there is none.
typedef struct {
  uint64_t from, to, line;
} ep_leap;

typedef struct {
  uint64_t watermark, dropped;
  ep_leap last_leap; // in this input

  // Of this rank's part of the last block.
  ep_time_args times;
  ep_selection leaps;
  ep_leap leap_before;
} ep_time_watch;

// Makes faults of the rows that are late or too far ahead, and gives all their watermarks.
ep_status ep_watch_times(ep_comm *comm, const ep_schema *schema, ep_row_block *block, ep_time_watch *watch);
// For rows that are no longer tied to their lines. Only if all are `timely` does it give their watermarks, and move
// `watermark` past them.
ep_status ep_watch_timely_rows(ep_comm *comm, const ep_schema *schema, ep_rows *rows, uint64_t *watermark,
                               bool *timely);

// Neither is collective. They complete the words for such a row: its cause, and for a late one its cure.
void ep_explain_untimely_row(const ep_schema *schema, uint64_t watermark, ep_bad_row *bad);
ep_status ep_advise_on_late_row(const ep_row_block *block, const ep_time_watch *watch, uint64_t row, ep_bad_row *bad);
