// Reading one input on all ranks, block by block, into typed rows. It infers types, and deals with bad rows.
#pragma once

#include "io/binding.h"
#include "io/folder.h"
#include "io/resume.h"
#include "io/slicer.h"
#include "src/job.h"
#include "src/watermark.h"

// What lasts from one input to the next.
typedef struct {
  ep_job *job;
  ep_schema *schema;
  const ep_input_options *options;
  ep_slicer slicer;
  uint64_t slice_bytes;

  bool skips_bad_rows;
  uint64_t most_bad_rows, bad_rows;
  ep_folder *folder; // takes the rejected rows on rank 0, unless it is NULL

  ep_time_watch times;

  bool continuing; // no input has been checked against the snapshot's roles yet
  bool has_given_rows, has_read_pipe;
  bool must_restart; // a type has widened, so the rows given so far are void

  bool stopped;      // by a signal; it stands where it stood
  bool trusts_input; // it is untouched since the position that it is opened at was taken

  // The current input.
  ep_input input;
  ep_dialect dialect;
  ep_binding binding;
  bool ended;
  ep_input_position at;
} ep_reader;

// A list has one id a line, which its rows give as src. Close the input even if this fails.
ep_status ep_reader_open(ep_reader *reader, const char *name, bool is_list, ep_input_position from);
// Reads a whole input only for its fingerprint, as it would be read under `schema`.
ep_status ep_fingerprint_input(ep_reader *reader, const ep_schema *schema, const char *name, bool is_list,
                               uint64_t *fingerprint);
// The next block's rows, this rank's part. They are of no use if `must_restart` or `stopped` is set.
ep_status ep_reader_next(ep_reader *reader, ep_rows *rows);
// Neither is collective. The second says how much of the input's size on disk has been read, on rank 0.
void ep_reader_close(ep_reader *reader);
uint64_t ep_reader_consumed(const ep_reader *reader);
