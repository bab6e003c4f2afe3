// Steps that pack and unpack chunks in the layout of HDF5's scale-offset and Fletcher-32 filters.
#pragma once

#include "kernels/element/blocks.h"

#define EP_CODEC_STEPS(X)                                                                                              \
  X(find_decimals, ep_codec_args)                                                                                      \
  X(measure_chunk, ep_codec_args)                                                                                      \
  X(pack_word, ep_codec_args) X(sum_chunk, ep_codec_args) X(seal_chunk, ep_codec_args) X(unpack_value, ep_codec_args)

enum {
  EP_CHUNK_VALUES = 1 << 14,
  EP_CHUNK_HEADER = 21,
  EP_CHUNK_CHECKSUM = 4,

  EP_CHECKSUM_LANES = 256
};

// How an array's elements are stored in the file. In memory EP_U8 elements are bytes and all others are cells.
typedef enum { EP_U8, EP_BOOL8, EP_I8, EP_I16, EP_I32, EP_I64, EP_U64, EP_F32, EP_F64 } ep_element;

EP_INLINE uint32_t ep_element_bits(ep_element element) {
  return element <= EP_I8 ? 8 : element == EP_I16 ? 16 : element == EP_I32 || element == EP_F32 ? 32 : 64;
}
EP_INLINE bool ep_element_is_signed(ep_element element) {
  return element >= EP_I8 && element <= EP_I64;
}

typedef struct {
  ep_codec_kind kind;
  uint32_t block; // values, for EP_BP and EP_VBYTE
} ep_codec;

// What all the chunks of one dataset share.
typedef struct {
  ep_element element;
  ep_codec codec;
  uint32_t decimals; // a packed float64 is its code over 10^decimals
  uint64_t count, chunk_values;
} ep_array_layout;

typedef struct {
  uint64_t low, high;    // the range of its codes, with the sign bit flipped if they are signed
  uint64_t decimals;     // the fewest that make its floats whole, or more than EP_MOST_DECIMALS
  uint64_t offset, size; // in the buffer, from a multiple of 8; the size leaves out the checksum
  uint64_t sums[2];
  uint64_t minimum;
  uint32_t bits;
  uint32_t bare;          // the values as they are, with no header: the scale-offset filter is masked out
  ep_block_header header; // in place of the last three, for blocks
} ep_chunk;

typedef struct {
  ep_array_layout layout;
  void *values;
  uint64_t first, count; // the elements that `values` holds
  ep_chunk *chunks;
  uint64_t first_chunk, chunk_count;
  const uint64_t *word_starts; // per chunk
  uint8_t *bytes;
  uint64_t *faults; // NULL when writing
} ep_codec_args;

EP_INLINE uint64_t ep_codec_value(const ep_codec_args *a, uint64_t i) {
  return a->layout.element == EP_U8 ? ((const uint8_t *)a->values)[i] : ((const uint64_t *)a->values)[i];
}

// Only a float32 differs between a cell and the file. Going back, a signed element gets its sign again.
EP_INLINE uint64_t ep_cell_to_bits(ep_element element, uint64_t cell) {
  if (element != EP_F32) return cell;
  const float narrow = (float)ep_as_double(cell);
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return cell == EP_NAN ? 0x7FC00000 : bits;
}

EP_INLINE uint64_t ep_bits_to_cell(ep_element element, uint64_t value) {
  if (element == EP_F32) {
    const uint32_t bits = (uint32_t)value;
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    return ep_float_cell(narrow);
  }
  const uint64_t sign = ep_element_is_signed(element) ? UINT64_C(1) << (ep_element_bits(element) - 1) : 0;
  return ((value & ep_low_bits(ep_element_bits(element))) ^ sign) - sign;
}

EP_INLINE void ep_put_value(const ep_codec_args *a, uint64_t i, uint64_t cell) {
  if (a->layout.element == EP_U8)
    ((uint8_t *)a->values)[i] = (uint8_t)cell;
  else
    ((uint64_t *)a->values)[i] = cell;
}

