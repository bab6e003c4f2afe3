// Column statistics and the digest.
#pragma once

#include "kernels/array/array.h"
#include "kernels/stats/steps.h"

enum { EP_STATS_WORDS = sizeof(ep_stats) / sizeof(uint64_t) };

// One record for each EP_ROW_GROUP values, in host scratch.
ep_status ep_gather_stats(ep_device *device, ep_kind kind, ep_column column, uint64_t count, ep_stats **groups);

// The least and the greatest string, as a host column of two; of none if all are null.
ep_status ep_string_extremes(ep_device *device, ep_column column, uint64_t count, ep_column *extremes, uint64_t *found);

// Each adds to `digest`, on the host. `seed` tells a column from the others.
ep_status ep_digest_vertices(ep_device *device, ep_column ids, uint64_t first, uint64_t count, uint64_t *digest);
ep_status ep_digest_edges(ep_device *device, const uint64_t *keys, uint64_t count, uint64_t *digest);
ep_status ep_digest_values(ep_device *device, const uint64_t *keys, ep_column values, uint64_t count, uint64_t seed,
                           uint64_t *digest);
