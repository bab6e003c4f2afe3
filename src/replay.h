// Applying one input to the graph, in batches.
#pragma once

#include "src/analysis.h"
#include "src/history.h"
#include "src/progress.h"
#include "src/reader.h"

// What lasts from one input to the next.
typedef struct {
  ep_reader reader;
  ep_graph *graph;
  bool dry_run, quiet;
  uint64_t most_events; // in a batch
  uint64_t earlier_events, inserts, deletes;
  ep_analysis analysis;
  ep_history history;
  uint64_t resumed_events, warnings;
  double warned_spans; // the longest leap of the watermark that has had a warning
  ep_progress progress;
  uint64_t bytes_done, bytes_in_all; // on disk; 0 in all if that is unknown
  double share_read;                 // of them, with the current block
  uint64_t events;                   // in the current input
} ep_replay;

// Both end early, and well, if the reader says that the job must restart or has been stopped. Close the reader even if
// opening fails.
ep_status ep_replay_open(ep_replay *replay, const char *name, bool is_list, const ep_resume_point *from);
ep_status ep_replay_block(ep_replay *replay, bool is_list);
