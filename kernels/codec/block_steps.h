// The step that chooses and writes a BP or VByte chunk, a group of 32 values at a time.
#pragma once

#include "kernels/codec/chunk.h"
#include "kernels/runtime/step.h"

#define EP_BLOCK_STEPS(X) X(encode_blocks, ep_codec_args)

enum { EP_LEAST_BLOCK_SHIFT = 5, EP_BLOCK_SIZES = 6 };

// What a chunk's floats are like at its decimals. The greatest that applies to any of them applies to the chunk.
enum { EP_ALL_WHOLE, EP_WHOLE_OR_NAN, EP_NOT_WHOLE };

typedef struct {
  uint64_t low, low_code; // the least element's bits, and the least code with its sign flipped
  uint64_t wholeness;
} ep_float_survey;

EP_INLINE void ep_survey_float(ep_element element, uint64_t cell, uint32_t decimals, double scale,
                               ep_float_survey *survey) {
  uint64_t code;
  survey->low = ep_min(survey->low, ep_cell_to_bits(element, cell));
  if (element == EP_F64 && cell == EP_NAN)
    survey->wholeness = ep_max(survey->wholeness, EP_WHOLE_OR_NAN);
  else if (element != EP_F64 || decimals > EP_MOST_DECIMALS || cell == EP_SIGN ||
           !ep_float_code(cell & ~EP_SIGN, scale, &code))
    survey->wholeness = EP_NOT_WHOLE;
  else
    survey->low_code = ep_min(survey->low_code, (cell & EP_SIGN ? 0 - code : code) ^ EP_SIGN);
}

// ep_choose_blocks completes these.
EP_INLINE ep_block_header ep_start_header(const ep_array_layout *layout, uint64_t base) {
  const ep_block_header h = {
      0, 0, 0, 0, 0, (uint8_t)(ep_element_bits(layout->element) / 8), (uint16_t)layout->chunk_values, base};
  return h;
}

EP_INLINE ep_block_header ep_start_float_header(const ep_array_layout *layout, uint32_t decimals,
                                                ep_float_survey survey) {
  if (survey.wholeness == EP_NOT_WHOLE) return ep_start_header(layout, survey.low);
  const bool has_nan = survey.wholeness == EP_WHOLE_OR_NAN;
  ep_block_header h = ep_start_header(layout, (survey.low_code ^ EP_SIGN) - has_nan);
  h.flags = has_nan ? EP_DECIMAL_FLOATS | EP_BASE_IS_NAN : EP_DECIMAL_FLOATS;
  h.decimals = (uint8_t)decimals;
  return h;
}

// How far an element lies above its chunk's base.
EP_INLINE uint64_t ep_block_offset(ep_element element, const ep_block_header *h, uint64_t cell, double scale) {
  if (!(h->flags & EP_DECIMAL_FLOATS)) return ep_cell_to_bits(element, cell) - h->base;
  return cell == EP_NAN ? 0 : ep_known_float_code(cell, scale) - h->base;
}

EP_INLINE uint64_t ep_block_code(uint32_t transform, uint64_t offset, uint64_t offset_before) {
  const uint64_t gap = offset - offset_before;
  return transform == EP_OFFSETS ? offset : transform == EP_GAPS ? gap : gap << 1 ^ (0 - (gap >> 63));
}

// A VByte code's two control bits: its length, less one, in units of one or two bytes.
EP_INLINE uint32_t ep_extra_units(uint64_t code, uint32_t unit) {
  return (ep_bit_width(code | 1) - 1) >> (2 + unit);
}

// A group's offsets, after the one before them.
typedef struct {
  uint64_t offsets[1 + EP_GROUP];
  uint32_t count; // the rest is padding
} ep_group;

