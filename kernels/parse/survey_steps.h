// Steps that sum up parsed rows, for what can only be said of a whole input.
#pragma once

#include "kernels/parse/fingerprint.h"
#include "kernels/parse/row_steps.h"
#include "kernels/parse/value.h"
#include "kernels/runtime/step.h"
#include "kernels/values/times.h"

#define EP_SURVEY_STEPS(X)                                                                                             \
  X(survey_rows, ep_survey_args)                                                                                       \
  X(flag_filled_row, ep_survey_args) X(fingerprint_rows, ep_survey_args) X(look_at_row, ep_look_args)

enum { EP_END_ROWS = 100 };

// Of a stretch of rows. All zero is that of none. Checkpoints store these words as they are.
typedef struct {
  uint64_t inserts, deletes, left_out;            // the last by --since and --until
  uint64_t inverted_oldest, newest;               // of the events' times, as order keys
  uint64_t unsorted;                              // 0 only if every event has a time, and none is older than the last
  uint64_t rows, fingerprint;                     // blank rows aside, but bad ones too
  uint64_t first[EP_END_ROWS], last[EP_END_ROWS]; // the hashes of so many rows, or of all
} ep_survey;

typedef struct {
  const uint8_t *ops;
  const uint64_t *hashes;
  ep_column times; // without cells if there are none
  ep_kind time_kind;
  uint64_t rows;
  uint8_t *filled;
  ep_survey *survey;
} ep_survey_args;

EP_INLINE bool ep_is_timed_event(const ep_survey_args *a, uint64_t row) {
  return a->times.cells && a->ops[row] != EP_SKIP && ep_has_time(a->time_kind, a->times, row);
}

EP_INLINE void ep_step_survey_rows(const ep_survey_args *a, uint64_t lane) {
  uint64_t inserts = 0, deletes = 0, rows = 0, inverted_oldest = 0, newest = 0;
  bool unsorted = false;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->rows); i += EP_LANES) {
    inserts += a->ops[i] == EP_INSERT;
    deletes += a->ops[i] == EP_DELETE;
    rows += a->hashes[i] != 0;
    if (!ep_is_timed_event(a, i)) {
      unsorted |= a->ops[i] != EP_SKIP;
      continue;
    }
    const uint64_t time = ep_time_key(a->time_kind, a->times.cells[i]);
    inverted_oldest = ep_max(inverted_oldest, ~time);
    newest = ep_max(newest, time);
    unsorted |= i && (!ep_is_timed_event(a, i - 1) || time < ep_time_key(a->time_kind, a->times.cells[i - 1]));
  }
  if (inserts) ep_add_up(&a->survey->inserts, inserts);
  if (deletes) ep_add_up(&a->survey->deletes, deletes);
  if (rows) ep_add_up(&a->survey->rows, rows);
  ep_atomic_max(&a->survey->inverted_oldest, inverted_oldest);
  ep_atomic_max(&a->survey->newest, newest);
  ep_atomic_or(&a->survey->unsorted, unsorted);
}

EP_INLINE void ep_step_flag_filled_row(const ep_survey_args *a, uint64_t row) {
  a->filled[row] = a->hashes[row] != 0;
}

// For rows of which none is blank.
EP_INLINE void ep_step_fingerprint_rows(const ep_survey_args *a, uint64_t lane) {
  const uint64_t stride = ep_weight_of_row(EP_LANES), last = a->rows - ep_min(a->rows, EP_END_ROWS);
  uint64_t sum = 0, weight = ep_weight_of_row(ep_lane_begin(lane));
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->rows); i += EP_LANES, weight *= stride) {
    sum += a->hashes[i] * weight;
    if (i < EP_END_ROWS) a->survey->first[i] = a->hashes[i];
    if (i >= last) a->survey->last[i - last] = a->hashes[i];
  }
  ep_add_up(&a->survey->fingerprint, sum);
}

// What a field is suspected of, and then what its values have shown.
enum {
  EP_MAY_BE_OPS = 1,
  EP_MAY_PART_THOUSANDS = 2,
  EP_HAS_OP_WORD = 4,
  EP_HAS_OP_LETTER = 8,
  EP_HAS_NULL = 16,
  EP_HAS_NO_OP = 32,
  EP_HAS_DECIMAL_POINT = 64,
  EP_MAY_HAVE_ESCAPES = 128,
  EP_HAS_LONE_BACKSLASH = 256,
  EP_MAY_BE_CONSTANT = 512,
  EP_MAY_COUNT_ROWS = 1024,
  EP_HAS_NO_INTEGER = 2048
};

