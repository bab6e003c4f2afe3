// Walking the first lines of a text.
#pragma once

#include "kernels/parse/lines.h"

typedef struct {
  const uint8_t *text;
  uint64_t size, at, line;
  bool whole;                // the head is all of the input
  const char *comment_marks; // NULL for # and %
} ep_head;

// Moves past the current line, and returns it without its end and its indentation.
ep_text ep_take_line(ep_head *head);
bool ep_is_comment(const ep_head *head, ep_text line);
// Moves past lines that are blank or comments, and returns how many were comments.
uint64_t ep_skip_comments(ep_head *head);
// Moves to the first line that starts at `offset` or later.
void ep_skip_to(ep_head *head, uint64_t offset);

static inline ep_cursor ep_line_cursor(ep_text line, ep_syntax syntax) {
  return ep_row_cursor(line.at, 0, line.length, syntax);
}
static inline bool ep_holds_usual_delimiter(ep_text line) {
  return ep_holds_byte(line, ',') || ep_holds_byte(line, ';') || ep_holds_byte(line, '\t') || ep_holds_byte(line, '|');
}
// 0 if its quotes don't pair up.
uint32_t ep_fields_in_line(ep_text line, ep_syntax syntax);
// Takes the next run of letters from `rest`. A capital after a small letter starts another. It is empty at the end.
ep_text ep_take_word(ep_text *rest);
