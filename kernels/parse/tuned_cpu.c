#include "kernels/parse/row_group_cpu.h"
#include "kernels/parse/row_steps.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"

static void hash_tiles(uint64_t first, uint64_t end, const void *arguments) {
  const ep_tiles *t = arguments;
  uint64_t sum = 0;
  for (uint64_t tile = first; tile < end; tile++) sum += ep_hash_tile(t, tile);
  ep_add_up(t->fingerprint, sum);
}

// In order, where lanes would take the tiles by strides.
static ep_status fingerprint_tiles(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)lanes;
  ep_share_items(device, ep_ceil_div(((const ep_tiles *)arguments)->owned, EP_TILE_BYTES), hash_tiles, arguments);
  return EP_OK;
}

// A step, compiled once more for the usual syntax, whose constants drop many branches.
#define DEFINE_PLAIN_LOOP(name)                                                                                        \
  __attribute__((flatten)) static void plain_##name(uint64_t first, uint64_t end, const void *arguments) {             \
    ep_tiles a = *(const ep_tiles *)arguments;                                                                         \
    a.syntax = ep_plain_syntax(a.syntax.delimiter);                                                                    \
    for (uint64_t i = first; i < end; i++) ep_step_##name(&a, i);                                                      \
  }                                                                                                                    \
  static ep_status loop_##name(ep_device *device, uint64_t count, const void *arguments) {                             \
    if (!ep_is_plain_syntax(&((const ep_tiles *)arguments)->syntax))                                                   \
      return ep_cpu_run_items(device, ep_number_of_##name, count, arguments);                                          \
    ep_share_items(device, count, plain_##name, arguments);                                                            \
    return EP_OK;                                                                                                      \
  }
DEFINE_PLAIN_LOOP(summarize_tile)
DEFINE_PLAIN_LOOP(mark_rows)

__attribute__((noinline, flatten)) static void parse_any_row(const ep_parse_args *arguments, uint64_t row) {
  ep_parse_args a = *arguments;
  a.syntax = ep_plain_syntax(a.syntax.delimiter);
  ep_step_parse_row(&a, row);
}

// False if a field has blanks round it.
static inline bool find_field(const ep_parse_args *a, uint32_t start, uint32_t end, ep_found_field *field) {
  *field = (ep_found_field){start, (end - start) & INT32_MAX, false};
  return start == end || (a->text[start] > ' ' && a->text[end - 1] > ' ');
}

// False for a row that starts oddly, has a quote or another number of fields, or ends near the end of the text.
static bool split_row(const ep_parse_args *a, uint32_t start, ep_found_field *fields) {
  const ep_found_field *last = fields + a->field_count - 1;
  const uint64_t end = ep_min(a->size, (uint64_t)start + EP_MAX_LINE_BYTES);
  if (a->text[start] >= 0x80 || !ep_is_letter_or_digit(a->text[start])) return false;
  for (uint32_t at = start; (uint64_t)at + EP_TILE_BYTES + 8 < end; at += EP_TILE_BYTES) {
    const uint8_t *tile = a->text + at;
    const uint64_t stops = ep_match_64_bytes(tile, '\n') | ep_match_64_bytes(tile, '\r') | ep_match_64_bytes(tile, '"');
    for (uint64_t left = ep_match_64_bytes(tile, a->syntax.delimiter) & (stops - 1) & ~stops; left; left &= left - 1) {
      if (fields == last || !find_field(a, start, at + ep_lowest_bit(left), fields++)) return false;
      start = at + ep_lowest_bit(left) + 1;
    }
    if (stops)
      return fields == last && tile[ep_lowest_bit(stops)] != '"' &&
             find_field(a, start, at + ep_lowest_bit(stops), fields);
  }
  return false;
}

static void parse_plain_rows(uint64_t first, uint64_t end, const void *arguments) {
  const ep_parse_args a = *(const ep_parse_args *)arguments;
  const bool can_split =
      ep_fits_row_group(&a) && a.syntax.delimiter != ' ' && !ep_is_letter_or_digit(a.syntax.delimiter);
  ep_row_group g;
  while (first < end) {
    for (g.size = 0; first < end && g.size < EP_GROUP_ROWS; first++) {
      g.rows[g.size] = (uint32_t)first;
      g.notes[g.size] = ep_start_row(&a);
      if (can_split && split_row(&a, a.starts[first], g.fields[g.size]))
        g.size++;
      else
        parse_any_row(&a, first);
    }
    for (uint32_t index = 0; index < a.field_count; index++) ep_take_field_of_group(&a, &g, index);
    for (uint32_t k = 0; k < g.size; k++) {
      const ep_row_notes *notes = &g.notes[k];
      if (notes->fault || notes->has_odd_id || notes->header_names == 2)
        parse_any_row(&a, g.rows[k]);
      else
        ep_finish_row(&a, g.rows[k], notes, EP_NO_FAULT, false);
    }
  }
}

static ep_status loop_parse_row(ep_device *device, uint64_t count, const void *arguments) {
  if (!ep_is_plain_syntax(&((const ep_parse_args *)arguments)->syntax))
    return ep_cpu_run_items(device, ep_number_of_parse_row, count, arguments);
  ep_share_items(device, count, parse_plain_rows, arguments);
  return EP_OK;
}

const ep_tuned_step ep_cpu_parse_steps[] = {{&ep_number_of_fingerprint_tiles, fingerprint_tiles},
                                            {&ep_number_of_summarize_tile, loop_summarize_tile},
                                            {&ep_number_of_mark_rows, loop_mark_rows},
                                            {&ep_number_of_parse_row, loop_parse_row},
                                            {NULL, NULL}};
