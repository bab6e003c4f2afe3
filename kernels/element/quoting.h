// Where rows start. Whether a line end closes a row depends on all the text before it, so each tile of text is
// summed up as a function from the state before it to the state after, and a scan composes those functions.
#pragma once

#include "kernels/element/field.h"

enum { EP_TILE_BYTES = 64 };
enum { EP_ROW_START, EP_FIELD_START, EP_UNQUOTED, EP_QUOTED, EP_QUOTE_CLOSED, EP_QUOTE_STATES };

// A transition holds, in its nibble `s`, the state that `s` leads to.
enum { EP_NO_TRANSITION = 0x43210 };

EP_INLINE uint32_t ep_apply_transition(uint32_t transition, uint32_t state) {
  return transition >> 4 * state & 15;
}

EP_INLINE uint32_t ep_compose_transitions(uint32_t first, uint32_t second) {
  uint32_t both = 0;
  for (uint32_t s = 0; s < EP_QUOTE_STATES; s++)
    both |= ep_apply_transition(second, ep_apply_transition(first, s)) << 4 * s;
  return both;
}

// The state after bytes that hold no quote: the last one that isn't a blank decides.
EP_INLINE uint32_t ep_pass_plain(const uint8_t *tile, uint32_t begin, uint32_t end, uint8_t delimiter, uint32_t state) {
  if (state == EP_QUOTED || begin == end) return state;
  for (uint32_t k = end; k-- > begin;) {
    if (ep_is_line_end(tile[k])) return k + 1 == end ? EP_ROW_START : EP_FIELD_START;
    if (ep_is_delimiter(tile[k], delimiter)) return EP_FIELD_START;
    if (!ep_is_blank(tile[k], delimiter)) return EP_UNQUOTED;
  }
  return state <= EP_FIELD_START ? EP_FIELD_START : EP_UNQUOTED;
}

// The state after a tile, and in `inside` a bit for each byte that lies within quotes.
EP_INLINE uint32_t ep_pass_tile(const uint8_t *tile, uint32_t length, uint64_t quotes, uint8_t delimiter,
                                uint32_t state, uint64_t *inside) {
  *inside = state == EP_QUOTED ? UINT64_MAX : 0;
  uint32_t begin = 0;
  for (; quotes; quotes &= quotes - 1) {
    const uint32_t at = ep_lowest_bit(quotes);
    state = ep_pass_plain(tile, begin, at, delimiter, state);
    if (state != EP_UNQUOTED) {
      state = state == EP_QUOTED ? EP_QUOTE_CLOSED : EP_QUOTED;
      *inside ^= UINT64_MAX << at;
    }
    begin = at + 1;
  }
  return ep_pass_plain(tile, begin, length, delimiter, state);
}
