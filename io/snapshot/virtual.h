// The datasets through which graph.h5 shows its shards' pieces as whole arrays.
#pragma once

#include "io/snapshot/manifest.h"

// Writes the 1 that /shards/present reads from a shard or an id file, and says whose it is.
ep_status ep_write_presence(ep_device *device, ep_h5 *h5, const ep_manifest *m, uint64_t shard);
ep_status ep_check_presence(ep_device *device, ep_h5 *h5, const ep_manifest *m, uint64_t shard);
// For every array that is in shards, and for /shards/present.
ep_status ep_write_virtual_arrays(ep_device *device, ep_h5 *index, const ep_manifest *manifest);
// Checks that they lead to the pieces that the manifest names: other programs read through them.
ep_status ep_check_virtual_arrays(ep_device *device, ep_h5 *index, const ep_manifest *manifest);
