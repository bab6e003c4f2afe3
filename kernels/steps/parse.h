// Steps that parse rows of text, one item a row.
#pragma once

#include "kernels/element/fingerprint.h"
#include "kernels/element/value.h"

#define EP_PARSE_STEPS(X) X(flag_long_row, ep_parse_args) X(parse_row, ep_parse_args) X(weigh_row, ep_parse_args)

typedef enum { EP_ROLE_SRC, EP_ROLE_DST, EP_ROLE_OP, EP_ROLE_VALUE, EP_ROLE_DROPPED } ep_role;

typedef struct {
  ep_role role;
  uint32_t column;
  ep_reading reading; // for an id: int64 or string
  bool can_widen;     // a value that doesn't fit is EP_FAULT_NARROW
  bool untyped;       // no value has been seen, so none fits
  bool watched;       // strings so far, but all of them could be dates, or all numbers
  bool prefers_time;  // what matches --time-format is no number
  bool must_be_null;  // if it is dropped
  bool is_index;      // for an id
  uint32_t evidence;  // what is known already
  uint64_t seed;      // tells it from the other fields in its row's hash
  // For an id.
  uint64_t header_hash; // of its name in the header, seeded with whether that is quoted; or 0
  uint64_t first_index, index_count;
} ep_field_plan;

typedef struct {
  const uint8_t *text;
  uint64_t size;
  uint8_t *unquoted; // room for strings with doubled quotes, each at its offset in `text`
  const uint32_t *starts;
  uint64_t rows;
  uint8_t delimiter;
  bool loose_tabs, needs_line_end;
  const ep_spelling *spelling;
  const ep_field_plan *fields;
  uint32_t field_count, column_count;
  const uint32_t *slots; // as in an ep_parsed_slice
  uint64_t slot_count;

  uint8_t *ops, *faulty;
  uint32_t *faults;      // the field above the low byte, which is an ep_fault
  uint64_t *ids, *cells; // `cells` and `nulls` hold one column after another
  uint8_t *nulls;
  uint64_t *hashes;       // 0 for a blank row
  uint64_t *evidence;     // per column, then for the ids
  uint64_t *first_narrow; // the first row with EP_FAULT_NARROW
  uint64_t *news;         // set if some row would add to the evidence
} ep_parse_args;

EP_INLINE ep_fault ep_read_string(const ep_parse_args *a, ep_field field, uint64_t *cell) {
  uint64_t offset = (uint64_t)(field.text.at - a->text), length = field.text.length;
  if (field.has_doubled_quotes) {
    length = ep_unquote(field, a->unquoted + offset);
    offset += (uint64_t)(a->unquoted - a->text);
  }
  *cell = ep_string_cell(offset, length);
  return ep_is_utf8(field.text) ? EP_NO_FAULT : EP_FAULT_ENCODING;
}

EP_INLINE ep_fault ep_misfit(const ep_field_plan *plan, ep_field field) {
  if (!ep_is_utf8(field.text)) return EP_FAULT_ENCODING;
  return plan->can_widen ? EP_FAULT_NARROW : EP_FAULT_VALUE;
}

EP_INLINE ep_fault ep_read_id(const ep_parse_args *a, const ep_field_plan *plan, ep_field field, uint64_t *cell) {
  if (plan->reading.type.kind != EP_STRING && ep_parse_plain_integer(field.text, cell)) {
    if (!plan->is_index) return EP_NO_FAULT;
    *cell -= plan->first_index;
    return *cell < plan->index_count ? EP_NO_FAULT : EP_FAULT_INDEX;
  }
  if (field.text.length == 0 || (!field.quoted && ep_is_exactly(field.text, "\\N"))) return EP_FAULT_NO_ID;
  if (plan->is_index) return EP_FAULT_INDEX;
  if (ep_starts_with_bom(field.text)) return EP_FAULT_REPEATED_HEADER;
  return plan->reading.type.kind == EP_STRING ? ep_read_string(a, field, cell) : ep_misfit(plan, field);
}

EP_INLINE ep_fault ep_read_value(const ep_parse_args *a, const ep_field_plan *plan, ep_field field, uint64_t *cell,
                                 uint8_t *null, uint32_t *remark) {
  *null = ep_is_null(field, a->spelling);
  if (!*null) {
    if (plan->watched) *remark = EP_NOT_UNCLEAR_DATE | EP_NOT_UNCLEAR_NUMBER;
    if (plan->reading.type.kind == EP_STRING) return ep_read_string(a, field, cell);
    if (!plan->untyped && ep_parse_value(field.text, &plan->reading, a->spelling, cell)) return EP_NO_FAULT;
    *cell = 0;
    *null = ep_is_null_word(field, plan->reading.declared, a->spelling);
    if (!*null) return ep_misfit(plan, field);
  }
  if (plan->untyped) *remark = ep_null_evidence(field, a->spelling);
  return EP_NO_FAULT;
}

// An id may start with # or %, so such a row is a comment only if a blank follows or it is no edge anyway.
EP_INLINE bool ep_is_late_comment(const ep_parse_args *a, uint32_t start, bool is_faulty) {
  ep_cursor c = ep_row_cursor(a->text, start, a->size, a->delimiter);
  ep_skip_blanks(&c);
  if (c.at == c.end || (c.text[c.at] != '#' && c.text[c.at] != '%')) return false;
  return is_faulty || (c.at + 1 < c.end && ep_is_blank(c.text[c.at + 1], a->delimiter));
}