EP_INLINE void ep_read_group(const ep_codec_args *a, uint64_t c, ep_block_header h, uint32_t index, ep_group *group) {
  const uint32_t count = group->count = ep_values_in_group(ep_values_in_chunk(a, c), index);
  const uint64_t before = c * EP_CHUNK_VALUES + (uint64_t)index * EP_GROUP - 1;
  const double scale = ep_power_of_ten(h.decimals);
  group->offsets[0] = index && count ? ep_block_offset(a->layout.element, &h, ep_codec_value(a, before), scale) : 0;
  if (count == EP_GROUP && ep_holds_cells(&h)) {
    for (uint32_t k = 1; k <= EP_GROUP; k++) group->offsets[k] = ((const uint64_t *)a->values)[before + k] - h.base;
    return;
  }
  for (uint64_t k = 1; k <= count; k++)
    group->offsets[k] = ep_block_offset(a->layout.element, &h, ep_codec_value(a, before + k), scale);
  for (uint32_t k = count + 1; k <= EP_GROUP; k++) group->offsets[k] = 0;
}

EP_INLINE void ep_group_codes(const ep_group *group, uint32_t transform, uint64_t codes[EP_GROUP]) {
  for (uint32_t k = 0; k < EP_GROUP; k++) codes[k] = ep_block_code(transform, group->offsets[k + 1], group->offsets[k]);
  for (uint32_t k = group->count; k < EP_GROUP; k++) codes[k] = 0;
}

// A group's codes under one transform.
typedef struct {
  uint32_t width;
  uint32_t units[2]; // VByte's lengths in single bytes, which only count up to a width of 32, and in double bytes
} ep_group_size;

EP_INLINE ep_group_size ep_measure_group(const ep_group *group, uint32_t transform, ep_codec_kind kind) {
  uint64_t codes[EP_GROUP], any = 0, single = EP_GROUP, twofold = EP_GROUP;
  ep_group_codes(group, transform, codes);
  for (uint32_t k = 0; k < EP_GROUP; k++) any |= codes[k];
  if (kind != EP_BP && any >> 16)
    for (uint32_t k = 0; k < EP_GROUP; k++) {
      single += (uint64_t)(codes[k] >> 8 != 0) + (codes[k] >> 16 != 0) + (codes[k] >> 24 != 0);
      twofold += (uint64_t)(codes[k] >> 16 != 0) + (codes[k] >> 32 != 0) + (codes[k] >> 48 != 0);
    }
  else if (kind != EP_BP && any >> 8)
    for (uint32_t k = 0; k < EP_GROUP; k++) single += codes[k] >> 8 != 0;
  const ep_group_size size = {ep_bit_width(any), {(uint32_t)single, (uint32_t)twofold}};
  return size;
}

// The same over a chunk's groups.
typedef struct {
  uint32_t words[EP_BLOCK_SIZES]; // of BP's payload, at each block size
  uint32_t units[2];
  uint32_t wide; // if a code has more than 32 bits
} ep_payload_size;

// Takes the smallest form that the codec allows, and gives the chunk's size.
EP_INLINE uint32_t ep_choose_blocks(ep_codec wanted, const ep_payload_size sizes[EP_TRANSFORMS],
                                    ep_block_header *best) {
  const ep_block_header given = *best;
  const bool open = wanted.kind == EP_SMALLEST;
  uint32_t least = UINT32_MAX;
  for (uint32_t transform = 0; transform < EP_TRANSFORMS; transform++) {
    // BP at each block size, then VByte at its largest, which is always its smallest.
    for (uint32_t option = 0; option <= (open ? EP_BLOCK_SIZES : 0); option++) {
      const ep_payload_size *payload = &sizes[transform];
      ep_block_header h = given;
      h.codec = (uint8_t)(!open ? wanted.kind : option == EP_BLOCK_SIZES ? EP_VBYTE : EP_BP);
      h.block_shift = (uint8_t)ep_min(open ? EP_LEAST_BLOCK_SHIFT + option : ep_bit_width(wanted.block / 2), 10);
      h.transform = (uint8_t)transform;
      if (h.codec == EP_VBYTE && payload->wide) h.flags |= EP_WIDE_LENGTHS;
      const uint32_t size =
          ep_payload_offset(&h) +
          (h.codec == EP_BP ? 4 * payload->words[h.block_shift - EP_LEAST_BLOCK_SHIFT]
                            : 8 * ep_group_count(&h) + (payload->wide ? 2 * payload->units[1] : payload->units[0]));
      if (size >= least) continue;
      *best = h;
      least = size;
    }
  }
  return least;
}

