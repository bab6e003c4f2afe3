// Steps that parse rows of text, one item a row.
#pragma once

#include "kernels/parse/fingerprint.h"
#include "kernels/parse/id_spelling.h"
#include "kernels/parse/lines.h"
#include "kernels/parse/value.h"
#include "kernels/runtime/step.h"

#define EP_PARSE_STEPS(X)                                                                                              \
  X(flag_long_row, ep_parse_args)                                                                                      \
  X(parse_row, ep_parse_args)                                                                                          \
  X(weigh_row, ep_parse_args) X(take_constants, ep_parse_args) X(weigh_constants, ep_parse_args)

typedef enum { EP_ROLE_SRC, EP_ROLE_DST, EP_ROLE_OP, EP_ROLE_VALUE, EP_ROLE_DROPPED } ep_role;

typedef struct {
  ep_role role;
  uint32_t column;
  uint64_t seed;      // tells it from the other fields in its row's hash
  uint32_t evidence;  // what is known already
  ep_reading reading; // for an id: int64 or string
  bool can_widen;     // a value that doesn't fit is EP_FAULT_NARROW
  bool untyped;       // no value has been seen, so none fits
  bool watched;       // strings so far, but all of them could be dates, or all numbers
  bool prefers_time;  // what matches --time-format is no number
  bool must_be_null;  // if it is dropped
  bool wants_numbers; // anything else is EP_FAULT_ODD_CELL
  // For a field that is the same in every row.
  uint64_t constant; // a string cell in the constants
  bool bars_inserts; // the input lacks the column
  // For an id.
  bool is_edge_id;     // though its role is that of a value
  bool is_for_inserts; // a delete needs none
  bool is_index;
  bool is_inferred;     // no option says what ids are, so their spelling is doubted
  bool among_integers;  // as the first rows show
  uint64_t header_hash; // of its name in the header, seeded with whether that is quoted; or 0
  uint64_t first_index, index_count;
} ep_field_plan;

EP_INLINE bool ep_holds_ids(const ep_field_plan *plan) {
  return plan->role <= EP_ROLE_DST || plan->is_edge_id;
}

// What the parser watches for, where no option has settled it.
typedef struct {
  bool comments;       // a line that starts with # or % may be one
  bool comment_or_row; // even if it would do as a row
  bool furniture;      // rules and footers
  bool quotes;         // a stray one may swallow rows
  bool backslashes;    // they may be escapes
} ep_row_doubts;

// What good rows have shown. The first four are of ids that are strings.
enum {
  EP_INSERTED_INTEGER = 1,
  EP_INSERTED_FLOAT = 2,
  EP_DELETED_INTEGER = 4,
  EP_DELETED_FLOAT = 8,
  EP_SAW_BACKSLASH = 16,
  EP_SAW_NEW_KEY = 32,      // in any row
  EP_ASSUMED_SPELLINGS = 64 // format 1 doesn't record them, so its ids may have either
};

// What a row's fields have shown so far.
typedef struct {
  uint64_t hash;
  uint32_t fault, narrow, lacking; // packed as in `faults`; the last, which may be narrow, holds for an insert
  uint32_t header_names, sightings;
  uint8_t op;
  bool has_odd_id;    // no integer, among integers
  bool is_remarkable; // it would add to the evidence
} ep_row_notes;

// The constants' texts are a part of a path. They lie past a slice's own, so that a string's cell can point at either.
enum { EP_MOST_CONSTANT_BYTES = 4096, EP_CONSTANT_ROOM = EP_MOST_CONSTANT_BYTES + 64 };

typedef struct {
  const uint8_t *text;
  uint64_t size;
  uint8_t *unquoted; // room for strings with doubled quotes or escapes, each at its offset in `text`
  const uint32_t *starts;
  uint64_t rows;
  ep_syntax syntax;
  ep_row_doubts doubts;
  bool needs_line_end, has_edge_ids;
  const ep_notation *notation;
  const ep_field_plan *fields;
  uint32_t field_count, column_count;
  uint32_t constant_count; // fields that follow the input's own
  uint8_t *constants;
  ep_row_notes *of_constants; // NULL if there are none
  const uint32_t *slots;      // as in an ep_parsed_slice
  uint64_t slot_count;

  uint8_t *ops, *faulty;
  uint32_t *faults;      // the field above the low byte, which is an ep_fault
  uint64_t *ids, *cells; // `cells` and `nulls` hold one column after another
  uint8_t *nulls;
  uint64_t *hashes;       // 0 for a blank row
  uint64_t *evidence;     // per column, then for the ids, then the sightings
  uint64_t *first_narrow; // the first row with EP_FAULT_NARROW
  uint64_t *news;         // set if some row would add to the evidence
} ep_parse_args;

