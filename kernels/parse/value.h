// What a field means: an op, a null, or a value of some type.
#pragma once

#include "kernels/parse/field.h"
#include "kernels/values/calendar.h"

enum { EP_NOTATION_BYTES = 256 };

// How one input writes its values.
typedef struct {
  ep_marks marks;
  bool quotes_all; // so quotes say nothing about a field
  bool is_fortran; // an exponent may start with D
  char time_format[EP_NOTATION_BYTES];
  char null_words[EP_NOTATION_BYTES]; // each ends with NUL; an empty one ends the list
} ep_notation;

// How to read one column.
typedef struct {
  ep_type type;
  bool declared;       // the user named the type, so "007" may be an integer and "1" a bool
  bool from_epoch;     // a number is a timestamp
  int8_t epoch_digits; // such a number times 10^epoch_digits is microseconds
  bool is_exact;       // the type is an input's, so though it is declared, no value may lose digits
} ep_reading;

// Evidence about a column. Bit `kind` says that some value rules the kind out; these bits follow.
enum {
  EP_NOT_UNCLEAR_DATE = 1 << 12,
  EP_NOT_UNCLEAR_NUMBER = 1 << 13,
  EP_SAW_VALUE = 1 << 14,
  // How the inserts of a column without values spell none: as any column's null, or with the k-th of EP_NULL_WORDS.
  EP_SAW_NULL = 1 << 15,
  EP_SAW_FIRST_NULL_WORD = 1 << 16,
  EP_SAW_NULL_WORDS = 15 << 16
};
#define EP_NULL_WORDS "NA", "N/A", "NULL", ""

// EP_INSERT, EP_DELETE, or EP_SKIP for a word that is neither.
EP_INLINE uint8_t ep_parse_op(ep_text text) {
  if (ep_is_word(text, "insert")) return EP_INSERT;
  if (ep_is_word(text, "delete") || ep_is_word(text, "d") || ep_is_word(text, "-") || ep_is_word(text, "-1") ||
      ep_is_word(text, "del") || ep_is_word(text, "remove"))
    return EP_DELETE;
  if (ep_is_word(text, "i") || ep_is_word(text, "u") || ep_is_word(text, "+") || ep_is_word(text, "1") ||
      ep_is_word(text, "+1") || ep_is_word(text, "add") || ep_is_word(text, "update") || ep_is_word(text, "upsert"))
    return EP_INSERT;
  return EP_SKIP;
}

// An op that is no sign or digit, which plain data might be too.
EP_INLINE bool ep_is_op_word(ep_text text) {
  return text.length && text.at[0] >= 'A' && ep_parse_op(text) != EP_SKIP;
}

// Null in a column of any type.
EP_INLINE bool ep_is_null(ep_field field, const ep_notation *notation) {
  if (field.quoted) return false;
  if (field.text.length == 0 || ep_is_exactly(field.text, "\\N")) return true;
  for (const char *word = notation->null_words; *word; word++) {
    if (ep_is_exactly(field.text, word)) return true;
    while (*word) word++;
  }
  return false;
}

// Null in a column that is not text. Quotes make text, unless the user has said that the column holds none.
EP_INLINE bool ep_is_null_word(ep_field field, bool declared, const ep_notation *notation) {
  if (field.quoted && !declared && !notation->quotes_all) return false;
  field.quoted = false;
  return ep_is_exactly(field.text, "NA") || ep_is_exactly(field.text, "N/A") || ep_is_exactly(field.text, "NULL") ||
         ep_is_null(field, notation);
}

// For a field that is null, or a null word. A spelling that has no bit of its own counts as all.
EP_OUTLINE uint32_t ep_null_evidence(ep_field field, const ep_notation *notation) {
  const char *const words[] = {EP_NULL_WORDS};
  if (ep_is_null(field, notation)) return EP_SAW_NULL;
  for (uint32_t k = 0; k < sizeof words / sizeof *words; k++)
    if (ep_is_exactly(field.text, words[k])) return (uint32_t)EP_SAW_FIRST_NULL_WORD << k;
  return EP_SAW_NULL_WORDS;
}

EP_INLINE bool ep_parse_bool(ep_text text, bool declared, uint64_t *cell) {
  *cell = ep_is_word(text, "true") ||
          (declared && (ep_is_word(text, "1") || ep_is_word(text, "t") || ep_is_word(text, "yes")));
  return *cell || ep_is_word(text, "false") ||
         (declared && (ep_is_word(text, "0") || ep_is_word(text, "f") || ep_is_word(text, "no")));
}

// Rounds toward the past, as dropping a written timestamp's digits does.
EP_INLINE bool ep_epoch_to_micros(const ep_number *number, int epoch_digits, uint64_t *cell) {
  uint64_t magnitude;
  bool rounded;
  if (!ep_scale_number(number, epoch_digits, &magnitude, &rounded) || magnitude >= INT64_MAX) return false;
  *cell = number->negative ? 0 - magnitude - rounded : magnitude;
  return ep_micros_in_range((int64_t)*cell);
}

EP_INLINE bool ep_parse_time(ep_text text, ep_kind kind, const ep_notation *notation, uint64_t *cell, bool *lossy) {
  ep_moment moment;
  if (!ep_match_time(text, notation->time_format, &moment) &&
      !ep_match_time(text, ep_puts_day_after_year(notation->time_format) ? EP_DATES_WITH_NAMES : EP_CLEAR_DATES,
                     &moment))
    return false;
  *lossy = moment.is_finer;
  *cell = (uint64_t)(kind == EP_DATE ? ep_moment_days(&moment) : ep_moment_micros(&moment));
  return kind == EP_DATE ? !moment.has_clock : ep_micros_in_range((int64_t)*cell);
}

