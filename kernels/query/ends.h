// Between edges' keys, vertex numbers and positions. What these make is in scratch.
#pragma once

#include "kernels/array/array.h"

// Each key's src, and then each one's dst.
ep_status ep_split_keys(ep_device *device, uint64_t *keys, uint64_t count, uint64_t **numbers);
// Position 0 stands for the number `first`.
ep_status ep_narrow_numbers(ep_device *device, uint64_t *numbers, uint64_t count, uint64_t first,
                            ep_selection *positions);
ep_status ep_widen_numbers(ep_device *device, ep_selection positions, uint64_t first, uint64_t **numbers);