// Element k of a chunk, if it is one that was asked for.
EP_INLINE void ep_put_decoded(const ep_codec_args *a, uint64_t chunk, uint32_t k, uint64_t bits) {
  const uint64_t i = (a->first_chunk + chunk) * EP_CHUNK_VALUES + k - a->first;
  if (i < a->count) ep_put_value(a, i, ep_bits_to_cell(a->layout.element, bits));
}

// The code of a float64 that is exactly what a reader computes from it.
EP_INLINE bool ep_float_code(uint64_t cell, double scale, uint64_t *code) {
  const double scaled = ep_as_double(cell) * scale;
  if (cell & EP_SIGN || !(scaled < 0x1p51)) return false;
  *code = (uint64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings): checked on the next line
  return ep_as_bits((double)*code / scale) == cell;
}

// A stripe never crosses chunks: a chunk is whole stripes, or the whole array.
EP_INLINE ep_chunk *ep_lane_chunk(const ep_codec_args *a, uint64_t lane) {
  return &a->chunks[lane / EP_LANES * EP_STRIPE / a->layout.chunk_values];
}

EP_INLINE void ep_find_decimals(const ep_codec_args *a, uint64_t lane, uint64_t mask) {
  uint64_t decimals = 0, greatest = 0, code;
  double scale = 1;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count) && decimals <= EP_MOST_DECIMALS;
       i += EP_LANES) {
    const uint64_t cell = ep_codec_value(a, i) & mask;
    if (cell == EP_NAN) continue;
    for (; decimals <= EP_MOST_DECIMALS && !ep_float_code(cell, scale, &code); decimals++) scale *= 10;
    greatest = ep_max(greatest, cell);
  }
  ep_atomic_max(&ep_lane_chunk(a, lane)->decimals, decimals);
  ep_atomic_max(&ep_lane_chunk(a, lane)->high, greatest);
}

EP_INLINE void ep_step_find_decimals(const ep_codec_args *a, uint64_t lane) {
  ep_find_decimals(a, lane, UINT64_MAX);
}

EP_INLINE void ep_step_measure_chunk(const ep_codec_args *a, uint64_t lane) {
  ep_chunk *chunk = ep_lane_chunk(a, lane);
  const double scale = ep_power_of_ten((int)a->layout.decimals);
  const uint64_t flip = ep_element_is_signed(a->layout.element) ? EP_SIGN : 0;
  uint64_t low = UINT64_MAX, high = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    uint64_t code = ep_codec_value(a, i) ^ flip;
    if (a->layout.element == EP_F64 && code == EP_NAN) continue;
    if (a->layout.element == EP_F64 && !ep_float_code(code, scale, &code)) code = UINT64_MAX;
    low = ep_min(low, code);
    high = ep_max(high, code);
  }
  ep_atomic_min(&chunk->low, low);
  ep_atomic_max(&chunk->high, high);
}

// Element k of a chunk, as `bits` bits to be written most significant first. Padding is 0.
EP_INLINE uint64_t ep_chunk_code(const ep_codec_args *a, const ep_chunk *chunk, uint64_t first, uint64_t k,
                                 double scale) {
  if (k >= a->layout.chunk_values || first + k >= a->count) return 0;
  const uint64_t cell = ep_codec_value(a, first + k);
  // Full width means little-endian values.
  if (chunk->bits == ep_element_bits(a->layout.element))
    return ep_swap_bytes(ep_cell_to_bits(a->layout.element, cell)) >> (64 - chunk->bits);
  if (a->layout.element != EP_F64) return cell - chunk->minimum;
  uint64_t code = ep_low_bits(chunk->bits); // the fill value, NaN
  if (cell != EP_NAN) ep_float_code(cell, scale, &code);
  return code;
}

