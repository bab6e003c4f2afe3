#include "kernels/codec/codec.h"

#include "kernels/codec/block_steps.h"
#include "kernels/codec/portable_steps.h"

ep_status ep_cost_decimals(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           uint64_t costs[EP_MOST_DECIMALS + 1]) {
  const uint64_t chunk_count = count ? ep_ceil_div(count, layout->chunk_values) : 0;
  ep_decimals_args a = {.cells = values, .count = count};
  ep_chunk_decimals *chunks;
  EP_TRY(EP_FILLED(device, a.chunks, 0, chunk_count));
  EP_TRY(ep_run_find_decimals(device, ep_lane_count(count), &a));
  EP_TRY(EP_DOWNLOAD(device, chunks, a.chunks, chunk_count));
  for (uint32_t decimals = 0; decimals <= EP_MOST_DECIMALS; decimals++) {
    const double scale = ep_power_of_ten((int)decimals);
    uint64_t code;
    costs[decimals] = 0;
    for (const ep_chunk_decimals *chunk = chunks; chunk < chunks + chunk_count; chunk++)
      costs[decimals] +=
          chunk->decimals <= decimals && ep_float_code(chunk->greatest, scale, &code) ? ep_bit_width(code) : 64;
  }
  return EP_OK;
}

uint32_t ep_cheapest_decimals(const uint64_t costs[EP_MOST_DECIMALS + 1]) {
  uint32_t best = 0;
  for (uint32_t decimals = 1; decimals <= EP_MOST_DECIMALS; decimals++)
    if (costs[decimals] < costs[best]) best = decimals;
  return best;
}

ep_status ep_make_chunk_room(ep_device *device, const ep_array_layout *layout, uint64_t count, ep_encoded *room) {
  room->count = count;
  EP_TRY(EP_SCRATCH(device, room->chunks, count));
  EP_TRY(EP_SCRATCH(device, room->used, 1));
  return EP_SCRATCH(device, room->bytes, count * ep_chunk_room(ep_largest_chunk(layout)));
}

ep_status ep_encode_chunks(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           const ep_encoded *room) {
  const ep_codec_args a = {.layout = *layout, .encoded = *room, .values = (void *)values, .count = count};
  const uint64_t chunk_count = ep_ceil_div(count, EP_CHUNK_VALUES);
  EP_TRY(ep_fill(device, room->used, 0, sizeof *room->used));
  return layout->codec.kind == EP_PORTABLE ? ep_run_pack_chunk(device, chunk_count, &a)
                                           : ep_run_encode_blocks(device, chunk_count, &a);
}

bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *bytes, ep_chunk *chunk) {
  chunk->bits = ep_element_bits(layout->element);
  if (layout->codec.kind != EP_PORTABLE)
    return ep_check_block_chunk(bytes, chunk->size, &chunk->header) && chunk->header.count == layout->chunk_values &&
           chunk->header.element_bytes == chunk->bits / 8 &&
           (layout->element == EP_F64 || !(chunk->header.flags & EP_DECIMAL_FLOATS));
  if (!chunk->bare) {
    if (chunk->size < EP_CHUNK_HEADER || bytes[4] != 8 || (uint32_t)ep_load64(bytes) > chunk->bits) return false;
    chunk->bits = bytes[0];
    chunk->minimum = ep_load64(bytes + 5);
  }
  return chunk->size == ep_portable_size(layout, chunk);
}

ep_status ep_decode_chunks(ep_device *device, const ep_codec_args *a) {
  return a->layout.codec.kind == EP_PORTABLE ? ep_run_unpack_chunk(device, a->encoded.count, a)
                                             : device->backend->decode_blocks(device, a);
}
