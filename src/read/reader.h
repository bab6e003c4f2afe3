// Reading one input on all ranks, block by block, into typed rows. It infers types, and sums up what it reads.
#pragma once

#include "src/job/job.h"
#include "src/read/bad_rows.h"

// The part of a growing log that is read, which restarts keep. Zeros stand for all of it.
typedef struct {
  bool cuts_file, cuts_data; // at its size when it was first opened, and before a row that was still being written
  bool ends_in_row;          // that has no line end; `data_bytes` are then those before it
  uint64_t file_bytes, data_start, data_bytes;
  ep_stamp stamp;                           // from then, as this rank saw it
  uint64_t first_offset, first_fingerprint; // where that first reading ended
} ep_extent;

enum { EP_SOME_TEXT = 1, EP_SOME_WRITTEN_TABLE = 2 };

// Its calls are collective over its `comm`. It must not move while an input is open.
typedef struct {
  ep_job *job;
  ep_comm *comm; // the ranks that read together
  ep_schema *schema;
  const ep_input_options *options;
  ep_input_buffers *buffers; // its owner's
  uint64_t slice_bytes, lookahead_limit;
  int threads;

  ep_bad_rows bad_rows;
  ep_time_watch times;
  bool leaves_expiry; // to whoever joins its rows with others

  bool continuing; // no input has been checked against the snapshot's roles yet
  bool has_given_rows, has_read_pipe;
  uint64_t kinds_of_text; // that the inputs so far were
  bool must_restart;      // the rows given so far are void
  bool has_widened_late;  // and that is why

  bool stopped;      // by a signal; it stands where it stood
  bool trusts_input; // it is known to be as it was at the position that it is opened at

  // The current input.
  const char *name;
  ep_extent extent; // set before it is opened
  ep_input input;
  ep_dialect dialect;
  ep_binding binding;
  ep_input_position at;
  ep_survey survey;
  uint64_t sightings; // of the parser
  bool ended, is_first_reading;
  bool only_surveys;  // the job is to stop, so no row is rejected or given
  bool stop_is_final; // and reading the rows before it again, under wider types, would not change that
  ep_row_block block;
} ep_reader;

// A list has one id a line, which its rows give as src. Close the input even if this fails.
ep_status ep_reader_open(ep_reader *reader, const char *name, bool is_list, ep_input_position from);
// Reads an input only for its fingerprints, as it would be read under `schema`, up to an offset in its data or its end.
// That is left in `at`.
ep_status ep_skim_input(ep_reader *reader, const ep_schema *schema, const char *name, bool is_list, ep_extent extent,
                        uint64_t offset);
// Reads from where it stands to the end of the input only for what that says of the types.
ep_status ep_gather_types(ep_reader *reader);
// Reads the next block. It is of no use if `must_restart` or `stopped` is set.
ep_status ep_reader_next(ep_reader *reader);
// Neither is collective. The second says how much of the input's size on disk has been read, on rank 0.
void ep_reader_close(ep_reader *reader);
uint64_t ep_reader_consumed(const ep_reader *reader);
