// Steps that write rows as CSV which `ingest` reads back, one item a row.
#pragma once

#include "kernels/parse/lines.h"
#include "kernels/parse/value.h"
#include "kernels/runtime/step.h"
#include "kernels/values/writing.h"

#define EP_CSV_STEPS(X) X(measure_csv_row, ep_csv_args) X(write_csv_row, ep_csv_args)

// What CSV output does with text that a spreadsheet would run.
typedef enum { EP_FORMULAS_STOP, EP_FORMULAS_INERT, EP_FORMULAS_RAW } ep_formulas;

typedef struct {
  ep_typed_column column;
  const ep_notation *notation; // its null words are quoted
} ep_csv_column;

typedef struct {
  const ep_csv_column *columns;
  uint32_t column_count;
  ep_formulas formulas;
  uint64_t *offsets;       // of the rows; their lengths to begin with
  uint64_t *first_formula; // that stops the job, counting the fields row by row
  uint8_t *text;
} ep_csv_args;

EP_INLINE bool ep_starts_like_formula(ep_text text) {
  const uint8_t c = text.length ? text.at[0] : 0;
  return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
}

// After a sign or an @, only a call, another sheet or a pipe to a program does harm.
EP_INLINE bool ep_is_formula(ep_text text) {
  if (!ep_starts_like_formula(text) || text.at[0] < ' ') return false;
  return text.at[0] == '=' || ep_holds_byte(text, '(') || ep_holds_byte(text, '!') || ep_holds_byte(text, '|');
}

// Wherever `ingest` would otherwise read something else.
EP_INLINE bool ep_needs_quotes(ep_text text, const ep_notation *notation) {
  if (ep_is_null_word(ep_bare_field(text), false, notation) || text.at[0] == ' ' ||
      ep_is_usual_comment_mark(text.at[0]) || text.at[text.length - 1] == ' ')
    return true;
  for (uint32_t k = 0; k < text.length; k++)
    if (text.at[k] < ' ' || text.at[k] == ',' || text.at[k] == '"') return true;
  return !ep_is_digit(text.at[0]) && ep_measure_rule(text, ep_plain_syntax(',')) >= EP_SHORTEST_RULE;
}

// Without `out` it only counts.
EP_INLINE void ep_put_byte(uint8_t *out, uint64_t *length, uint8_t c) {
  if (out) out[*length] = c;
  ++*length;
}

EP_INLINE uint64_t ep_put_csv_row(const ep_csv_args *a, uint64_t row, uint8_t *out) {
  ep_value_room room;
  uint64_t length = 0;
  for (uint32_t c = 0; c < a->column_count; c++) {
    const ep_typed_column *column = &a->columns[c].column;
    if (c) ep_put_byte(out, &length, ',');
    if (column->values.nulls && column->values.nulls[row]) continue;
    const ep_text text = ep_text_of_value(column, row, ep_end_of_room(&room));
    const bool is_text = column->type.kind == EP_STRING,
               is_inert = is_text && a->formulas == EP_FORMULAS_INERT && ep_starts_like_formula(text),
               is_quoted = is_inert || (is_text && ep_needs_quotes(text, a->columns[c].notation));
    if (!out && is_text && a->formulas == EP_FORMULAS_STOP && ep_is_formula(text))
      ep_atomic_min(a->first_formula, row * a->column_count + c);
    if (is_quoted) ep_put_byte(out, &length, '"');
    if (is_inert) ep_put_byte(out, &length, '\'');
    for (uint32_t k = 0; k < text.length; k++) {
      if (is_quoted && text.at[k] == '"') ep_put_byte(out, &length, '"');
      ep_put_byte(out, &length, text.at[k]);
    }
    if (is_quoted) ep_put_byte(out, &length, '"');
  }
  ep_put_byte(out, &length, '\n');
  return length;
}

EP_INLINE void ep_step_measure_csv_row(const ep_csv_args *a, uint64_t row) {
  a->offsets[row] = ep_put_csv_row(a, row, NULL);
}

EP_INLINE void ep_step_write_csv_row(const ep_csv_args *a, uint64_t row) {
  ep_put_csv_row(a, row, a->text + a->offsets[row]);
}

EP_CSV_STEPS(EP_DECLARE_STEP)
