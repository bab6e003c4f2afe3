// Decoding BP and VByte chunks, one after another.
#include "kernels/cpu/operations.h"
#include "kernels/device.h"
#include "kernels/steps/codec.h"

ep_status ep_cpu_decode_blocks(ep_device *device, const void *arguments) {
  const ep_codec_args a = *(const ep_codec_args *)arguments;
  uint64_t *elements;
  EP_TRY(EP_SCRATCH(device, elements, (uint64_t)EP_MOST_BLOCK_VALUES));
  for (uint64_t c = 0; c < a.chunk_count; c++) {
    const ep_block_header header = a.chunks[c].header;
    ep_decode_block_chunk(&header, a.bytes + a.chunks[c].offset, elements);
    for (uint32_t k = 0; k < header.count; k++) ep_put_decoded(&a, c, k, elements[k]);
  }
  return EP_OK;
}
