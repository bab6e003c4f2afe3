// What a reader knows of its run, and of the input that it has open.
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
  uint64_t applied_bytes;                   // of its text, whose rows an earlier run has taken
} ep_extent;

enum { EP_SOME_TEXT = 1, EP_SOME_WRITTEN_TABLE = 2, EP_SOME_JSON = 4, EP_SOME_ORDERED = 8 };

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
  bool has_given_rows, has_given_attributes, has_read_pipe;
  uint64_t kinds_of_text; // that the inputs so far were
  bool must_restart;      // the rows given so far are void
  bool has_widened_late;  // and that is why

  bool stopped;      // by a signal; it stands where it stood
  bool trusts_input; // it is known to be as it was at the position that it is opened at

  // The current input.
  ep_named_input named;
  ep_extent extent;   // set before it is opened, as is the next
  bool repeats_input; // a later one has been opened before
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

// One that knows nothing of the run, and only skims. It borrows the other's buffers.
static inline ep_reader ep_reader_beside(const ep_reader *r) {
  return (ep_reader){.job = r->job,
                     .comm = r->comm,
                     .options = r->options,
                     .buffers = r->buffers,
                     .threads = r->threads,
                     .slice_bytes = r->slice_bytes};
}
