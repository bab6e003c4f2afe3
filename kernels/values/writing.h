// Values to the text that reads back as the same. Each function writes backwards from `end`, and returns the text.
#pragma once

#include "kernels/values/calendar.h"
#include "kernels/values/shortest.h"

enum { EP_VALUE_TEXT_BYTES = 48 };

// A view. A timestamp's extra is its nanoseconds past the microsecond, and a number's the upper half of 128 bits.
typedef struct {
  ep_type type;
  ep_column values;
  const uint64_t *extras; // or NULL
} ep_typed_column;

// Room for a value's text, which may be read by whole words.
typedef struct {
  uint64_t words[EP_VALUE_TEXT_BYTES / 8 + 2];
} ep_value_room;

EP_INLINE uint8_t *ep_end_of_room(ep_value_room *room) {
  room->words[EP_VALUE_TEXT_BYTES / 8] = room->words[EP_VALUE_TEXT_BYTES / 8 + 1] = 0;
  return (uint8_t *)room->words + EP_VALUE_TEXT_BYTES;
}

EP_INLINE ep_text ep_text_between(const uint8_t *begin, const uint8_t *end) {
  const ep_text text = {begin, (uint32_t)(end - begin)};
  return text;
}

EP_INLINE ep_text ep_write_word(const char *word, uint32_t length, uint8_t *end) {
  for (uint32_t k = 0; k < length; k++) (end - length)[k] = (uint8_t)word[k];
  return ep_text_between(end - length, end);
}

// With at least so many digits, after `mark` unless that is 0. It returns where they start.
EP_INLINE uint8_t *ep_write_padded(uint8_t mark, uint64_t number, int digits, uint8_t *end) {
  for (; number || digits > 0; number /= 10, digits--) *--end = (uint8_t)('0' + number % 10);
  if (mark) *--end = mark;
  return end;
}

// magnitude / 10^decimals.
EP_INLINE ep_text ep_write_digits(bool negative, uint64_t magnitude, uint32_t decimals, uint8_t *end) {
  uint8_t *at = end;
  for (uint32_t k = 0; k < decimals; k++, magnitude /= 10) *--at = (uint8_t)('0' + magnitude % 10);
  if (decimals) *--at = '.';
  return ep_text_between(ep_write_padded(negative ? '-' : 0, magnitude, 1, at), end);
}

// For an integer of 128 bits with up to 38 decimals.
EP_OUTLINE ep_text ep_write_wide(uint64_t low, uint64_t high, uint32_t decimals, uint8_t *end) {
  const ep_u128 number = (ep_u128)high << 64 | low;
  ep_u128 magnitude = high & EP_SIGN ? 0 - number : number;
  uint8_t *at = end;
  for (uint32_t digits = 0; magnitude || digits <= decimals; magnitude /= 10) {
    *--at = (uint8_t)('0' + magnitude % 10);
    if (++digits == decimals) *--at = '.';
  }
  if (high & EP_SIGN) *--at = '-';
  return ep_text_between(at, end);
}

// For a float of up to six decimals, as most are. The text is empty for any other.
EP_INLINE ep_text ep_write_short_float(ep_kind kind, uint64_t cell, uint8_t *end) {
  const double size = ep_as_double(cell & ~EP_SIGN), most = kind == EP_FLOAT32 ? 1e6 : 1e15;
  uint32_t decimals = 6;
  double scale = 1e6;
  for (; decimals > 1 && size * scale >= most; decimals--) scale /= 10;
  if (!(size * scale < most)) return ep_text_between(end, end);
  uint64_t code = (uint64_t)(size * scale + 0.5); // NOLINT(bugprone-incorrect-roundings): checked below
  const double back = (double)code / scale;
  if (kind == EP_FLOAT32 ? (double)(float)back != size : back != size) return ep_text_between(end, end);
  for (; decimals > 1 && code % 10 == 0; decimals--) code /= 10;
  return ep_write_digits(cell & EP_SIGN, code, decimals, end);
}

