// The entries of the CPU back end's table that have files of their own.
#pragma once

#include "kernels/runtime/backend.h"

ep_status ep_cpu_run_step(ep_device *device, int step, uint64_t count, const void *arguments);
// The step as a loop over its items, even if it has tuned code.
ep_status ep_cpu_run_items(ep_device *device, int step, uint64_t count, const void *arguments);
ep_status ep_cpu_prefix_sum(ep_device *device, uint64_t *values, uint64_t count);
ep_status ep_cpu_prefix_transitions(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states);
ep_status ep_cpu_running_max(ep_device *device, void *elements, uint64_t count);
ep_status ep_cpu_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions, uint64_t *found);
ep_status ep_cpu_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                      uint64_t *sorted, uint32_t *order);
ep_status ep_cpu_decode_blocks(ep_device *device, const void *arguments);
