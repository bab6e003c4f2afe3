// Steps that part elements among owners, and pack them into a message for each.
//
// A message has a code for each field, a record for each element, and the bytes of their strings, each part padded to
// whole words. A record is its fields' offsets from their bases, bit after bit, in whole bytes.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_MESSAGE_STEPS(X)                                                                                            \
  X(count_owners, ep_partition_args)                                                                                   \
  X(place_by_owner, ep_partition_args)                                                                                 \
  X(measure_field, ep_pack_args)                                                                                       \
  X(measure_record, ep_pack_args)                                                                                      \
  X(put_code, ep_pack_args) X(pack_record, ep_pack_args) X(unpack_record, ep_pack_args) X(unpack_strings, ep_pack_args)

// An item is a tile of neighbouring elements, which keeps their order.
typedef struct {
  const uint64_t *owners;
  uint64_t count, tile, tiles;
  uint64_t *places; // per owner and tile: a count, and then where its next element goes
  uint32_t *order;
} ep_partition_args;

EP_INLINE void ep_step_count_owners(const ep_partition_args *a, uint64_t tile) {
  for (uint64_t i = tile * a->tile; i < ep_min((tile + 1) * a->tile, a->count); i++)
    a->places[a->owners[i] * a->tiles + tile]++;
}

EP_INLINE void ep_step_place_by_owner(const ep_partition_args *a, uint64_t tile) {
  for (uint64_t i = tile * a->tile; i < ep_min((tile + 1) * a->tile, a->count); i++)
    a->order[a->places[a->owners[i] * a->tiles + tile]++] = (uint32_t)i;
}

typedef struct {
  uint8_t *data;
  uint8_t *bytes;        // of its strings, or NULL
  uint8_t width, stride; // in bytes
  uint8_t bits;          // of any value, if that is known; else 0
  bool is_float;
  bool is_masked; // it is 0 wherever the field before it is not
} ep_message_field;

// A float with few decimals travels as an integer. Below the greatest, scaling is exact enough to be rounded back.
enum { EP_MOST_SENT_DECIMALS = 9, EP_NOT_DECIMAL = EP_MOST_SENT_DECIMALS + 1 };
#define EP_GREATEST_SCALED 0x1p48

typedef struct {
  uint64_t base;
  uint32_t bits, decimals;
} ep_field_code;

// Of a field's keys. It starts as zeros.
typedef struct {
  uint64_t inverted_least, greatest, decimals;
} ep_field_range;

// The arrays by peer have one more at their end.
typedef struct {
  const ep_message_field *fields;
  uint64_t field_count, count;
  const uint32_t *order; // where each element of the messages lies in the fields; NULL if in its own place
  ep_field_range *ranges;
  const ep_field_code *codes;
  uint64_t *text_offsets; // per element; NULL if there are no strings

  uint8_t *messages;
  uint64_t peers;
  const uint64_t *firsts, *starts, *record_bytes; // by peer: its elements, and its message
} ep_pack_args;

EP_INLINE uint64_t ep_whole_words(uint64_t bytes) {
  return ep_ceil_div(bytes, 8) * 8;
}

EP_INLINE double ep_sent_scale(uint64_t decimals) {
  uint32_t scale = 1;
  while (decimals--) scale *= 10;
  return scale;
}

EP_INLINE int64_t ep_round_scaled(double scaled) {
  return (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
}

EP_INLINE bool ep_has_decimals(uint64_t cell, double scale) {
  const double scaled = ep_as_double(cell) * scale;
  return scaled < EP_GREATEST_SCALED && scaled > -EP_GREATEST_SCALED &&
         ep_as_bits((double)ep_round_scaled(scaled) / scale) == cell;
}

EP_INLINE uint64_t ep_load_field(const ep_message_field *f, uint64_t i) {
  const uint8_t *at = f->data + i * f->stride;
  return f->width == 8 ? *(const uint64_t *)at : f->width == 4 ? *(const uint32_t *)at : *at;
}

EP_INLINE void ep_store_field(const ep_message_field *f, uint64_t i, uint64_t value) {
  uint8_t *at = f->data + i * f->stride;
  if (f->width == 8)
    *(uint64_t *)at = value;
  else if (f->width == 4)
    *(uint32_t *)at = (uint32_t)value;
  else
    *at = (uint8_t)value;
}

EP_INLINE bool ep_is_masked(const ep_message_field *f, uint64_t i) {
  return f->is_masked && ep_load_field(f - 1, i);
}

EP_INLINE uint64_t ep_key_of_decimal(uint64_t cell, double scale) {
  return (uint64_t)ep_round_scaled(ep_as_double(cell) * scale) ^ EP_SIGN;
}

EP_INLINE uint64_t ep_decimal_of_key(uint64_t key, double scale) {
  return ep_as_bits((double)(int64_t)(key ^ EP_SIGN) / scale);
}

// A number that lies near those of similar values.
EP_INLINE uint64_t ep_key_of_value(const ep_message_field *f, uint64_t decimals, uint64_t value) {
  if (f->bytes) return ep_string_length(value);
  if (decimals < EP_NOT_DECIMAL) return ep_key_of_decimal(value, ep_sent_scale(decimals));
  return f->width < 8 ? value : ep_number_key(f->is_float ? EP_FLOAT64 : EP_INT64, value);
}

EP_INLINE uint64_t ep_value_of_key(const ep_message_field *f, uint64_t decimals, uint64_t key) {
  if (decimals < EP_NOT_DECIMAL) return ep_decimal_of_key(key, ep_sent_scale(decimals));
  return f->bytes || f->width < 8 ? key : ep_cell_of_order_key(f->is_float ? EP_FLOAT64 : EP_INT64, key);
}

EP_INLINE void ep_widen_range(ep_field_range *whole, ep_field_range part) {
  ep_atomic_max(&whole->inverted_least, part.inverted_least);
  ep_atomic_max(&whole->greatest, part.greatest);
  ep_atomic_max(&whole->decimals, part.decimals);
}

// An item is a lane of a field. A float that is exact at some scale is so at every finer one.
EP_INLINE void ep_step_measure_field(const ep_pack_args *a, uint64_t item) {
  const uint64_t lanes = ep_lane_count(a->count), lane = item % lanes;
  const ep_message_field f = a->fields[item / lanes];
  ep_field_range range = {0, 0, f.is_float ? 0U : (unsigned)EP_NOT_DECIMAL};
  double scale = 1;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count) && !f.bits; i += EP_LANES) {
    if (ep_is_masked(&a->fields[item / lanes], i)) continue;
    const uint64_t value = ep_load_field(&f, i), key = ep_key_of_value(&f, EP_NOT_DECIMAL, value);
    for (; range.decimals < EP_NOT_DECIMAL && !ep_has_decimals(value, scale); range.decimals++) scale *= 10;
    range.inverted_least = ep_max(range.inverted_least, ~key);
    range.greatest = ep_max(range.greatest, key);
  }
  ep_widen_range(&a->ranges[item / lanes], range);
}