EP_INLINE ep_row_notes ep_start_row(const ep_parse_args *a) {
  const ep_row_notes none = {0, 0, 0, 0, 0, 0, EP_INSERT, false, false};
  return a->of_constants ? *a->of_constants : none;
}

// An odd cell may be good, so any other fault of the row comes first.
EP_INLINE void ep_note_fault(const ep_parse_args *a, ep_row_notes *notes, uint32_t index, ep_fault found) {
  if (!found) return;
  if (a->fields[index].is_for_inserts) {
    if (!notes->lacking || ((notes->lacking & 0xFF) == EP_FAULT_NARROW && found != EP_FAULT_NARROW))
      notes->lacking = index << 8 | found;
    return;
  }
  const bool outranks = !notes->fault || ((notes->fault & 0xFF) == EP_FAULT_ODD_CELL && found != EP_FAULT_ODD_CELL);
  if (found == EP_FAULT_NARROW && !notes->narrow) notes->narrow = index << 8 | found;
  if (found != EP_FAULT_NARROW && outranks) notes->fault = index << 8 | found;
}

EP_INLINE ep_fault ep_read_string(const ep_parse_args *a, ep_field field, uint64_t *cell, ep_row_notes *notes) {
  uint64_t offset = (uint64_t)(field.text.at - a->text);
  ep_text text = field.text;
  if (ep_is_escaped(field)) {
    text.at = a->unquoted + offset;
    text.length = ep_unquote(field, a->unquoted + offset);
    offset += (uint64_t)(a->unquoted - a->text);
  }
  if (a->doubts.backslashes && ep_holds_byte(text, '\\')) notes->sightings |= EP_SAW_BACKSLASH;
  *cell = ep_string_cell(offset, text.length);
  return ep_is_utf8(text) ? EP_NO_FAULT : EP_FAULT_ENCODING;
}

EP_INLINE ep_fault ep_misfit(const ep_field_plan *plan, ep_field field) {
  if (!ep_is_utf8(field.text)) return EP_FAULT_ENCODING;
  return plan->can_widen ? EP_FAULT_NARROW : EP_FAULT_VALUE;
}

// A value that would only lose digits is no bad row.
EP_OUTLINE bool ep_would_round(const ep_reading *reading, ep_text text, const ep_notation *notation) {
  uint64_t cell;
  bool lossy = false;
  return ep_parse_roughly(text, reading, notation, &cell, &lossy) && lossy;
}

// For an id that is no integer, among those that are.
EP_OUTLINE ep_fault ep_judge_odd_id(ep_text text) {
  if (ep_is_label_of_totals(text) || ep_is_date_stamp(text)) return EP_FAULT_FOOTER;
  if (ep_is_placeholder(text)) return EP_FAULT_PLACEHOLDER_ID;
  if (ep_is_formatted_integer(text)) return EP_FAULT_FORMATTED_ID;
  return ep_is_padded_integer(text) ? EP_FAULT_PADDED_ID : EP_NO_FAULT;
}

// It must not depend on whether the ids have turned into strings yet.
EP_INLINE ep_fault ep_doubt_id(const ep_field_plan *plan, ep_field field, ep_row_notes *notes) {
  uint64_t value;
  const ep_id_spelling spelling = ep_spelling_of_id(field.text, &value);
  if (spelling == EP_FLOAT_ID && plan->is_edge_id) return EP_FAULT_ROUNDED_ID;
  if (!plan->is_edge_id)
    notes->sightings |= spelling == EP_INTEGER_ID ? EP_INSERTED_INTEGER
                        : spelling == EP_FLOAT_ID ? EP_INSERTED_FLOAT
                                                  : 0;
  if (spelling == EP_ROUNDED_ID) return EP_FAULT_ROUNDED_ID;
  if (spelling == EP_INTEGER_ID || !plan->among_integers) return EP_NO_FAULT;
  notes->has_odd_id = true;
  return ep_judge_odd_id(field.text);
}

