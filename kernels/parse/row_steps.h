// Steps that find the rows in a slice of text, one item a tile.
#pragma once

#include "kernels/parse/quoting.h"
#include "kernels/runtime/step.h"

#define EP_ROW_STEPS(X)                                                                                                \
  X(summarize_tile, ep_tiles)                                                                                          \
  X(mark_rows, ep_tiles)                                                                                               \
  X(list_rows, ep_tiles)                                                                                               \
  X(fingerprint_tiles, ep_tiles)                                                                                       \
  X(list_tile_hash, ep_start_args) X(fingerprint_start, ep_start_args) X(find_line, ep_line_args)

typedef struct {
  const uint8_t *text;
  uint64_t owned, size; // rows that start in the first `owned` bytes are this slice's
  uint64_t first_tile;  // counted from the start of the input's data
  ep_syntax syntax;
  uint32_t state; // before the slice
  uint64_t *transitions;
  uint64_t *row_bits;
  uint64_t *counts; // rows in the low half and line ends in the high half, then their prefix sums
  uint32_t *starts;
  uint64_t *fingerprint;
} ep_tiles;

EP_INLINE uint32_t ep_tile_length(const ep_tiles *t, uint64_t tile) {
  return (uint32_t)ep_min(EP_TILE_BYTES, t->owned - tile * EP_TILE_BYTES);
}

// The last tile is readable to its end.
EP_INLINE uint64_t ep_tile_bits(const ep_tiles *t, uint64_t tile, uint8_t c) {
  return ep_match_64_bytes(t->text + tile * EP_TILE_BYTES, c) & ep_low_bits(ep_tile_length(t, tile));
}

// A CR ends a line unless an LF follows.
EP_INLINE uint64_t ep_line_ends(const ep_tiles *t, uint64_t tile, uint64_t feeds, uint64_t returns) {
  const uint64_t next = (tile + 1) * EP_TILE_BYTES;
  const uint64_t feed_next = returns >> 63 && next < t->size && t->text[next] == '\n';
  return feeds | (returns & ~(feeds >> 1 | feed_next << 63));
}

EP_INLINE ep_tile ep_view_tile(const ep_tiles *t, uint64_t tile) {
  const ep_syntax *s = &t->syntax;
  const ep_tile view = {t->text + tile * EP_TILE_BYTES, ep_tile_length(t, tile), t->size - tile * EP_TILE_BYTES,
                        (s->quote ? ep_tile_bits(t, tile, s->quote) : 0) |
                            (s->escapes ? ep_tile_bits(t, tile, '\\') : 0) |
                            (s->comment ? ep_tile_bits(t, tile, s->comment) : 0)};
  return view;
}

EP_INLINE void ep_step_summarize_tile(const ep_tiles *t, uint64_t tile) {
  const ep_tile view = ep_view_tile(t, tile);
  t->transitions[tile] = ep_sum_up_tile(&t->syntax, &view);
}

EP_INLINE void ep_step_mark_rows(const ep_tiles *t, uint64_t tile) {
  const uint32_t state = ep_apply_transition(t->transitions[tile], t->state), length = ep_tile_length(t, tile);
  const uint64_t feeds = ep_tile_bits(t, tile, '\n'), returns = ep_tile_bits(t, tile, '\r'), breaks = feeds | returns;
  const ep_tile view = ep_view_tile(t, tile);
  uint64_t hidden;
  ep_pass_tile(&t->syntax, &view, state, &hidden);
  const uint64_t rows = ((breaks & ~hidden) << 1 | (state == EP_ROW_START)) & ~breaks & ep_low_bits(length);
  t->row_bits[tile] = rows;
  t->counts[tile] = (uint64_t)ep_popcount(ep_line_ends(t, tile, feeds, returns)) << 32 | ep_popcount(rows);
}

EP_INLINE void ep_step_list_rows(const ep_tiles *t, uint64_t tile) {
  uint32_t row = (uint32_t)t->counts[tile];
  for (uint64_t rows = t->row_bits[tile]; rows; rows &= rows - 1)
    t->starts[row++] = (uint32_t)(tile * EP_TILE_BYTES + ep_lowest_bit(rows));
}

EP_INLINE uint64_t ep_hash_tile(const ep_tiles *t, uint64_t tile) {
  return ep_hash_bytes(t->text + tile * EP_TILE_BYTES, ep_tile_length(t, tile), t->first_tile + tile);
}

// A sum over tiles, so that it doesn't depend on how the input was sliced.
EP_INLINE void ep_step_fingerprint_tiles(const ep_tiles *t, uint64_t lane) {
  uint64_t sum = 0;
  for (uint64_t tile = ep_lane_begin(lane); tile < ep_lane_end(lane, ep_ceil_div(t->owned, EP_TILE_BYTES));
       tile += EP_LANES)
    sum += ep_hash_tile(t, tile);
  ep_add_up(t->fingerprint, sum);
}

typedef struct {
  ep_tiles tiles;
  uint64_t *sums;   // each tile's hash, then their prefix sums
  uint64_t *starts; // lengths, then the fingerprints of so many bytes
} ep_start_args;

EP_INLINE void ep_step_list_tile_hash(const ep_start_args *a, uint64_t tile) {
  a->sums[tile] = ep_hash_tile(&a->tiles, tile);
}

EP_INLINE void ep_step_fingerprint_start(const ep_start_args *a, uint64_t i) {
  ep_tiles start = a->tiles;
  start.owned = a->starts[i];
  const uint64_t tile = (start.owned - 1) / EP_TILE_BYTES;
  a->starts[i] = a->sums[tile] + ep_hash_tile(&start, tile);
}

// The line ends in the slice before a row.
EP_INLINE uint64_t ep_lines_before(const ep_tiles *t, uint64_t row) {
  const uint64_t start = t->starts[row], tile = start / EP_TILE_BYTES;
  const uint64_t ends = ep_line_ends(t, tile, ep_tile_bits(t, tile, '\n'), ep_tile_bits(t, tile, '\r'));
  return (t->counts[tile] >> 32) + ep_popcount(ends & ep_low_bits(start % EP_TILE_BYTES));
}

typedef struct {
  ep_tiles tiles;
  const uint32_t *rows;
  uint64_t *lines; // line ends in the slice before each row
  uint64_t *texts; // each row as a string cell
} ep_line_args;

EP_INLINE void ep_step_find_line(const ep_line_args *a, uint64_t i) {
  const ep_tiles *t = &a->tiles;
  const uint64_t start = t->starts[a->rows[i]];
  a->lines[i] = ep_lines_before(t, a->rows[i]);
  ep_cursor cursor = ep_row_cursor(t->text, start, t->size, t->syntax);
  ep_count_fields(&cursor);
  a->texts[i] = ep_string_cell(start, cursor.at - start);
}

EP_ROW_STEPS(EP_DECLARE_STEP)
