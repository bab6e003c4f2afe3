// The chunks of the `bp`, `vbyte` and `smallest` codecs: BP and VByte blocks after Mallia, Siedlaczek, Suel and Zahran.
// docs/codecs.md gives the bytes. The HDF5 filter plugin is built from this file too.
#pragma once

#include "kernels/values/number.h"

enum { EP_BLOCK_FILTER = 48112, EP_GROUP = 32, EP_MOST_BLOCK_VALUES = 1 << 14, EP_MOST_DECIMALS = 15 };
typedef enum { EP_PORTABLE, EP_BP, EP_VBYTE, EP_SMALLEST } ep_codec_kind;
// What is coded: a value less the base, or less the value before it, or that gap with its sign in the lowest bit.
enum { EP_OFFSETS, EP_GAPS, EP_SIGNED_GAPS, EP_TRANSFORMS };
enum { EP_WIDE_LENGTHS = 1, EP_DECIMAL_FLOATS = 2, EP_BASE_IS_NAN = 4 };

typedef struct {
  uint8_t codec, transform, block_shift, flags;
  uint8_t decimals, element_bytes;
  uint16_t count;
  uint64_t base;
} ep_block_header;

EP_INLINE uint32_t ep_group_count(const ep_block_header *h) {
  return (uint32_t)ep_ceil_div(h->count, EP_GROUP);
}
EP_INLINE uint32_t ep_groups_per_block(const ep_block_header *h) {
  return (1U << h->block_shift) / EP_GROUP;
}
EP_INLINE uint32_t ep_block_count(const ep_block_header *h) {
  return (h->count + (1U << h->block_shift) - 1) >> h->block_shift;
}
EP_INLINE uint32_t ep_groups_in_block(const ep_block_header *h, uint32_t block) {
  return (uint32_t)ep_min(ep_groups_per_block(h), ep_group_count(h) - block * ep_groups_per_block(h));
}

// The table holds where each block ends: BP as the sum of the widths, in 16 bits, and VByte in bytes, in 32.
EP_INLINE uint32_t ep_table_entry_bytes(const ep_block_header *h) {
  return h->codec == EP_BP ? 2 : 4;
}
EP_INLINE uint32_t ep_payload_offset(const ep_block_header *h) {
  return (uint32_t)(sizeof *h + ep_ceil_div((uint64_t)ep_block_count(h) * ep_table_entry_bytes(h), 4) * 4);
}

// Chunks are aligned to eight bytes.
EP_INLINE uint32_t ep_block_start(const ep_block_header *h, const uint8_t *chunk, uint32_t block) {
  if (block == 0) return 0;
  return h->codec == EP_BP ? ((const uint16_t *)(chunk + sizeof *h))[block - 1]
                           : ((const uint32_t *)(chunk + sizeof *h))[block - 1];
}

EP_INLINE uint64_t ep_bp_code(const ep_block_header *h, const uint8_t *chunk, uint32_t k) {
  const uint32_t block = k >> h->block_shift, start = ep_block_start(h, chunk, block),
                 width = ep_block_start(h, chunk, block + 1) - start;
  if (width == 0) return 0;
  const uint32_t bit = (k - (block << h->block_shift)) * width, skew = bit % 32;
  const uint32_t *words =
      (const uint32_t *)(chunk + ep_payload_offset(h)) + (start * ep_groups_per_block(h) + bit / 32);
  uint64_t code = words[0] >> skew;
  if (skew + width > 32) code |= (uint64_t)words[1] << (32 - skew);
  if (skew + width > 64) code |= (uint64_t)words[2] << (64 - skew);
  return code & ep_low_bits(width);
}

EP_INLINE uint32_t ep_length_unit(const ep_block_header *h) {
  return h->flags & EP_WIDE_LENGTHS ? 2 : 1;
}

// A VByte block is two bits for each code's length, then the codes.
EP_INLINE uint32_t ep_vbyte_length(const ep_block_header *h, const uint8_t *chunk, uint32_t k) {
  const uint32_t block = k >> h->block_shift, place = k - (block << h->block_shift);
  return (((uint32_t)chunk[ep_payload_offset(h) + ep_block_start(h, chunk, block) + place / 4] >> 2 * (place % 4) &
           3U) +
          1) *
         ep_length_unit(h);
}

