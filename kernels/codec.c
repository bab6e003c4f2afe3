#include "kernels/codec.h"

#include "kernels/run.h"

static uint64_t chunk_size(const ep_array_layout *layout, const ep_chunk *chunk) {
  const uint64_t payload = layout->chunk_values * chunk->bits / 8;
  return chunk->bare ? payload : EP_CHUNK_HEADER + payload + (chunk->bits < ep_element_bits(layout->element));
}

static ep_codec_args arguments_of(const ep_encoder *encoder) {
  return (ep_codec_args){.layout = encoder->layout, .values = (void *)encoder->values, .count = encoder->count};
}

static ep_status start_encoder(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                               ep_encoder *encoder) {
  *encoder = (ep_encoder){
      .layout = *layout, .values = values, .count = count, .chunk_count = ep_ceil_div(count, EP_CHUNK_VALUES)};
  EP_TRY(EP_HOST_SCRATCH(device, encoder->chunks, encoder->chunk_count));
  for (uint64_t c = 0; c < encoder->chunk_count; c++) encoder->chunks[c] = (ep_chunk){.low = UINT64_MAX};
  return EP_OK;
}

static ep_status survey(ep_device *device, ep_encoder *encoder,
                        ep_status (*run)(ep_device *, uint64_t, const ep_codec_args *)) {
  ep_codec_args a = arguments_of(encoder);
  EP_TRY(EP_UPLOAD(device, a.chunks, encoder->chunks, encoder->chunk_count));
  EP_TRY(run(device, ep_lane_count(a.count), &a));
  return ep_fetch(device, encoder->chunks, a.chunks, encoder->chunk_count * sizeof *a.chunks);
}

ep_status ep_cost_decimals(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           uint64_t costs[EP_MOST_DECIMALS + 1]) {
  ep_encoder encoder;
  EP_TRY(start_encoder(device, layout, values, count, &encoder));
  EP_TRY(survey(device, &encoder, ep_run_find_decimals));
  for (uint32_t decimals = 0; decimals <= EP_MOST_DECIMALS; decimals++) {
    uint64_t code;
    costs[decimals] = 0;
    for (const ep_chunk *chunk = encoder.chunks; chunk < encoder.chunks + encoder.chunk_count; chunk++)
      costs[decimals] +=
          chunk->decimals <= decimals && ep_float_code(chunk->high, ep_power_of_ten((int)decimals), &code)
              ? ep_bit_width(code)
              : 64;
  }
  return EP_OK;
}

uint32_t ep_cheapest_decimals(const uint64_t costs[EP_MOST_DECIMALS + 1]) {
  uint32_t best = 0;
  for (uint32_t decimals = 1; decimals <= EP_MOST_DECIMALS; decimals++)
    if (costs[decimals] < costs[best]) best = decimals;
  return best;
}

static void choose_width(const ep_array_layout *layout, ep_chunk *chunk) {
  const uint32_t width = ep_element_bits(layout->element);
  if (layout->element == EP_F32 || layout->element == EP_F64) {
    // Codes start from 0, since adding a minimum would round, and all ones stands for NaN.
    chunk->bare = layout->element == EP_F32 || chunk->high == UINT64_MAX;
    chunk->bits = chunk->bare ? width : ep_bit_width(chunk->high + 1);
  } else {
    chunk->bits = ep_bit_width(chunk->high - chunk->low);
    chunk->minimum = chunk->bits == width ? 0 : chunk->low ^ (ep_element_is_signed(layout->element) ? EP_SIGN : 0);
  }
  chunk->size = chunk_size(layout, chunk);
}

// From what ep_step_find_base left in the chunk.
static ep_block_header start_header(const ep_array_layout *layout, const ep_chunk *chunk) {
  ep_block_header h = {.element_bytes = (uint8_t)(ep_element_bits(layout->element) / 8),
                       .count = (uint16_t)layout->chunk_values,
                       .base = chunk->low ^ (ep_element_is_signed(layout->element) ? EP_SIGN : 0)};
  if (layout->element != EP_F64 || chunk->decimals > EP_MOST_DECIMALS || chunk->sums[1]) return h;
  h.flags = chunk->sums[0] ? EP_DECIMAL_FLOATS | EP_BASE_IS_NAN : EP_DECIMAL_FLOATS;
  h.decimals = (uint8_t)chunk->decimals;
  h.base = (~chunk->high ^ EP_SIGN) - chunk->sums[0];
  return h;
}

