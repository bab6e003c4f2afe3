// Text to integers, decimals and floats.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/rounding.h"

typedef struct {
  const uint8_t *at;
  uint32_t length;
} ep_text;

EP_INLINE bool ep_is_digit(uint8_t c) {
  return (uint8_t)(c - '0') <= 9;
}
EP_INLINE uint8_t ep_lower_case(uint8_t c) {
  return (uint8_t)(c - 'A') < 26 ? (uint8_t)(c + 32) : c;
}

// Whatever lies beyond ASCII counts as a letter.
EP_INLINE bool ep_is_letter_or_digit(uint8_t c) {
  return ep_is_digit(c) || (uint8_t)(ep_lower_case(c) - 'a') < 26 || c >= 0x80;
}

EP_INLINE bool ep_is_exactly(ep_text text, const char *word) {
  uint32_t k = 0;
  while (k < text.length && word[k] && text.at[k] == (uint8_t)word[k]) k++;
  return k == text.length && !word[k];
}

// In any letter case; `word` is in lower case.
EP_INLINE bool ep_is_word(ep_text text, const char *word) {
  uint32_t k = 0;
  while (k < text.length && word[k] && ep_lower_case(text.at[k]) == (uint8_t)word[k]) k++;
  return k == text.length && !word[k];
}

// In any letter case, and with no letter or digit after it.
EP_INLINE bool ep_starts_with_word(ep_text text, const char *word) {
  uint32_t k = 0;
  while (k < text.length && word[k] && ep_lower_case(text.at[k]) == (uint8_t)word[k]) k++;
  return !word[k] && (k == text.length || !ep_is_letter_or_digit(text.at[k]));
}

EP_INLINE bool ep_holds_byte(ep_text text, uint8_t c) {
  uint32_t k = 0;
  for (; k + 8 <= text.length; k += 8)
    if (ep_equal_bytes(ep_load64(text.at + k), c)) return true;
  while (k < text.length && text.at[k] != c) k++;
  return k < text.length;
}

// An int64 as a program prints it: no plus sign, no leading zero, no "-0".
EP_INLINE bool ep_parse_plain_integer(ep_text text, uint64_t *cell) {
  const bool negative = text.length && text.at[0] == '-';
  const uint32_t digits = text.length - negative;
  if (digits == 0 || digits > 19 || (text.at[negative] == '0' && text.length > 1)) return false;
  uint64_t value = 0;
  uint32_t k = negative;
  for (uint64_t eight; k + 8 <= text.length; k += 8) {
    if (!ep_parse_8_digits(ep_load64(text.at + k), &eight)) return false;
    value = value * 100000000 + eight;
  }
  for (; k < text.length; k++) {
    if (!ep_is_digit(text.at[k])) return false;
    value = value * 10 + (text.at[k] - '0');
  }
  *cell = negative ? 0 - value : value;
  return value <= (uint64_t)INT64_MAX + negative;
}

// A scanned number: digits * 10^exponent, and a little more if `truncated`.
typedef struct {
  uint64_t digits;
  int exponent;
  uint32_t significand_length; // the text before any exponent
  bool negative, truncated, leading_zero;
  bool integer; // written with no decimal mark and no exponent
} ep_number;

typedef struct {
  uint8_t decimal, thousands; // thousands is 0 if digits may not be grouped
} ep_marks;

EP_INLINE bool ep_scan_exponent(ep_text text, uint32_t at, int *exponent) {
  if (at == text.length) return false;
  const bool negative = text.at[at] == '-';
  at += negative || text.at[at] == '+';
  if (at == text.length) return false;
  int value = 0;
  for (; at < text.length; at++) {
    if (!ep_is_digit(text.at[at])) return false;
    if (value < 100000000) value = value * 10 + (text.at[at] - '0'); // saturates beyond any line's digits
  }
  *exponent += negative ? -value : value;
  return true;
}