// Writes whole words, least significant bit first. A group ends with a word.
typedef struct {
  uint32_t *words;
  uint32_t pending_bits;
  uint64_t pending;
} ep_bp_writer;

EP_INLINE void ep_put_bp_bits(ep_bp_writer *w, uint32_t code, uint32_t bits) {
  w->pending |= (uint64_t)code << w->pending_bits;
  w->pending_bits += bits;
  if (w->pending_bits < 32) return;
  *w->words++ = (uint32_t)w->pending;
  w->pending >>= 32;
  w->pending_bits -= 32;
}

EP_INLINE void ep_put_bp_code(ep_bp_writer *w, uint64_t code, uint32_t width) {
  ep_put_bp_bits(w, (uint32_t)code, width > 32 ? 32 : width);
  if (width > 32) ep_put_bp_bits(w, (uint32_t)(code >> 32), width - 32);
}

// Narrow codes are joined first, so that the writer runs less often.
EP_INLINE void ep_pack_bp_group(const uint64_t codes[EP_GROUP], uint32_t width, uint8_t *bytes) {
  ep_bp_writer w = {(uint32_t *)bytes, 0, 0};
  if (width <= 16)
    for (uint32_t k = 0; k < EP_GROUP; k += 2)
      ep_put_bp_bits(&w, (uint32_t)(codes[k] | codes[k + 1] << width), 2 * width);
  else
    for (uint32_t k = 0; k < EP_GROUP; k++) ep_put_bp_code(&w, codes[k], width);
}

// Gives the length of the codes, and overwrites up to seven bytes after them.
EP_INLINE uint32_t ep_pack_vbyte_group(const uint64_t codes[EP_GROUP], uint32_t unit, uint8_t *control,
                                       uint8_t *bytes) {
  uint64_t lengths = 0;
  uint32_t at = 0;
  for (uint32_t k = 0; k < EP_GROUP; k++) {
    const uint32_t extra = ep_extra_units(codes[k], unit);
    lengths |= (uint64_t)extra << 2 * k;
    memcpy(bytes + at, &codes[k], sizeof *codes);
    at += (extra + 1) * unit;
  }
  memcpy(control, &lengths, sizeof lengths);
  return at;
}

// With the padding of the table.
EP_INLINE void ep_put_block_header(const ep_block_header *h, uint8_t *bytes) {
  *(ep_block_header *)bytes = *h;
  if (h->codec == EP_BP && ep_block_count(h) % 2) ((uint16_t *)(bytes + sizeof *h))[ep_block_count(h)] = 0;
}

EP_INLINE void ep_put_block_end(const ep_block_header *h, uint8_t *bytes, uint32_t block, uint32_t end) {
  if (h->codec == EP_BP)
    ((uint16_t *)(bytes + sizeof *h))[block] = (uint16_t)end;
  else
    ((uint32_t *)(bytes + sizeof *h))[block] = end;
}

EP_INLINE ep_block_header ep_find_base(const ep_codec_args *a, uint64_t c) {
  const ep_element element = a->layout.element;
  const uint64_t first = c * EP_CHUNK_VALUES, end = first + ep_values_in_chunk(a, c), flip = ep_order_flip(element);
  ep_float_survey survey = {UINT64_MAX, UINT64_MAX, EP_ALL_WHOLE};
  if (element < EP_F32) {
    for (uint64_t i = first; i < end; i++) survey.low = ep_min(survey.low, ep_codec_value(a, i) ^ flip);
    return ep_start_header(&a->layout, survey.low ^ flip);
  }
  uint32_t decimals = 0;
  double scale = 1;
  for (uint64_t i = first; i < end && element == EP_F64; i++)
    ep_raise_decimals(ep_codec_value(a, i) & ~EP_SIGN, &decimals, &scale);
  for (uint64_t i = first; i < end; i++) ep_survey_float(element, ep_codec_value(a, i), decimals, scale, &survey);
  return ep_start_float_header(&a->layout, decimals, survey);
}

