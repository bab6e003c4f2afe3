// The GPMA's changes that no segment can take alone. Only gpma.c calls these.
#pragma once

#include "kernels/gpma.h"

// Gives the array new memory, with room for `leaves`.
ep_status ep_allocate_leaves(ep_device *device, ep_gpma *gpma, uint64_t leaves);

// Applies those of the first `count` changes whose segments were deferred. The array then has `keys`; if that doesn't
// suit its size it is resized, with room for `coming` more at its end.
ep_status ep_rebalance(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, uint64_t count, uint64_t keys,
                       uint64_t coming);
// Adds keys above all others, in new leaves. The last leaf has `last_leaf` keys.
ep_status ep_append(ep_device *device, ep_gpma *gpma, const uint64_t *keys, const uint32_t *values, uint64_t count,
                    uint64_t last_leaf);