// It goes over to an exponent where printf's %g would, and always looks like a float.
EP_OUTLINE ep_text ep_write_long_float(ep_kind kind, uint64_t cell, uint8_t *end) {
  const bool negative = cell & EP_SIGN;
  if (ep_is_nan(kind, cell)) return ep_write_word("nan", 3, end);
  if ((cell & ~EP_SIGN) == EP_INFINITY) return ep_write_word(negative ? "-inf" : "inf", 3U + negative, end);
  ep_shortest s = ep_find_shortest(kind, cell & ~EP_SIGN);
  int count = 0;
  for (uint64_t rest = s.digits; rest; rest /= 10) count++;
  const int exponent = count - 1 - s.decimals;
  if (exponent >= -4 && (exponent < count || exponent < (kind == EP_FLOAT32 ? 6 : 15))) {
    for (; s.decimals < 1; s.decimals++) s.digits *= 10;
    return ep_write_digits(negative, s.digits, (uint32_t)s.decimals, end);
  }
  uint8_t *at = ep_write_padded(exponent < 0 ? '-' : '+', (uint64_t)(exponent < 0 ? -exponent : exponent), 2, end);
  *--at = 'e';
  return ep_text_between(ep_write_digits(negative, s.digits, (uint32_t)count - 1, at).at, end);
}

EP_INLINE int64_t ep_floor_div(int64_t a, int64_t b) {
  return a / b - (a % b < 0);
}

// The inverse of ep_moment_days.
EP_INLINE uint8_t *ep_write_date(int64_t days, uint8_t *end) {
  const int64_t era = ep_floor_div(days + 719468, 146097);
  const uint32_t in_era = (uint32_t)(days + 719468 - era * 146097),
                 years = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365,
                 in_year = in_era - (365 * years + years / 4 - years / 100), from_march = (5 * in_year + 2) / 153;
  const int64_t year = era * 400 + years + (from_march >= 10);
  end = ep_write_padded('-', in_year - (153 * from_march + 2) / 5 + 1, 2, end);
  end = ep_write_padded('-', (from_march + 2) % 12 + 1, 2, end);
  return ep_write_padded(year < 0 ? '-' : 0, (uint64_t)(year < 0 ? -year : year), 4, end);
}

// The two extremes stand for whatever lies beyond them.
EP_OUTLINE ep_text ep_write_timestamp(int64_t micros, uint64_t nanos, uint8_t *end) {
  if (micros == INT64_MAX || micros <= -INT64_MAX)
    return ep_write_word(micros < 0 ? "-infinity" : "infinity", 8U + (micros < 0), end);
  const int64_t days = ep_floor_div(micros, EP_DAY_MICROS);
  const uint64_t in_day = (uint64_t)micros - (uint64_t)days * EP_DAY_MICROS, seconds = in_day / 1000000;
  uint8_t *at = end;
  *--at = 'Z';
  if (nanos) at = ep_write_padded(0, nanos, 3, at);
  at = ep_write_padded('.', in_day % 1000000, 6, at);
  at = ep_write_padded(':', seconds % 60, 2, at);
  at = ep_write_padded(':', seconds / 60 % 60, 2, at);
  return ep_text_between(ep_write_date(days, ep_write_padded('T', seconds / 3600, 2, at)), end);
}

// For every kind but strings. `extra` may be NULL.
EP_INLINE ep_text ep_write_value(ep_type type, uint64_t cell, const uint64_t *extra, uint8_t *end) {
  if (type.kind == EP_BOOL) return ep_write_word(cell ? "true" : "false", cell ? 4 : 5, end);
  if (type.kind == EP_DATE) return ep_text_between(ep_write_date((int64_t)cell, end), end);
  if (type.kind == EP_TIMESTAMP) return ep_write_timestamp((int64_t)cell, extra ? *extra : 0, end);
  if (ep_is_float(type.kind)) {
    const ep_text text = ep_write_short_float(type.kind, cell, end);
    return text.length ? text : ep_write_long_float(type.kind, cell, end);
  }
  const bool negative = type.kind != EP_UINT64 && cell & EP_SIGN;
  if (extra && *extra != (negative ? UINT64_MAX : 0)) return ep_write_wide(cell, *extra, (uint32_t)type.scale, end);
  return ep_write_digits(negative, negative ? 0 - cell : cell, (uint32_t)type.scale, end);
}

EP_INLINE ep_text ep_cell_text(uint64_t cell, const uint8_t *bytes) {
  const ep_text text = {bytes + ep_string_offset(cell), ep_string_length(cell)};
  return text;
}

// For a value that isn't null.
EP_INLINE ep_text ep_text_of_value(const ep_typed_column *column, uint64_t row, uint8_t *end) {
  const uint64_t cell = column->values.cells[row];
  if (column->type.kind == EP_STRING) return ep_cell_text(cell, column->values.bytes);
  return ep_write_value(column->type, cell, column->extras ? column->extras + row : NULL, end);
}
