// The step that decodes Parquet's common pages, one item a row. The host has decompressed them, and listed where their
// runs and strings lie, so that every row finds its value alone.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/writing.h"

#define EP_PARQUET_STEPS(X) X(decode_parquet_row, ep_parquet_args)

// How a value's bytes become a cell.
typedef enum {
  EP_STORED_BIT,
  EP_STORED_SIGNED,
  EP_STORED_UNSIGNED,
  EP_STORED_FLOAT, // of 2, 4 or 8 bytes
  EP_STORED_MILLIS,
  EP_STORED_NANOS,
  EP_STORED_JULIAN, // nanoseconds, and then a day
  EP_STORED_BIG_ENDIAN,
  EP_STORED_TEXT
} ep_stored_form;

// Whether each of 64 rows has a value, and how many before them do.
typedef struct {
  uint64_t present, before;
} ep_level_word;

// Codes that repeat one, or are packed.
typedef struct {
  uint32_t first;     // counted among the page's values
  uint32_t is_packed; // then `data` is the offset of their bits in the page
  uint64_t data;
} ep_code_run;

// Offsets are in the split's bytes, where no array starts at 0. Values of varying length are given as string cells,
// which count from `strings`.
typedef struct {
  uint64_t values, strings;
  uint64_t count;
} ep_plain_values;

// The part of a page that lies in a split.
typedef struct {
  uint64_t first_row;    // in the split
  uint64_t first_value;  // in the page
  uint64_t levels;       // of that part; 0 if no row is null
  ep_plain_values plain; // the page's own, or its dictionary
  uint64_t runs, run_count, codes;
  uint32_t code_bits;
  bool has_codes;
} ep_page_part;

typedef struct {
  const uint8_t *bytes;
  const ep_page_part *pages;
  uint64_t page_count;
  ep_stored_form form;
  uint32_t width;           // of a value; 0 if it varies
  uint64_t *cells, *extras; // `extras` and `nulls` may be NULL
  uint8_t *nulls;
  uint64_t *first_bad_row; // whose code is past its dictionary, or whose decimal is past 128 bits
} ep_parquet_args;

EP_INLINE const ep_page_part *ep_page_of_row(const ep_parquet_args *a, uint64_t row) {
  const ep_page_part *page = a->pages;
  for (uint64_t count = a->page_count; count > 1; count -= count / 2)
    if (page[count / 2].first_row <= row) page += count / 2;
  return page;
}

EP_INLINE const ep_code_run *ep_find_code_run(const uint8_t *bytes, const ep_page_part *page, uint64_t value) {
  const ep_code_run *run = (const ep_code_run *)(bytes + page->runs);
  for (uint64_t count = page->run_count; count > 1; count -= count / 2)
    if (run[count / 2].first <= value) run += count / 2;
  return run;
}

EP_INLINE uint64_t ep_code_of_value(const ep_parquet_args *a, const ep_page_part *page, uint64_t value) {
  const ep_code_run *run = ep_find_code_run(a->bytes, page, value);
  if (!run->is_packed) return run->data;
  const uint64_t bit = (value - run->first) * page->code_bits;
  return ep_load64(a->bytes + page->codes + run->data + bit / 8) >> bit % 8 & ep_low_bits(page->code_bits);
}

EP_INLINE uint64_t ep_widen_float(uint64_t word, uint32_t width) {
  if (width == sizeof(double)) return word;
  if (width == sizeof(float)) {
    const uint32_t bits = (uint32_t)word;
    float value;
    memcpy(&value, &bits, sizeof value);
    return ep_float_cell((double)value);
  }
  const uint64_t field = word >> 10 & 31, fraction = word & 1023, sign = word >> 15 << 63;
  if (field == 31) return fraction ? EP_NAN : sign | EP_INFINITY;
  return sign | (field ? (field + 1008) << 52 | fraction << 42 : ep_as_bits((double)fraction * 0x1p-24));
}

// units * micros_per_unit + micros, or an extreme where that is far beyond any year that we take.
EP_INLINE uint64_t ep_to_micros(int64_t units, int64_t micros_per_unit, int64_t micros) {
  const int64_t most = INT64_MAX / 2 / micros_per_unit;
  return (uint64_t)(units > most ? INT64_MAX : units < -most ? -INT64_MAX : units * micros_per_unit + micros);
}

// False if it needs more than 128 bits.
EP_INLINE bool ep_read_big_endian(ep_text text, uint64_t *low, uint64_t *high) {
  const uint64_t sign = text.length && text.at[0] >= 0x80 ? UINT64_MAX : 0;
  bool fits = true;
  *low = *high = sign;
  for (uint32_t k = 0; k < text.length; k++) {
    fits &= *high >> 55 == sign >> 55;
    *high = *high << 8 | *low >> 56;
    *low = *low << 8 | text.at[k];
  }
  return fits;
}

EP_INLINE bool ep_read_plain_value(const ep_parquet_args *a, const ep_plain_values *plain, uint64_t index,
                                   uint64_t *cell, uint64_t *extra) {
  if (a->form == EP_STORED_BIT) {
    *cell = a->bytes[plain->values + index / 8] >> index % 8 & 1;
    return true;
  }
  const uint64_t at = plain->values + index * (a->width ? a->width : sizeof *cell), word = ep_load64(a->bytes + at),
                 string = a->width ? ep_string_cell(at, a->width) : word + ep_string_cell(plain->strings, 0);
  const int64_t micros = ep_floor_div((int64_t)word, 1000);
  switch (a->form) {
  case EP_STORED_SIGNED: *cell = a->width == sizeof(int32_t) ? (uint64_t)(int32_t)word : word; return true;
  case EP_STORED_UNSIGNED: *cell = word & ep_low_bits(8 * (uint64_t)a->width); return true;
  case EP_STORED_FLOAT: *cell = ep_widen_float(word & ep_low_bits(8 * (uint64_t)a->width), a->width); return true;
  case EP_STORED_MILLIS: *cell = ep_to_micros((int64_t)word, 1000, 0); return true;
  case EP_STORED_NANOS:
  case EP_STORED_JULIAN:
    *extra = word - (uint64_t)micros * 1000;
    *cell = a->form == EP_STORED_NANOS
                ? (uint64_t)micros
                : ep_to_micros((int64_t)(int32_t)ep_load64(a->bytes + at + 8) - 2440588, EP_DAY_MICROS, micros);
    return true;
  case EP_STORED_BIG_ENDIAN: return ep_read_big_endian(ep_cell_text(string, a->bytes), cell, extra);
  default: *cell = string; return true;
  }
}

EP_INLINE void ep_step_decode_parquet_row(const ep_parquet_args *a, uint64_t row) {
  const ep_page_part *page = ep_page_of_row(a, row);
  uint64_t index = row - page->first_row, cell = 0, extra = 0;
  bool is_present = true;
  if (page->levels) {
    const ep_level_word word = ((const ep_level_word *)(a->bytes + page->levels))[index / 64];
    is_present = word.present >> index % 64 & 1;
    index = word.before + ep_popcount(word.present & ep_low_bits(index % 64));
  }
  index += page->first_value;
  if (is_present && page->has_codes) index = ep_code_of_value(a, page, index);
  if (is_present && (index >= page->plain.count || !ep_read_plain_value(a, &page->plain, index, &cell, &extra)))
    ep_atomic_min(a->first_bad_row, row);
  a->cells[row] = cell;
  if (a->extras) a->extras[row] = extra;
  if (a->nulls) a->nulls[row] = !is_present;
}

EP_PARQUET_STEPS(EP_DECLARE_STEP)
