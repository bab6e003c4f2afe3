// Steps that choose and write BP and VByte chunks, one item a group of 32 values or a chunk.
#pragma once

#include "kernels/steps/codec.h"

#define EP_BLOCK_STEPS(X)                                                                                              \
  X(find_signed_decimals, ep_codec_args)                                                                               \
  X(find_base, ep_codec_args)                                                                                          \
  X(measure_group, ep_block_args) X(choose_blocks, ep_block_args) X(pack_group, ep_block_args)

enum { EP_CHUNK_GROUPS = EP_CHUNK_VALUES / EP_GROUP };

typedef struct ep_group_plan {
  uint8_t width[EP_TRANSFORMS];
  uint8_t units[EP_TRANSFORMS][2]; // its VByte lengths in single and in double bytes
  uint8_t block_width;
  uint32_t offset, block_start, block_end; // of its codes in the payload, and its block's entries in the table
} ep_group_plan;

typedef struct {
  ep_codec_args array;
  ep_group_plan *groups; // EP_CHUNK_GROUPS a chunk, from array.first_chunk on
} ep_block_args;

EP_INLINE bool ep_signed_float_code(uint64_t cell, double scale, uint64_t *code) {
  if (cell == EP_SIGN || !ep_float_code(cell & ~EP_SIGN, scale, code)) return false;
  if (cell & EP_SIGN) *code = 0 - *code;
  return true;
}

EP_INLINE void ep_step_find_signed_decimals(const ep_codec_args *a, uint64_t lane) {
  ep_find_decimals(a, lane, ~EP_SIGN);
}

// A chunk's `sums` say, while it is planned, whether it has a NaN, and a float that its decimals don't make whole.
EP_INLINE void ep_step_find_base(const ep_codec_args *a, uint64_t lane) {
  ep_chunk *chunk = ep_lane_chunk(a, lane);
  const bool floats = a->layout.element == EP_F64 && chunk->decimals <= EP_MOST_DECIMALS;
  const double scale = ep_power_of_ten(floats ? (int)chunk->decimals : 0);
  const uint64_t flip = ep_element_is_signed(a->layout.element) ? EP_SIGN : 0;
  uint64_t low = UINT64_MAX, low_code = UINT64_MAX, code = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    const uint64_t bits = ep_cell_to_bits(a->layout.element, ep_codec_value(a, i));
    low = ep_min(low, bits ^ flip);
    if (!floats) continue;
    if (bits == EP_NAN)
      ep_atomic_or(&chunk->sums[0], 1);
    else if (!ep_signed_float_code(bits, scale, &code))
      ep_atomic_or(&chunk->sums[1], 1);
    else
      low_code = ep_min(low_code, code ^ EP_SIGN);
  }
  ep_atomic_min(&chunk->low, low);
  ep_atomic_max(&chunk->high, ~low_code);
}

// How far an element lies above its chunk's base.
EP_INLINE uint64_t ep_block_offset(const ep_codec_args *a, const ep_block_header *h, uint64_t position, double scale) {
  uint64_t bits = ep_cell_to_bits(a->layout.element, ep_codec_value(a, position));
  if (h->flags & EP_DECIMAL_FLOATS && (bits == EP_NAN || !ep_signed_float_code(bits, scale, &bits))) return 0;
  return bits - h->base;
}

typedef struct {
  const ep_codec_args *array;
  const ep_block_header *header;
  uint64_t position, previous;
  double scale;
} ep_group_reader;

EP_INLINE ep_group_reader ep_read_group(const ep_codec_args *a, const ep_block_header *h, uint64_t chunk,
                                        uint64_t group) {
  ep_group_reader r = {a, h, (a->first_chunk + chunk) * EP_CHUNK_VALUES + group * EP_GROUP, 0,
                       ep_power_of_ten(h->decimals)};
  if (group && r.position < a->count) r.previous = ep_block_offset(a, h, r.position - 1, r.scale);
  return r;
}

