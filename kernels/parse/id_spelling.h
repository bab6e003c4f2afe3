// Ids that are numbers, but not plainly written ones: what a spreadsheet or a data frame leaves of an integer.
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
