// Lines among the rows that are no rows, or may be none: comments, rules, footers, and what a stray quote swallows.
#pragma once

#include "kernels/parse/field.h"
#include "kernels/values/calendar.h"

// From the cursor to the end of its line.
EP_INLINE ep_text ep_rest_of_line(const ep_cursor *c) {
  uint32_t end = c->at;
  while (end < c->end && !ep_is_line_end(c->text[end])) end++;
  const ep_text line = {c->text + c->at, end - c->at};
  return line;
}

// If the line holds only what tables are drawn with, its longest stroke; else 0.
EP_OUTLINE uint32_t ep_measure_rule(ep_text line, ep_syntax syntax) {
  uint32_t longest = 0, stroke = 0;
  for (uint32_t k = 0; k < line.length; k++) {
    const uint8_t c = line.at[k];
    const bool is_box_drawing = c == 0xE2 && k + 2 < line.length && (line.at[k + 1] | 1) == 0x95;
    k += is_box_drawing ? 2 : 0;
    stroke = is_box_drawing || c == '-' || c == '=' || c == '_' || c == '*' || c == '~' ? stroke + 1 : 0;
    if (!stroke && c != '+' && c != '|' && c != ':' && c != ' ' && c != '\t' && !ep_is_part_of_delimiter(&syntax, c))
      return 0;
    longest = (uint32_t)ep_max(longest, stroke);
  }
  return longest;
}

// Shorter strokes could be ops, or stand for missing values.
enum { EP_SHORTEST_RULE = 3 };

// As a database's shell ends its answer: "(2 rows)", "17 records selected". The line starts with no blank.
EP_OUTLINE bool ep_is_row_count(ep_text line, ep_syntax syntax) {
  const uint32_t first = line.length && (line.at[0] == '(' || line.at[0] == '[');
  uint32_t at = first;
  while (at < line.length && ep_is_digit(line.at[at])) at++;
  if (at == first || at == line.length || line.at[at] != ' ') return false;
  const ep_text rest = {line.at + at + 1, line.length - at - 1};
  return (ep_is_parted_by(&syntax, ' ') || !ep_holds_byte(rest, syntax.delimiter)) &&
         (ep_starts_with_word(rest, "rows") || ep_starts_with_word(rest, "row") ||
          ep_starts_with_word(rest, "records") || ep_starts_with_word(rest, "record"));
}

// What a line of totals has in place of an id.
EP_OUTLINE bool ep_is_label_of_totals(ep_text text) {
  return (text.length > 1 && text.at[text.length - 1] == ':') || ep_starts_with_word(text, "total") ||
         ep_starts_with_word(text, "totals") || ep_starts_with_word(text, "subtotal") ||
         ep_starts_with_word(text, "grand total") || ep_starts_with_word(text, "sum") ||
         ep_starts_with_word(text, "count") || ep_starts_with_word(text, "rows");
}

// What a footer such as "Exported,2024-03-01" has in place of an id. Most ids fail the first, quick test.
EP_OUTLINE bool ep_is_date_stamp(ep_text text) {
  return ep_is_digit(text.at[0]) && ep_could_be_date(text);
}

// Whether the first line of a row that ends at `end`, and a later one, would each be a whole row if quotes meant
// nothing. Among blanks a line of prose may be one by chance, so there all of them must.
EP_OUTLINE bool ep_swallows_rows(ep_cursor c, uint32_t end, uint32_t field_count) {
  bool has_row = false, has_other_line = false;
  c.syntax.quote = 0;
  if (ep_count_fields(&c) != field_count) return false;
  while (++c.at < end) {
    if (ep_is_line_end(c.text[c.at])) continue;
    c.more = true;
    const bool is_row = ep_count_fields(&c) == field_count;
    has_row |= is_row;
    has_other_line |= !is_row;
  }
  return has_row && !(has_other_line && ep_is_parted_by(&c.syntax, ' '));
}
