// The last stage: it owns the output folder and the report, and fills them from a replay that has ended.
#pragma once

#include "io/snapshot/versions.h"
#include "src/checkpoint/checkpoint.h"
#include "src/job/output.h"

typedef struct {
  ep_folder folder; // claimed on rank 0
  ep_output report;
  ep_manifest manifest;
} ep_publisher;

// Both are collective. The first runs the algorithms, and leaves the graph without its GPMA. The second is for a run
// that has finished already or has nothing new, with the manifest that the folder holds.
ep_status ep_publish_snapshot(ep_publisher *publisher, ep_replay *replay, ep_checkpointer *checkpointer,
                              ep_snapshot *earlier);
ep_status ep_publish_nothing(ep_publisher *publisher, const ep_replay *replay);
// Not collective. Removes whatever has not been published.
void ep_publisher_close(ep_publisher *publisher);
