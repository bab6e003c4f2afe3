// Values in memory. Every value is one 64-bit cell: an integer (sign-extended), a double's bits (float32 too),
// or a string's offset and length in a byte array. So moving, sorting and folding ignore most of a column's type.
#pragma once

#include "kernels/values/xxh64.h"

typedef enum {
  EP_BOOL,
  EP_INT8,
  EP_INT16,
  EP_INT32,
  EP_INT64,
  EP_UINT64,
  EP_FLOAT32,
  EP_FLOAT64,
  EP_DATE,
  EP_TIMESTAMP,
  EP_DECIMAL,
  EP_STRING
} ep_kind;

typedef struct {
  ep_kind kind;
  int scale; // decimals only
} ep_type;

// A view: it owns nothing.
typedef struct {
  uint64_t *cells;
  uint8_t *nulls; // 1 = null, and the cell is 0; NULL for ids
  uint8_t *bytes; // NULL unless the cells are strings
} ep_column;

// What an event does to its edge, and what a key does to a dictionary: add it, only look it up, or nothing.
enum { EP_INSERT, EP_DELETE, EP_SKIP };

// In place of a null flag, for a key that a row of JSON leaves out, where that differs from null.
enum { EP_ABSENT = 2 };

// The only NaN that is ever stored: processors differ in the ones they make.
#define EP_NAN UINT64_C(0x7FF8000000000000)
#define EP_INFINITY UINT64_C(0x7FF0000000000000)
#define EP_SIGN (UINT64_C(1) << 63)

enum { EP_LENGTH_BITS = 24 };

EP_INLINE uint64_t ep_string_cell(uint64_t offset, uint64_t length) {
  return offset << EP_LENGTH_BITS | length;
}
EP_INLINE uint64_t ep_string_offset(uint64_t cell) {
  return cell >> EP_LENGTH_BITS;
}
EP_INLINE uint32_t ep_string_length(uint64_t cell) {
  return (uint32_t)(cell & ep_low_bits(EP_LENGTH_BITS));
}

EP_INLINE uint64_t ep_edge_key(uint64_t src, uint64_t dst) {
  return src << 32 | dst;
}
EP_INLINE uint32_t ep_edge_src(uint64_t key) {
  return (uint32_t)(key >> 32);
}
EP_INLINE uint32_t ep_edge_dst(uint64_t key) {
  return (uint32_t)key;
}

EP_INLINE bool ep_is_integer(ep_kind kind) {
  return kind >= EP_INT8 && kind <= EP_UINT64;
}
EP_INLINE bool ep_is_float(ep_kind kind) {
  return kind == EP_FLOAT32 || kind == EP_FLOAT64;
}
EP_INLINE bool ep_is_nan(ep_kind kind, uint64_t cell) {
  return ep_is_float(kind) && (cell & ~EP_SIGN) > EP_INFINITY;
}
EP_INLINE uint64_t ep_float_cell(double value) {
  return value != value ? EP_NAN : ep_as_bits(value);
}

// For the signed integer kinds.
EP_INLINE bool ep_integer_fits(ep_kind kind, int64_t value) {
  switch (kind) {
  case EP_INT8: return value == (int8_t)value;
  case EP_INT16: return value == (int16_t)value;
  case EP_INT32: return value == (int32_t)value;
  default: return true;
  }
}

// An unsigned number that sorts as the value does, -0 before +0.
EP_INLINE uint64_t ep_number_key(ep_kind kind, uint64_t cell) {
  if (ep_is_float(kind) && cell & EP_SIGN) return ~cell;
  return kind == EP_UINT64 ? cell : cell ^ EP_SIGN;
}

// The same for any value. For a string, its first eight bytes.
EP_INLINE uint64_t ep_order_key(ep_kind kind, uint64_t cell, const uint8_t *bytes) {
  if (kind != EP_STRING) return ep_number_key(kind, cell);
  uint64_t key = 0;
  for (uint32_t k = 0; k < 8 && k < ep_string_length(cell); k++)
    key |= (uint64_t)bytes[ep_string_offset(cell) + k] << (56 - 8 * k);
  return key;
}

// The inverse of ep_order_key. A string's key stays as it is.
EP_INLINE uint64_t ep_cell_of_order_key(ep_kind kind, uint64_t key) {
  if (ep_is_float(kind) && !(key & EP_SIGN)) return ~key;
  return kind == EP_UINT64 || kind == EP_STRING ? key : key ^ EP_SIGN;
}

EP_INLINE int ep_compare_strings(uint64_t a, const uint8_t *a_bytes, uint64_t b, const uint8_t *b_bytes) {
  const uint8_t *left = a_bytes + ep_string_offset(a), *right = b_bytes + ep_string_offset(b);
  const uint64_t shared = ep_min(ep_string_length(a), ep_string_length(b));
  uint64_t at = 0;
  while (at + 8 <= shared && ep_load64(left + at) == ep_load64(right + at)) at += 8;
  for (; at < shared; at++)
    if (left[at] != right[at]) return left[at] - right[at];
  return (int)ep_string_length(a) - (int)ep_string_length(b);
}

EP_INLINE int ep_compare_cells(ep_kind kind, uint64_t a, const uint8_t *a_bytes, uint64_t b, const uint8_t *b_bytes) {
  if (kind == EP_STRING) return ep_compare_strings(a, a_bytes, b, b_bytes);
  const uint64_t left = ep_order_key(kind, a, a_bytes), right = ep_order_key(kind, b, b_bytes);
  return (left > right) - (left < right);
}

EP_INLINE bool ep_same_cells(uint64_t a, const uint8_t *a_bytes, uint64_t b, const uint8_t *b_bytes) {
  if (!a_bytes) return a == b;
  return ep_string_length(a) == ep_string_length(b) && ep_compare_strings(a, a_bytes, b, b_bytes) == 0;
}

EP_INLINE uint64_t ep_hash_cell(uint64_t cell, const uint8_t *bytes, uint64_t seed) {
  return bytes ? ep_hash_bytes(bytes + ep_string_offset(cell), ep_string_length(cell), seed) : ep_hash_word(cell, seed);
}
