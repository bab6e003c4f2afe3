// How a text parts, quotes and escapes its fields.
#pragma once

#include "kernels/values/number.h"

enum { EP_MAX_DELIMITER_BYTES = 8 };

typedef struct {
  uint64_t tail;     // the delimiter's bytes after its first, the next one lowest
  uint8_t delimiter; // its first byte; a space without a tail stands for any run of blanks
  uint8_t tail_length;
  uint8_t quote;   // or 0
  uint8_t comment; // starts a line that is skipped wherever it stands; or 0
  bool escapes;    // a backslash takes the next byte with it
  bool loose_tabs; // a row with no tab is parted by blanks
} ep_syntax;

// RFC 4180's, with any delimiter of one byte.
EP_INLINE ep_syntax ep_plain_syntax(uint8_t delimiter) {
  const ep_syntax syntax = {0, delimiter, 0, '"', 0, false, false};
  return syntax;
}

// On the host.
static inline bool ep_is_plain_syntax(const ep_syntax *s) {
  return s->quote == '"' && !s->tail_length && !s->comment && !s->escapes && !s->loose_tabs;
}

EP_INLINE bool ep_is_parted_by(const ep_syntax *s, uint8_t delimiter) {
  return s->delimiter == delimiter && !s->tail_length;
}
EP_INLINE bool ep_is_line_end(uint8_t c) {
  return c == '\n' || c == '\r';
}
EP_INLINE bool ep_is_blank(uint8_t c, uint8_t delimiter) {
  return c == ' ' || (c == '\t' && delimiter != '\t');
}
// What starts a comment unless the user says otherwise.
EP_INLINE bool ep_is_usual_comment_mark(uint8_t c) {
  return c == '#' || c == '%';
}

// `left` bytes, at least one, can be read at `text`.
EP_INLINE bool ep_starts_with_delimiter(const ep_syntax *s, const uint8_t *text, uint64_t left) {
  if (!s->tail_length) return text[0] == s->delimiter || (text[0] == '\t' && s->delimiter == ' ');
  if (text[0] != s->delimiter || left <= s->tail_length) return false;
  for (uint32_t k = 0; k < s->tail_length; k++)
    if (text[k + 1] != (uint8_t)(s->tail >> 8 * k)) return false;
  return true;
}

EP_INLINE bool ep_is_part_of_delimiter(const ep_syntax *s, uint8_t c) {
  return c == s->delimiter || ep_equal_bytes(s->tail, c) & ep_low_bits(8 * (uint64_t)s->tail_length);
}

// A backslash before a letter, a digit or a byte past ASCII stays, or makes another character of it.
EP_INLINE bool ep_can_escape_delimiter(const ep_syntax *s) {
  return !ep_is_letter_or_digit(s->delimiter);
}

// What a backslash and `c` stand for, or -1 if for themselves. No writer escapes other letters, and Spark leaves the
// backslashes of an unquoted field as they are.
EP_INLINE int ep_escaped_byte(uint8_t c) {
  switch (c) {
  case '0': return 0;
  case 'b': return '\b';
  case 'f': return '\f';
  case 'n': return '\n';
  case 'r': return '\r';
  case 't': return '\t';
  case 'v': return '\v';
  default: return ep_is_letter_or_digit(c) ? -1 : c;
  }
}
