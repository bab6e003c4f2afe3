// Splitting a row into fields. A quote inside an unquoted field is an ordinary character.
#pragma once

#include "kernels/parse/syntax.h"
#include "kernels/values/utf8.h"

enum { EP_MAX_LINE_BYTES = 4 << 20, EP_MAX_FIELDS = 4096 };

// Why a row can't be used.
typedef enum {
  EP_NO_FAULT,
  EP_FAULT_LONG_LINE,
  EP_FAULT_OPEN_QUOTE,
  EP_FAULT_CUT_OFF,
  EP_FAULT_SWALLOWED_ROWS, // by a quote
  EP_FAULT_AFTER_QUOTE,
  EP_FAULT_NO_JSON,
  EP_FAULT_DEEP_JSON,
  EP_FAULT_HIDDEN_KEY,
  EP_FAULT_NO_CHANGE, // in a Debezium record
  EP_FAULT_FIELD_COUNT,
  EP_FAULT_LATE_COMMENT,
  EP_FAULT_REPEATED_HEADER,
  EP_FAULT_COMMENT_OR_ROW,
  EP_FAULT_RULE_OR_ROW,
  EP_FAULT_FOOTER,
  EP_FAULT_UNNAMED,
  EP_FAULT_LACKING, // an insert, in an input that lacks a column
  EP_FAULT_LIST,
  EP_FAULT_KEY_TWICE,
  EP_FAULT_UNAVAILABLE, // a value that Debezium has left out
  EP_FAULT_NO_ID,
  EP_FAULT_FLOAT_ID,
  EP_FAULT_PLACEHOLDER_ID,
  EP_FAULT_PADDED_ID,
  EP_FAULT_FORMATTED_ID,
  EP_FAULT_ROUNDED_ID,
  EP_FAULT_INDEX,
  EP_FAULT_OP,
  EP_FAULT_ENCODING,
  EP_FAULT_NO_TIME,
  EP_FAULT_NO_PERIOD, // no time, under --since or --until
  EP_FAULT_LATE,
  EP_FAULT_LEAP,
  EP_FAULT_DELETE,   // under --order time
  EP_FAULT_ODD_CELL, // no number, in a column of them
  EP_FAULT_VALUE,    // not of the type that was asked for
  EP_FAULT_NARROW    // a good row, but a type that was inferred or inherited doesn't hold it whole
} ep_fault;

typedef struct {
  const uint8_t *text;
  uint32_t at, end;
  ep_syntax syntax;
  bool more; // another field follows in this row
  ep_fault fault;
} ep_cursor;

typedef struct {
  ep_text text; // without its quotes or the blanks around it
  bool quoted;
  uint8_t doubled_quote; // if it holds any
  bool has_escapes;
  bool is_text; // its format says so: it is no number, bool or null, unless the user has named such a type
} ep_field;

EP_INLINE ep_field ep_bare_field(ep_text text) {
  const ep_field field = {text, false, 0, false, false};
  return field;
}

// Files of numbers parted by tabs often have a few lines that someone typed with spaces.
EP_INLINE void ep_loosen_tabs(ep_cursor *c) {
  for (uint32_t at = c->at; at < c->end && !ep_is_line_end(c->text[at]); at++)
    if (c->text[at] == '\t' || c->text[at] == c->syntax.quote) return;
  c->syntax.delimiter = ' ';
}

EP_INLINE ep_cursor ep_row_cursor(const uint8_t *text, uint64_t start, uint64_t size, ep_syntax syntax) {
  ep_cursor cursor = {text, (uint32_t)start, (uint32_t)ep_min(size, start + EP_MAX_LINE_BYTES + 1), syntax,
                      true, EP_NO_FAULT};
  if (syntax.loose_tabs) ep_loosen_tabs(&cursor);
  return cursor;
}

EP_INLINE bool ep_is_at_delimiter(const ep_cursor *c) {
  return ep_starts_with_delimiter(&c->syntax, c->text + c->at, c->end - c->at);
}

// A delimiter of several characters may start with one.
EP_INLINE void ep_skip_blanks(ep_cursor *c) {
  while (c->at < c->end && ep_is_blank(c->text[c->at], c->syntax.delimiter) &&
         !(c->syntax.tail_length && ep_is_at_delimiter(c)))
    c->at++;
}