EP_INLINE ep_fault ep_read_id(const ep_parse_args *a, const ep_field_plan *plan, ep_field field, uint64_t *cell,
                              ep_row_notes *notes) {
  if (plan->is_inferred && a->notation->null_words[0] && ep_is_null(field, a->notation)) return EP_FAULT_NO_ID;
  if (plan->reading.type.kind != EP_STRING && ep_parse_plain_integer(field.text, cell)) {
    if (!plan->is_index) return EP_NO_FAULT;
    *cell -= plan->first_index;
    return *cell < plan->index_count ? EP_NO_FAULT : EP_FAULT_INDEX;
  }
  if (field.text.length == 0 || (!field.quoted && ep_is_exactly(field.text, "\\N"))) return EP_FAULT_NO_ID;
  if (plan->is_index) return EP_FAULT_INDEX;
  if (ep_starts_with_bom(field.text)) return EP_FAULT_REPEATED_HEADER;
  const ep_fault doubt = plan->is_inferred ? ep_doubt_id(plan, field, notes) : EP_NO_FAULT;
  if (doubt) return doubt;
  return plan->reading.type.kind == EP_STRING ? ep_read_string(a, field, cell, notes) : ep_misfit(plan, field);
}

EP_INLINE ep_fault ep_read_value(const ep_parse_args *a, const ep_field_plan *plan, ep_field field, uint64_t *cell,
                                 uint8_t *null, uint32_t *remark, ep_row_notes *notes) {
  *null = ep_is_null(field, a->notation);
  if (!*null) {
    const bool is_string = plan->reading.type.kind == EP_STRING;
    if (plan->watched) *remark = EP_NOT_UNCLEAR_DATE | EP_NOT_UNCLEAR_NUMBER;
    if (is_string && !plan->wants_numbers) return ep_read_string(a, field, cell, notes);
    if (!is_string && !plan->untyped && ep_may_be_read_as(field, &plan->reading) &&
        ep_parse_value(field.text, &plan->reading, a->notation, cell))
      return EP_NO_FAULT;
    *cell = 0;
    const bool is_null_word =
        ep_is_null_word(field, plan->reading.declared && !(field.is_text && plan->reading.is_exact), a->notation);
    if (plan->wants_numbers && !is_null_word && (field.is_text || !ep_looks_like_number(field.text)))
      return ep_is_utf8(field.text) ? EP_FAULT_ODD_CELL : EP_FAULT_ENCODING;
    if (is_string) return ep_read_string(a, field, cell, notes);
    *null = is_null_word;
    if (!*null && plan->reading.is_exact && ep_would_round(&plan->reading, field.text, a->notation))
      return EP_FAULT_NARROW;
    if (!*null) return ep_misfit(plan, field);
  }
  if (plan->untyped) *remark = ep_null_evidence(field, a->notation);
  return EP_NO_FAULT;
}

// For a row that is faulty, has an odd id, or starts with no letter or digit. The cursor is at its first character.
// Returns its fault, or EP_NONE if it is no row at all. An id may start with # or %, or be a row of dashes, so a line
// that would do as a row is never just skipped.
EP_OUTLINE uint32_t ep_judge_line(ep_cursor c, ep_row_doubts doubts, uint32_t fault, bool has_odd_id) {
  const ep_text line = ep_rest_of_line(&c);
  if (doubts.comments && line.length && ep_is_usual_comment_mark(line.at[0])) {
    if (fault || (line.length > 1 && ep_is_blank(line.at[1], c.syntax.delimiter))) return EP_FAULT_LATE_COMMENT;
    if (doubts.comment_or_row) return EP_FAULT_COMMENT_OR_ROW;
  }
  if (!doubts.furniture) return fault;
  if (ep_measure_rule(line, c.syntax) >= EP_SHORTEST_RULE)
    return fault || has_odd_id ? EP_NONE : (uint32_t)EP_FAULT_RULE_OR_ROW;
  return ep_is_row_count(line, c.syntax) && (fault || has_odd_id || !ep_is_digit(line.at[0])) ? EP_NONE : fault;
}

// Whether it has room for all its delimiters.
EP_INLINE bool ep_is_long_row(const ep_parse_args *a, uint64_t row) {
  return (row + 1 < a->rows ? a->starts[row + 1] : a->size) - a->starts[row] + 1 >= a->field_count;
}

EP_INLINE void ep_step_flag_long_row(const ep_parse_args *a, uint64_t row) {
  a->faulty[row] = ep_is_long_row(a, row);
}

// UINT64_MAX for a row that has none.
EP_INLINE uint64_t ep_slot_of_row(const ep_parse_args *a, uint64_t row) {
  return !a->slots ? row : ep_is_long_row(a, row) ? a->slots[row] : UINT64_MAX;
}

