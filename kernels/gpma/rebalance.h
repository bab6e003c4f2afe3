// The GPMA's changes that no segment can take alone. Only gpma.c calls these.
#pragma once

#include "kernels/gpma/state.h"

// Applies those of the `most` changes whose segments were deferred. The array then has `keys`, and is resized if that
// doesn't suit its size. Its count is that after the whole batch.
ep_status ep_rebalance(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, uint64_t keys);
// Adds keys above all others, in new leaves.
ep_status ep_append(ep_device *device, ep_gpma *gpma, const uint64_t *keys, const uint32_t *values, uint64_t count);