// Whether it has room for all its delimiters.
EP_INLINE bool ep_is_long_row(const ep_parse_args *a, uint64_t row) {
  return (row + 1 < a->rows ? a->starts[row + 1] : a->size) - a->starts[row] + 1 >= a->field_count;
}

EP_INLINE void ep_step_flag_long_row(const ep_parse_args *a, uint64_t row) {
  a->faulty[row] = ep_is_long_row(a, row);
}

// A row that is blank, or only delimiters as spreadsheets write one, is skipped without a fault.
EP_INLINE void ep_step_parse_row(const ep_parse_args *a, uint64_t row) {
  const uint32_t start = a->starts[row];
  ep_cursor cursor = ep_loosen_tabs(ep_row_cursor(a->text, start, a->size, a->delimiter), a->loose_tabs);
  uint32_t fault = 0, narrow = 0, index = 0, header_names = 0;
  uint64_t hash = 0;
  uint8_t op = EP_INSERT;
  bool blank = true, remarkable = false;
  const bool has_slot = !a->slots || ep_is_long_row(a, row);
  const uint64_t slot = a->slots ? a->slots[row] : row;
  for (; cursor.more; index++) {
    const ep_field field = ep_next_field(&cursor);
    blank &= field.text.length == 0;
    hash += ep_hash_field(field, index < a->field_count ? a->fields[index].seed : index);
    if (index >= a->field_count) continue;
    const ep_field_plan *plan = &a->fields[index];
    ep_fault found = EP_NO_FAULT;
    uint64_t cell = 0;
    if (plan->role == EP_ROLE_VALUE) {
      uint32_t remark = 0;
      uint8_t null;
      found = ep_read_value(a, plan, field, &cell, &null, &remark);
      if (has_slot) {
        a->cells[plan->column * a->slot_count + slot] = cell;
        a->nulls[plan->column * a->slot_count + slot] = null;
      }
      remarkable |= plan->can_widen && remark & ~plan->evidence;
    } else if (plan->role == EP_ROLE_OP) {
      op = ep_parse_op(field.text);
      if (op == EP_SKIP) found = EP_FAULT_OP;
    } else if (plan->role == EP_ROLE_DROPPED) {
      if (plan->must_be_null && !ep_is_null_word(field, true, a->spelling)) found = EP_FAULT_UNNAMED;
    } else {
      found = ep_read_id(a, plan, field, &cell);
      a->ids[2 * row + plan->role] = cell;
      if (plan->header_hash && (found || plan->reading.type.kind == EP_STRING))
        header_names += ep_hash_bytes(field.text.at, field.text.length, field.quoted) == plan->header_hash;
    }
    if (found == EP_FAULT_NARROW && !narrow) narrow = index << 8 | found;
    if (found && found != EP_FAULT_NARROW && !fault) fault = index << 8 | found;
  }

  if (index != a->field_count) fault = (uint32_t)ep_min(index, 0xFFFFFF) << 8 | EP_FAULT_FIELD_COUNT;
  if (header_names == 2) fault = EP_FAULT_REPEATED_HEADER;
  if (ep_is_late_comment(a, start, fault != 0)) fault = EP_FAULT_LATE_COMMENT;
  if (blank) fault = narrow = 0;
  if (cursor.fault) fault = cursor.fault;
  if (a->needs_line_end && cursor.at == a->size && fault != EP_FAULT_OPEN_QUOTE) fault = EP_FAULT_CUT_OFF;
  if (cursor.at - start > EP_MAX_LINE_BYTES && cursor.fault != EP_FAULT_OPEN_QUOTE) fault = EP_FAULT_LONG_LINE;
  a->ops[row] = fault || blank ? (uint8_t)EP_SKIP : op;
  a->hashes[row] = blank ? 0 : hash ? hash : 1;
  a->faulty[row] = fault != 0;
  a->faults[row] = fault ? fault : narrow;
  if (fault || blank) return;
  if (narrow) ep_atomic_min(a->first_narrow, row);
  if (narrow || remarkable) ep_atomic_or(a->news, 1);
}

// Records what a good row says about the types. It runs only on slices in which parsing met something new.
EP_INLINE void ep_step_weigh_row(const ep_parse_args *a, uint64_t row) {
  if (a->ops[row] == EP_SKIP) return;
  ep_cursor cursor = ep_loosen_tabs(ep_row_cursor(a->text, a->starts[row], a->size, a->delimiter), a->loose_tabs);
  for (const ep_field_plan *plan = a->fields; cursor.more; plan++) {
    const ep_field field = ep_next_field(&cursor);
    uint64_t cell;
    if (!plan->can_widen || (plan->reading.type.kind == EP_STRING && !plan->watched)) continue;
    if (plan->role != EP_ROLE_VALUE) {
      if (!ep_parse_plain_integer(field.text, &cell)) ep_atomic_or(&a->evidence[a->column_count], 1U << EP_INT64);
    } else if (ep_is_null_word(field, false, a->spelling)) {
      if (plan->untyped && a->ops[row] == EP_INSERT)
        ep_atomic_or(&a->evidence[plan->column], ep_null_evidence(field, a->spelling));
    } else {
      ep_moment moment;
      const bool is_time = plan->prefers_time && ep_match_time(field.text, a->spelling->time_format, &moment);
      ep_atomic_or(&a->evidence[plan->column],
                   ep_gather_evidence(field, a->spelling, (uint32_t)a->evidence[plan->column]) |
                       (is_time ? 1U << EP_INT64 | 1U << EP_UINT64 | 1U << EP_FLOAT64 : 0));
    }
  }
}