EP_INLINE void ep_record_row(const ep_parse_args *a, uint64_t row, uint8_t op, uint64_t hash, uint32_t fault,
                             uint32_t narrow) {
  a->ops[row] = op;
  a->hashes[row] = hash;
  a->faulty[row] = fault != 0;
  a->faults[row] = fault ? fault : narrow;
}

EP_INLINE void ep_take_field(const ep_parse_args *a, uint64_t row, uint64_t slot, uint32_t index, ep_field field,
                             ep_row_notes *notes) {
  const ep_field_plan *plan = &a->fields[index];
  ep_fault found = EP_NO_FAULT;
  uint64_t cell = 0;
  uint8_t null = 0;
  if (ep_holds_ids(plan)) {
    found = ep_read_id(a, plan, field, &cell, notes);
    if (!plan->is_edge_id) a->ids[2 * row + plan->role] = cell;
    if (plan->header_hash && (found || plan->reading.type.kind == EP_STRING))
      notes->header_names += ep_hash_bytes(field.text.at, field.text.length, field.quoted) == plan->header_hash;
  } else if (plan->role == EP_ROLE_VALUE) {
    uint32_t remark = 0;
    found = ep_read_value(a, plan, field, &cell, &null, &remark, notes);
    notes->is_remarkable |= plan->can_widen && remark & ~plan->evidence;
  } else if (plan->role == EP_ROLE_OP) {
    notes->op = ep_parse_op(field.text);
    if (notes->op == EP_SKIP) found = EP_FAULT_OP;
  } else if (plan->must_be_null && !ep_is_null_word(field, true, a->notation)) {
    found = EP_FAULT_UNNAMED;
  }
  if (plan->role == EP_ROLE_VALUE && slot != UINT64_MAX) {
    a->cells[plan->column * a->slot_count + slot] = cell;
    a->nulls[plan->column * a->slot_count + slot] = null;
  }
  ep_note_fault(a, notes, index, found);
}

EP_INLINE void ep_finish_row(const ep_parse_args *a, uint64_t row, const ep_row_notes *notes, uint32_t fault,
                             bool is_blank) {
  uint32_t narrow = is_blank ? 0 : notes->narrow;
  if (!is_blank && notes->lacking && notes->op == EP_INSERT && !fault)
    *((notes->lacking & 0xFF) == EP_FAULT_NARROW ? &narrow : &fault) = notes->lacking;
  ep_record_row(a, row, fault || is_blank ? (uint8_t)EP_SKIP : notes->op, is_blank ? 0 : notes->hash | !notes->hash,
                fault, narrow);
  if (fault || is_blank) return;
  if (narrow) ep_atomic_min(a->first_narrow, row);
  if (narrow || notes->is_remarkable) ep_atomic_or(a->news, 1);
  const uint32_t ids = notes->sightings & (EP_INSERTED_INTEGER | EP_INSERTED_FLOAT);
  if (notes->sightings)
    ep_atomic_or(&a->evidence[a->column_count + 1],
                 (notes->sightings ^ ids) | (notes->op != EP_DELETE ? ids
                                             : a->has_edge_ids      ? 0
                                                                    : ids * EP_DELETED_INTEGER));
}

// A row that is blank, or only delimiters as spreadsheets write one, is skipped without a fault.
EP_INLINE void ep_step_parse_row(const ep_parse_args *a, uint64_t row) {
  const uint32_t start = a->starts[row];
  ep_cursor cursor = ep_row_cursor(a->text, start, a->size, a->syntax);
  ep_skip_blanks(&cursor);
  const uint32_t indented = cursor.at;
  const uint8_t first = indented < cursor.end ? a->text[indented] : '\n';
  if (first == a->syntax.comment && first) {
    const bool is_cut_off = a->needs_line_end && indented + ep_rest_of_line(&cursor).length == a->size;
    ep_record_row(a, row, EP_SKIP, 0, is_cut_off ? EP_FAULT_CUT_OFF : EP_NO_FAULT, 0);
    return;
  }
  ep_row_notes notes = ep_start_row(a);
  uint32_t index = 0;
  bool blank = true, spans_lines = false;
  const uint64_t slot = ep_slot_of_row(a, row);
  for (; cursor.more; index++) {
    const ep_field field = ep_next_field(&cursor);
    blank &= field.text.length == 0;
    if (a->doubts.quotes && field.quoted)
      spans_lines |= ep_holds_byte(field.text, '\n') || ep_holds_byte(field.text, '\r');
    notes.hash += ep_hash_field(field, index < a->field_count ? a->fields[index].seed : index);
    if (index < a->field_count) ep_take_field(a, row, slot, index, field, &notes);
  }

  uint32_t fault = notes.fault;
  if (index != a->field_count) fault = (uint32_t)ep_min(index, 0xFFFFFF) << 8 | EP_FAULT_FIELD_COUNT;
  if (notes.header_names == 2) fault = EP_FAULT_REPEATED_HEADER;
  if (fault || notes.has_odd_id || first >= 0x80 || !ep_is_letter_or_digit(first))
    fault = ep_judge_line(ep_row_cursor(a->text, indented, a->size, a->syntax), a->doubts, fault, notes.has_odd_id);
  blank |= fault == EP_NONE;
  if (blank) fault = 0;
  if (cursor.fault) fault = cursor.fault;
  if (spans_lines && fault != EP_FAULT_OPEN_QUOTE &&
      ep_swallows_rows(ep_row_cursor(a->text, start, a->size, a->syntax), cursor.at, a->field_count))
    fault = EP_FAULT_SWALLOWED_ROWS;
  if (a->needs_line_end && cursor.at == a->size && fault != EP_FAULT_OPEN_QUOTE) fault = EP_FAULT_CUT_OFF;
  if (cursor.at - start > EP_MAX_LINE_BYTES && cursor.fault != EP_FAULT_OPEN_QUOTE) fault = EP_FAULT_LONG_LINE;
  ep_finish_row(a, row, &notes, fault, blank);
}

