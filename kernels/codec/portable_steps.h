// Steps that pack and unpack chunks in the layout of HDF5's scale-offset filter, one item a chunk.
#pragma once

#include "kernels/codec/chunk.h"
#include "kernels/runtime/step.h"

#define EP_CODEC_STEPS(X) X(find_decimals, ep_decimals_args) X(pack_chunk, ep_codec_args) X(unpack_chunk, ep_codec_args)

enum { EP_CHUNK_HEADER = 21 };

typedef struct {
  uint64_t decimals; // the fewest that make a chunk's floats whole, or more than EP_MOST_DECIMALS
  uint64_t greatest;
} ep_chunk_decimals;

typedef struct {
  const uint64_t *cells;
  uint64_t count;
  ep_chunk_decimals *chunks;
} ep_decimals_args;

// An item is a lane. Its stripe lies within one chunk.
EP_INLINE void ep_step_find_decimals(const ep_decimals_args *a, uint64_t lane) {
  uint32_t decimals = 0;
  uint64_t greatest = 0;
  double scale = 1;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count) && decimals <= EP_MOST_DECIMALS;
       i += EP_LANES) {
    ep_raise_decimals(a->cells[i], &decimals, &scale);
    if (a->cells[i] != EP_NAN) greatest = ep_max(greatest, a->cells[i]);
  }
  ep_chunk_decimals *chunk = &a->chunks[ep_lane_begin(lane) / EP_CHUNK_VALUES];
  ep_atomic_max(&chunk->decimals, decimals);
  ep_atomic_max(&chunk->greatest, greatest);
}

EP_INLINE uint64_t ep_portable_size(const ep_array_layout *layout, const ep_chunk *chunk) {
  const uint64_t payload = layout->chunk_values * chunk->bits / 8;
  return chunk->bare ? payload : EP_CHUNK_HEADER + payload + (chunk->bits < ep_element_bits(layout->element));
}

// Of integers under ep_order_flip, or of floats' codes.
typedef struct {
  uint64_t low, high;
} ep_code_range;

// A float that has no code counts as the greatest one.
EP_INLINE uint64_t ep_float_height(uint64_t cell, double scale) {
  uint64_t code;
  return cell == EP_NAN ? 0 : ep_float_code(cell, scale, &code) ? code : UINT64_MAX;
}

// Sets all but the chunk's offset.
EP_INLINE void ep_choose_width(const ep_array_layout *layout, ep_code_range range, ep_chunk *chunk) {
  const uint32_t width = ep_element_bits(layout->element);
  memset(chunk, 0, sizeof *chunk);
  if (layout->element >= EP_F32) {
    // Codes start from 0, since adding a minimum would round, and all ones stands for NaN.
    chunk->bare = layout->element == EP_F32 || range.high == UINT64_MAX;
    chunk->bits = chunk->bare ? width : ep_bit_width(range.high + 1);
  } else {
    chunk->bits = ep_bit_width(range.high - range.low);
    chunk->minimum = chunk->bits == width ? 0 : range.low ^ ep_order_flip(layout->element);
  }
  chunk->size = ep_portable_size(layout, chunk);
}

// Writes whole words, most significant bit first, and drops those past the end.
typedef struct {
  uint32_t *words;
  uint32_t at, end, pending_bits;
  uint64_t pending;
} ep_payload_writer;

EP_INLINE void ep_put_payload_bits(ep_payload_writer *w, uint32_t code, uint32_t bits) {
  w->pending = w->pending << bits | code;
  w->pending_bits += bits;
  if (w->pending_bits < 32) return;
  w->pending_bits -= 32;
  if (w->at < w->end) w->words[w->at] = (uint32_t)(ep_swap_bytes(w->pending >> w->pending_bits) >> 32);
  w->at++;
}

// After a header, groups start at a word's second byte. The writer has a zero for the first.
EP_INLINE ep_payload_writer ep_start_payload(const ep_chunk *chunk, uint8_t *bytes, uint32_t group) {
  const ep_payload_writer w = {(uint32_t *)bytes, (chunk->bare ? 0 : EP_CHUNK_HEADER / 4) + group * chunk->bits,
                               (uint32_t)ep_ceil_div(chunk->size, 4), chunk->bare ? 0U : 8U, 0};
  return w;
}

// Takes the writer of the last group.
EP_INLINE void ep_finish_payload(const ep_chunk *chunk, ep_payload_writer *w) {
  if (chunk->bare) return;
  ep_put_payload_bits(w, 0, 24);
  w->words[0] = chunk->bits;
  w->words[1] = 8 | (uint32_t)(chunk->minimum << 8);
  w->words[2] = (uint32_t)(chunk->minimum >> 24);
  w->words[3] = (uint32_t)(chunk->minimum >> 56);
  w->words[4] = 0;
}

// Whether each of a chunk's cells is just its code plus the minimum.
EP_INLINE bool ep_holds_offsets(ep_element element, const ep_chunk *chunk) {
  return element < EP_F32 && chunk->bits < ep_element_bits(element);
}

EP_INLINE uint64_t ep_portable_code(ep_element element, const ep_chunk *chunk, uint64_t cell, double scale) {
  // Full width means little-endian values.
  if (chunk->bits == ep_element_bits(element))
    return ep_swap_bytes(ep_cell_to_bits(element, cell)) >> (64 - chunk->bits);
  if (element != EP_F64) return cell - chunk->minimum;
  return cell == EP_NAN ? ep_low_bits(chunk->bits) : ep_known_float_code(cell, scale);
}

