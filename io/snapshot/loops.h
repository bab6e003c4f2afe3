// An undirected graph stores each edge both ways, but a loop once. So with the loops' share known, any total over the
// stored edges gives the one that counts each edge once.
#pragma once

#include "io/snapshot/snapshot.h"

ep_status ep_select_loops(ep_device *device, const uint64_t *keys, uint64_t count, ep_selection *loops);
// Merges the loops' values into `stats`, on the host.
ep_status ep_add_loop_stats(ep_device *device, ep_kind kind, ep_column values, ep_selection loops, ep_stats *stats);
ep_stats ep_stats_once(const ep_manifest *manifest, uint32_t column);

// Sets `codes`, a host buffer for each column, to the ascending codes of the loops in each dictionary. For format 1,
// which has no record of them, it reads the edges, `window` at a time, and completes the manifest.
ep_status ep_read_loops(ep_snapshot *snapshot, uint64_t window, ep_buffer *codes);