// The next element's code under each transform. Padding is 0.
EP_INLINE void ep_next_codes(ep_group_reader *r, uint64_t codes[EP_TRANSFORMS]) {
  const bool real = r->position < r->array->count;
  const uint64_t offset = real ? ep_block_offset(r->array, r->header, r->position, r->scale) : 0,
                 gap = real ? offset - r->previous : 0;
  codes[EP_OFFSETS] = offset;
  codes[EP_GAPS] = gap;
  codes[EP_SIGNED_GAPS] = gap << 1 ^ (0 - (gap >> 63));
  r->previous = offset;
  r->position++;
}

EP_INLINE uint32_t ep_length_in_units(uint64_t code, uint32_t unit) {
  return (ep_bit_width(code | 1) + 8 * unit - 1) / (8 * unit);
}

EP_INLINE void ep_step_measure_group(const ep_block_args *a, uint64_t i) {
  const ep_block_header *h = &a->array.chunks[i / EP_CHUNK_GROUPS].header;
  if (i % EP_CHUNK_GROUPS >= ep_group_count(h)) return;
  ep_group_reader reader = ep_read_group(&a->array, h, i / EP_CHUNK_GROUPS, i % EP_CHUNK_GROUPS);
  uint64_t codes[EP_TRANSFORMS], any[EP_TRANSFORMS] = {0, 0, 0};
  uint32_t units[EP_TRANSFORMS][2] = {{0, 0}, {0, 0}, {0, 0}};
  for (int k = 0; k < EP_GROUP; k++) {
    ep_next_codes(&reader, codes);
    for (int t = 0; t < EP_TRANSFORMS; t++) {
      any[t] |= codes[t];
      for (uint32_t wide = 0; wide < 2; wide++) units[t][wide] += ep_length_in_units(codes[t], wide + 1);
    }
  }
  for (int t = 0; t < EP_TRANSFORMS; t++) {
    a->groups[i].width[t] = (uint8_t)ep_bit_width(any[t]);
    for (int wide = 0; wide < 2; wide++) a->groups[i].units[t][wide] = (uint8_t)units[t][wide];
  }
}

// The chunk's size under this header. If `placing`, it also tells each group where it goes.
EP_INLINE uint32_t ep_lay_out_blocks(const ep_block_header *h, ep_group_plan *groups, bool placing) {
  const uint32_t unit = ep_length_unit(h);
  uint32_t size = 0, widths = 0;
  for (uint32_t block = 0; block < ep_block_count(h); block++, groups += ep_groups_per_block(h)) {
    const uint32_t count = ep_groups_in_block(h, block), start = size;
    uint32_t width = 0;
    for (uint32_t g = 0; g < count; g++) width = (uint32_t)ep_max(width, groups[g].width[h->transform]);
    if (h->codec == EP_VBYTE) size += 8 * count;
    for (uint32_t g = 0; g < count; g++) {
      if (placing) groups[g].offset = size;
      size += h->codec == EP_BP ? 4 * width : groups[g].units[h->transform][unit - 1] * unit;
    }
    widths += width;
    for (uint32_t g = 0; placing && g < count; g++) {
      groups[g].block_width = (uint8_t)width;
      groups[g].block_start = start;
      groups[g].block_end = h->codec == EP_BP ? widths : size;
    }
  }
  return ep_payload_offset(h) + size;
}

