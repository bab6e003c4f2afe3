// What the parts of the replay share.
#pragma once

#include "src/job/progress.h"
#include "src/replay/input_list.h"
#include "src/replay/updater.h"

// An input's first row that comes out of order, or that would replace a value.
typedef struct {
  int found;       // as in an ep_batch
  uint64_t column; // that it would replace
  char words[1024];
} ep_conflicting_row;

// It owns its stages and the schema that they share, and must not move.
typedef struct {
  ep_job *job;
  const ep_ingest_options *options;
  const ep_manifest *earlier; // empty without --from
  ep_input_options reading;   // with those that the snapshot had waiting
  ep_schema schema, attributes;
  ep_input_list inputs;
  ep_input_buffers buffers;
  ep_reader reader;
  ep_updater updater;

  bool dry_run;
  bool is_doomed;          // it reads the inputs again only to word a stop, and must not replace a later checkpoint
  ep_held_failure unclear; // a column is, so the inputs are read again only to find the row to name
  uint64_t inserts, deletes, left_out, vertex_deletes; // of this run
  uint64_t resumed_events;
  uint64_t most_rows;   // that this rank has had of a block
  uint64_t last_layout; // a hash
  ep_progress progress;
  double share_read; // of the logs, with the current block

  // The current input.
  ep_conflicting_row conflict;
  uint64_t grown_from;
} ep_replay;
