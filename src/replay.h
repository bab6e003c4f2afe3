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
  double warned_spans; // the longest leap of the watermark that has had a warning
  ep_progress progress;
  uint64_t bytes_done, bytes_in_all; // on disk; 0 in all if that is unknown
} ep_replay;

typedef struct {
  uint64_t size, fingerprint, events;
} ep_replayed;

// Returns early, and well, if the reader says that the job must restart.
ep_status ep_replay_input(ep_replay *replay, const char *name, bool is_list, ep_replayed *replayed);
