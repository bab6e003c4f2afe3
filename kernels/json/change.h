// Where a line of JSON has its row: in the line's own object, or in a Debezium record's `before` or `after`.
#pragma once

#include "kernels/json/syntax.h"
#include "kernels/values/cell.h"

// A place is past an object's opening brace, or 0.
typedef struct {
  uint32_t row;    // 0 for a line that has none
  uint32_t before; // of an update
  uint32_t outer;  // objects round them
  uint8_t op;      // of a record
  ep_fault fault;
} ep_json_change;

// What follows a line's value may only be blank.
EP_INLINE ep_fault ep_end_json_line(ep_json_cursor *c, uint32_t start) {
  if (!c->fault && !ep_is_line_end(ep_json_peek(c))) c->fault = EP_FAULT_NO_JSON;
  while (c->at < c->end && !ep_is_line_end(c->text[c->at])) c->at++;
  return c->at - start > EP_MAX_LINE_BYTES ? EP_FAULT_LONG_LINE : c->fault;
}

typedef struct {
  uint32_t before, after, payload;
  uint8_t op; // its letter
  bool has_payload;
} ep_json_record;

EP_INLINE ep_json_record ep_read_json_record(ep_json_cursor *c, uint32_t outer) {
  ep_json_record r = {0, 0, 0, 0, false};
  ep_json_token key = {{c->text, 0}, EP_JSON_NULL, false}, value = key;
  for (bool is_first = true; ep_json_key(c, is_first, &key) && ep_json_value(c, &value); is_first = false) {
    const uint32_t object = value.kind == EP_JSON_OBJECT ? c->at : 0;
    if (ep_is_exactly(key.text, "before")) r.before = object;
    if (ep_is_exactly(key.text, "after")) r.after = object;
    if (ep_is_exactly(key.text, "op"))
      r.op = value.kind == EP_JSON_STRING && value.text.length == 1 ? *value.text.at : '?';
    if (ep_is_exactly(key.text, "payload") && (object || value.kind == EP_JSON_NULL)) {
      r.has_payload = true;
      r.payload = object;
    }
    if (value.kind >= EP_JSON_OBJECT) ep_json_skip(c, value.kind, outer + 1);
  }
  return r;
}

// It checks the whole line, and leaves the cursor at its end.
EP_OUTLINE ep_json_change ep_find_debezium_change(ep_json_cursor *c) {
  const uint32_t start = c->at;
  ep_json_change change = {0, 0, 1, EP_INSERT, EP_NO_FAULT};
  ep_json_record r = {0, 0, 0, 0, true};
  if (ep_json_accept(c, '{'))
    r = ep_read_json_record(c, 0);
  else
    ep_json_word(c, "null");
  change.fault = ep_end_json_line(c, start);
  if (change.fault || (r.has_payload && !r.payload && !r.op)) return change;
  if (r.has_payload && !r.op) {
    ep_json_cursor payload = {c->text, r.payload, c->end, EP_NO_FAULT};
    r = ep_read_json_record(&payload, change.outer++);
  }
  change.op = r.op == 'd' ? EP_DELETE : EP_INSERT;
  change.row = r.op == 'd' ? r.before : r.op == 'c' || r.op == 'r' || r.op == 'u' ? r.after : 0;
  change.before = r.op == 'u' ? r.before : 0;
  if (!change.row) change.fault = EP_FAULT_NO_CHANGE;
  return change;
}

// Without `is_debezium`, the row's walk is left to check the line.
EP_INLINE ep_json_change ep_find_json_change(ep_json_cursor *c, bool is_debezium) {
  if (is_debezium) {
    ep_json_cursor line = *c;
    const ep_json_change change = ep_find_debezium_change(&line);
    *c = line;
    return change;
  }
  const uint32_t start = c->at;
  ep_json_change change = {0, 0, 0, EP_INSERT, EP_NO_FAULT};
  if (ep_json_accept(c, '{'))
    change.row = c->at;
  else
    change.fault = ep_end_json_line(c, start);
  return change;
}

EP_INLINE ep_json_walk ep_walk_json_row(const ep_json_cursor *line, uint32_t place, uint32_t outer) {
  const ep_json_cursor cursor = {line->text, place, line->end, EP_NO_FAULT};
  return ep_start_json_walk(cursor, outer);
}
