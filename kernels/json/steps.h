// Steps that parse JSON Lines, one item a line. A Debezium record has two rows: the delete that an update may need,
// and its own.
#pragma once

#include "kernels/json/change.h"
#include "kernels/parse/parse_steps.h"
#include "kernels/parse/survey_steps.h"
#include "kernels/values/writing.h"

#define EP_JSON_STEPS(X)                                                                                               \
  X(parse_json_line, ep_json_args) X(weigh_json_line, ep_json_args) X(look_at_json_line, ep_json_args)

// An open-addressed table of the fields' paths. Besides fields, it has these.
enum { EP_FREE_KEY = EP_MAX_FIELDS, EP_WANTED_KEY, EP_IGNORED_KEY };
typedef struct {
  uint64_t path;
  uint32_t field;
} ep_json_key_entry;

typedef struct {
  const ep_json_key_entry *entries;
  uint32_t mask;
  bool wants_all; // else a key that it lacks is ignored
} ep_json_keys;

typedef struct {
  ep_parse_args parse; // its starts are those of the lines
  ep_json_keys keys;
  bool is_debezium; // and then its first field is the op, which has no key
  bool marks_absence;
  uint64_t *seen; // per line, a bit for each field past the 64th
  uint8_t *has_new_key;
  ep_field_looks *looks;
  uint32_t suspects; // the fields up to the last
} ep_json_args;

EP_INLINE uint32_t ep_json_key_slot(const ep_json_keys *keys, uint64_t path) {
  uint32_t slot = (uint32_t)(path >> 40) & keys->mask;
  while (keys->entries[slot].field != EP_FREE_KEY && keys->entries[slot].path != path) slot = (slot + 1) & keys->mask;
  return slot;
}

// Where keys are ignored, a wanted one must not be an object, nor lie within a list. Such a place is entered under
// this.
EP_INLINE uint64_t ep_barred_path(uint64_t path, ep_json_kind kind) {
  return ep_hash_word(path, kind);
}

EP_INLINE bool ep_hides_wanted_key(const ep_json_keys *keys, const ep_json_member *m) {
  return !keys->wants_all && (m->value.kind == EP_JSON_OBJECT || m->value.kind == EP_JSON_LIST) &&
         keys->entries[ep_json_key_slot(keys, ep_barred_path(m->path, m->value.kind))].field != EP_FREE_KEY;
}

EP_INLINE bool ep_ends_with_word(ep_text text, const char *word, uint32_t length) {
  return text.length >= length &&
         ep_is_word(ep_text_between(text.at + text.length - length, text.at + text.length), word);
}

EP_OUTLINE bool ep_may_name_ops(ep_text key) {
  return ep_ends_with_word(key, "op", 2) || ep_ends_with_word(key, "operation", 9) ||
         ep_ends_with_word(key, "action", 6) || ep_ends_with_word(key, "change", 6) ||
         ep_ends_with_word(key, "event", 5) || ep_ends_with_word(key, "type", 4);
}

// A key that may name the ops is never ignored. One with no value is no news.
EP_INLINE uint32_t ep_field_of_member(const ep_json_keys *keys, const ep_json_walk *walk, const ep_json_member *m) {
  const uint32_t field = keys->entries[ep_json_key_slot(keys, m->path)].field;
  if (field < EP_FREE_KEY) return field;
  const bool is_wanted =
      field == EP_WANTED_KEY || keys->wants_all || (walk->depth == 1 && ep_may_name_ops(m->key.text));
  return is_wanted && m->value.kind != EP_JSON_NULL ? (uint32_t)EP_WANTED_KEY : (uint32_t)EP_IGNORED_KEY;
}

// `room` is for a string with escapes, and may be its own text.
EP_INLINE ep_field ep_json_field(const ep_json_token *value, uint8_t *room) {
  ep_field field = ep_bare_field(value->text);
  field.quoted = field.is_text = value->kind == EP_JSON_STRING;
  if (value->kind == EP_JSON_NULL) field.text.length = 0;
  if (value->has_escapes) field.text = ep_text_between(room, room + ep_json_unescape(value->text, room));
  return field;
}

// A number that is no integer must be a whole one, whose fraction it then cuts off.
EP_INLINE bool ep_trim_float_id(ep_text *text) {
  const uint32_t length = text->length;
  uint64_t value;
  if (!ep_cut_zero_fraction(text)) return false;
  if (text->length == length) return true;
  if (ep_is_exactly(*text, "-0")) *text = ep_text_between(text->at + 1, text->at + 2);
  return ep_parse_plain_integer(*text, &value) && (value & EP_SIGN ? 0 - value : value) < UINT64_C(1) << 53;
}

// Gives each of a row's fields once: those that it has, and then the others as nulls.
typedef struct {
  ep_json_walk walk;
  uint64_t seen, *more_seen;
  uint64_t ignored_hash;
  uint32_t next_absent;
  bool has_new_key;
  // The current field.
  uint32_t index;
  ep_field field;
  ep_fault fault;
} ep_json_row;

EP_INLINE uint32_t ep_json_seen_words(const ep_json_args *a) {
  return (a->parse.field_count - 1) / 64;
}

