// Walking one line of JSON. NaN and Infinity count as numbers, as Python and DuckDB write them.
#pragma once

#include "kernels/parse/field.h"
#include "kernels/values/xxh64.h"

enum { EP_DEEPEST_JSON = 64 };

typedef enum { EP_JSON_NULL, EP_JSON_STRING, EP_JSON_NUMBER, EP_JSON_BOOL, EP_JSON_OBJECT, EP_JSON_LIST } ep_json_kind;

typedef struct {
  const uint8_t *text;
  uint32_t at, end;
  ep_fault fault;
} ep_json_cursor;

// A string's text is without its quotes. That of an object or a list is only its first byte.
typedef struct {
  ep_text text;
  ep_json_kind kind;
  bool has_escapes;
} ep_json_token;

EP_INLINE ep_json_cursor ep_json_line(const uint8_t *text, uint64_t start, uint64_t size) {
  const ep_json_cursor c = {text, (uint32_t)start, (uint32_t)ep_min(size, start + EP_MAX_LINE_BYTES + 1), EP_NO_FAULT};
  return c;
}

EP_INLINE bool ep_json_fails(ep_json_cursor *c, ep_fault fault) {
  if (!c->fault) c->fault = fault;
  return false;
}

// The next byte that is no blank; a line end at the end.
EP_INLINE uint8_t ep_json_peek(ep_json_cursor *c) {
  for (; c->at < c->end; c->at++)
    if (c->text[c->at] != ' ' && c->text[c->at] != '\t') return c->text[c->at];
  return '\n';
}

EP_INLINE bool ep_json_accept(ep_json_cursor *c, uint8_t byte) {
  const bool is_there = ep_json_peek(c) == byte;
  c->at += is_there;
  return is_there;
}

// The number in the four digits at `at`, or UINT32_MAX.
EP_INLINE uint32_t ep_json_hex(const uint8_t *text, uint32_t at, uint32_t end) {
  uint32_t value = 0;
  for (uint32_t k = at; k < at + 4; k++) {
    const uint8_t c = k < end ? ep_lower_case(text[k]) : 0;
    if (!ep_is_digit(c) && (uint8_t)(c - 'a') >= 6) return UINT32_MAX;
    value = value << 4 | (uint32_t)(ep_is_digit(c) ? c - '0' : c - 'a' + 10);
  }
  return value;
}

// What a backslash and `c` stand for, or -1.
EP_INLINE int ep_json_escape(uint8_t c) {
  return c == '"' || c == '\\' || c == '/'                   ? c
         : c == '0' || c == 'v' || !ep_is_letter_or_digit(c) ? -1
                                                             : ep_escaped_byte(c);
}

// The top bit of the first quote, backslash or control character, and perhaps of later bytes.
EP_INLINE uint64_t ep_json_stops(uint64_t word) {
  return ep_equal_bytes(word, '"') | ep_equal_bytes(word, '\\') |
         ((word - EP_EACH_BYTE(' ')) & ~word & EP_EACH_BYTE(0x80));
}

// From past the opening quote.
EP_INLINE bool ep_json_string(ep_json_cursor *c, ep_json_token *token) {
  const uint32_t start = c->at;
  const ep_json_token empty = {{c->text + start, 0}, EP_JSON_STRING, false};
  *token = empty;
  while (c->at < c->end) {
    if (c->at + 8 <= c->end) {
      const uint64_t stops = ep_json_stops(ep_load64(c->text + c->at));
      c->at += stops ? ep_lowest_bit(stops) / 8 : 8;
      if (!stops) continue;
    }
    const uint8_t byte = c->text[c->at];
    if (byte < ' ') break;
    c->at++;
    if (byte == '"') {
      token->text.length = c->at - 1 - start;
      return true;
    }
    if (byte != '\\') continue;
    token->has_escapes = true;
    const uint8_t next = c->at < c->end ? c->text[c->at] : 0;
    if (next == 'u' ? ep_json_hex(c->text, c->at + 1, c->end) == UINT32_MAX : ep_json_escape(next) < 0) break;
    c->at++;
  }
  return ep_json_fails(c, EP_FAULT_NO_JSON);
}

