#include "kernels/codec.h"

#include "kernels/run.h"

static uint64_t chunk_size(const ep_array_layout *layout, const ep_chunk *chunk) {
  const uint64_t payload = layout->chunk_values * chunk->bits / 8;
  return chunk->bare ? payload : EP_CHUNK_HEADER + payload + (chunk->bits < ep_element_bits(layout->element));
}

static ep_status survey(ep_device *device, ep_encoder *encoder,
                        ep_status (*run)(ep_device *, uint64_t, const ep_codec_args *)) {
  for (uint64_t c = 0; c < encoder->chunk_count; c++) encoder->chunks[c] = (ep_chunk){.low = UINT64_MAX};
  ep_codec_args a = {.layout = encoder->layout, .values = (void *)encoder->values, .count = encoder->layout.count};
  EP_TRY(EP_UPLOAD(device, a.chunks, encoder->chunks, encoder->chunk_count));
  EP_TRY(run(device, ep_lane_count(a.count), &a));
  return ep_fetch(device, encoder->chunks, a.chunks, encoder->chunk_count * sizeof *a.chunks);
}

// A dataset has one scale. A larger one lets more chunks be packed, and makes each of them wider.
static uint32_t cheapest_decimals(const ep_encoder *encoder) {
  uint32_t best = 0;
  uint64_t fewest_bits = UINT64_MAX;
  for (uint32_t decimals = 0; decimals <= EP_MOST_DECIMALS; decimals++) {
    uint64_t bits = 0, code;
    for (const ep_chunk *chunk = encoder->chunks; chunk < encoder->chunks + encoder->chunk_count; chunk++)
      bits += chunk->decimals <= decimals && ep_float_code(chunk->high, ep_power_of_ten((int)decimals), &code)
                  ? ep_bit_width(code)
                  : 64;
    if (bits < fewest_bits) best = decimals;
    fewest_bits = ep_min(fewest_bits, bits);
  }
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

ep_status ep_plan_encoding(ep_device *device, ep_element element, const void *values, uint64_t count,
                           ep_encoder *encoder) {
  *encoder =
      (ep_encoder){.layout = {.element = element, .count = count, .chunk_values = ep_min(count, EP_CHUNK_VALUES)},
                   .values = values,
                   .chunk_count = ep_ceil_div(count, EP_CHUNK_VALUES)};
  EP_TRY(EP_HOST_SCRATCH(device, encoder->chunks, encoder->chunk_count));
  if (element == EP_F64) {
    EP_TRY(survey(device, encoder, ep_run_find_decimals));
    encoder->layout.decimals = cheapest_decimals(encoder);
  }
  EP_TRY(survey(device, encoder, ep_run_measure_chunk));
  for (uint64_t c = 0; c < encoder->chunk_count; c++) choose_width(&encoder->layout, &encoder->chunks[c]);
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
  ep_codec_args a = {.layout = encoder->layout,
                     .values = (void *)encoder->values,
                     .count = encoder->layout.count,
                     .first_chunk = first,
                     .chunk_count = count};
  EP_TRY(EP_UPLOAD(device, a.chunks, chunks, count));
  EP_TRY(EP_UPLOAD(device, a.word_starts, word_starts, count));
  EP_TRY(EP_SCRATCH(device, a.bytes, size));
  EP_TRY(ep_run_pack_word(device, size / 8, &a));
  EP_TRY(checksum(device, &a));
  EP_TRY(ep_fetch(device, host->data, a.bytes, size));
  *encoded = count;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

bool ep_read_chunk_header(const ep_array_layout *layout, const uint8_t *host, ep_chunk *chunk) {
  chunk->bits = ep_element_bits(layout->element);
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
  EP_TRY(ep_run_unpack_value(device, count, &a));
  EP_TRY(ep_fetch(device, &faults, a.faults, sizeof faults));
  *intact = faults == 0;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
