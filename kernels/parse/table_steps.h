// Steps that take rows from typed columns. A value of its column's type is copied. Any other is read from its text, as
// a CSV's field would be, so every option means the same for both.
#pragma once

#include "kernels/parse/parse_steps.h"
#include "kernels/parse/survey_steps.h"

#define EP_TABLE_STEPS(X)                                                                                              \
  X(format_integer, ep_integer_text_args)                                                                              \
  X(take_table_row, ep_table_args) X(weigh_table_row, ep_table_args) X(look_at_string, ep_string_look_args)

enum { EP_INTEGER_TEXT_BYTES = 24 };

// Writes magnitude / 10^decimals so that it ends at `end`, and returns the text.
EP_INLINE ep_text ep_write_digits(bool negative, uint64_t magnitude, uint32_t decimals, uint8_t *end) {
  uint8_t *at = end;
  for (uint32_t digits = 0; magnitude || digits <= decimals; magnitude /= 10) {
    *--at = (uint8_t)('0' + magnitude % 10);
    if (++digits == decimals) *--at = '.';
  }
  if (negative) *--at = '-';
  const ep_text text = {at, (uint32_t)(end - at)};
  return text;
}

// For a bool too.
EP_INLINE ep_text ep_write_integer(ep_kind kind, uint64_t cell, uint8_t *end) {
  const bool negative = kind != EP_UINT64 && cell & EP_SIGN;
  if (kind != EP_BOOL) return ep_write_digits(negative, negative ? 0 - cell : cell, 0, end);
  const ep_text text = {end - (cell ? 4 : 5), cell ? 4U : 5U};
  for (uint32_t k = 0; k < text.length; k++) (end - text.length)[k] = (uint8_t)(cell ? "true" : "false")[k];
  return text;
}

// As an export writes a float of up to six decimals. The text is empty for any other.
EP_INLINE ep_text ep_write_short_float(ep_kind kind, uint64_t cell, uint8_t *end) {
  const double size = ep_as_double(cell & ~EP_SIGN), most = kind == EP_FLOAT32 ? 1e6 : 1e15;
  const ep_text none = {end, 0};
  uint32_t decimals = 6;
  double scale = 1e6;
  for (; decimals > 1 && size * scale >= most; decimals--) scale /= 10;
  if (!(size * scale < most)) return none;
  uint64_t code = (uint64_t)(size * scale + 0.5); // NOLINT(bugprone-incorrect-roundings): checked below
  const double back = (double)code / scale;
  if (kind == EP_FLOAT32 ? (double)(float)back != size : back != size) return none;
  for (; decimals > 1 && code % 10 == 0; decimals--) code /= 10;
  return ep_write_digits(cell & EP_SIGN, code, decimals, end);
}

// The same as its text's, so that a table is known as the CSV with its rows is.
EP_INLINE uint64_t ep_hash_number(ep_kind kind, uint64_t cell, uint64_t seed) {
  uint64_t words[EP_INTEGER_TEXT_BYTES / 8 + 2] = {0};
  uint8_t *end = (uint8_t *)words + EP_INTEGER_TEXT_BYTES;
  const ep_field field = {ep_is_float(kind) ? ep_write_short_float(kind, cell, end) : ep_write_integer(kind, cell, end),
                          false, 0, false};
  return field.text.length ? ep_hash_field(field, seed) : ep_hash_word(ep_float_cell(ep_as_double(cell)), seed);
}

typedef struct {
  ep_kind kind;
  const uint64_t *cells;
  uint8_t *bytes;
  uint64_t first; // of the bytes, from where each has its room
  uint64_t *texts;
} ep_integer_text_args;

EP_INLINE void ep_step_format_integer(const ep_integer_text_args *a, uint64_t i) {
  const ep_text text = ep_write_integer(a->kind, a->cells[i], a->bytes + a->first + (i + 1) * EP_INTEGER_TEXT_BYTES);
  a->texts[i] = ep_string_cell((uint64_t)(text.at - a->bytes), text.length);
}

