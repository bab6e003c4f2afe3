// An input's first rows as a table of fields, and what kind of value each column holds.
#pragma once

#include "io/input/dialect.h"

typedef enum {
  EP_MIXED_VALUES,
  EP_WHOLE_NUMBERS,
  EP_FRACTIONS,
  EP_DATES,
  EP_WORDS,
  EP_MARKS // no letter and no digit
} ep_value_class;

// In host scratch, and pointing into the input's head. It has only the rows with the right number of fields.
typedef struct {
  ep_device *device;
  ep_field *fields;
  uint32_t rows, columns;
  bool quotes_all;
  uint64_t first_line;
} ep_first_rows;

ep_status ep_take_first_rows(ep_device *device, const ep_dialect *dialect, ep_first_rows *rows);
static inline ep_field ep_field_at(const ep_first_rows *rows, uint32_t row, uint32_t column) {
  return rows->fields[(uint64_t)row * rows->columns + column];
}
static inline bool ep_integer_at(const ep_first_rows *rows, uint32_t row, uint32_t column, int64_t *value) {
  return ep_parse_plain_integer(ep_field_at(rows, row, column).text, (uint64_t *)value);
}

// The first row doesn't count if there are three, since it may be a line of sizes.
ep_value_class ep_class_of_column(const ep_first_rows *rows, uint32_t column);
// How many rows have the same text in both columns.
uint32_t ep_count_equal(const ep_first_rows *rows, uint32_t a, uint32_t b);
bool ep_is_constant(const ep_first_rows *rows, uint32_t column);

// Of the distinct values of two columns.
typedef struct {
  uint32_t shared, distinct[2];
  double share; // of all
} ep_overlap;

ep_status ep_measure_overlap(const ep_first_rows *rows, uint32_t a, uint32_t b, ep_overlap *overlap);