// The next line end, or what may start a delimiter or an escape.
EP_INLINE uint32_t ep_find_stop(const ep_cursor *c) {
  const uint8_t delimiter = c->syntax.delimiter, tab = ep_is_parted_by(&c->syntax, ' ') ? '\t' : delimiter,
                escape = c->syntax.escapes ? '\\' : tab;
  uint32_t at = c->at;
  for (; at + EP_SEARCHED_BYTES <= c->end; at += EP_SEARCHED_BYTES) {
    uint32_t found = ep_find_any(c->text + at, '\n', '\r', delimiter, escape);
    if (tab != delimiter && tab != escape)
      found = (uint32_t)ep_min(found, ep_find_any(c->text + at, tab, tab, tab, tab));
    if (found < EP_SEARCHED_BYTES) return at + found;
  }
  while (at < c->end && c->text[at] != delimiter && c->text[at] != tab && c->text[at] != escape &&
         !ep_is_line_end(c->text[at]))
    at++;
  return at;
}

// Moves to the end of the field, and returns where its last character that isn't a bare blank ends.
EP_INLINE uint32_t ep_skip_unquoted(ep_cursor *c, bool *has_escapes) {
  uint32_t kept = c->at;
  for (;;) {
    c->at = ep_find_stop(c);
    if (!(c->syntax.escapes | c->syntax.tail_length) || c->at == c->end || ep_is_line_end(c->text[c->at]) ||
        ep_is_at_delimiter(c))
      break;
    if (c->text[c->at++] != '\\' || !c->syntax.escapes) continue;
    *has_escapes = true;
    kept = c->at += c->at < c->end;
  }
  uint32_t stop = c->at;
  while (stop > kept && ep_is_blank(c->text[stop - 1], c->syntax.delimiter)) stop--;
  return stop;
}

// Moves from an opening quote to its closing one, or to the end.
EP_INLINE void ep_skip_quoted(ep_cursor *c, ep_field *field) {
  const uint8_t quote = c->syntax.quote, escape = c->syntax.escapes ? '\\' : quote;
  for (c->at++; c->at < c->end; c->at++) {
    const uint8_t byte = c->text[c->at];
    if (byte != quote && byte != escape) continue;
    if (byte == quote && (c->at + 1 == c->end || c->text[c->at + 1] != quote)) return;
    if (byte == quote)
      field->doubled_quote = quote;
    else
      field->has_escapes = true;
    c->at += c->at + 1 < c->end;
  }
}

EP_INLINE ep_field ep_next_field(ep_cursor *c) {
  ep_skip_blanks(c);
  ep_field field = {
      {c->text + c->at, 0}, c->at < c->end && c->text[c->at] == c->syntax.quote && c->syntax.quote, 0, false, false};
  const uint32_t start = c->at + field.quoted;
  if (field.quoted) {
    field.text.at++;
    ep_skip_quoted(c, &field);
    field.text.length = c->at - start;
    if (c->at == c->end) {
      c->fault = EP_FAULT_OPEN_QUOTE;
    } else {
      const uint32_t closed = ++c->at;
      if (ep_skip_unquoted(c, &field.has_escapes) != closed) c->fault = EP_FAULT_AFTER_QUOTE;
    }
  } else {
    field.text.length = ep_skip_unquoted(c, &field.has_escapes) - start;
  }
  const bool by_blanks = ep_is_parted_by(&c->syntax, ' ');
  if (by_blanks) ep_skip_blanks(c);
  c->more = c->at < c->end && !ep_is_line_end(c->text[c->at]);
  if (c->more && !by_blanks) c->at += 1U + c->syntax.tail_length;
  return field;
}

EP_INLINE uint32_t ep_count_fields(ep_cursor *c) {
  uint32_t count = 0;
  for (; c->more; count++) ep_next_field(c);
  return count;
}

// Whether its text differs from what it stands for.
EP_INLINE bool ep_is_escaped(ep_field field) {
  return field.doubled_quote || field.has_escapes;
}

// The byte that the text at *at stands for. It moves past that text.
EP_INLINE uint8_t ep_take_byte(ep_field field, uint32_t *at) {
  const uint8_t c = field.text.at[(*at)++];
  *at += c && c == field.doubled_quote;
  const int meant =
      c == '\\' && field.has_escapes && *at < field.text.length ? ep_escaped_byte(field.text.at[*at]) : -1;
  if (meant < 0) return c;
  ++*at;
  return (uint8_t)meant;
}

// Copies what a field stands for, perhaps onto itself, and returns the length.
EP_INLINE uint32_t ep_unquote(ep_field field, uint8_t *out) {
  uint32_t length = 0;
  for (uint32_t at = 0; at < field.text.length;) out[length++] = ep_take_byte(field, &at);
  return length;
}