EP_INLINE void ep_pack_portable_group(const ep_codec_args *a, uint64_t c, const ep_chunk *chunk, uint32_t group,
                                      double scale, ep_payload_writer *w) {
  const uint32_t count = ep_values_in_group(ep_values_in_chunk(a, c), group);
  const uint64_t first = c * EP_CHUNK_VALUES + (uint64_t)group * EP_GROUP;
  uint64_t codes[EP_GROUP];
  if (count == EP_GROUP && a->layout.element != EP_U8 && ep_holds_offsets(a->layout.element, chunk))
    for (uint32_t k = 0; k < EP_GROUP; k++) codes[k] = ((const uint64_t *)a->values)[first + k] - chunk->minimum;
  else
    for (uint32_t k = 0; k < EP_GROUP; k++)
      codes[k] = k < count ? ep_portable_code(a->layout.element, chunk, ep_codec_value(a, first + k), scale) : 0;
  const uint32_t bits = chunk->bits;
  if (bits <= 16)
    for (uint32_t k = 0; k < EP_GROUP; k += 2)
      ep_put_payload_bits(w, (uint32_t)(codes[k] << bits | codes[k + 1]), 2 * bits);
  else if (bits <= 32)
    for (uint32_t k = 0; k < EP_GROUP; k++) ep_put_payload_bits(w, (uint32_t)codes[k], bits);
  else
    for (uint32_t k = 0; k < EP_GROUP; k++) {
      ep_put_payload_bits(w, (uint32_t)(codes[k] >> 32), bits - 32);
      ep_put_payload_bits(w, (uint32_t)codes[k], 32);
    }
}

EP_INLINE ep_code_range ep_find_range(const ep_codec_args *a, uint64_t c, double scale) {
  const uint64_t first = c * EP_CHUNK_VALUES, end = first + ep_values_in_chunk(a, c),
                 flip = ep_order_flip(a->layout.element);
  ep_code_range range = {UINT64_MAX, 0};
  if (a->layout.element == EP_F64)
    for (uint64_t i = first; i < end; i++)
      range.high = ep_max(range.high, ep_float_height(ep_codec_value(a, i), scale));
  else if (a->layout.element != EP_F32)
    for (uint64_t i = first; i < end; i++) {
      range.low = ep_min(range.low, ep_codec_value(a, i) ^ flip);
      range.high = ep_max(range.high, ep_codec_value(a, i) ^ flip);
    }
  return range;
}

EP_INLINE void ep_step_pack_chunk(const ep_codec_args *a, uint64_t c) {
  const double scale = ep_power_of_ten((int)a->layout.decimals);
  ep_chunk chunk;
  ep_choose_width(&a->layout, ep_find_range(a, c, scale), &chunk);
  chunk.offset = ep_take_room(a, chunk.size);
  uint8_t *bytes = a->encoded.bytes + chunk.offset;
  ep_payload_writer w = ep_start_payload(&chunk, bytes, 0);
  for (uint32_t group = 0; chunk.bits && group < ep_ceil_div(a->layout.chunk_values, EP_GROUP); group++)
    ep_pack_portable_group(a, c, &chunk, group, scale, &w);
  ep_finish_payload(&chunk, &w);
  ep_put_checksum(bytes, chunk.size, ep_chunk_checksum(bytes, chunk.size));
  a->encoded.chunks[c] = chunk;
}

EP_INLINE uint64_t ep_float_of_code(uint64_t code, uint32_t bits, double scale) {
  return code == ep_low_bits(bits) ? EP_NAN : ep_as_bits((double)(int64_t)code / scale);
}

EP_INLINE uint64_t ep_unpack_cell(ep_element element, const ep_chunk *chunk, const uint8_t *bytes, uint32_t k,
                                  double scale) {
  const uint32_t bit = k * chunk->bits + (chunk->bare ? 0 : 8 * EP_CHUNK_HEADER), skew = bit % 64;
  const uint64_t *words = (const uint64_t *)bytes + bit / 64;
  const uint64_t window = ep_swap_bytes(words[0]) << skew | ep_swap_bytes(words[1]) >> 1 >> (63 - skew);
  if (chunk->bits == ep_element_bits(element)) return ep_bits_to_cell(element, ep_swap_bytes(window));
  const uint64_t code = window >> 1 >> (63 - chunk->bits);
  return element == EP_F64 ? ep_float_of_code(code, chunk->bits, scale) : code + chunk->minimum;
}

EP_INLINE void ep_step_unpack_chunk(const ep_codec_args *a, uint64_t c) {
  const ep_chunk chunk = a->encoded.chunks[c];
  const uint8_t *bytes = a->encoded.bytes + chunk.offset;
  const double scale = ep_power_of_ten((int)a->layout.decimals);
  ep_compare_checksum(a, &chunk, ep_chunk_checksum(bytes, chunk.size));
  for (uint32_t k = 0; k < a->layout.chunk_values; k++)
    if (ep_decoded_place(a, c, k) < a->count)
      ep_put_value(a, ep_decoded_place(a, c, k), ep_unpack_cell(a->layout.element, &chunk, bytes, k, scale));
}

EP_CODEC_STEPS(EP_DECLARE_STEP)
