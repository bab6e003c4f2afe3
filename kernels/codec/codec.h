// Chunks, made and read on the device: `portable` ones for HDF5's built-in filters, or BP and VByte blocks.
#pragma once

#include "kernels/array/array.h"
#include "kernels/codec/portable_steps.h"

static inline ep_array_layout ep_make_layout(ep_element element, ep_codec codec, uint64_t count) {
  return (ep_array_layout){
      .element = element, .codec = codec, .count = count, .chunk_values = ep_min(count, EP_CHUNK_VALUES)};
}

static inline uint64_t ep_element_memory(ep_element element) {
  return element == EP_U8 ? 1 : 8;
}

// No chunk is larger: a byte for each value more than covers its share of the table and of VByte's lengths.
static inline uint64_t ep_largest_chunk(const ep_array_layout *layout) {
  return EP_CHUNK_HEADER +
         ep_ceil_div(layout->chunk_values, EP_GROUP) * EP_GROUP * (ep_element_memory(layout->element) + 1);
}

// A portable float64 dataset has one scale. A larger one lets more chunks be packed, and makes each of them wider.
// This gives what each would cost for these values, so that ranks that share a dataset can add their costs up.
ep_status ep_cost_decimals(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           uint64_t costs[EP_MOST_DECIMALS + 1]);
uint32_t ep_cheapest_decimals(const uint64_t costs[EP_MOST_DECIMALS + 1]);

// Room in scratch for any `count` chunks of the dataset.
ep_status ep_make_chunk_room(ep_device *device, const ep_array_layout *layout, uint64_t count, ep_encoded *room);
// Chooses each chunk's form, packs it and adds its checksum, all in one pass that nothing waits for. The values are
// whole chunks of the dataset, or reach its end.
ep_status ep_encode_chunks(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           const ep_encoded *room);

// Completes a chunk whose offset, size and `bare` are set from its `bytes` on the host. False if it can't be one of
// ours.
bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *bytes, ep_chunk *chunk);
// Decodes chunks that passed that, and checks their checksums. Nothing waits for it. Only 64-bit integers can be
// narrow.
ep_status ep_decode_chunks(ep_device *device, const ep_codec_args *arguments);