static ep_status plan_blocks(ep_device *device, ep_encoder *encoder) {
  const uint64_t count = encoder->chunk_count;
  if (encoder->layout.element == EP_F64) EP_TRY(survey(device, encoder, ep_run_find_signed_decimals));
  for (uint64_t c = 0; c < count; c++) encoder->chunks[c].high = 0;
  EP_TRY(survey(device, encoder, ep_run_find_base));
  for (uint64_t c = 0; c < count; c++)
    encoder->chunks[c] = (ep_chunk){.header = start_header(&encoder->layout, &encoder->chunks[c])};
  EP_TRY(EP_SCRATCH(device, encoder->groups, count * EP_CHUNK_GROUPS));
  ep_block_args a = {arguments_of(encoder), encoder->groups};
  EP_TRY(EP_UPLOAD(device, a.array.chunks, encoder->chunks, count));
  EP_TRY(ep_run_measure_group(device, count * EP_CHUNK_GROUPS, &a));
  EP_TRY(ep_run_choose_blocks(device, count, &a));
  return ep_fetch(device, encoder->chunks, a.array.chunks, count * sizeof *encoder->chunks);
}

ep_status ep_plan_encoding(ep_device *device, const ep_array_layout *layout, const void *values, uint64_t count,
                           ep_encoder *encoder) {
  EP_TRY(start_encoder(device, layout, values, count, encoder));
  if (layout->codec.kind != EP_PORTABLE) return plan_blocks(device, encoder);
  EP_TRY(survey(device, encoder, ep_run_measure_chunk));
  for (uint64_t c = 0; c < encoder->chunk_count; c++) choose_width(layout, &encoder->chunks[c]);
  return EP_OK;
}

static ep_status checksum(ep_device *device, const ep_codec_args *a) {
  EP_TRY(ep_run_sum_chunk(device, a->chunk_count * EP_CHECKSUM_LANES, a));
  return ep_run_seal_chunk(device, a->chunk_count, a);
}

ep_status ep_encode_chunks(ep_device *device, ep_encoder *encoder, uint64_t first, const ep_buffer *host,
                           uint64_t *encoded) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_chunk *chunks = encoder->chunks + first;
  uint64_t count = 0, size = 0, *word_starts;
  EP_TRY(EP_HOST_SCRATCH(device, word_starts, encoder->chunk_count - first));
  for (; first + count < encoder->chunk_count && size + ep_chunk_room(chunks[count].size) <= host->bytes; count++) {
    chunks[count].offset = size;
    word_starts[count] = size / 8;
    size += ep_chunk_room(chunks[count].size);
  }
  ep_codec_args a = arguments_of(encoder);
  a.first_chunk = first;
  a.chunk_count = count;
  EP_TRY(EP_UPLOAD(device, a.chunks, chunks, count));
  EP_TRY(EP_UPLOAD(device, a.word_starts, word_starts, count));
  EP_TRY(EP_FILLED(device, a.bytes, 0, size));
  if (a.layout.codec.kind == EP_PORTABLE)
    EP_TRY(ep_run_pack_word(device, size / 8, &a));
  else
    EP_TRY(ep_run_pack_group(device, count * EP_CHUNK_GROUPS,
                             &(ep_block_args){a, encoder->groups + first * EP_CHUNK_GROUPS}));
  EP_TRY(checksum(device, &a));
  EP_TRY(ep_fetch(device, host->data, a.bytes, size));
  *encoded = count;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *host, ep_chunk *chunk) {
  chunk->bits = ep_element_bits(layout->element);
  if (layout->codec.kind != EP_PORTABLE)
    return ep_check_block_chunk(host + chunk->offset, chunk->size, &chunk->header) &&
           chunk->header.count == layout->chunk_values && chunk->header.element_bytes == chunk->bits / 8;
  if (!chunk->bare) {
    const uint8_t *header = host + chunk->offset;
    if (chunk->size < EP_CHUNK_HEADER || header[4] != 8 || (uint32_t)ep_load64(header) > chunk->bits) return false;
    chunk->bits = header[0];
    chunk->minimum = ep_load64(header + 5);
  }
  return chunk->size == chunk_size(layout, chunk);
}

ep_status ep_decode_chunks(ep_device *device, const ep_array_layout *layout, const uint8_t *host,
                           const ep_chunk *chunks, uint64_t first, uint64_t count, void *values, bool *intact) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_codec_args a = {
      .layout = *layout, .values = values, .first = first, .count = count, .first_chunk = first / layout->chunk_values};
  a.chunk_count = ep_ceil_div(first + count, layout->chunk_values) - a.first_chunk;
  const ep_chunk *last = &chunks[a.chunk_count - 1];
  uint64_t faults;
  EP_TRY(EP_UPLOAD(device, a.chunks, chunks, a.chunk_count));
  EP_TRY(EP_UPLOAD(device, a.bytes, host, last->offset + ep_chunk_room(last->size)));
  EP_TRY(EP_FILLED(device, a.faults, 0, 1));
  EP_TRY(checksum(device, &a));
  EP_TRY(layout->codec.kind == EP_PORTABLE ? ep_run_unpack_value(device, count, &a)
                                           : device->backend->decode_blocks(device, &a));
  EP_TRY(ep_fetch(device, &faults, a.faults, sizeof faults));
  *intact = faults == 0;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
