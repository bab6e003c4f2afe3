// The stage that writes checkpoints. Each is a snapshot in DIR/checkpoint that also says where in its inputs the run
// stands. It only reads the graph.
#pragma once

#include "src/replay/replay.h"

typedef struct {
  const char *path;
  ep_folder *output;  // borrowed; claimed on rank 0
  bool resumes;       // the run goes on from the one that is there
  bool is_superseded; // that one, once the run is published
  double written_at;
  bool has_news; // since then
} ep_checkpointer;

// Collective. Between blocks: writes one if --checkpoint-every says that it is time. After a signal it writes one, and
// fails with EP_STOPPED.
ep_status ep_offer_checkpoint(ep_checkpointer *checkpointer, ep_replay *replay);
// Fails, for a folder in its place that holds something else.
ep_status ep_refuse_checkpoint_folder(const ep_checkpointer *checkpointer, ep_error *error);