EP_INLINE void ep_weigh_field(const ep_parse_args *a, uint64_t row, const ep_field_plan *plan, ep_field field) {
  uint64_t cell;
  if (!plan->can_widen || (plan->reading.type.kind == EP_STRING && !plan->watched)) return;
  if (ep_holds_ids(plan)) {
    if (!ep_parse_plain_integer(field.text, &cell) && !(plan->is_for_inserts && a->ops[row] == EP_DELETE))
      ep_atomic_or(&a->evidence[plan->is_edge_id ? plan->column : a->column_count], 1U << EP_INT64);
  } else if (ep_is_null_word(field, false, a->notation)) {
    if (plan->untyped && a->ops[row] == EP_INSERT)
      ep_atomic_or(&a->evidence[plan->column], ep_null_evidence(field, a->notation));
  } else {
    ep_moment moment;
    const bool is_time = plan->prefers_time && ep_match_time(field.text, a->notation->time_format, &moment);
    ep_atomic_or(&a->evidence[plan->column],
                 ep_gather_evidence(field, a->notation, (uint32_t)EP_PEEK(&a->evidence[plan->column])) |
                     (is_time ? 1U << EP_INT64 | 1U << EP_UINT64 | 1U << EP_FLOAT64 : 0));
  }
}

// Records what a good row says about the types. It runs only on slices in which parsing met something new.
EP_INLINE void ep_step_weigh_row(const ep_parse_args *a, uint64_t row) {
  if (a->ops[row] == EP_SKIP) return;
  ep_cursor cursor = ep_row_cursor(a->text, a->starts[row], a->size, a->syntax);
  for (const ep_field_plan *plan = a->fields; cursor.more; plan++) ep_weigh_field(a, row, plan, ep_next_field(&cursor));
}

EP_INLINE ep_field ep_constant_field(const ep_parse_args *a, uint32_t index) {
  const uint64_t cell = a->fields[index].constant;
  const ep_text text = {a->constants + ep_string_offset(cell), ep_string_length(cell)};
  return ep_bare_field(text);
}

// It runs before the rows' own fields are taken. Its notes are the same for every row.
EP_INLINE void ep_step_take_constants(const ep_parse_args *a, uint64_t row) {
  ep_row_notes notes = {0, 0, 0, 0, 0, 0, EP_INSERT, false, false};
  for (uint32_t k = a->field_count; k < a->field_count + a->constant_count; k++) {
    notes.hash += ep_hash_field(ep_constant_field(a, k), a->fields[k].seed);
    if (a->fields[k].bars_inserts && !notes.lacking) notes.lacking = k << 8 | EP_FAULT_LACKING;
    ep_take_field(a, row, ep_slot_of_row(a, row), k, ep_constant_field(a, k), &notes);
  }
  if (row == 0) *a->of_constants = notes;
}

EP_INLINE void ep_step_weigh_constants(const ep_parse_args *a, uint64_t row) {
  for (uint32_t k = a->field_count; k < a->field_count + a->constant_count && a->ops[row] != EP_SKIP; k++)
    ep_weigh_field(a, row, &a->fields[k], ep_constant_field(a, k));
}

EP_PARSE_STEPS(EP_DECLARE_STEP)