EP_INLINE uint32_t ep_widest(const uint8_t *widths, uint32_t count) {
  uint32_t widest = 0;
  for (uint32_t g = 0; g < count; g++) widest = widths[g] > widest ? widths[g] : widest;
  return widest;
}

EP_INLINE void ep_measure_chunk(const ep_codec_args *a, uint64_t c, const ep_block_header *h,
                                uint8_t widths[EP_TRANSFORMS][EP_CHUNK_GROUPS], ep_payload_size sizes[EP_TRANSFORMS]) {
  const uint32_t groups = ep_group_count(h);
  memset(sizes, 0, EP_TRANSFORMS * sizeof *sizes);
  for (uint32_t g = 0; g < groups; g++) {
    ep_group group;
    ep_read_group(a, c, *h, g, &group);
    for (uint32_t t = 0; t < EP_TRANSFORMS; t++) {
      const ep_group_size size = ep_measure_group(&group, t, a->layout.codec.kind);
      widths[t][g] = (uint8_t)size.width;
      sizes[t].wide |= size.width > 32;
      for (int unit = 0; unit < 2; unit++) sizes[t].units[unit] += size.units[unit];
    }
  }
  for (uint32_t t = 0; t < EP_TRANSFORMS; t++)
    for (uint32_t s = 0; s < EP_BLOCK_SIZES; s++) {
      if (a->layout.codec.kind != EP_SMALLEST && a->layout.codec.block != (uint32_t)EP_GROUP << s) continue;
      for (uint32_t g = 0; g < groups; g += 1U << s) {
        const uint32_t count = (uint32_t)ep_min(1U << s, groups - g);
        sizes[t].words[s] += count * ep_widest(&widths[t][g], count);
      }
    }
}

EP_INLINE void ep_pack_blocks(const ep_codec_args *a, uint64_t c, const ep_block_header *h, const uint8_t *widths,
                              uint8_t *bytes) {
  uint8_t *const payload = bytes + ep_payload_offset(h), *at = payload;
  ep_put_block_header(h, bytes);
  for (uint32_t block = 0, widths_so_far = 0; block < ep_block_count(h); block++) {
    const uint32_t first = block * ep_groups_per_block(h), count = ep_groups_in_block(h, block),
                   width = ep_widest(widths + first, count);
    uint8_t *control = at;
    if (h->codec == EP_VBYTE) at += (size_t)8 * count;
    for (uint32_t g = first; g < first + count; g++, control += 8) {
      ep_group group;
      uint64_t codes[EP_GROUP];
      ep_read_group(a, c, *h, g, &group);
      ep_group_codes(&group, h->transform, codes);
      if (h->codec == EP_BP) ep_pack_bp_group(codes, width, at);
      at += h->codec == EP_BP ? 4 * width : ep_pack_vbyte_group(codes, ep_length_unit(h), control, at);
    }
    widths_so_far += width;
    ep_put_block_end(h, bytes, block, h->codec == EP_BP ? widths_so_far : (uint32_t)(at - payload));
  }
}

EP_INLINE void ep_step_encode_blocks(const ep_codec_args *a, uint64_t c) {
  uint8_t widths[EP_TRANSFORMS][EP_CHUNK_GROUPS] = {{0}};
  ep_payload_size sizes[EP_TRANSFORMS];
  ep_chunk chunk = {0, 0, 0, 0, 0, ep_find_base(a, c)};
  ep_measure_chunk(a, c, &chunk.header, widths, sizes);
  chunk.size = ep_choose_blocks(a->layout.codec, sizes, &chunk.header);
  chunk.offset = ep_take_room(a, chunk.size);
  uint8_t *bytes = a->encoded.bytes + chunk.offset;
  ep_pack_blocks(a, c, &chunk.header, widths[chunk.header.transform], bytes);
  ep_put_checksum(bytes, chunk.size, ep_chunk_checksum(bytes, chunk.size));
  a->encoded.chunks[c] = chunk;
}

EP_BLOCK_STEPS(EP_DECLARE_STEP)
