// `ep_run_NAME(device, count, &arguments)` runs a step on items 0 to count - 1.
#pragma once

#include "kernels/backends/all_steps.h"
#include "kernels/runtime/device.h"

#define EP_DEFINE_RUN(name, type)                                                                                      \
  static inline ep_status ep_run_##name(ep_device *device, uint64_t count, const type *arguments) {                    \
    return count ? device->backend->run_step(device, EP_STEP_##name, count, arguments) : EP_OK;                        \
  }
EP_ALL_STEPS(EP_DEFINE_RUN)
