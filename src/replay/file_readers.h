// Threads that each read whole files, with no collective, on a stream of their own and against a copy of the schema.
#pragma once

#include "io/system/team.h"
#include "kernels/store/rows.h"
#include "src/replay/replay.h"

enum { EP_LAYOUT_BYTES = 512 };

// What the rank that has read a file tells the others. It is all zero until then, and for a file with a surprise.
typedef struct {
  ep_input_summary summary;
  ep_extent extent;
  uint64_t is_plain, has_ops, kinds_of_text, rows_rejected;
  char layout[EP_LAYOUT_BYTES];
} ep_file_report;

// All zero to begin with. The rows last until the readers' next start.
typedef struct {
  ep_bytes parts;    // an array of ep_detached_rows
  ep_bytes rejected; // as rejected.csv has them
} ep_file_rows;

// All zero to begin with. They keep their memory from block to block. Nothing here is collective.
typedef struct {
  struct ep_file_reader *readers[EP_MOST_THREADS];
  ep_device *charged; // with their memory
} ep_file_readers;

// Reads `count` inputs from `first` on, up to the first with a surprise. That is no failure.
ep_status ep_read_files(ep_file_readers *readers, const ep_replay *replay, uint64_t first, uint64_t count,
                        ep_file_report *reports, ep_file_rows *rows);
void ep_free_file_readers(ep_file_readers *readers);
