// Splitting a row into fields, with RFC 4180's quoting. A quote inside an unquoted field is an ordinary character.
#pragma once

#include "kernels/element/number.h"

enum { EP_MAX_LINE_BYTES = 4 << 20, EP_MAX_FIELDS = 4096 };

// Why a row can't be used.
typedef enum {
  EP_NO_FAULT,
  EP_FAULT_LONG_LINE,
  EP_FAULT_OPEN_QUOTE,
  EP_FAULT_CUT_OFF,
  EP_FAULT_AFTER_QUOTE,
  EP_FAULT_FIELD_COUNT,
  EP_FAULT_LATE_COMMENT,
  EP_FAULT_REPEATED_HEADER,
  EP_FAULT_UNNAMED,
  EP_FAULT_NO_ID,
  EP_FAULT_INDEX,
  EP_FAULT_OP,
  EP_FAULT_ENCODING,
  EP_FAULT_NO_TIME,
  EP_FAULT_LATE,
  EP_FAULT_LEAP,
  EP_FAULT_DELETE, // under --order time
  EP_FAULT_VALUE,  // not of the type that was asked for
  EP_FAULT_NARROW  // a good row, but a type that was inferred or inherited doesn't hold it whole
} ep_fault;

typedef struct {
  const uint8_t *text;
  uint32_t at, end;
  uint8_t delimiter; // a space stands for any run of blanks
  bool more;         // another field follows in this row
  ep_fault fault;
} ep_cursor;

typedef struct {
  ep_text text; // without its quotes or the blanks around it
  bool quoted, has_doubled_quotes;
} ep_field;

EP_INLINE bool ep_is_line_end(uint8_t c) {
  return c == '\n' || c == '\r';
}
EP_INLINE bool ep_is_blank(uint8_t c, uint8_t delimiter) {
  return c == ' ' || (c == '\t' && delimiter != '\t');
}
EP_INLINE bool ep_is_delimiter(uint8_t c, uint8_t delimiter) {
  return c == delimiter || (c == '\t' && delimiter == ' ');
}

EP_INLINE ep_cursor ep_row_cursor(const uint8_t *text, uint64_t start, uint64_t size, uint8_t delimiter) {
  const ep_cursor cursor = {text, (uint32_t)start, (uint32_t)ep_min(size, start + EP_MAX_LINE_BYTES + 1), delimiter,
                            true, EP_NO_FAULT};
  return cursor;
}

// Files of numbers parted by tabs often have a few lines that someone typed with spaces.
EP_INLINE ep_cursor ep_loosen_tabs(ep_cursor c, bool allowed) {
  for (uint32_t at = c.at; allowed && at < c.end && !ep_is_line_end(c.text[at]); at++)
    allowed = c.text[at] != '\t' && c.text[at] != '"';
  if (allowed) c.delimiter = ' ';
  return c;
}

EP_INLINE void ep_skip_blanks(ep_cursor *c) {
  while (c->at < c->end && ep_is_blank(c->text[c->at], c->delimiter)) c->at++;
}

EP_INLINE uint32_t ep_find_field_end(const ep_cursor *c) {
  uint32_t at = c->at;
  for (; at + EP_SEARCHED_BYTES <= c->end; at += EP_SEARCHED_BYTES) {
    const uint32_t found =
        ep_find_any(c->text + at, '\n', '\r', c->delimiter, c->delimiter == ' ' ? '\t' : c->delimiter);
    if (found < EP_SEARCHED_BYTES) return at + found;
  }
  while (at < c->end && !ep_is_delimiter(c->text[at], c->delimiter) && !ep_is_line_end(c->text[at])) at++;
  return at;
}

// Moves to the end of the field, and returns where its last character that isn't a blank ends.
EP_INLINE uint32_t ep_skip_unquoted(ep_cursor *c) {
  const uint32_t start = c->at;
  c->at = ep_find_field_end(c);
  uint32_t stop = c->at;
  while (stop > start && ep_is_blank(c->text[stop - 1], c->delimiter)) stop--;
  return stop;
}

EP_INLINE ep_field ep_next_field(ep_cursor *c) {
  ep_skip_blanks(c);
  ep_field field = {{c->text + c->at, 0}, c->at < c->end && c->text[c->at] == '"', false};
  const uint32_t start = c->at + field.quoted;
  if (field.quoted) {
    field.text.at++;
    for (c->at++; c->at < c->end; c->at++) {
      if (c->text[c->at] != '"') continue;
      if (c->at + 1 == c->end || c->text[c->at + 1] != '"') break;
      field.has_doubled_quotes = true;
      c->at++;
    }
    field.text.length = c->at - start;
    if (c->at == c->end) {
      c->fault = EP_FAULT_OPEN_QUOTE;
    } else {
      const uint32_t closed = ++c->at;
      if (ep_skip_unquoted(c) != closed) c->fault = EP_FAULT_AFTER_QUOTE;
    }
  } else {
    field.text.length = ep_skip_unquoted(c) - start;
  }
  if (c->delimiter == ' ') ep_skip_blanks(c);
  c->more = c->at < c->end && !ep_is_line_end(c->text[c->at]);
  c->at += c->more && c->delimiter != ' ';
  return field;
}

// Copies a field's text with doubled quotes made single, and returns the length.
EP_INLINE uint32_t ep_unquote(ep_field field, uint8_t *out) {
  uint32_t length = 0;
  for (uint32_t k = 0; k < field.text.length; k++) {
    out[length++] = field.text.at[k];
    k += field.quoted && field.text.at[k] == '"';
  }
  return length;
}

// The length of the UTF-8 character at `at`, or 0 if there is none. NUL is none: it marks a damaged or UTF-16 file.
EP_INLINE uint32_t ep_character_length(ep_text text, uint32_t at) {
  const uint8_t lead = text.at[at];
  if (lead < 0x80) return lead != 0;
  const uint32_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || at + length > text.length) return 0;
  const uint8_t low = lead == 0xE0   ? 0xA0
                      : lead == 0xF0 ? 0x90
                                     : 0x80,
                high = lead == 0xED   ? 0x9F
                       : lead == 0xF4 ? 0x8F
                                      : 0xBF;
  if (text.at[at + 1] < low || text.at[at + 1] > high) return 0;
  for (uint32_t k = 2; k < length; k++)
    if ((text.at[at + k] & 0xC0) != 0x80) return 0;
  return length;
}

EP_INLINE bool ep_is_utf8(ep_text text) {
  for (uint32_t at = 0; at < text.length;) {
    const uint32_t length = ep_character_length(text, at);
    if (!length) return false;
    at += length;
  }
  return true;
}

EP_INLINE bool ep_starts_with_bom(ep_text text) {
  return text.length >= 3 && text.at[0] == 0xEF && text.at[1] == 0xBB && text.at[2] == 0xBF;
}