// The first word merges by OR, and the others by their maximum.
typedef struct {
  uint64_t looks;
  uint64_t inverted_line;            // of the first number whose point may part thousands, or the first escape
  uint64_t inverted_least, greatest; // of its integers' order keys if it may count the rows, else of its values' hashes
} ep_field_looks;

typedef struct {
  ep_tiles tiles;
  uint64_t first_line;
  const ep_notation *notation;
  const uint8_t *ops;
  ep_field_looks *fields;
  uint32_t field_count; // up to the last suspect
} ep_look_args;

EP_INLINE uint64_t ep_look_as_op(ep_field field, const ep_notation *notation) {
  if (ep_is_null_word(field, true, notation)) return EP_HAS_NULL;
  return !ep_is_op_word(field.text) ? EP_HAS_NO_OP : field.text.length == 1 ? EP_HAS_OP_LETTER : EP_HAS_OP_WORD;
}

EP_INLINE void ep_note_line(const ep_look_args *a, uint64_t row, ep_field_looks *f) {
  ep_atomic_max(&f->inverted_line, ~(a->first_line + ep_lines_before(&a->tiles, row)));
}

EP_INLINE void ep_look_at_points(const ep_look_args *a, uint64_t row, ep_text text, ep_field_looks *f) {
  const ep_marks point = {'.', 0}, comma = {',', '.'};
  ep_number as_point, as_comma;
  if (!ep_scan_number(text, point, &as_point)) return;
  if (!ep_scan_number(text, comma, &as_comma))
    ep_atomic_or(&f->looks, EP_HAS_DECIMAL_POINT);
  else if (as_point.exponent != as_comma.exponent)
    ep_note_line(a, row, f);
}

// A null, \N, means the same either way.
EP_INLINE void ep_look_at_backslashes(const ep_look_args *a, uint64_t row, ep_text text, ep_field_looks *f) {
  if (ep_is_exactly(text, "\\N")) return;
  for (uint32_t k = 0; k < text.length; k++) {
    if (text.at[k] != '\\') continue;
    const uint8_t c = ++k < text.length ? text.at[k] : 0;
    if (c == '\\' || c == '"' || c == '\'' || (ep_is_letter_or_digit(c) && ep_escaped_byte(c) > 0))
      ep_note_line(a, row, f);
    else
      ep_atomic_or(&f->looks, EP_HAS_LONE_BACKSLASH);
  }
}

EP_INLINE void ep_look_at_range(ep_field field, ep_field_looks *f) {
  uint64_t key = 0;
  if (f->looks & EP_MAY_BE_CONSTANT)
    key = ep_hash_field(field, 0);
  else if (!ep_parse_plain_integer(field.text, &key))
    ep_atomic_or(&f->looks, EP_HAS_NO_INTEGER);
  ep_atomic_max(&f->inverted_least, ~(key ^ EP_SIGN));
  ep_atomic_max(&f->greatest, key ^ EP_SIGN);
}

EP_INLINE void ep_step_look_at_row(const ep_look_args *a, uint64_t row) {
  if (a->ops[row] == EP_SKIP) return;
  const ep_tiles *t = &a->tiles;
  ep_cursor cursor = ep_row_cursor(t->text, t->starts[row], t->size, t->syntax);
  for (ep_field_looks *f = a->fields; f < a->fields + a->field_count; f++) {
    const ep_field field = ep_next_field(&cursor);
    if (f->looks & EP_MAY_BE_OPS) ep_atomic_or(&f->looks, ep_look_as_op(field, a->notation));
    if (f->looks & EP_MAY_PART_THOUSANDS) ep_look_at_points(a, row, field.text, f);
    if (f->looks & EP_MAY_HAVE_ESCAPES) ep_look_at_backslashes(a, row, field.text, f);
    if (f->looks & (EP_MAY_BE_CONSTANT | EP_MAY_COUNT_ROWS)) ep_look_at_range(field, f);
  }
}

EP_SURVEY_STEPS(EP_DECLARE_STEP)