EP_INLINE bool ep_json_accept_here(ep_json_cursor *c, uint8_t one, uint8_t other) {
  const bool is_there = c->at < c->end && (c->text[c->at] == one || c->text[c->at] == other);
  c->at += is_there;
  return is_there;
}

EP_INLINE uint32_t ep_json_digits(ep_json_cursor *c) {
  const uint32_t start = c->at;
  while (c->at < c->end && ep_is_digit(c->text[c->at])) c->at++;
  return c->at - start;
}

EP_INLINE bool ep_json_word(ep_json_cursor *c, const char *word) {
  uint32_t k = 0;
  while (word[k] && c->at + k < c->end && c->text[c->at + k] == (uint8_t)word[k]) k++;
  if (!word[k]) c->at += k;
  return !word[k];
}

EP_INLINE bool ep_json_number(ep_json_cursor *c) {
  ep_json_accept_here(c, '-', '-');
  const uint32_t start = c->at, digits = ep_json_digits(c);
  if (!digits) return ep_json_word(c, "NaN") || ep_json_word(c, "Infinity");
  if ((digits > 1 && c->text[start] == '0') || (ep_json_accept_here(c, '.', '.') && !ep_json_digits(c))) return false;
  if (!ep_json_accept_here(c, 'e', 'E')) return true;
  ep_json_accept_here(c, '+', '-');
  return ep_json_digits(c) > 0;
}

EP_INLINE bool ep_json_value(ep_json_cursor *c, ep_json_token *token) {
  const uint8_t first = ep_json_peek(c);
  const uint32_t start = c->at;
  c->at += first == '"' || first == '{' || first == '[';
  if (first == '"') return ep_json_string(c, token);
  token->has_escapes = false;
  token->kind = first == '{'                   ? EP_JSON_OBJECT
                : first == '['                 ? EP_JSON_LIST
                : first == 'n'                 ? EP_JSON_NULL
                : first == 't' || first == 'f' ? EP_JSON_BOOL
                                               : EP_JSON_NUMBER;
  const bool is_good = token->kind == EP_JSON_NUMBER
                           ? ep_json_number(c)
                           : token->kind >= EP_JSON_OBJECT || ep_json_word(c, first == 'n'   ? "null"
                                                                              : first == 't' ? "true"
                                                                                             : "false");
  token->text.at = c->text + start;
  token->text.length = c->at - start;
  return is_good || ep_json_fails(c, EP_FAULT_NO_JSON);
}

// Moves to the value of an object's next member. False at its end, which it passes, and at a fault.
EP_INLINE bool ep_json_key(ep_json_cursor *c, bool is_first, ep_json_token *key) {
  if (c->fault || ep_json_accept(c, '}')) return false;
  const bool is_good = (is_first || ep_json_accept(c, ',')) && ep_json_accept(c, '"') && ep_json_string(c, key) &&
                       ep_json_accept(c, ':');
  if (!is_good) ep_json_fails(c, EP_FAULT_NO_JSON);
  return is_good;
}

// Passes the rest of an object or a list that has just begun, within `depth` others.
EP_OUTLINE void ep_json_skip(ep_json_cursor *c, ep_json_kind kind, uint32_t depth) {
  uint64_t lists = kind == EP_JSON_LIST;
  ep_json_token token;
  bool is_first = true;
  for (uint32_t open = 1; open && !c->fault;) {
    if (depth + open > EP_DEEPEST_JSON) ep_json_fails(c, EP_FAULT_DEEP_JSON);
    const bool has_more = lists & 1 ? !ep_json_accept(c, ']') &&
                                          (is_first || ep_json_accept(c, ',') || ep_json_fails(c, EP_FAULT_NO_JSON))
                                    : ep_json_key(c, is_first, &token);
    is_first = has_more && ep_json_value(c, &token) && token.kind >= EP_JSON_OBJECT;
    if (is_first) lists = lists << 1 | (token.kind == EP_JSON_LIST);
    if (!has_more) lists >>= 1;
    open = open + is_first - !has_more;
  }
}