EP_INLINE void ep_step_pack_word(const ep_codec_args *a, uint64_t i) {
  const uint64_t c = ep_last_at_most(a->word_starts, a->chunk_count, i), word = i - a->word_starts[c];
  const ep_chunk *chunk = &a->chunks[c];
  const int32_t bits = (int32_t)chunk->bits, start = (int32_t)word * 64 - (chunk->bare ? 0 : 8 * EP_CHUNK_HEADER);
  const double scale = ep_power_of_ten((int)a->layout.decimals);
  uint64_t packed = 0;
  for (int32_t k = start > 0 && bits ? start / bits : 0; bits && k * bits < start + 64; k++) {
    const uint64_t code = ep_chunk_code(a, chunk, (a->first_chunk + c) * a->layout.chunk_values, (uint64_t)k, scale);
    const int32_t shift = start + 64 - (k + 1) * bits;
    packed |= shift >= 0 ? code << shift : code >> -shift;
  }
  packed = ep_swap_bytes(packed);
  if (!chunk->bare && word == 0) packed = chunk->bits | UINT64_C(8) << 32 | chunk->minimum << 40;
  if (!chunk->bare && word == 1) packed = chunk->minimum >> 24;
  ((uint64_t *)a->bytes)[i] = packed;
}

// Fletcher's second sum weighs each big-endian 16-bit word by the words from it to the end.
EP_INLINE void ep_step_sum_chunk(const ep_codec_args *a, uint64_t i) {
  ep_chunk *chunk = &a->chunks[i / EP_CHECKSUM_LANES];
  const uint64_t size = chunk->size, halves = ep_ceil_div(size, 2),
                 *words = (const uint64_t *)(a->bytes + chunk->offset);
  uint64_t plain = 0, weighted = 0;
  for (uint64_t w = i % EP_CHECKSUM_LANES; 8 * w < size; w += EP_CHECKSUM_LANES) {
    const uint64_t word = ep_swap_bytes(words[w] & ep_low_bits(8 * (size - 8 * w)));
    for (uint64_t k = 0; k < 4; k++) {
      const uint64_t half = word >> (48 - 16 * k) & 0xFFFF;
      plain += half;
      weighted += half * (halves - 4 * w - k);
    }
  }
  if (plain == 0) return;
  ep_atomic_add(&chunk->sums[0], plain);
  ep_atomic_add(&chunk->sums[1], weighted);
}

// Writes the checksum, or compares it. HDF5 folds its sums, which gives 65535, not 0, for a multiple of 65535.
EP_INLINE void ep_step_seal_chunk(const ep_codec_args *a, uint64_t c) {
  const ep_chunk *chunk = &a->chunks[c];
  uint8_t *checksum = a->bytes + chunk->offset + chunk->size;
  for (int k = 0; k < EP_CHUNK_CHECKSUM; k++) {
    const uint64_t sum = chunk->sums[k / 2];
    const uint8_t byte = (uint8_t)((sum ? (sum - 1) % 65535 + 1 : 0) >> 8 * (k % 2));
    if (!a->faults)
      checksum[k] = byte;
    else if (checksum[k] != byte)
      *a->faults = 1;
  }
}

EP_INLINE uint64_t ep_code_to_cell(const ep_array_layout *layout, const ep_chunk *chunk, uint64_t code) {
  const uint32_t width = ep_element_bits(layout->element);
  if (chunk->bits < width && layout->element == EP_F64)
    return code == ep_low_bits(chunk->bits) ? EP_NAN
                                            : ep_as_bits((double)code / ep_power_of_ten((int)layout->decimals));
  if (chunk->bits < width) return code + chunk->minimum;
  return ep_bits_to_cell(layout->element, ep_swap_bytes(code << (64 - width)));
}

EP_INLINE void ep_step_unpack_value(const ep_codec_args *a, uint64_t i) {
  const uint64_t position = a->first + i, per_chunk = a->layout.chunk_values;
  const uint64_t c = per_chunk == EP_CHUNK_VALUES ? position / EP_CHUNK_VALUES : position / per_chunk;
  const ep_chunk *chunk = &a->chunks[c - a->first_chunk];
  uint64_t code = 0;
  if (chunk->bits) {
    const uint64_t bit = (position - c * per_chunk) * chunk->bits + (chunk->bare ? 0 : 8 * EP_CHUNK_HEADER),
                   skew = bit % 64;
    const uint64_t *words = (const uint64_t *)(a->bytes + chunk->offset) + bit / 64;
    code = ep_swap_bytes(words[0]) << skew;
    if (skew + chunk->bits > 64) code |= ep_swap_bytes(words[1]) >> (64 - skew);
    code >>= 64 - chunk->bits;
  }
  ep_put_value(a, i, ep_code_to_cell(&a->layout, chunk, code));
}
