// A step is a function of one item, `ep_step_NAME(arguments, i)`, whose items may run in any order or all at once. A
// room lists its steps and declares them with this macro. Each back end turns them into kernels or loops.
#pragma once

#include "kernels/runtime/atomics.h"
#include "kernels/runtime/device.h"

// `ep_run_NAME(device, count, &arguments)` runs the items 0 to count - 1, in order with the device's other work. The
// arguments are copied at once, and what they point at is device memory.
#define EP_DECLARE_STEP(name, type)                                                                                    \
  extern const int ep_number_of_##name;                                                                                \
  static inline ep_status ep_run_##name(ep_device *device, uint64_t count, const type *arguments) {                    \
    return count ? device->backend->run_step(device, ep_number_of_##name, count, arguments) : EP_OK;                   \
  }
