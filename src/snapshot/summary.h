// A column's statistics and its part of the digest, as both writing and verifying work them out.
#pragma once

#include "io/snapshot/manifest.h"
#include "src/comm/comm.h"

// What one rank has seen of a column so far.
typedef struct {
  bool has_strings;
  ep_text least, greatest;
} ep_extremes;

// Not collective. Takes whole row groups of one shard, in order: merges them into `shard`, and gives them on the host.
ep_status ep_summarize(ep_device *device, const ep_manifest *m, uint32_t c, const uint64_t *keys, ep_column values,
                       uint64_t count, ep_stats **groups, ep_stats *shard, ep_extremes *extremes, uint64_t *digest);
// Leaves rank 0 with the extremes of all ranks.
ep_status ep_merge_extremes(ep_comm *comm, ep_extremes *extremes);