EP_INLINE uint64_t ep_place_of(const ep_pack_args *a, uint64_t i) {
  return a->order ? a->order[i] : i;
}

EP_INLINE void ep_step_measure_record(const ep_pack_args *a, uint64_t i) {
  const uint64_t place = ep_place_of(a, i);
  uint64_t length = 0;
  for (const ep_message_field *f = a->fields; f < a->fields + a->field_count; f++)
    if (f->bytes && !ep_is_masked(f, place)) length += ep_string_length(ep_load_field(f, place));
  a->text_offsets[i] = length;
}

// An empty message has no codes either.
EP_INLINE void ep_step_put_code(const ep_pack_args *a, uint64_t item) {
  const uint64_t peer = item / a->field_count;
  if (a->firsts[peer] < a->firsts[peer + 1])
    ((ep_field_code *)(a->messages + a->starts[peer]))[item % a->field_count] = a->codes[item % a->field_count];
}

// As offsets in the messages.
typedef struct {
  uint64_t codes, record, text;
} ep_record_place;

EP_INLINE ep_record_place ep_find_record(const ep_pack_args *a, uint64_t i, bool with_text) {
  const uint64_t peer = ep_last_at_most(a->firsts, a->peers, i), first = a->firsts[peer], size = a->record_bytes[peer],
                 records = a->starts[peer] + a->field_count * sizeof(ep_field_code);
  const ep_record_place place = {a->starts[peer], records + (i - first) * size,
                                 with_text ? records + ep_whole_words((a->firsts[peer + 1] - first) * size) +
                                                 a->text_offsets[i] - a->text_offsets[first]
                                           : 0};
  return place;
}

EP_INLINE void ep_step_pack_record(const ep_pack_args *a, uint64_t i) {
  const ep_record_place place = ep_find_record(a, i, a->text_offsets);
  const uint64_t from = ep_place_of(a, i);
  uint8_t *at = a->messages + place.record, *text = a->messages + place.text;
  ep_u128 pending = 0;
  uint32_t held = 0;
  for (uint64_t k = 0; k < a->field_count; k++) {
    const ep_message_field f = a->fields[k];
    const ep_field_code code = a->codes[k];
    if (!ep_is_masked(&a->fields[k], from)) {
      const uint64_t value = ep_load_field(&f, from);
      pending |= (ep_u128)(ep_key_of_value(&f, code.decimals, value) - code.base) << held;
      for (uint32_t b = 0; f.bytes && b < ep_string_length(value); b++) *text++ = f.bytes[ep_string_offset(value) + b];
    }
    for (held += code.bits; held >= 8; held -= 8, pending >>= 8) *at++ = (uint8_t)pending;
  }
  if (held) *at = (uint8_t)pending;
}

// A string gets only its length so far.
EP_INLINE void ep_step_unpack_record(const ep_pack_args *a, uint64_t i) {
  const ep_record_place place = ep_find_record(a, i, false);
  const uint64_t to = ep_place_of(a, i);
  const uint8_t *at = a->messages + place.record;
  ep_u128 pending = 0;
  uint32_t held = 0;
  uint64_t value = 0, length = 0;
  for (uint64_t k = 0; k < a->field_count; k++) {
    const ep_message_field f = a->fields[k];
    const ep_field_code code = ((const ep_field_code *)(a->messages + place.codes))[k];
    for (; held < code.bits; held += 8) pending |= (ep_u128)*at++ << held;
    value = f.is_masked && value
                ? 0
                : ep_value_of_key(&f, code.decimals, code.base + ((uint64_t)pending & ep_low_bits(code.bits)));
    pending >>= code.bits;
    held -= code.bits;
    length += f.bytes ? value : 0;
    ep_store_field(&f, to, value);
  }
  if (a->text_offsets) a->text_offsets[i] = length;
}

// The strings stay in the messages.
EP_INLINE void ep_step_unpack_strings(const ep_pack_args *a, uint64_t i) {
  const uint64_t to = ep_place_of(a, i);
  uint64_t offset = ep_find_record(a, i, true).text;
  for (const ep_message_field *f = a->fields; f < a->fields + a->field_count; f++) {
    const uint64_t length = f->bytes ? ep_load_field(f, to) : 0;
    if (length) ep_store_field(f, to, ep_string_cell(offset, length));
    offset += length;
  }
}

EP_MESSAGE_STEPS(EP_DECLARE_STEP)