EP_INLINE ep_json_row ep_start_json_row(const ep_json_args *a, uint64_t line, ep_json_walk walk) {
  ep_json_row r;
  r.walk = walk;
  r.seen = r.next_absent = a->is_debezium;
  r.more_seen = a->seen + line * ep_json_seen_words(a);
  r.ignored_hash = 0;
  r.has_new_key = false;
  for (uint32_t k = 0; k < ep_json_seen_words(a); k++) r.more_seen[k] = 0;
  return r;
}

// Says whether it had been seen before.
EP_INLINE bool ep_see_json_field(ep_json_row *r) {
  const uint64_t bit = UINT64_C(1) << r->index % 64, before = r->index < 64 ? r->seen : r->more_seen[r->index / 64 - 1];
  if (r->index < 64)
    r->seen |= bit;
  else
    r->more_seen[r->index / 64 - 1] |= bit;
  return before & bit;
}

EP_INLINE bool ep_next_json_field(const ep_json_args *a, ep_json_row *r, ep_json_stack *stack) {
  const ep_parse_args *p = &a->parse;
  r->fault = EP_NO_FAULT;
  for (ep_json_member m; ep_next_json_member(&r->walk, stack, &m);) {
    if (ep_hides_wanted_key(&a->keys, &m)) return ep_json_fails(&r->walk.cursor, EP_FAULT_HIDDEN_KEY);
    if (m.value.kind == EP_JSON_OBJECT) continue;
    r->index = ep_field_of_member(&a->keys, &r->walk, &m);
    r->field = ep_json_field(&m.value, p->unquoted + (m.value.text.at - p->text));
    r->has_new_key |= r->index == EP_WANTED_KEY;
    if (r->index > EP_FREE_KEY) {
      r->ignored_hash += ep_hash_field(r->field, m.path);
      continue;
    }
    const ep_role role = p->fields[r->index].role;
    if (m.value.kind == EP_JSON_LIST) r->fault = EP_FAULT_LIST;
    if (m.value.kind == EP_JSON_NUMBER && ep_holds_ids(&p->fields[r->index]) && !ep_trim_float_id(&r->field.text))
      r->fault = EP_FAULT_FLOAT_ID;
    if (a->is_debezium && ep_is_exactly(r->field.text, "__debezium_unavailable_value")) r->fault = EP_FAULT_UNAVAILABLE;
    if (ep_see_json_field(r)) r->fault = EP_FAULT_KEY_TWICE;
    if (role == EP_ROLE_DROPPED) r->fault = EP_NO_FAULT;
    return true;
  }
  r->field = ep_bare_field(ep_text_between(p->text, p->text));
  while (!r->walk.cursor.fault && (r->index = r->next_absent) < p->field_count) {
    r->next_absent++;
    if (!ep_see_json_field(r)) return true;
  }
  return false;
}

// Its ends, unless it has an id.
EP_INLINE bool ep_names_edge(const ep_parse_args *a, uint32_t index) {
  return a->has_edge_ids ? a->fields[index].is_edge_id : a->fields[index].role <= EP_ROLE_DST;
}

// Whether an update's `before` names another edge than its row. A field that it leaves out says nothing.
EP_OUTLINE bool ep_moves_edge(const ep_json_args *a, uint64_t line, ep_json_cursor cursor, ep_json_change change) {
  ep_json_stack stack;
  ep_text ends[2] = {{cursor.text, 0}, {cursor.text, 0}};
  bool moves = false;
  for (int is_before = 0; is_before < 2; is_before++) {
    ep_json_row r =
        ep_start_json_row(a, line, ep_walk_json_row(&cursor, is_before ? change.before : change.row, change.outer));
    while (ep_next_json_field(a, &r, &stack)) {
      const bool is_dst = a->parse.fields[r.index].role == EP_ROLE_DST;
      const ep_text text = r.field.text;
      if (!ep_names_edge(&a->parse, r.index)) continue;
      if (!is_before) ends[is_dst] = text;
      moves |= text.length && !ep_same_cells(text.length, text.at, ends[is_dst].length, ends[is_dst].at);
    }
  }
  return moves;
}

// A Debezium delete has its row's old values or placeholders, so every field that doesn't name the edge is null.
// Returns the walk's cursor.
EP_INLINE ep_json_cursor ep_take_json_row(const ep_json_args *a, uint64_t line, uint64_t row, ep_json_walk walk,
                                          bool is_old, ep_row_notes *notes) {
  const ep_parse_args *p = &a->parse;
  ep_json_stack stack;
  ep_json_row r = ep_start_json_row(a, line, walk);
  while (ep_next_json_field(a, &r, &stack)) {
    if (a->is_debezium && notes->op == EP_DELETE && !ep_names_edge(p, r.index)) {
      r.field = ep_bare_field(ep_text_between(p->text, p->text));
      r.fault = EP_NO_FAULT;
    }
    notes->hash += ep_hash_field(r.field, p->fields[r.index].seed);
    if (r.fault)
      ep_note_fault(p, notes, r.index, r.fault);
    else
      ep_take_field(p, row, row, r.index, r.field, notes);
    if (a->marks_absence && r.field.text.at == p->text && p->fields[r.index].role == EP_ROLE_VALUE)
      p->nulls[p->fields[r.index].column * p->slot_count + row] = EP_ABSENT;
  }
  if (!is_old) notes->hash += r.ignored_hash;
  if (!is_old) a->has_new_key[line] = r.has_new_key;
  return r.walk.cursor;
}

