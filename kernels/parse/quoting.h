// Where rows start. Whether a line end closes a row depends on all the text before it, so each tile of text is
// summed up as a function from the state before it to the state after, and a scan composes those functions.
#pragma once

#include "kernels/parse/field.h"

enum { EP_TILE_BYTES = 64 };
// What the text so far makes of the next byte. A syntax uses only the first ep_count_quote_states.
enum {
  EP_ROW_START,
  EP_FIELD_START,
  EP_UNQUOTED,
  EP_QUOTED,
  EP_QUOTE_CLOSED,
  EP_INDENTED, // a comment may still start
  EP_IN_COMMENT,
  EP_ESCAPED,
  EP_ESCAPED_IN_QUOTES,
  EP_IN_DELIMITER // with one more byte of it to come; the states above it have more
};

EP_INLINE uint32_t ep_count_quote_states(const ep_syntax *s) {
  return s->tail_length || s->escapes ? (uint32_t)EP_IN_DELIMITER + s->tail_length
         : s->comment                 ? (uint32_t)EP_ESCAPED
                                      : (uint32_t)EP_INDENTED;
}

// A transition holds, in its nibble `s`, the state that `s` leads to.
#define EP_NO_TRANSITION UINT64_C(0xFEDCBA9876543210)

EP_INLINE uint32_t ep_apply_transition(uint64_t transition, uint32_t state) {
  return (uint32_t)(transition >> 4 * state & 15);
}

EP_INLINE uint64_t ep_compose_transitions(uint64_t first, uint64_t second, uint32_t states) {
  uint64_t both = 0;
  for (uint32_t s = 0; s < states; s++)
    both |= (uint64_t)ep_apply_transition(second, ep_apply_transition(first, s)) << 4 * s;
  return both;
}

typedef struct {
  const uint8_t *text;
  uint32_t length;
  uint64_t readable; // bytes, into the next tiles
  uint64_t specials; // a bit for each quote, backslash and comment mark that the syntax has a use for
} ep_tile;

// The rules of the syntax, a byte at a time. All else in this file only spares calls of it.
EP_INLINE uint32_t ep_pass_byte(const ep_syntax *s, const ep_tile *tile, uint32_t at, uint32_t state) {
  const uint8_t c = tile->text[at];
  const bool is_quote = c == s->quote && c, is_escape = c == '\\' && s->escapes;
  if (state == EP_QUOTED) return is_quote ? EP_QUOTE_CLOSED : is_escape ? EP_ESCAPED_IN_QUOTES : EP_QUOTED;
  if (state > EP_IN_DELIMITER) return state - 1;
  if (state >= EP_ESCAPED)
    return state == EP_ESCAPED ? EP_UNQUOTED : state == EP_IN_DELIMITER ? EP_FIELD_START : EP_QUOTED;
  if (ep_is_line_end(c)) return EP_ROW_START;
  if (state == EP_IN_COMMENT) return state;
  if (is_quote) return state == EP_UNQUOTED ? EP_UNQUOTED : EP_QUOTED;
  if (is_escape) return EP_ESCAPED;
  const bool may_be_comment = s->comment && (state == EP_ROW_START || state == EP_INDENTED),
             is_blank = ep_is_blank(c, s->delimiter);
  if (may_be_comment && c == s->comment) return EP_IN_COMMENT;
  if (ep_starts_with_delimiter(s, tile->text + at, tile->readable - at)) {
    if (s->tail_length) return (uint32_t)EP_IN_DELIMITER + s->tail_length - 1;
    if (!is_blank || !may_be_comment) return EP_FIELD_START;
  }
  if (!is_blank || state == EP_UNQUOTED || state == EP_QUOTE_CLOSED) return EP_UNQUOTED;
  return may_be_comment ? EP_INDENTED : EP_FIELD_START;
}

// The last byte of [begin, end), which holds no special one, that leads to one state from all that are outside quotes
// and comments; or else `begin`.
EP_INLINE uint32_t ep_find_deciding_byte(const ep_syntax *s, const ep_tile *tile, uint32_t begin, uint32_t end) {
  uint32_t at = end - 1;
  while (at > begin &&
         (ep_is_blank(tile->text[at], s->delimiter) || (s->tail_length && ep_is_part_of_delimiter(s, tile->text[at]))))
    at--;
  return at;
}

// The state after a tile, and in `hidden` a bit for each byte that is quoted or escaped.
EP_INLINE uint32_t ep_pass_tile(const ep_syntax *s, const ep_tile *tile, uint32_t state, uint64_t *hidden) {
  *hidden = 0;
  for (uint32_t at = 0; at < tile->length;) {
    const uint64_t specials = tile->specials >> at;
    const uint32_t plain_end = specials ? at + ep_lowest_bit(specials) : tile->length;
    uint32_t end = at + 1;
    if (state == EP_QUOTED && at < plain_end) {
      *hidden |= ep_low_bits(plain_end) & ~ep_low_bits(at);
      at = plain_end;
      continue;
    }
    if (state == EP_ESCAPED || state == EP_ESCAPED_IN_QUOTES) *hidden |= UINT64_C(1) << at;
    if (state == EP_IN_COMMENT) {
      while (at + 1 < tile->length && !ep_is_line_end(tile->text[at])) at++;
      end = at + 1;
    } else if (state < EP_IN_COMMENT && at < plain_end) {
      at = ep_find_deciding_byte(s, tile, at, end = plain_end);
    }
    for (; at < end; at++) state = ep_pass_byte(s, tile, at, state);
  }
  return state;
}

EP_INLINE uint64_t ep_sum_up_tile(const ep_syntax *s, const ep_tile *tile) {
  const uint32_t states = ep_count_quote_states(s);
  uint64_t transition = 0, hidden;
  // Most tiles have no special byte, and one far enough in that decides.
  const bool converges = !tile->specials && ep_find_deciding_byte(s, tile, 0, tile->length) > s->tail_length;
  const uint32_t usual = converges ? ep_pass_tile(s, tile, EP_UNQUOTED, &hidden) : 0;
  for (uint32_t state = 0; state < states; state++) {
    const bool is_quoted = state == EP_QUOTED || state == EP_ESCAPED_IN_QUOTES;
    const bool is_plain = converges && (state != EP_IN_COMMENT || !s->comment);
    transition |= (uint64_t)(!is_plain   ? ep_pass_tile(s, tile, state, &hidden)
                             : is_quoted ? (uint32_t)EP_QUOTED
                                         : usual)
                  << 4 * state;
  }
  return transition;
}