// Fortran may write a D in place of the E.
EP_INLINE bool ep_scan_any_number(ep_text text, ep_marks marks, bool is_fortran, ep_number *number) {
  ep_number n = {0, 0, 0, false, false, false, true};
  if (text.length == 0) return false;
  n.negative = text.at[0] == '-';
  uint32_t at = n.negative || text.at[0] == '+', seen = 0, group = 0;
  n.leading_zero = at + 1 < text.length && text.at[at] == '0' && ep_is_digit(text.at[at + 1]);
  bool grouped = false, full = false;
  for (; at < text.length; at++) {
    const uint8_t c = text.at[at];
    if (ep_is_digit(c)) {
      const uint64_t digit = c - '0';
      full |= n.digits > UINT64_MAX / 10 - (digit > UINT64_MAX % 10);
      if (full)
        n.truncated |= digit != 0;
      else
        n.digits = n.digits * 10 + digit;
      n.exponent += (int)full - (int)!n.integer;
      seen++;
      group += n.integer;
    } else if (c == marks.decimal && n.integer) {
      n.integer = false;
    } else if (c && c == marks.thousands && n.integer && n.digits && (grouped ? group == 3 : group <= 3)) {
      grouped = true;
      group = 0;
    } else {
      break;
    }
  }
  if (seen == 0 || (grouped && group != 3)) return false;
  n.significand_length = at;
  if (at < text.length) {
    const uint8_t letter = ep_lower_case(text.at[at]);
    if ((letter != 'e' && !(is_fortran && letter == 'd')) || !ep_scan_exponent(text, at + 1, &n.exponent)) return false;
    n.integer = false;
  }
  *number = n;
  return true;
}

EP_INLINE bool ep_scan_number(ep_text text, ep_marks marks, ep_number *number) {
  return ep_scan_any_number(text, marks, false, number);
}

// |number| * 10^scale, rounded toward zero. False if that passes 64 bits.
EP_INLINE bool ep_scale_number(const ep_number *number, int scale, uint64_t *magnitude, bool *rounded) {
  uint64_t value = number->digits;
  int exponent = number->exponent + scale;
  *rounded = number->truncated;
  if (exponent > 0 && number->truncated) return false;
  for (; exponent > 0 && value; exponent--) {
    if (value > UINT64_MAX / 10) return false;
    value *= 10;
  }
  for (; exponent < 0 && value; exponent++) {
    *rounded |= value % 10 != 0;
    value /= 10;
  }
  *magnitude = value;
  return true;
}

// For the integer kinds and decimals. False unless the type holds the number exactly.
EP_INLINE bool ep_number_to_integer(const ep_number *number, ep_type type, uint64_t *cell) {
  uint64_t magnitude;
  bool rounded;
  if (!ep_scale_number(number, type.scale, &magnitude, &rounded) || rounded) return false;
  *cell = number->negative ? 0 - magnitude : magnitude;
  if (type.kind == EP_UINT64) return !number->negative || magnitude == 0;
  return magnitude <= (uint64_t)INT64_MAX + number->negative && ep_integer_fits(type.kind, (int64_t)*cell);
}

// Exact up to 10^22.
EP_INLINE double ep_power_of_ten(int exponent) {
  double power = 1;
  for (; exponent > 0; exponent--) power *= 10;
  return power;
}

EP_INLINE uint64_t ep_number_to_float(const ep_number *number, ep_text text, ep_kind kind) {
  const uint64_t sign = number->negative ? EP_SIGN : 0;
  const int exponent = number->exponent, distance = exponent < 0 ? -exponent : exponent;
  if (number->digits == 0) return sign;
  if (kind == EP_FLOAT64 && number->digits >> 53 == 0 && distance <= 22) { // two exact operands round once
    const double digits = (double)number->digits, power = ep_power_of_ten(distance);
    return sign | ep_as_bits(exponent < 0 ? digits / power : digits * power);
  }
  if (!number->truncated && distance <= EP_SHORT_EXPONENT)
    return sign | ep_round_binary(ep_short_to_binary(number->digits, exponent), kind);
  int magnitude = exponent;
  for (uint64_t rest = number->digits; rest; rest /= 10) magnitude++;
  if (magnitude > 310) return sign | EP_INFINITY;
  if (magnitude < -324) return sign;
  return sign | ep_round_binary(ep_long_to_binary(text.at, number->significand_length, magnitude), kind);
}

EP_INLINE bool ep_parse_float_word(ep_text text, uint64_t *cell) {
  const bool negative = text.length && text.at[0] == '-';
  if (negative || (text.length && text.at[0] == '+')) {
    text.at++;
    text.length--;
  }
  const bool nan = ep_is_word(text, "nan");
  *cell = nan ? EP_NAN : EP_INFINITY | (negative ? EP_SIGN : 0);
  return nan || ep_is_word(text, "inf") || ep_is_word(text, "infinity");
}
