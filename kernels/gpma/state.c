#include "kernels/gpma/state.h"

ep_status ep_make_changes(ep_device *device, uint64_t most, ep_gpma_changes *changes) {
  *changes = (ep_gpma_changes){.most = most};
  EP_TRY(EP_SCRATCH(device, changes->keys, most));
  EP_TRY(EP_SCRATCH(device, changes->places, most));
  EP_TRY(EP_SCRATCH(device, changes->values, most));
  return EP_SCRATCH(device, changes->inserts_before, most + 1);
}
