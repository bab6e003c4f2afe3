#include "io/sample.h"

ep_cursor ep_sample_cursor(const ep_sample *s, uint32_t row) {
  return ep_row_cursor(s->head.text, s->starts[row], s->head.size, s->delimiter);
}

uint64_t ep_sample_line(const ep_sample *s, uint64_t offset) {
  ep_head head = s->head;
  for (uint64_t line = head.line;; line = head.line) {
    ep_take_line(&head);
    if (head.at > offset || head.line == line) return line;
  }
}

static void add_row(ep_sample *s, ep_head *head) {
  ep_cursor cursor = ep_row_cursor(head->text, head->at, head->size, s->delimiter);
  uint32_t count = 0, roles = 0;
  bool blank = true, unquoted = false;
  for (; cursor.more; count++) {
    const ep_field field = ep_next_field(&cursor);
    const ep_text text = field.text;
    unquoted |= !field.quoted;
    blank &= text.length == 0;
    roles |= 1U << (ep_role_of_name(text) + 1);
  }
  const uint32_t start = (uint32_t)head->at;
  head->at = cursor.at;
  const bool cut = (cursor.at == head->size && !head->whole) || cursor.at - start > EP_MAX_LINE_BYTES;
  if (cut) head->at = head->size;
  if (blank || (cut && s->rows)) return;
  if (s->role_row < 0 && roles >> (EP_SRC + 1) & roles >> (EP_DST + 1) & 1) s->role_row = (int)s->rows;
  s->has_unquoted |= unquoted;
  s->starts[s->rows] = start;
  s->ends[s->rows] = cursor.at;
  s->counts[s->rows++] = cursor.fault || cut ? 0 : count;
}

void ep_take_sample(ep_head head, uint8_t delimiter, ep_sample *s) {
  *s = (ep_sample){.head = head, .delimiter = delimiter, .role_row = -1};
  while (s->rows < EP_SAMPLE_ROWS && head.at < head.size) {
    add_row(s, &head);
    ep_take_line(&head);
    if (s->rows <= 1) ep_skip_comments(&head);
  }
  for (uint32_t row = 0; row < s->rows; row++) {
    uint32_t same = 0;
    for (uint32_t other = 0; other < s->rows; other++) same += s->counts[other] == s->counts[row];
    if (s->counts[row] < 2 || same <= s->agreeing) continue;
    s->usual_count = s->counts[row];
    s->agreeing = same;
  }
}

static ep_looks looks_of(ep_field field, ep_names null_words) {
  static const ep_spelling usual = {.marks = {'.', 0}};
  if (ep_is_null_word(field, true, &usual) || ep_is_one_of(field.text, null_words))
    return EP_LOOKS_NULL | EP_LOOKS_NO_OP;
  ep_number n;
  ep_moment moment;
  const ep_text text = field.text;
  const bool digit_last = ep_is_digit(text.at[text.length - 1]);
  const bool point = ep_scan_number(text, (ep_marks){'.', ','}, &n),
             comma = digit_last && ep_scan_number(text, (ep_marks){',', '.'}, &n);
  uint64_t cell;
  const bool typed = point || comma || ep_parse_bool(text, false, &cell) ||
                     ep_match_time(text, EP_CLEAR_DATES "\n" EP_UNCLEAR_DATES, &moment);
  return (ep_looks)((ep_is_op_word(text) ? 0 : EP_LOOKS_NO_OP_WORD) | (typed ? EP_LOOKS_TYPED : EP_LOOKS_TEXT) |
                    (ep_parse_op(text) == EP_SKIP ? EP_LOOKS_NO_OP : 0) | (point || comma ? 0 : EP_LOOKS_NO_NUMBER) |
                    (point && !comma ? EP_LOOKS_POINT : 0) | (comma && !point ? EP_LOOKS_COMMA : 0));
}

