// Chunks, made and read on the device: `portable` ones for HDF5's built-in filters, or BP and VByte blocks.
#pragma once

#include "kernels/array.h"
#include "kernels/steps/codec.h"

typedef struct {
  ep_array_layout layout;
  const void *values;
  uint64_t count;
  ep_chunk *chunks; // on the host
  uint64_t chunk_count;
  struct ep_group_plan *groups; // for blocks
} ep_encoder;

// A chunk's room in a buffer: its bytes and checksum, rounded up to whole words.
static inline uint64_t ep_chunk_room(uint64_t size) {
  return ep_ceil_div(size + EP_CHUNK_CHECKSUM, 8) * 8;
}
// No chunk needs more.
enum { EP_LARGEST_CHUNK_ROOM = EP_CHUNK_VALUES * 9 };

static inline ep_array_layout ep_make_layout(ep_element element, ep_codec codec, uint64_t count) {
  return (ep_array_layout){
      .element = element, .codec = codec, .count = count, .chunk_values = ep_min(count, EP_CHUNK_VALUES)};
}

// A portable float64 dataset has one scale. A larger one lets more chunks be packed, and makes each of them wider.
// This gives what each would cost for these values, so that ranks that share a dataset can add their costs up.
ep_status ep_cost_decimals(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           uint64_t costs[EP_MOST_DECIMALS + 1]);
uint32_t ep_cheapest_decimals(const uint64_t costs[EP_MOST_DECIMALS + 1]);

// Chooses each chunk's form and size. The values are whole chunks of the dataset, or reach its end.
ep_status ep_plan_encoding(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           ep_encoder *encoder);
// Encodes, from chunk `first` on, as many chunks as fit a host buffer, and sets their offsets.
ep_status ep_encode_chunks(ep_device *device, ep_encoder *encoder, uint64_t first, const ep_buffer *host,
                           uint64_t *encoded);

// Completes a chunk whose offset, size and `bare` are set from its header in `host`. False if it can't be one of ours.
bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *host, ep_chunk *chunk);
// Decodes elements [first, first + count) into `values` from the host chunks that cover them, and checks the checksums.
ep_status ep_decode_chunks(ep_device *device, const ep_array_layout *layout, const uint8_t *host,
                           const ep_chunk *chunks, uint64_t first, uint64_t count, void *values, bool *intact);
