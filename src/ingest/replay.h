// Applying one input to the graph, in batches.
#pragma once

#include "io/snapshot/applied.h"
#include "src/analysis/analysis.h"
#include "src/analysis/history.h"
#include "src/graph/update.h"
#include "src/job/progress.h"
#include "src/read/reader.h"

// An input's first row that comes out of order, or that would replace a value.
typedef struct {
  int found;       // as in an ep_batch
  uint64_t column; // that it would replace
  char words[1024];
} ep_conflicting_row;

// What lasts from one input to the next.
typedef struct {
  ep_reader reader;
  ep_graph *graph;
  bool dry_run, quiet;
  uint64_t most_events; // in a batch
  uint64_t most_rows;   // that this rank has had of a block
  uint64_t earlier_events, earlier_deletes, inserts, deletes;
  ep_analysis analysis;
  ep_history history;
  uint64_t resumed_events;
  ep_progress progress;
  uint64_t bytes_done, bytes_in_all; // on disk; 0 in all if that is unknown
  double share_read;                 // of them, with the current block
  const ep_applied_inputs *applied;

  // The current input.
  ep_conflicting_row conflict;
  uint64_t grown_from; // an input of format 1 with whose bytes it begins, counted from 1; or 0
} ep_replay;

// Both end early, and well, if the reader says that the job must restart or has been stopped. A row that stops the job
// is only noted. Close the reader even if opening fails.
ep_status ep_replay_open(ep_replay *replay, const char *name, bool is_list, const ep_resume_point *from);
ep_status ep_replay_block(ep_replay *replay, bool is_list);
// For an input that has been read to its end, with no stop.
ep_status ep_replay_finish(ep_replay *replay);
