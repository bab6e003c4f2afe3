#include "kernels/query/ends.h"

#include "kernels/query/csr_steps.h"

ep_status ep_split_keys(ep_device *device, uint64_t *keys, uint64_t count, uint64_t **numbers) {
  EP_TRY(EP_SCRATCH(device, *numbers, 2 * count));
  return ep_run_split_key(device, count, &(ep_csr_args){.keys = keys, .srcs = *numbers, .dsts = *numbers + count});
}

ep_status ep_narrow_numbers(ep_device *device, uint64_t *numbers, uint64_t count, uint64_t first,
                            ep_selection *positions) {
  EP_TRY(EP_SCRATCH(device, positions->positions, positions->count = count));
  return ep_run_narrow_number(device, count, &(ep_number_args){positions->positions, numbers, first});
}

ep_status ep_widen_numbers(ep_device *device, ep_selection positions, uint64_t first, uint64_t **numbers) {
  EP_TRY(EP_SCRATCH(device, *numbers, positions.count));
  return ep_run_widen_number(device, positions.count, &(ep_number_args){positions.positions, *numbers, first});
}
