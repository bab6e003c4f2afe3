#include "kernels/parse/row_group_cpu.h"

enum { MOST_EXACT_DIGITS = 15 };

// Up to eight.
static inline bool parse_digits(const uint8_t *at, uint32_t count, uint64_t *value) {
  const uint64_t digits = (ep_load64(at) ^ EP_EACH_BYTE('0')) << (32 - 4 * count) << (32 - 4 * count);
  return ep_parse_8_digits(digits ^ EP_EACH_BYTE('0'), value);
}

static inline bool read_natural_number(ep_text text, uint64_t *cell) {
  const uint32_t last = text.length < 8 ? text.length : 8, first = text.length - last;
  uint64_t high, low;
  if (first > 8 || !text.length || (text.at[0] == '0' && text.length > 1)) return false;
  if (!parse_digits(text.at, first, &high) || !parse_digits(text.at + first, last, &low)) return false;
  *cell = high * 100000000 + low;
  return true;
}

// Two exact operands round once.
static inline bool read_short_decimal(ep_text text, uint64_t *cell) {
  static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  const uint64_t points = ep_equal_bytes(ep_load64(text.at), '.') & ep_low_bits(8 * (uint64_t)text.length);
  const uint32_t before = points ? ep_lowest_bit(points) / 8 : text.length, after = text.length - before - !!points;
  uint64_t whole, fraction;
  if (!before || before > 8 || after > 8 || before + after > MOST_EXACT_DIGITS || (text.at[0] == '0' && before > 1))
    return false;
  if (!parse_digits(text.at, before, &whole) || !parse_digits(text.at + text.length - after, after, &fraction))
    return false;
  *cell = ep_as_bits((double)(int64_t)(whole * powers[after] + fraction) / powers[after]);
  return true;
}

// ASCII, without a NUL or a backslash.
static inline bool is_harmless(ep_text text) {
  uint64_t found = 0;
  for (uint32_t k = 0; k < text.length; k += 8) {
    const uint64_t word = ep_load64(text.at + k);
    found |= (word | ep_equal_bytes(word, 0) | ep_equal_bytes(word, '\\')) & EP_EACH_BYTE(0x80) &
             ep_low_bits(8 * (uint64_t)(text.length - k));
  }
  return !found;
}

static inline bool read_op(ep_text text, uint8_t *op) {
  const uint64_t word = ep_load64(text.at) & ep_low_bits(48);
  const bool deletes = word == ep_load64((const uint8_t *)"delete\0");
  *op = deletes ? EP_DELETE : EP_INSERT;
  return text.length == 6 && deletes | (word == ep_load64((const uint8_t *)"insert\0"));
}

typedef enum { NO_SHORTCUT, AS_OP, AS_ID, AS_INTEGER, AS_DECIMAL, AS_STRING } shortcut;

static shortcut choose_shortcut(const ep_parse_args *a, const ep_field_plan *plan) {
  const ep_kind kind = plan->reading.type.kind;
  if (plan->role == EP_ROLE_OP) return AS_OP;
  if (a->notation->null_words[0] || plan->is_edge_id) return NO_SHORTCUT;
  if (ep_holds_ids(plan)) return kind == EP_STRING || plan->is_index ? NO_SHORTCUT : AS_ID;
  if (plan->role != EP_ROLE_VALUE || plan->untyped || plan->watched || plan->reading.from_epoch) return NO_SHORTCUT;
  if (kind == EP_STRING) return plan->wants_numbers ? NO_SHORTCUT : AS_STRING;
  if (kind == EP_FLOAT64) return a->notation->marks.decimal == '.' ? AS_DECIMAL : NO_SHORTCUT;
  return kind == EP_INT64 ? AS_INTEGER : NO_SHORTCUT;
}

// True if it has done all that ep_take_field would.
static inline bool take_shortcut(const ep_parse_args *a, const ep_field_plan *plan, shortcut way, uint64_t row,
                                 ep_field field, ep_row_notes *notes) {
  const ep_text text = field.text;
  if (way == NO_SHORTCUT) return false;
  if (way == AS_OP) return read_op(text, &notes->op);
  if (way == AS_ID) return read_natural_number(text, &a->ids[2 * row + plan->role]);
  const uint64_t slot = plan->column * a->slot_count + row;
  a->nulls[slot] = 0;
  if (way == AS_INTEGER) return !field.is_text && read_natural_number(text, &a->cells[slot]);
  if (way == AS_DECIMAL) return !field.is_text && read_short_decimal(text, &a->cells[slot]);
  a->cells[slot] = ep_string_cell((uint64_t)(text.at - a->text), text.length);
  return text.length && is_harmless(text);
}

static inline ep_field field_of(const ep_parse_args *a, ep_found_field found) {
  return (ep_field){{a->text + found.start, found.length}, .quoted = found.is_text, .is_text = found.is_text};
}

__attribute__((noinline, flatten)) static void take_any_field(const ep_parse_args *a, ep_row_group *g, uint32_t k,
                                                              uint32_t index) {
  ep_take_field(a, g->rows[k], g->rows[k], index, field_of(a, g->fields[k][index]), &g->notes[k]);
}

__attribute__((always_inline)) static inline void take_by(shortcut way, const ep_parse_args *arguments, ep_row_group *g,
                                                          uint32_t index) {
  const ep_parse_args a = *arguments;
  const ep_field_plan plan = a.fields[index];
  for (uint32_t k = 0, size = g->size; k < size; k++) {
    const ep_field field = field_of(&a, g->fields[k][index]);
    g->notes[k].hash += ep_hash_field(ep_bare_field(field.text), plan.seed);
    if (!take_shortcut(&a, &plan, way, g->rows[k], field, &g->notes[k])) take_any_field(arguments, g, k, index);
  }
}

void ep_take_field_of_group(const ep_parse_args *a, ep_row_group *group, uint32_t index) {
  switch (choose_shortcut(a, &a->fields[index])) {
  case AS_OP: take_by(AS_OP, a, group, index); break;
  case AS_ID: take_by(AS_ID, a, group, index); break;
  case AS_INTEGER: take_by(AS_INTEGER, a, group, index); break;
  case AS_DECIMAL: take_by(AS_DECIMAL, a, group, index); break;
  case AS_STRING: take_by(AS_STRING, a, group, index); break;
  default: take_by(NO_SHORTCUT, a, group, index); break;
  }
}
