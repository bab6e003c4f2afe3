// Counting and listing a block's bad rows, up to the first that may not be skipped.
#pragma once

#include "io/snapshot/folder.h"
#include "io/system/bytes.h"
#include "src/read/watermark.h"

// The first bad row that may not be skipped. It stops the job unless the input gives an earlier or a graver reason.
typedef struct {
  ep_held_failure failure;
  ep_fault fault;
} ep_fatal_row;

typedef struct {
  bool skips;
  uint64_t most, count; // over all inputs
  ep_folder *folder;    // takes the rejected rows on rank 0, unless it is NULL
  ep_bytes *held;       // or this does
  ep_fatal_row fatal;   // of the current input
} ep_bad_rows;

// Adds each rank's lines of rejected.csv, which are on the host.
ep_status ep_list_bad_rows(ep_comm *comm, const void *text, uint64_t size, const ep_bad_rows *bad_rows);
// If there is a fatal row, the block's rows end before it.
ep_status ep_reject_bad_rows(ep_comm *comm, const ep_schema *schema, const ep_time_watch *times, ep_row_block *block,
                             ep_bad_rows *bad_rows);