void ep_sample_looks(const ep_sample *s, uint32_t first, uint32_t end, uint32_t count, ep_looks *looks) {
  int8_t lead[EP_MAX_FIELDS] = {0}; // of typed values over text
  memset(looks, 0, count * sizeof *looks);
  for (uint32_t row = first; row < end; row++) {
    ep_cursor cursor = ep_sample_cursor(s, row);
    for (uint32_t k = 0; s->counts[row] == count && k < count; k++) {
      const ep_looks one = looks_of(ep_next_field(&cursor), s->null_words);
      looks[k] |= one;
      lead[k] = (int8_t)(lead[k] + !!(one & EP_LOOKS_TYPED) - !!(one & EP_LOOKS_TEXT));
    }
  }
  for (uint32_t k = 0; k < count; k++)
    if (looks[k] & EP_LOOKS_TYPED && lead[k] >= 0) looks[k] |= EP_LOOKS_MOSTLY_TYPED;
}

static bool only_numbers(const ep_sample *s) {
  ep_looks looks[EP_MAX_FIELDS], any = 0;
  if (s->usual_count > EP_MAX_FIELDS) return false;
  ep_sample_looks(s, s->rows > 1, s->rows, s->usual_count, looks);
  for (uint32_t k = 0; k < s->usual_count; k++) any |= looks[k];
  return any && !(any & EP_LOOKS_NO_NUMBER);
}

// Whether the first two fields hold the rival delimiter, as they would if it were the real one.
static bool hides(const ep_sample *s, uint8_t rival) {
  ep_cursor cursor = ep_sample_cursor(s, s->rows - 1);
  for (int k = 0; k < 2 && cursor.more; k++) {
    const ep_field field = ep_next_field(&cursor);
    if (!field.quoted && memchr(field.text.at, rival, field.text.length)) return true;
  }
  return false;
}

// Whether blanks alone would find a src, a dst and more in the first field.
static bool starts_with_three_words(const ep_sample *s) {
  ep_cursor cursor = ep_sample_cursor(s, s->rows - 1);
  const ep_field field = ep_next_field(&cursor);
  int words = 0;
  for (cursor = ep_row_cursor(field.text.at, 0, field.text.length, ' '); cursor.more; words++) ep_next_field(&cursor);
  return !field.quoted && words >= 3;
}

static uint32_t score(const ep_sample *s) {
  return s->agreeing + (s->role_row == 0 ? EP_SAMPLE_ROWS : 0);
}

ep_status ep_choose_delimiter(ep_head head, const char *name, ep_sample *best, ep_error *error) {
  ep_sample other;
  uint8_t tied = 0;
  ep_take_sample(head, ',', best);
  for (const char *delimiter = ";\t|"; *delimiter; delimiter++) {
    ep_take_sample(head, (uint8_t)*delimiter, &other);
    const bool level = other.agreeing && score(&other) == score(best);
    if (level && hides(best, other.delimiter) == hides(&other, best->delimiter)) {
      tied = other.delimiter;
    } else if (score(&other) > score(best) || (level && hides(best, other.delimiter))) {
      *best = other;
      tied = 0;
    }
  }
  // Blanks stand inside fields too, so they must fit clearly better, or part what is then all numbers.
  ep_take_sample(head, ' ', &other);
  const bool better = score(&other) > score(best),
             finer = score(&other) == score(best) && other.usual_count > best->usual_count;
  if ((better && (2 * best->agreeing <= best->rows || (other.role_row == 0 && best->role_row != 0))) ||
      ((better || finer) && only_numbers(&other))) {
    *best = other;
    return EP_OK;
  }
  if (finer && starts_with_three_words(best)) tied = ' ';
  if (tied) {
    const uint8_t both[] = {best->delimiter, tied};
    return EP_MISUSE(error, "%s: both '%s' and '%s' could separate the fields; say which with --delimiter", name,
                     ep_excerpt_of((ep_text){both, 1}).text, ep_excerpt_of((ep_text){both + 1, 1}).text);
  }
  return EP_OK;
}
