// Most lines differ from the one before only in their values, so what lies between those is compared and not parsed.
#include "kernels/json/steps.h"
#include "kernels/parse/row_group_cpu.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"

// Learning takes as long as parsing, so lines of many shapes mustn't each be learnt from.
enum { MISFITS_BEFORE_LEARNING = 16 };

// What stands before a value, or after the last.
typedef struct {
  ep_text text;
  uint32_t field;
  bool holds_ids;
} gap;

// Of a good line, whose members are each a field.
typedef struct {
  uint32_t count; // 0 if there is none
  uint64_t seen;
  gap gaps[EP_GROUP_FIELDS + 1];
} shape;

static void learn_shape(const ep_json_args *a, uint64_t line, shape *s) {
  const ep_parse_args *p = &a->parse;
  ep_json_cursor cursor = ep_json_line(p->text, p->starts[line], p->size);
  const uint8_t *after = p->text + cursor.at;
  ep_json_stack stack;
  uint32_t count = 0;
  s->count = 0;
  s->seen = 0;
  if (!ep_json_accept(&cursor, '{')) return;
  ep_json_walk walk = ep_start_json_walk(cursor, 0);
  for (ep_json_member m; ep_next_json_member(&walk, &stack, &m);) {
    if (ep_hides_wanted_key(&a->keys, &m)) return;
    if (m.value.kind == EP_JSON_OBJECT) continue;
    const uint32_t field = ep_field_of_member(&a->keys, &walk, &m), quotes = m.value.kind == EP_JSON_STRING;
    if (field >= EP_FREE_KEY || m.value.kind == EP_JSON_LIST || s->seen >> field & 1) return;
    s->seen |= UINT64_C(1) << field;
    s->gaps[count++] = (gap){ep_text_between(after, m.value.text.at - quotes), field, ep_holds_ids(&p->fields[field])};
    after = m.value.text.at + m.value.text.length + quotes;
  }
  if (ep_end_json_line(&walk.cursor, p->starts[line]) || walk.cursor.at == p->size) return;
  s->gaps[count].text = ep_text_between(after, p->text + walk.cursor.at + 1);
  s->count = count;
}

static inline bool pass_gap(ep_json_cursor *c, ep_text text) {
  uint64_t differences = 0;
  if (text.length > c->end - c->at) return false;
  for (uint32_t k = 0; k < text.length; k += 8)
    differences |=
        (ep_load64(c->text + c->at + k) ^ ep_load64(text.at + k)) & ep_low_bits(8 * (uint64_t)(text.length - k));
  c->at += text.length;
  return !differences;
}

// The digits from `at` on, eight at a time.
static inline uint32_t pass_digits(const ep_json_cursor *c, uint32_t at) {
  for (; at < c->end; at += 8) {
    const uint64_t others = ep_non_digits(ep_load64(c->text + at));
    if (others) return (uint32_t)ep_min(c->end, at + ep_lowest_bit(others) / 8);
  }
  return c->end;
}

// A word, a string without escapes, or a number without an exponent; and without a point, for an id.
static inline bool find_value(ep_json_cursor *c, bool is_id, ep_found_field *found) {
  const uint32_t start = c->at, digits = start + (c->text[start] == '-');
  ep_json_token token;
  if (c->text[start] == '"') {
    c->at++;
    if (!ep_json_string(c, &token) || token.has_escapes) return false;
    *found = (ep_found_field){start + 1, token.text.length & INT32_MAX, true};
    return true;
  }
  *found = (ep_found_field){start, 0, false};
  if (c->text[start] == 'n') return ep_json_word(c, "null");
  if (c->text[start] == 't' || c->text[start] == 'f') {
    found->length = c->text[start] == 't' ? 4 : 5;
    return ep_json_word(c, found->length == 4 ? "true" : "false");
  }
  c->at = pass_digits(c, digits);
  if (c->at <= digits || (c->text[digits] == '0' && c->at > digits + 1)) return false;
  if (c->text[c->at] == '.' && !is_id && ep_is_digit(c->text[c->at + 1])) c->at = pass_digits(c, c->at + 1);
  found->length = (c->at - start) & INT32_MAX;
  return true;
}

static bool fit_line(const ep_parse_args *p, const shape *s, uint64_t line, ep_found_field *fields) {
  const uint64_t start = p->starts[line];
  if (!s->count || start + 16 > p->size) return false;
  ep_json_cursor c = {p->text, (uint32_t)start, (uint32_t)ep_min(p->size - 8, start + EP_MAX_LINE_BYTES), EP_NO_FAULT};
  for (const gap *g = s->gaps; g < s->gaps + s->count; g++)
    if (!pass_gap(&c, g->text) || c.at == c.end || !find_value(&c, g->holds_ids, &fields[g->field])) return false;
  return pass_gap(&c, s->gaps[s->count].text);
}

__attribute__((noinline, flatten)) static void parse_any_line(const ep_json_args *arguments, uint64_t line) {
  const ep_json_args a = *arguments;
  ep_step_parse_json_line(&a, line);
}

// The members come in their order, and then the absent fields, as in the step.
static void parse_group(const ep_json_args *a, const shape *s, ep_row_group *g) {
  const ep_parse_args *p = &a->parse;
  for (uint32_t k = 0; k < s->count; k++) ep_take_field_of_group(p, g, s->gaps[k].field);
  for (uint32_t index = 0; index < p->field_count && g->size; index++) {
    if (s->seen >> index & 1) continue;
    for (uint32_t k = 0; k < g->size; k++) g->fields[k][index] = (ep_found_field){0};
    ep_take_field_of_group(p, g, index);
  }
  for (uint32_t k = 0; k < g->size; k++) {
    a->has_new_key[g->rows[k]] = false;
    ep_finish_row(p, g->rows[k], &g->notes[k], g->notes[k].fault, false);
  }
}

static void parse_similar_lines(uint64_t first, uint64_t end, const void *arguments) {
  const ep_json_args a = *(const ep_json_args *)arguments;
  ep_row_group g;
  shape s;
  for (uint32_t misfits = MISFITS_BEFORE_LEARNING; first < end;) {
    if (misfits == MISFITS_BEFORE_LEARNING) learn_shape(&a, first, &s);
    for (g.size = misfits = 0; first < end && g.size < EP_GROUP_ROWS && misfits < MISFITS_BEFORE_LEARNING; first++) {
      g.rows[g.size] = (uint32_t)first;
      g.notes[g.size] = ep_start_row(&a.parse);
      if (fit_line(&a.parse, &s, first, g.fields[g.size])) {
        g.size++;
      } else {
        misfits++;
        parse_any_line(&a, first);
      }
    }
    parse_group(&a, &s, &g);
  }
}

static ep_status parse_lines(ep_device *device, uint64_t count, const void *arguments) {
  const ep_json_args *a = arguments;
  if (a->is_debezium || a->marks_absence || !ep_fits_row_group(&a->parse))
    return ep_cpu_run_items(device, ep_number_of_parse_json_line, count, arguments);
  ep_share_items(device, count, parse_similar_lines, arguments);
  return EP_OK;
}

const ep_tuned_step ep_cpu_json_steps[] = {{&ep_number_of_parse_json_line, parse_lines}, {NULL, NULL}};