// `before` is the total length of the chunk's earlier codes.
EP_INLINE uint64_t ep_vbyte_code(const ep_block_header *h, const uint8_t *chunk, uint32_t k, uint32_t before,
                                 uint32_t length) {
  const uint32_t controls =
      (uint32_t)ep_min(ep_group_count(h), ((k >> h->block_shift) + UINT64_C(1)) * ep_groups_per_block(h)) * 8;
  uint64_t code = 0;
  for (uint32_t b = 0; b < length; b++) code |= (uint64_t)chunk[ep_payload_offset(h) + controls + before + b] << 8 * b;
  return code;
}

EP_INLINE uint64_t ep_code_to_difference(const ep_block_header *h, uint64_t code) {
  return h->transform == EP_SIGNED_GAPS ? code >> 1 ^ (0 - (code & 1)) : code;
}

// The element's bits, from its distance above the base.
EP_INLINE uint64_t ep_block_element(const ep_block_header *h, uint64_t offset) {
  if (!(h->flags & EP_DECIMAL_FLOATS)) return h->base + offset;
  if (h->flags & EP_BASE_IS_NAN && offset == 0) return EP_NAN;
  return ep_as_bits((double)(int64_t)(h->base + offset) / ep_power_of_ten(h->decimals));
}

// Whether the base plus an offset is already a cell.
EP_INLINE bool ep_holds_cells(const ep_block_header *h) {
  return h->element_bytes == 8 && !(h->flags & EP_DECIMAL_FLOATS);
}

#ifndef __CUDACC__

// Decoders stay within a chunk that passes this.
static inline bool ep_check_block_chunk(const uint8_t *chunk, uint64_t size, ep_block_header *h) {
  if (size < sizeof *h) return false;
  memcpy(h, chunk, sizeof *h);
  if ((h->codec != EP_BP && h->codec != EP_VBYTE) || h->transform >= EP_TRANSFORMS || h->block_shift < 5 ||
      h->block_shift > 10 || h->flags > 7 || h->decimals > EP_MOST_DECIMALS || ep_popcount(h->element_bytes) != 1 ||
      h->element_bytes > 8 || (h->flags & EP_DECIMAL_FLOATS && h->element_bytes != 8) || h->count == 0 ||
      h->count > EP_MOST_BLOCK_VALUES || size < ep_payload_offset(h))
    return false;
  uint64_t used = ep_payload_offset(h);
  for (uint32_t block = 0; block < ep_block_count(h); block++) {
    const uint64_t extent = (uint64_t)ep_block_start(h, chunk, block + 1) - ep_block_start(h, chunk, block),
                   groups = ep_groups_in_block(h, block);
    uint64_t bytes = groups * 4 * extent;
    if (h->codec == EP_VBYTE) {
      if (used + groups * 8 > size) return false;
      bytes = groups * 8;
      for (uint64_t g = 0; g < groups; g++) {
        const uint64_t control = ep_load64(chunk + used + 8 * g);
        bytes += (uint64_t)(EP_GROUP + ep_popcount(control) + ep_popcount(control & UINT64_C(0xAAAAAAAAAAAAAAAA))) *
                 ep_length_unit(h);
      }
    }
    if (h->codec == EP_BP ? extent > 64 : extent != bytes) return false;
    used += bytes;
  }
  return used == size;
}

// Fills `elements` with h->count elements' bits.
static inline void ep_decode_block_chunk(const ep_block_header *h, const uint8_t *chunk, uint64_t *elements) {
  uint64_t offset = 0;
  for (uint32_t k = 0, before = 0; k < h->count; k++) {
    const uint32_t length = h->codec == EP_VBYTE ? ep_vbyte_length(h, chunk, k) : 0;
    const uint64_t code = length ? ep_vbyte_code(h, chunk, k, before, length) : ep_bp_code(h, chunk, k);
    before += length;
    offset = (h->transform == EP_OFFSETS ? 0 : offset) + ep_code_to_difference(h, code);
    elements[k] = ep_block_element(h, offset);
  }
}

#endif
