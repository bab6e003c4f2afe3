// The GPMA's memory. Only gpma.c and rebalance.c call these.
#pragma once

#include "kernels/gpma/state.h"

// So many hold these keys at the density of a fresh array.
uint64_t ep_leaves_for(uint64_t keys);
// Gives the array more leaves, and keeps those that it has.
ep_status ep_add_leaves(ep_device *device, ep_gpma *gpma, uint64_t leaves);
// Applies exactly `most` changes, and spreads the `keys` that result over as many leaves as suit them.
ep_status ep_resize(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, uint64_t keys);