typedef struct {
  ep_kind kind;
  const uint64_t *cells;
  const uint8_t *nulls;  // or NULL if none is
  const uint64_t *texts; // string cells; NULL if the values are copied or dropped
} ep_table_column;

typedef struct {
  ep_parse_args parse; // its text holds all columns' texts
  const ep_table_column *columns;
} ep_table_args;

// A string is quoted, so that NA and the empty one are text.
EP_INLINE ep_field ep_table_field(const uint8_t *bytes, const ep_table_column *column, uint64_t row) {
  const bool is_null = column->nulls && column->nulls[row];
  const uint64_t cell = is_null ? 0 : column->texts[row];
  const ep_field field = {
      {bytes + ep_string_offset(cell), ep_string_length(cell)}, column->kind == EP_STRING && !is_null, 0, false};
  return field;
}

EP_INLINE void ep_copy_number(const ep_parse_args *a, uint64_t row, uint32_t index, uint64_t cell,
                              ep_row_notes *notes) {
  const ep_field_plan *plan = &a->fields[index];
  if (plan->role == EP_ROLE_VALUE) {
    a->cells[plan->column * a->slot_count + row] = ep_is_nan(plan->reading.type.kind, cell) ? EP_NAN : cell;
    a->nulls[plan->column * a->slot_count + row] = 0;
  } else if (plan->role != EP_ROLE_DROPPED) {
    a->ids[2 * row + plan->role] = cell;
    if (plan->is_index && cell >= plan->index_count && !notes->fault) notes->fault = index << 8 | EP_FAULT_INDEX;
  }
}

EP_INLINE void ep_step_take_table_row(const ep_table_args *a, uint64_t row) {
  const ep_parse_args *p = &a->parse;
  ep_row_notes notes = {0, 0, 0, 0, EP_INSERT, false, false};
  uint64_t hash = 0, length = 0;
  for (uint32_t k = 0; k < p->field_count; k++) {
    const ep_table_column *column = &a->columns[k];
    const bool is_number = column->kind != EP_STRING && !(column->nulls && column->nulls[row]);
    if (is_number) hash += ep_hash_number(column->kind, column->cells[row], p->fields[k].seed);
    length += is_number;
    if (!column->texts) {
      ep_copy_number(p, row, k, column->cells[row], &notes);
      continue;
    }
    const ep_field field = ep_table_field(p->text, column, row);
    if (!is_number) hash += ep_hash_field(field, p->fields[k].seed);
    if (!is_number) length += field.text.length;
    ep_take_field(p, row, row, k, field, &notes);
  }
  if (length == 0) notes.fault = notes.narrow = 0;
  ep_finish_row(p, row, &notes, length >= EP_MAX_LINE_BYTES ? (uint32_t)EP_FAULT_LONG_LINE : notes.fault,
                !length ? 0
                : hash  ? hash
                        : 1);
}

EP_INLINE void ep_step_weigh_table_row(const ep_table_args *a, uint64_t row) {
  const ep_parse_args *p = &a->parse;
  for (uint32_t k = 0; k < p->field_count && p->ops[row] != EP_SKIP; k++)
    if (a->columns[k].texts) ep_weigh_field(p, row, &p->fields[k], ep_table_field(p->text, &a->columns[k], row));
}

typedef struct {
  const uint8_t *bytes, *ops;
  ep_table_column column;
  const ep_notation *notation;
  uint64_t *looks;
} ep_string_look_args;

EP_INLINE void ep_step_look_at_string(const ep_string_look_args *a, uint64_t row) {
  if (a->ops[row] != EP_SKIP)
    ep_atomic_or(a->looks, ep_look_as_op(ep_table_field(a->bytes, &a->column, row), a->notation));
}

EP_TABLE_STEPS(EP_DECLARE_STEP)
