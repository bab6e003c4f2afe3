// The `portable` codec: chunks that HDF5's built-in filters read, made and read on the device.
#pragma once

#include "kernels/array.h"
#include "kernels/steps/codec.h"

typedef struct {
  ep_array_layout layout;
  const void *values;
  ep_chunk *chunks; // on the host
  uint64_t chunk_count;
} ep_encoder;

// A chunk's room in a buffer: its bytes and checksum, rounded up to whole words.
static inline uint64_t ep_chunk_room(uint64_t size) {
  return ep_ceil_div(size + EP_CHUNK_CHECKSUM, 8) * 8;
}
// No chunk needs more.
enum { EP_LARGEST_CHUNK_ROOM = EP_CHUNK_VALUES * 8 + 32 };

// Chooses the layout and each chunk's width and size.
ep_status ep_plan_encoding(ep_device *device, ep_element element, const void *values, uint64_t count,
                           ep_encoder *encoder);
// Encodes, from chunk `first` on, as many chunks as fit a host buffer, and sets their offsets.
ep_status ep_encode_chunks(ep_device *device, ep_encoder *encoder, uint64_t first, const ep_buffer *host,
                           uint64_t *encoded);

// Completes a chunk whose offset, size and `bare` are set from its header in `host`. False if it can't be one of ours.
bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *host, ep_chunk *chunk);
// Decodes elements [first, first + count) into `values` from the host chunks that cover them, and checks the checksums.
ep_status ep_decode_chunks(ep_device *device, const ep_array_layout *layout, const uint8_t *host,
                           const ep_chunk *chunks, uint64_t first, uint64_t count, void *values, bool *intact);