// The UTF-8 of the character or the escape at *at in a string, the first byte lowest. It moves past that. Half of a
// surrogate pair gives bytes that are no UTF-8.
EP_INLINE uint32_t ep_json_character(ep_text text, uint32_t *at, uint32_t *length) {
  const uint8_t c = text.at[(*at)++];
  *length = 1;
  if (c != '\\') return c;
  if (text.at[(*at)++] != 'u') return (uint32_t)ep_json_escape(text.at[*at - 1]);
  uint32_t code = ep_json_hex(text.at, *at, text.length), bytes = 0;
  *at += 4;
  if (code >> 10 == 0x36 && *at + 6 <= text.length && text.at[*at] == '\\' && text.at[*at + 1] == 'u' &&
      ep_json_hex(text.at, *at + 2, text.length) >> 10 == 0x37) {
    code = 0x10000 + ((code & 0x3FF) << 10 | (ep_json_hex(text.at, *at + 2, text.length) & 0x3FF));
    *at += 6;
  }
  if (code < 0x80) return code;
  *length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (uint32_t k = 1; k < *length; k++, code >>= 6) bytes = (bytes | 0x80 | (code & 0x3F)) << 8;
  return bytes | code | (0xF00U >> *length & 0xFF);
}

// Copies what a string stands for, which is never longer, perhaps onto itself. Returns the length.
EP_OUTLINE uint32_t ep_json_unescape(ep_text text, uint8_t *out) {
  uint32_t size = 0, length;
  for (uint32_t at = 0; at < text.length;)
    for (uint32_t bytes = ep_json_character(text, &at, &length); length; length--, bytes >>= 8)
      out[size++] = (uint8_t)bytes;
  return size;
}

// A member is known by the hash of its name, in which a point stands before the key of a nested one.
#define EP_EMPTY_PATH EP_PRIME_5

EP_INLINE uint64_t ep_extend_path(uint64_t path, uint8_t byte) {
  return ((path << 29 | path >> 35) ^ byte) * EP_PRIME_1;
}

EP_INLINE uint64_t ep_extend_path_by_key(uint64_t path, const ep_json_token *key) {
  for (uint32_t at = 0, length; at < key->text.length;) {
    if (!key->has_escapes)
      path = ep_extend_path(path, key->text.at[at++]);
    else
      for (uint32_t bytes = ep_json_character(key->text, &at, &length); length; length--, bytes >>= 8)
        path = ep_extend_path(path, (uint8_t)bytes);
  }
  return path;
}

// Through an object and those nested in it.
typedef struct {
  ep_json_cursor cursor;
  uint32_t depth, outer; // objects that are open within it, counting itself, and round it
  bool is_first;
  uint64_t stem; // of the paths in the innermost
} ep_json_walk;

// Only nested objects touch it.
typedef struct {
  uint64_t stems[EP_DEEPEST_JSON];
} ep_json_stack;

typedef struct {
  ep_json_token key, value; // a list's text is all of it
  uint64_t path;
} ep_json_member;

// From past the object's opening brace.
EP_INLINE ep_json_walk ep_start_json_walk(ep_json_cursor cursor, uint32_t outer) {
  const ep_json_walk walk = {cursor, 1, outer, true, EP_EMPTY_PATH};
  return walk;
}

// A nested object comes as a member too, before its own. False at the end, and at a fault.
EP_INLINE bool ep_next_json_member(ep_json_walk *w, ep_json_stack *stack, ep_json_member *m) {
  ep_json_cursor *c = &w->cursor;
  for (; w->depth && !ep_json_key(c, w->is_first, &m->key); w->is_first = false) {
    if (c->fault || !--w->depth) return false;
    w->stem = stack->stems[w->depth];
  }
  if (!w->depth || !ep_json_value(c, &m->value)) return false;
  m->path = ep_extend_path_by_key(w->stem, &m->key);
  w->is_first = m->value.kind == EP_JSON_OBJECT;
  if (w->is_first) {
    if (w->outer + w->depth >= EP_DEEPEST_JSON) return ep_json_fails(c, EP_FAULT_DEEP_JSON);
    stack->stems[w->depth++] = w->stem;
    w->stem = ep_extend_path(m->path, '.');
  } else if (m->value.kind == EP_JSON_LIST) {
    ep_json_cursor list = *c; // so that the walk can stay in registers
    ep_json_skip(&list, EP_JSON_LIST, w->outer + w->depth);
    *c = list;
    m->value.text.length = (uint32_t)(c->text + c->at - m->value.text.at);
  }
  return !c->fault;
}
