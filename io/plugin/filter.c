// The HDF5 filter plugin, which lets any program read the `bp`, `vbyte` and `smallest` codecs. It calls nothing in
// HDF5, so one build serves every copy of the library, such as the one inside h5py's wheels.
#include <H5PLextern.h>
#include <stdlib.h>

#include "kernels/codec/blocks.h"

// Returning 0 tells HDF5 that a chunk is bad or, when another program writes one, to store it as it is. HDF5 would
// not let edgepack create these datasets if the filter said that it had no encoder.
static size_t decode(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t size, size_t *room,
                     void **chunk) {
  (void)parameter_count, (void)parameters;
  ep_block_header header;
  if (!(flags & H5Z_FLAG_REVERSE) || !ep_check_block_chunk(*chunk, size, &header)) return 0;
  uint64_t *elements = malloc(header.count * sizeof *elements);
  if (!elements) return 0;
  ep_decode_block_chunk(&header, *chunk, elements);
  for (size_t k = 0; header.element_bytes < 8 && k < header.count; k++)
    memmove((uint8_t *)elements + k * header.element_bytes, &elements[k], header.element_bytes);
  free(*chunk);
  *chunk = elements;
  *room = header.count * sizeof *elements;
  return (size_t)header.count * header.element_bytes;
}

H5PL_type_t H5PLget_plugin_type(void) {
  return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void) {
  static const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                      .id = EP_BLOCK_FILTER,
                                      .encoder_present = 1,
                                      .decoder_present = 1,
                                      .name = "edgepack blocks",
                                      .filter = decode};
  return &filter;
}