// Whether float64 holds a whole number that is written in plain digits. Past 38 digits, it is taken not to.
EP_OUTLINE bool ep_is_exact_float(ep_text text) {
  ep_u128 value = 0;
  for (uint32_t k = 0, digits = 0; k < text.length; k++) {
    if (!ep_is_digit(text.at[k])) continue;
    if (++digits > 38) return false;
    value = value * 10 + (uint8_t)(text.at[k] - '0');
  }
  while (value >> 53 && !(value & 1)) value >>= 1;
  return !(value >> 53);
}

// For every kind but strings. `lossy` is set if a float64 or a timestamp drops digits that its reader would miss.
EP_INLINE bool ep_parse_roughly(ep_text text, const ep_reading *reading, const ep_notation *notation, uint64_t *cell,
                                bool *lossy) {
  const ep_kind kind = reading->type.kind;
  if (kind == EP_BOOL) return ep_parse_bool(text, reading->declared, cell);
  if (kind == EP_INT64 && ep_parse_plain_integer(text, cell)) return true;
  ep_number number;
  const bool numeric = ep_scan_any_number(text, notation->marks, notation->is_fortran, &number);
  if (numeric && reading->from_epoch) return ep_epoch_to_micros(&number, reading->epoch_digits, cell);
  if (kind == EP_DATE || kind == EP_TIMESTAMP) return ep_parse_time(text, kind, notation, cell, lossy);
  if (!numeric) return ep_is_float(kind) && ep_parse_float_word(text, cell);
  if (number.leading_zero && !reading->declared) return false;
  if (!ep_is_float(kind))
    return (number.integer || reading->declared) && ep_number_to_integer(&number, reading->type, cell);
  *cell = ep_number_to_float(&number, text, kind);
  const uint64_t size = *cell & ~EP_SIGN;
  *lossy = size == EP_INFINITY || (size == 0 && number.digits) ||
           (size >= ep_as_bits(0x1p53) && number.integer && !ep_is_exact_float(text));
  return true;
}

// Only a type that was asked for may lose digits.
EP_INLINE bool ep_parse_value(ep_text text, const ep_reading *reading, const ep_notation *notation, uint64_t *cell) {
  bool lossy = false;
  return ep_parse_roughly(text, reading, notation, cell, &lossy) &&
         ((reading->declared && !reading->is_exact) || !lossy);
}

// Whether a field may be read as a value of a kind that is no string.
EP_INLINE bool ep_may_be_read_as(ep_field field, const ep_reading *reading) {
  return !field.is_text || (reading->declared && !reading->is_exact) || reading->type.kind == EP_DATE ||
         reading->type.kind == EP_TIMESTAMP;
}

// With either decimal mark, and perhaps with leading zeros.
EP_OUTLINE bool ep_looks_like_number(ep_text text) {
  const ep_marks point = {'.', ','}, comma = {',', '.'};
  ep_number number;
  uint64_t cell;
  return ep_scan_number(text, point, &number) || ep_scan_number(text, comma, &number) ||
         ep_parse_float_word(text, &cell);
}

// Whether trying a kind could add nothing to the evidence. Failing as a timestamp or a float leads to a further test.
EP_INLINE bool ep_is_settled(ep_kind kind, uint32_t known) {
  const uint32_t bits = 1U << kind | (kind == EP_TIMESTAMP ? EP_NOT_UNCLEAR_DATE
                                      : kind == EP_FLOAT64 ? EP_NOT_UNCLEAR_NUMBER
                                                           : 0);
  return (known & bits) == bits;
}

// What a field that is not null says about its column. It may leave out what is `known`. Losing digits rules no kind
// out: the column would become text, which sorts and adds differently.
EP_OUTLINE uint32_t ep_gather_evidence(ep_field field, const ep_notation *notation, uint32_t known) {
  if (ep_is_null_word(field, false, notation)) return 0;
  const ep_kind inferable[] = {EP_BOOL, EP_INT64, EP_UINT64, EP_FLOAT64, EP_DATE, EP_TIMESTAMP};
  uint32_t evidence = EP_SAW_VALUE;
  for (int k = 0; k < 6; k++) {
    const ep_reading reading = {{inferable[k], 0}, false, false, 0, false};
    uint64_t cell;
    bool lossy;
    if (!ep_is_settled(inferable[k], known) &&
        !(ep_may_be_read_as(field, &reading) && ep_parse_roughly(field.text, &reading, notation, &cell, &lossy)))
      evidence |= 1U << inferable[k];
  }
  ep_moment moment;
  if (evidence & 1U << EP_TIMESTAMP && !ep_match_time(field.text, EP_UNCLEAR_DATES, &moment))
    evidence |= EP_NOT_UNCLEAR_DATE;
  if (!(evidence & 1U << EP_FLOAT64)) return evidence;
  const ep_marks point = {'.', ','}, comma = {',', '.'};
  ep_number number;
  const bool numeric = ep_scan_number(field.text, point, &number) || ep_scan_number(field.text, comma, &number);
  if (!numeric || number.leading_zero || field.is_text) evidence |= EP_NOT_UNCLEAR_NUMBER;
  return evidence;
}
