// What the chunks of all codecs share: their elements, their place in a buffer, and HDF5's Fletcher-32 checksum.
#pragma once

#include "kernels/codec/blocks.h"
#include "kernels/runtime/atomics.h"

// Decoders load whole words and vectors, and so may look as far as the slack reaches past a chunk's end.
enum {
  EP_CHUNK_VALUES = 1 << 14,
  EP_CHUNK_GROUPS = EP_CHUNK_VALUES / EP_GROUP,
  EP_CHUNK_CHECKSUM = 4,
  EP_CHUNK_SLACK = 32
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
  uint64_t offset, size; // in the buffer, from a multiple of 8; the size leaves out the checksum
  uint64_t minimum;
  uint32_t bits;
  uint32_t bare;          // the values as they are, with no header: the scale-offset filter is masked out
  ep_block_header header; // in place of the last three, for blocks
} ep_chunk;

// Chunks in one buffer, where they may lie in any order.
typedef struct {
  ep_chunk *chunks;
  uint64_t count;
  uint8_t *bytes;
  uint64_t *used; // how many of the bytes the encoder has taken
} ep_encoded;

typedef struct {
  ep_array_layout layout;
  ep_encoded encoded;
  void *values;
  uint64_t count;
  // For decoding:
  uint64_t skipped; // the first chunk's elements before the values
  bool narrow;      // the values are uint32, and UINT32_MAX for cells that are greater
  uint64_t *faults; // set if a checksum is wrong
} ep_codec_args;

EP_INLINE uint64_t ep_chunk_room(uint64_t size) {
  return ep_ceil_div(size + EP_CHUNK_SLACK, 8) * 8;
}
EP_INLINE uint64_t ep_take_room(const ep_codec_args *a, uint64_t size) {
  return ep_atomic_add(a->encoded.used, ep_chunk_room(size));
}

// The values that a chunk encodes, without its padding.
EP_INLINE uint32_t ep_values_in_chunk(const ep_codec_args *a, uint64_t c) {
  return (uint32_t)ep_min(EP_CHUNK_VALUES, a->count - c * EP_CHUNK_VALUES);
}
EP_INLINE uint32_t ep_values_in_group(uint32_t values_in_chunk, uint32_t group) {
  return (uint32_t)ep_clamp(values_in_chunk, (uint64_t)group * EP_GROUP, (group + UINT64_C(1)) * EP_GROUP) -
         group * EP_GROUP;
}

// Flipping this bit makes elements compare as unsigned numbers.
EP_INLINE uint64_t ep_order_flip(ep_element element) {
  return ep_element_is_signed(element) ? EP_SIGN : 0;
}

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

EP_INLINE uint32_t ep_narrow_cell(uint64_t cell) {
  return cell >> 32 ? UINT32_MAX : (uint32_t)cell;
}

EP_INLINE void ep_put_value(const ep_codec_args *a, uint64_t i, uint64_t cell) {
  if (a->narrow)
    ((uint32_t *)a->values)[i] = ep_narrow_cell(cell);
  else if (a->layout.element == EP_U8)
    ((uint8_t *)a->values)[i] = (uint8_t)cell;
  else
    ((uint64_t *)a->values)[i] = cell;
}

// Where a chunk's element k goes. It was asked for if that is below a->count.
EP_INLINE uint64_t ep_decoded_place(const ep_codec_args *a, uint64_t c, uint32_t k) {
  return c * EP_CHUNK_VALUES + k - a->skipped;
}

// The code of a float64 that is exactly what a reader computes from it.
EP_INLINE bool ep_float_code(uint64_t cell, double scale, uint64_t *code) {
  const double scaled = ep_as_double(cell) * scale;
  if (cell & EP_SIGN || !(scaled < 0x1p51)) return false;
  const int64_t whole = (int64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings): checked below
  *code = (uint64_t)whole;
  return ep_as_bits((double)whole / scale) == cell;
}

// The same for a float of either sign that is known to have a code.
EP_INLINE uint64_t ep_known_float_code(uint64_t cell, double scale) {
  const double scaled = ep_as_double(cell) * scale;
  return (uint64_t)(int64_t)(scaled + (cell & EP_SIGN ? -0.5 : 0.5));
}

// The fewest decimals, from `decimals` on, that make a float whole, or more than EP_MOST_DECIMALS.
EP_INLINE void ep_raise_decimals(uint64_t cell, uint32_t *decimals, double *scale) {
  uint64_t code;
  if (cell == EP_NAN) return;
  for (; *decimals <= EP_MOST_DECIMALS && !ep_float_code(cell, *scale, &code); ++*decimals) *scale *= 10;
}

// HDF5 folds its sums, which gives 65535, not 0, for a multiple of 65535.
EP_INLINE uint32_t ep_fold_sums(uint64_t plain, uint64_t weighted) {
  return plain ? (uint32_t)(((weighted - 1) % 65535 + 1) << 16 | ((plain - 1) % 65535 + 1)) : 0;
}

// Fletcher's second sum weighs each big-endian 16-bit word by the words from it to the end. Within a run of words the
// sums fit 32 bits, which suits vectors.
EP_INLINE uint32_t ep_chunk_checksum(const uint8_t *bytes, uint64_t size) {
  enum { RUN = 256 };
  uint64_t plain = 0, weighted = 0;
  for (uint64_t at = 0; at < size / 2; at += RUN) {
    const uint32_t count = (uint32_t)ep_min(RUN, size / 2 - at);
    const uint8_t *run = bytes + 2 * at;
    uint32_t run_plain = 0, run_weighted = 0;
    for (uint32_t k = 0; k < count; k++, run += 2) {
      const uint32_t word = (uint32_t)run[0] << 8 | run[1];
      run_plain += word;
      run_weighted += word * (count - k);
    }
    weighted += plain * count + run_weighted;
    plain += run_plain;
  }
  if (size % 2) {
    plain += (uint32_t)bytes[size - 1] << 8;
    weighted += plain;
  }
  return ep_fold_sums(plain, weighted);
}

EP_INLINE void ep_put_checksum(uint8_t *bytes, uint64_t size, uint32_t checksum) {
  memcpy(bytes + size, &checksum, EP_CHUNK_CHECKSUM);
}
EP_INLINE void ep_compare_checksum(const ep_codec_args *a, const ep_chunk *chunk, uint32_t checksum) {
  if ((uint32_t)ep_load64(a->encoded.bytes + chunk->offset + chunk->size) != checksum) *a->faults = 1;
}
