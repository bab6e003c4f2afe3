// Steps that take rows from typed columns. A value that its column's type holds is copied. Any other is read from its
// text, as a CSV's field would be, so every option means the same for both.
#pragma once

#include "kernels/parse/parse_steps.h"
#include "kernels/parse/survey_steps.h"
#include "kernels/values/writing.h"

#define EP_TABLE_STEPS(X)                                                                                              \
  X(take_table_row, ep_table_args) X(weigh_table_row, ep_table_args) X(look_at_string, ep_string_look_args)

typedef struct {
  ep_typed_column column; // without cells if it wasn't read
  bool is_peeked;         // read only to look at, so it is no part of its row's hash
  bool is_copied;
  uint8_t *slots; // for each row, room for a text that will be kept as a string; or NULL
} ep_table_column;

typedef struct {
  ep_parse_args parse; // its text holds all columns' strings and slots
  const ep_table_column *columns;
  bool is_strict; // a string is never a number, and an id that is a whole float stands for its integer
} ep_table_args;

// The same as its text's, so that a table is known as the CSV with its rows is. A long float is hashed by its bits.
EP_INLINE uint64_t ep_hash_number(ep_type type, uint64_t cell, const uint64_t *extra, uint8_t *end, uint64_t seed) {
  if (type.kind == EP_INT64 && !extra && cell - 1 < EP_SIXTEEN_DIGITS - 1) return ep_hash_digits(cell, seed);
  const ep_field field = ep_bare_field(ep_is_float(type.kind) ? ep_write_short_float(type.kind, cell, end)
                                                              : ep_write_value(type, cell, extra, end));
  return field.text.length ? ep_hash_field(field, seed) : ep_hash_word(ep_float_cell(ep_as_double(cell)), seed);
}

EP_INLINE bool ep_is_null_at(const ep_typed_column *column, uint64_t row) {
  return column->values.nulls && column->values.nulls[row];
}

// Past so many bits, a float may have been rounded from another integer.
EP_INLINE bool ep_is_whole_float(ep_kind kind, uint64_t cell, uint64_t *integer) {
  const double value = ep_as_double(cell);
  if (!(ep_as_double(cell & ~EP_SIGN) < (kind == EP_FLOAT32 ? 0x1p24 : 0x1p53))) return false;
  *integer = (uint64_t)(int64_t)value;
  return (double)(int64_t)value == value;
}

// A string is quoted, so that NA and the empty one are text.
EP_OUTLINE ep_field ep_table_field(const ep_table_args *a, uint32_t index, uint64_t row, uint8_t *end,
                                   ep_fault *fault) {
  const ep_table_column *source = &a->columns[index];
  const ep_typed_column *column = &source->column;
  ep_field field = ep_bare_field(ep_text_between(a->parse.text, a->parse.text));
  uint64_t integer;
  if (ep_is_null_at(column, row)) return field;
  if (source->slots) end = source->slots + (row + 1) * EP_VALUE_TEXT_BYTES;
  const bool is_float_id = a->is_strict && ep_holds_ids(&a->parse.fields[index]) && ep_is_float(column->type.kind),
             is_whole = is_float_id && ep_is_whole_float(column->type.kind, column->values.cells[row], &integer);
  if (is_float_id && !is_whole) *fault = EP_FAULT_FLOAT_ID;
  field.text = is_whole ? ep_write_digits(integer & EP_SIGN, integer & EP_SIGN ? 0 - integer : integer, 0, end)
                        : ep_text_of_value(column, row, end);
  if (column->type.kind == EP_DECIMAL && ep_holds_ids(&a->parse.fields[index])) ep_cut_zero_fraction(&field.text);
  field.quoted = column->type.kind == EP_STRING;
  field.is_text = field.quoted && a->is_strict;
  return field;
}

// For a column that is copied.
EP_INLINE bool ep_holds_value(ep_kind wanted, ep_kind kind, uint64_t cell, const uint64_t *extra) {
  if (kind == EP_TIMESTAMP) return ep_micros_in_range((int64_t)cell) && !(extra && *extra);
  if (kind == EP_DATE) return ep_days_in_range((int64_t)cell);
  if (kind == EP_DECIMAL) return !extra || *extra == 0 - (cell >> 63);
  return ((kind == EP_UINT64) == (wanted == EP_UINT64) || !(cell & EP_SIGN)) && ep_integer_fits(wanted, (int64_t)cell);
}

