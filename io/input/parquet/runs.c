#include "io/input/parquet/runs.h"

enum { BITS_AT_ONCE = 56 };

typedef struct {
  uint64_t count, value;
  const uint8_t *bits; // or NULL if it repeats the value
} run;

// A last packed run may be cut off after the values that it needs.
static run take_run(ep_byte_reader *r, uint32_t width, uint64_t most) {
  const uint64_t header = ep_take_varint(r);
  run next = {.count = ep_min(ep_min(header >> 1, UINT32_MAX) << (header & 1 ? 3 : 0), most)};
  const uint8_t *bytes = ep_take_bytes(r, ep_ceil_div((header & 1 ? next.count : 1) * width, 8));
  if (!bytes) return (run){0};
  next.bits = header & 1 ? bytes : NULL;
  next.value = ep_load64(bytes) & ep_low_bits(8 * ep_ceil_div(width, 8));
  return next;
}

typedef struct {
  ep_stretch rows, values;
  ep_level_word *words;
} levels;

static levels start_levels(ep_stretch rows, ep_bytes *words) {
  const uint64_t size = (ep_ceil_div(rows.count, 64) + 1) * sizeof(ep_level_word);
  void *room = ep_resize_bytes(words, size);
  return (levels){.rows = rows, .words = room ? memset(room, 0, size) : NULL};
}

// For rows that lie all before the stretch, or all in it.
static void mark_rows(levels *l, uint64_t row, uint64_t present) {
  if (row < l->rows.first) {
    l->values.first += ep_popcount(present);
    return;
  }
  row -= l->rows.first;
  l->words[row / 64].present |= present << row % 64;
  if (row % 64) l->words[row / 64 + 1].present |= present >> (64 - row % 64);
}

static ep_stretch finish_levels(levels *l, ep_bytes *words) {
  for (uint64_t k = 0; k < ep_ceil_div(l->rows.count, 64); k++) {
    l->words[k].before = l->values.count;
    l->values.count += ep_popcount(l->words[k].present);
  }
  if (l->values.count == l->rows.count) words->size = 0;
  return l->values;
}

static void mark_run(levels *l, uint64_t row, run next, uint32_t most_level) {
  const uint32_t width = ep_bit_width(most_level);
  for (uint64_t k = 0, count; k < next.count; k += count) {
    const uint64_t left = ep_min(next.count - k, row + k < l->rows.first ? l->rows.first - row - k : UINT64_MAX);
    const uint64_t bits = next.bits ? ep_load64(next.bits + k * width / 8) >> k * width % 8 : UINT64_MAX;
    count = next.bits && width > 1 ? 1 : ep_min(left, BITS_AT_ONCE);
    mark_rows(l, row + k,
              next.bits && width > 1 ? (bits & ep_low_bits(width)) == most_level : bits & ep_low_bits(count));
  }
}

ep_stretch ep_read_levels(ep_byte_reader *r, uint32_t most_level, ep_stretch rows, ep_bytes *words) {
  const uint64_t end = rows.first + rows.count;
  levels l = start_levels(rows, words);
  for (uint64_t row = 0; l.words && row < end && !r->is_broken;) {
    const run next = take_run(r, ep_bit_width(most_level), end - row);
    r->is_broken |= !next.bits && next.value > most_level;
    if (next.bits || next.value == most_level) mark_run(&l, row, next, most_level);
    row += next.count;
  }
  return l.words ? finish_levels(&l, words) : l.values;
}

ep_stretch ep_read_packed_levels(ep_byte_reader *r, uint32_t most_level, uint64_t all_rows, ep_stretch rows,
                                 ep_bytes *words) {
  const uint32_t width = ep_bit_width(most_level);
  const uint8_t *bits = ep_take_bytes(r, ep_ceil_div(all_rows * width, 8));
  levels l = start_levels(rows, words);
  if (!bits || !l.words) return l.values;
  for (uint64_t row = 0; row < rows.first + rows.count; row++)
    mark_rows(&l, row,
              (ep_swap_bytes(ep_load64(bits + row * width / 8)) << row * width % 8 >> (64 - width)) == most_level);
  return finish_levels(&l, words);
}

void ep_list_runs(ep_byte_reader *r, uint32_t width, ep_stretch values, ep_bytes *runs) {
  const uint64_t end = values.first + values.count;
  const uint8_t *start = NULL;
  runs->size = 0;
  for (uint64_t value = 0; value < end && !r->is_broken;) {
    const run next = take_run(r, width, end - value);
    if (next.count && value + next.count > values.first) {
      if (!start) start = next.bits;
      const ep_code_run listed = {(uint32_t)value, next.bits != NULL,
                                  next.bits ? (uint64_t)(next.bits - start) : next.value};
      ep_append_bytes(runs, &listed, sizeof listed);
    }
    value += next.count;
  }
  r->end = r->at;
  if (start) r->at = start;
}
