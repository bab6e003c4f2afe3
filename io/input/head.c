#include "io/input/head.h"

ep_text ep_take_line(ep_head *head) {
  while (head->at < head->size && ep_is_blank(head->text[head->at], ' ')) head->at++;
  const uint64_t start = head->at;
  while (head->at < head->size && !ep_is_line_end(head->text[head->at])) head->at++;
  const ep_text line = {head->text + start, (uint32_t)(head->at - start)};
  if (head->at == head->size) return line;
  head->at += head->text[head->at] == '\r' && head->at + 1 < head->size && head->text[head->at + 1] == '\n' ? 2 : 1;
  head->line++;
  return line;
}

bool ep_is_comment(const ep_head *head, ep_text line) {
  if (!line.length || !line.at[0]) return false;
  return head->comment_marks ? strchr(head->comment_marks, line.at[0]) != NULL : ep_is_usual_comment_mark(line.at[0]);
}

uint64_t ep_skip_comments(ep_head *head) {
  uint64_t comments = 0;
  for (ep_head next = *head; next.at < next.size; *head = next) {
    const ep_text line = ep_take_line(&next);
    if (line.length && !ep_is_comment(head, line)) break;
    comments += line.length > 0;
  }
  return comments;
}

void ep_skip_to(ep_head *head, uint64_t offset) {
  while (head->at < ep_min(offset, head->size)) ep_take_line(head);
}

uint32_t ep_fields_in_line(ep_text line, ep_syntax syntax) {
  ep_cursor cursor = ep_line_cursor(line, syntax);
  const uint32_t count = ep_count_fields(&cursor);
  return cursor.fault ? 0 : count;
}

static bool is_small(uint8_t c) {
  return (uint8_t)(c - 'a') < 26;
}

ep_text ep_take_word(ep_text *rest) {
  uint32_t start = 0;
  while (start < rest->length && !is_small(ep_lower_case(rest->at[start]))) start++;
  uint32_t end = start + (start < rest->length);
  while (end < rest->length && is_small(is_small(rest->at[end - 1]) ? rest->at[end] : ep_lower_case(rest->at[end])))
    end++;
  const ep_text word = {rest->at + start, end - start};
  *rest = (ep_text){rest->at + end, rest->length - end};
  return word;
}