EP_INLINE void ep_copy_number(const ep_parse_args *a, uint64_t row, uint32_t index, uint64_t cell,
                              ep_row_notes *notes) {
  const ep_field_plan *plan = &a->fields[index];
  if (plan->role == EP_ROLE_VALUE) {
    a->cells[plan->column * a->slot_count + row] = ep_is_nan(plan->reading.type.kind, cell) ? EP_NAN : cell;
    a->nulls[plan->column * a->slot_count + row] = 0;
  } else {
    a->ids[2 * row + plan->role] = cell;
    if (plan->is_index && cell >= plan->index_count) ep_note_fault(a, notes, index, EP_FAULT_INDEX);
  }
}

// A row of nothing but nulls is skipped, as a CSV's row of delimiters is.
EP_INLINE void ep_step_take_table_row(const ep_table_args *a, uint64_t row) {
  const ep_parse_args *p = &a->parse;
  ep_row_notes notes = ep_start_row(p);
  ep_value_room room;
  uint8_t *end = ep_end_of_room(&room);
  uint64_t length = 0;
  for (uint32_t k = 0; k < p->field_count; k++) {
    const ep_table_column *source = &a->columns[k];
    const ep_typed_column *column = &source->column;
    const ep_field_plan *plan = &p->fields[k];
    length += !column->values.cells || source->is_peeked;
    if (!column->values.cells || source->is_peeked) continue;
    const uint64_t cell = column->values.cells[row], *extra = column->extras ? column->extras + row : NULL;
    const bool is_null = ep_is_null_at(column, row);
    ep_field field = ep_bare_field(ep_cell_text(is_null ? 0 : cell, p->text));
    ep_fault fault = EP_NO_FAULT;
    if (!is_null && column->type.kind != EP_STRING) {
      notes.hash += ep_hash_number(column->type, cell, extra, end, plan->seed);
      length++;
      if (plan->role == EP_ROLE_DROPPED) continue;
      if (source->is_copied && ep_holds_value(plan->reading.type.kind, column->type.kind, cell, extra) &&
          !((!ep_holds_ids(plan) || plan->is_inferred) && p->notation->null_words[0] &&
            ep_is_null(ep_table_field(a, k, row, end, &fault), p->notation))) {
        ep_copy_number(p, row, k, cell, &notes);
        continue;
      }
      field = ep_table_field(a, k, row, end, &fault);
    } else if (!is_null) {
      field.quoted = true;
      field.is_text = a->is_strict;
      notes.hash += ep_hash_field(field, plan->seed);
      length += field.text.length;
    }
    if (fault)
      ep_note_fault(p, &notes, k, fault);
    else
      ep_take_field(p, row, row, k, field, &notes);
  }
  ep_finish_row(p, row, &notes,
                length >= EP_MAX_LINE_BYTES ? (uint32_t)EP_FAULT_LONG_LINE
                : length                    ? notes.fault
                                            : 0,
                !length);
}

EP_INLINE void ep_step_weigh_table_row(const ep_table_args *a, uint64_t row) {
  const ep_parse_args *p = &a->parse;
  ep_value_room room;
  ep_fault fault = EP_NO_FAULT;
  for (uint32_t k = 0; k < p->field_count && p->ops[row] != EP_SKIP; k++) {
    const ep_typed_column *column = &a->columns[k].column;
    if (!p->fields[k].can_widen) continue;
    if (a->columns[k].is_copied && !ep_is_null_at(column, row) &&
        ep_holds_value(p->fields[k].reading.type.kind, column->type.kind, column->values.cells[row],
                       column->extras ? column->extras + row : NULL))
      continue;
    ep_weigh_field(p, row, &p->fields[k], ep_table_field(a, k, row, ep_end_of_room(&room), &fault));
  }
}

typedef struct {
  const uint8_t *ops;
  ep_typed_column column;
  const ep_notation *notation;
  uint64_t *looks;
} ep_string_look_args;

EP_INLINE void ep_step_look_at_string(const ep_string_look_args *a, uint64_t row) {
  const ep_column strings = a->column.values;
  ep_field field = ep_bare_field(ep_cell_text(ep_is_null_at(&a->column, row) ? 0 : strings.cells[row], strings.bytes));
  if (a->ops[row] != EP_SKIP) ep_atomic_or(a->looks, ep_look_as_op(field, a->notation));
}

EP_TABLE_STEPS(EP_DECLARE_STEP)