EP_INLINE void ep_step_choose_blocks(const ep_block_args *a, uint64_t c) {
  const ep_codec wanted = a->array.layout.codec;
  ep_chunk *chunk = &a->array.chunks[c];
  ep_group_plan *groups = a->groups + c * EP_CHUNK_GROUPS;
  const ep_block_header given = chunk->header;
  chunk->size = UINT64_MAX;
  for (uint32_t transform = 0; transform < EP_TRANSFORMS; transform++) {
    bool wide = false;
    for (uint32_t g = 0; g < ep_group_count(&given); g++) wide |= groups[g].width[transform] > 32;
    // BP at each block size, then VByte at its largest, which is always its smallest.
    for (uint32_t option = 5; option <= (wanted.kind == EP_SMALLEST ? 11U : 5U); option++) {
      ep_block_header h = given;
      h.codec = (uint8_t)(wanted.kind != EP_SMALLEST ? wanted.kind : option == 11 ? EP_VBYTE : EP_BP);
      h.block_shift =
          (uint8_t)(wanted.kind != EP_SMALLEST ? ep_min(ep_bit_width(wanted.block / 2), 10) : ep_min(option, 10));
      h.transform = (uint8_t)transform;
      if (h.codec == EP_VBYTE && wide) h.flags |= EP_WIDE_LENGTHS;
      const uint32_t size = ep_lay_out_blocks(&h, groups, false);
      if (size < chunk->size) chunk->header = h;
      chunk->size = ep_min(chunk->size, size);
    }
  }
  ep_lay_out_blocks(&chunk->header, groups, true);
}

EP_INLINE uint64_t ep_next_code(ep_group_reader *reader) {
  uint64_t codes[EP_TRANSFORMS];
  ep_next_codes(reader, codes);
  const uint8_t transform = reader->header->transform;
  return transform == EP_OFFSETS ? codes[EP_OFFSETS] : transform == EP_GAPS ? codes[EP_GAPS] : codes[EP_SIGNED_GAPS];
}

EP_INLINE void ep_pack_bp_group(ep_group_reader *reader, uint32_t width, uint32_t *words) {
  ep_u128 pending = 0;
  for (uint32_t k = 0, bits = 0; k < EP_GROUP && width; k++) {
    pending |= (ep_u128)ep_next_code(reader) << bits;
    for (bits += width; bits >= 32; bits -= 32, pending >>= 32) *words++ = (uint32_t)pending;
  }
}

EP_INLINE void ep_pack_vbyte_group(ep_group_reader *reader, uint8_t *control, uint8_t *bytes) {
  const uint32_t unit = ep_length_unit(reader->header);
  uint64_t lengths = 0;
  for (uint32_t k = 0; k < EP_GROUP; k++) {
    const uint64_t code = ep_next_code(reader);
    const uint32_t units = ep_length_in_units(code, unit);
    lengths |= (uint64_t)(units - 1) << 2 * k;
    for (uint32_t b = 0; b < units * unit; b++) *bytes++ = (uint8_t)(code >> 8 * b);
  }
  for (int b = 0; b < 8; b++) control[b] = (uint8_t)(lengths >> 8 * b);
}

// The buffer starts as zeros, which the table's padding keeps.
EP_INLINE void ep_step_pack_group(const ep_block_args *a, uint64_t i) {
  const ep_chunk *chunk = &a->array.chunks[i / EP_CHUNK_GROUPS];
  const ep_block_header h = chunk->header;
  const uint32_t group = i % EP_CHUNK_GROUPS, block = group / ep_groups_per_block(&h),
                 place = group % ep_groups_per_block(&h);
  if (group >= ep_group_count(&h)) return;
  const ep_group_plan *plan = &a->groups[i];
  uint8_t *out = a->array.bytes + chunk->offset, *payload = out + ep_payload_offset(&h);
  if (group == 0) *(ep_block_header *)out = h;
  if (place == 0 && h.codec == EP_BP) ((uint16_t *)(out + sizeof h))[block] = (uint16_t)plan->block_end;
  if (place == 0 && h.codec == EP_VBYTE) ((uint32_t *)(out + sizeof h))[block] = plan->block_end;
  ep_group_reader reader = ep_read_group(&a->array, &h, i / EP_CHUNK_GROUPS, group);
  if (h.codec == EP_BP)
    ep_pack_bp_group(&reader, plan->block_width, (uint32_t *)(payload + plan->offset));
  else
    ep_pack_vbyte_group(&reader, payload + (plan->block_start + 8 * place), payload + plan->offset);
}
