// A table that all ranks make, round by round. Each writes its own part of the file while it makes the next. Where
// they can't, as for a pipe, rank 0 writes it all.
#pragma once

#include "io/export/table_format.h"
#include "src/job/job.h"
#include "src/job/output.h"

// Rank 0 may have to hold a whole round's text.
enum { EP_ROWS_PER_ROUND = 1 << 21 };

// All zero to begin with. It must not move.
typedef struct {
  ep_output output; // which the caller opens
  ep_table_encoder encoder;
  const ep_table_format *format;
  uint64_t turns, size;
  ep_encoded_round rounds[2];
  ep_bytes descriptions; // on rank 0, with the next two
  uint64_t described, rows;

  bool is_direct, owns_descriptor;
  int descriptor;
  const char *name;
  ep_team writers;
  ep_buffer staging;
  const ep_encoded_round *writing;
  uint64_t writing_at;
} ep_table_output;

// `table` has the first members of an encoder, but for its device and threads. `name` is the output's.
ep_status ep_table_output_start(ep_table_output *output, ep_job *job, const char *name, const ep_table_encoder *table);
// This rank's next rows, on the device. They follow those of the ranks before it.
ep_status ep_table_output_add(ep_table_output *output, const ep_typed_column *columns, uint64_t rows);
ep_status ep_table_output_finish(ep_table_output *output);
// Not collective, and harmless after finishing.
void ep_table_output_discard(ep_table_output *output);
