// What a spreadsheet, a data frame or a web page leaves of an id that was an integer.
#pragma once

#include "kernels/values/number.h"

typedef enum { EP_OTHER_ID, EP_INTEGER_ID, EP_FLOAT_ID, EP_ROUNDED_ID } ep_id_spelling;

// For an id that is no plain integer. `value` is set for EP_FLOAT_ID, a whole number such as 7.0. Without a point or a
// plus, 12e5 may well be a hash.
EP_OUTLINE ep_id_spelling ep_judge_float_id(ep_text text, uint64_t *value) {
  const ep_marks point = {'.', 0}, comma = {',', 0};
  const ep_type integer = {EP_INT64, 0};
  ep_number n;
  if ((!ep_scan_number(text, point, &n) && !ep_scan_number(text, comma, &n)) || n.integer || n.leading_zero)
    return EP_OTHER_ID;
  const ep_text significand = {text.at, n.significand_length};
  const bool has_exponent = n.significand_length < text.length,
             has_mark = ep_holds_byte(significand, ',') || ep_holds_byte(significand, '.');
  if (has_exponent ? !has_mark && text.at[n.significand_length + 1] != '+' : !ep_is_digit(text.at[text.length - 1]))
    return EP_OTHER_ID;
  // Spreadsheets go over to exponents at twelve digits, and R writes a round 100000 as 1e+05.
  if (has_exponent && n.exponent >= (has_mark ? 1 : 11)) return EP_ROUNDED_ID;
  if (!ep_number_to_integer(&n, integer, value)) return EP_OTHER_ID;
  return (n.negative ? 0 - *value : *value) > UINT64_C(1) << 53 ? EP_ROUNDED_ID : EP_FLOAT_ID;
}

EP_INLINE ep_id_spelling ep_spelling_of_id(ep_text text, uint64_t *value) {
  if (!text.length || (!ep_is_digit(text.at[0]) && text.at[0] != '-')) return EP_OTHER_ID;
  if (ep_parse_plain_integer(text, value)) return EP_INTEGER_ID;
  return ep_holds_byte(text, '.') || ep_holds_byte(text, ',') || ep_holds_byte(text, '+')
             ? ep_judge_float_id(text, value)
             : EP_OTHER_ID;
}

// Makes 7 of 7.00. False if the number has another fraction, or an exponent.
EP_INLINE bool ep_cut_zero_fraction(ep_text *text) {
  uint32_t digits = text->at[0] == '-';
  while (digits < text->length && ep_is_digit(text->at[digits])) digits++;
  for (uint32_t k = digits; k < text->length; k++)
    if (text->at[k] != (k == digits ? '.' : '0')) return false;
  text->length = digits;
  return true;
}

// What programs and people write for a value that is missing, with any marks round it; or a spreadsheet's error.
EP_OUTLINE bool ep_is_placeholder(ep_text text) {
  const uint8_t first = text.at[0], last = text.at[text.length - 1];
  if (first == '#' && (last == '!' || last == '?')) return true;
  for (; text.length && !ep_is_letter_or_digit(text.at[0]); text.length--) text.at++;
  while (text.length && !ep_is_letter_or_digit(text.at[text.length - 1])) text.length--;
  if (!text.length) return first == '-' || first == '.' || first == '?';
  return ep_is_word(text, "na") || ep_is_word(text, "n/a") || ep_is_word(text, "nan") || ep_is_word(text, "null") ||
         ep_is_word(text, "nil") || ep_is_word(text, "none");
}

// The bytes of the space at `at`, or 0: a blank, U+00A0, U+2000 to U+200F, or U+202F.
EP_INLINE uint32_t ep_measure_space(ep_text text, uint32_t at) {
  const uint8_t *c = text.at + at;
  if (c[0] == ' ' || c[0] == '\t') return 1;
  if (at + 1 < text.length && c[0] == 0xC2 && c[1] == 0xA0) return 2;
  return at + 2 < text.length && c[0] == 0xE2 && c[1] == 0x80 && (c[2] < 0x90 || c[2] == 0xAF) ? 3 : 0;
}

// An integer but for spaces before or after it, which quotes have kept or which can't be told from a blank.
EP_OUTLINE bool ep_is_padded_integer(ep_text text) {
  uint32_t begin = 0, end;
  uint64_t value;
  while (begin < text.length && ep_measure_space(text, begin)) begin += ep_measure_space(text, begin);
  for (end = begin; end < text.length && !ep_measure_space(text, end);) end++;
  for (uint32_t at = end; at < text.length; at += ep_measure_space(text, at))
    if (!ep_measure_space(text, at)) return false;
  const ep_text core = {text.at + begin, end - begin};
  return core.length && core.length < text.length && ep_parse_plain_integer(core, &value);
}

// An integer as a spreadsheet shows it, 1,001 or 1.001, or as a formula keeps it, ="1001". Quotes may still be doubled.
EP_OUTLINE bool ep_is_formatted_integer(ep_text text) {
  const ep_marks commas = {'.', ','}, points = {',', '.'};
  ep_number n;
  if (text.at[0] == '=') {
    for (uint32_t k = 1; k < text.length; k++)
      if (text.at[k] != '"' && !ep_is_digit(text.at[k])) return false;
    return text.length > 3 && text.at[1] == '"' && text.at[text.length - 1] == '"';
  }
  const bool has_comma = ep_holds_byte(text, ',');
  return (has_comma || ep_holds_byte(text, '.')) && ep_scan_number(text, has_comma ? commas : points, &n) && n.integer;
}