EP_INLINE ep_row_notes ep_start_json_notes(const ep_json_args *a, uint8_t op) {
  ep_row_notes notes = ep_start_row(&a->parse);
  if (a->is_debezium) notes.op = op;
  return notes;
}

EP_OUTLINE ep_row_notes ep_take_old_edge(const ep_json_args *a, uint64_t line, ep_json_cursor cursor,
                                         ep_json_change change) {
  ep_row_notes notes = ep_start_json_notes(a, EP_DELETE);
  ep_take_json_row(a, line, 2 * line, ep_walk_json_row(&cursor, change.before, change.outer), true, &notes);
  return notes;
}

// An update is applied whole or not at all.
EP_INLINE void ep_step_parse_json_line(const ep_json_args *a, uint64_t line) {
  const ep_parse_args *p = &a->parse;
  const uint64_t row = a->is_debezium ? 2 * line + 1 : line;
  ep_json_cursor cursor = ep_json_line(p->text, p->starts[line], p->size);
  ep_json_change change = ep_find_json_change(&cursor, a->is_debezium);
  ep_row_notes notes = ep_start_json_notes(a, change.op);
  if (change.row) {
    ep_json_cursor after =
        ep_take_json_row(a, line, row, ep_walk_json_row(&cursor, change.row, change.outer), false, &notes);
    if (!a->is_debezium) change.fault = ep_end_json_line(&after, p->starts[line]);
    if (!a->is_debezium) cursor = after;
  }
  if (p->needs_line_end && cursor.at == p->size) change.fault = EP_FAULT_CUT_OFF;
  if (change.fault || !change.row) a->has_new_key[line] = false;
  // Only its envelope tells a record from an earlier one with the same row.
  if (change.fault || !change.row || a->is_debezium)
    notes.hash = ep_start_row(p).hash + ep_hash_bytes(p->text + p->starts[line], cursor.at - p->starts[line], 0);
  if (a->has_new_key[line]) ep_atomic_or(&p->evidence[p->column_count + 1], EP_SAW_NEW_KEY);
  const uint32_t fault = change.fault ? (uint32_t)change.fault : change.row ? notes.fault : 0;
  bool is_blank = !change.row && !fault;
  if (!fault && change.before && ep_moves_edge(a, line, cursor, change)) {
    const ep_row_notes old = ep_take_old_edge(a, line, cursor, change);
    ep_finish_row(p, row - 1, &old, old.fault, false);
    is_blank = old.fault != 0;
  } else if (a->is_debezium) {
    ep_record_row(p, row - 1, EP_SKIP, 0, EP_NO_FAULT, 0);
  }
  ep_finish_row(p, row, &notes, fault, is_blank);
}

// Starts on the fields of a line's own row, or of the delete before it. False if that is no event.
EP_INLINE bool ep_start_json_event(const ep_json_args *a, uint64_t line, bool is_old, uint64_t *row, ep_json_row *r) {
  const ep_parse_args *p = &a->parse;
  *row = a->is_debezium ? 2 * line + !is_old : line;
  if (*row >= p->rows || p->ops[*row] == EP_SKIP) return false;
  ep_json_cursor cursor = ep_json_line(p->text, p->starts[line], p->size);
  const ep_json_change change = ep_find_json_change(&cursor, a->is_debezium);
  *r = ep_start_json_row(a, line, ep_walk_json_row(&cursor, is_old ? change.before : change.row, change.outer));
  return true;
}

EP_INLINE void ep_step_weigh_json_line(const ep_json_args *a, uint64_t line) {
  ep_json_stack stack;
  ep_json_row r;
  uint64_t row;
  for (int is_old = 0; is_old <= a->is_debezium; is_old++) {
    if (!ep_start_json_event(a, line, is_old, &row, &r)) continue;
    while (ep_next_json_field(a, &r, &stack))
      if (!a->is_debezium || a->parse.ops[row] != EP_DELETE || ep_names_edge(&a->parse, r.index))
        ep_weigh_field(&a->parse, row, &a->parse.fields[r.index], r.field);
  }
}

EP_INLINE void ep_step_look_at_json_line(const ep_json_args *a, uint64_t line) {
  ep_json_stack stack;
  ep_json_row r;
  uint64_t row;
  if (!ep_start_json_event(a, line, false, &row, &r)) return;
  while (ep_next_json_field(a, &r, &stack))
    if (r.index < a->suspects && a->looks[r.index].looks & EP_MAY_BE_OPS)
      ep_atomic_or(&a->looks[r.index].looks, ep_look_as_op(r.field, a->parse.notation));
}

EP_JSON_STEPS(EP_DECLARE_STEP)
