// Saving the vertices' ids. Many of them get files of their own, which later snapshots of the folder keep and add to.
#pragma once

#include "src/graph/graph.h"
#include "src/snapshot/writer.h"

// Collective. `replaced` is the folder's snapshot if the graph was loaded from it, or NULL. It adds this rank's part to
// the manifest's digest, and gives the number of ids in each of this rank's shards.
ep_status ep_save_ids(const ep_graph *graph, const ep_manifest *replaced, ep_writer *writer, uint64_t *shard_counts);
