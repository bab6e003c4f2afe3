// Hashing the tiles in order, which lanes would take by strides.
#include "kernels/parse/row_steps.h"

static ep_status fingerprint_tiles(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)device, (void)lanes;
  const ep_tiles *t = arguments;
  for (uint64_t tile = 0; tile * EP_TILE_BYTES < t->owned; tile++) *t->fingerprint += ep_hash_tile(t, tile);
  return EP_OK;
}

const ep_tuned_step ep_cpu_parse_steps[] = {{&ep_number_of_fingerprint_tiles, fingerprint_tiles}, {NULL, NULL}};
