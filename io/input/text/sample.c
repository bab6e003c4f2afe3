#include "io/input/text/sample.h"

ep_cursor ep_sample_cursor(const ep_sample *s, uint32_t row) {
  return ep_row_cursor(s->head.text, s->starts[row], s->head.size, s->known.syntax);
}

ep_text ep_sample_row(const ep_sample *s, uint32_t row) {
  return (ep_text){s->head.text + s->starts[row], s->ends[row] - s->starts[row]};
}

uint64_t ep_sample_line(const ep_sample *s, uint64_t offset) {
  ep_head head = s->head;
  for (uint64_t line = head.line;; line = head.line) {
    ep_take_line(&head);
    if (head.at > offset || head.line == line) return line;
  }
}

bool ep_names_ends(ep_cursor row, const ep_sampling *known, int ends[2]) {
  ends[EP_SRC] = ends[EP_DST] = -1;
  for (int k = 0; row.more; k++) {
    ep_text name = ep_next_field(&row).text;
    for (uint64_t r = 0; known->options && r < known->options->renamed.count; r++) {
      if (!ep_is_exactly(name, known->options->renamed.items[r])) continue;
      name = ep_text_of(known->options->new_names.items[r]);
      break;
    }
    for (int role = EP_SRC; role <= EP_DST; role++) {
      bool is_its = ep_role_of_name(name) == role;
      for (int n = 0; n < EP_END_NAMES; n++)
        is_its |= name.length && known->end_names[role][n] && ep_is_exactly(name, known->end_names[role][n]);
      if (is_its && ends[role] < 0 && ends[!role] != k) ends[role] = k;
    }
  }
  return ends[EP_SRC] >= 0 && ends[EP_DST] >= 0;
}

bool ep_is_furniture(ep_cursor row) {
  ep_skip_blanks(&row);
  const ep_text line = ep_rest_of_line(&row);
  return ep_measure_rule(line, row.syntax) >= EP_SHORTEST_RULE || ep_is_row_count(line, row.syntax);
}

static void add_row(ep_sample *s, ep_head *head) {
  ep_cursor cursor = ep_row_cursor(head->text, head->at, head->size, s->known.syntax);
  if (ep_is_furniture(cursor)) return;
  uint32_t count = 0, roles = 0;
  bool blank = true, unquoted = false;
  for (; cursor.more; count++) {
    const ep_field field = ep_next_field(&cursor);
    const ep_text text = field.text;
    unquoted |= !field.quoted;
    s->has_quoted |= field.quoted && !cursor.fault;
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

// It has the header's fields, with an id at each end; or it is nothing but numbers.
static bool could_be_row(const ep_sample *s, uint32_t row, uint32_t header, const int ends[2]) {
  ep_head line = s->head;
  line.at = s->starts[row];
  if (ep_is_comment(&line, ep_take_line(&line))) return false;
  int ids = 0, numbers = 0, others = 0;
  ep_cursor cursor = ep_sample_cursor(s, row);
  for (int k = 0; cursor.more; k++) {
    const ep_text text = ep_next_field(&cursor).text;
    ids += text.length && (k == ends[EP_SRC] || k == ends[EP_DST]);
    if (text.length) ++*(ep_looks_like_number(text) ? &numbers : &others);
  }
  return (s->counts[row] == s->counts[header] && ids == 2) || (numbers >= 2 && !others);
}

// Among blanks, any sentence with a "from" and a "to" has both names.
static bool is_prose(const ep_sample *s, uint32_t row) {
  return ep_is_parted_by(&s->known.syntax, ' ') && ((row + 1 < s->rows && s->counts[row] != s->counts[row + 1]) ||
                                                    (row && ep_holds_usual_delimiter(ep_sample_row(s, row))));
}

static int find_header_row(const ep_sample *s) {
  int ends[2];
  for (uint32_t header = 0; header < s->rows; header++) {
    if (!ep_names_ends(ep_sample_cursor(s, header), &s->known, ends) || is_prose(s, header)) continue;
    for (uint32_t row = 0; row < header; row++)
      if (could_be_row(s, row, header, ends)) return -1;
    return (int)header;
  }
  return -1;
}

void ep_take_sample(ep_head head, ep_sampling known, ep_sample *s) {
  *s = (ep_sample){.head = head, .known = known, .role_row = -1};
  while (s->rows < EP_SAMPLE_ROWS && head.at < head.size) {
    add_row(s, &head);
    ep_take_line(&head);
    if (s->rows <= 1 || known.syntax.comment) ep_skip_comments(&head);
  }
  s->header_row = find_header_row(s);
  for (uint32_t row = 0; row < s->rows; row++) {
    uint32_t same = 0;
    for (uint32_t other = 0; other < s->rows; other++) same += s->counts[other] == s->counts[row];
    if (s->counts[row] < 2 || same <= s->agreeing) continue;
    s->usual_count = s->counts[row];
    s->agreeing = same;
  }
}

static ep_looks looks_of_words(ep_field field) {
  const ep_text text = field.text;
  const uint8_t op = ep_parse_op(text);
  uint64_t truth;
  const bool in_apostrophes =
                 !field.quoted && text.length > 1 && text.at[0] == '\'' && text.at[text.length - 1] == '\'',
             undirected = ep_is_word(text, "undirected");
  return (ep_is_op_word(text) ? 0 : EP_LOOKS_NO_OP_WORD) | (op == EP_SKIP ? EP_LOOKS_NO_OP : 0) |
         (op == EP_DELETE ? EP_LOOKS_DELETE : 0) | (op == EP_INSERT ? EP_LOOKS_INSERT : 0) |
         (in_apostrophes ? 0 : EP_LOOKS_NO_APOSTROPHES) | (undirected ? EP_LOOKS_UNDIRECTED : 0) |
         (ep_parse_bool(text, true, &truth) && !truth ? EP_LOOKS_FALSE : 0) |
         (undirected || ep_is_word(text, "directed") || ep_is_word(text, "mixed") ? 0 : EP_LOOKS_NO_DIRECTION);
}

ep_looks ep_looks_of(ep_field field, ep_names null_words) {
  static const ep_notation usual = {.marks = {'.', 0}};
  if (field.is_text && field.text.length)
    return looks_of_words(field) | EP_LOOKS_NO_NUMBER | (ep_could_be_date(field.text) ? EP_LOOKS_TYPED : EP_LOOKS_TEXT);
  // NaN and inf may be names too, so they say as little as a null.
  if (ep_is_null_word(field, true, &usual) || ep_is_one_of(field.text, null_words) ||
      ep_parse_float_word(field.text, &(uint64_t){0}))
    return EP_LOOKS_NULL | EP_LOOKS_NO_OP;
  ep_number n = {0};
  const ep_text text = field.text;
  const bool digit_last = ep_is_digit(text.at[text.length - 1]);
  const bool point = ep_scan_number(text, (ep_marks){'.', ','}, &n),
             comma = digit_last && ep_scan_number(text, (ep_marks){',', '.'}, &n), number = point || comma;
  uint64_t cell;
  const bool integer = ep_parse_plain_integer(text, &cell),
             typed = number || ep_parse_bool(text, false, &cell) || ep_could_be_date(text);
  return looks_of_words(field) | (typed ? EP_LOOKS_TYPED : EP_LOOKS_TEXT) | (number ? 0 : EP_LOOKS_NO_NUMBER) |
         (point && !comma ? EP_LOOKS_POINT : 0) | (comma && !point ? EP_LOOKS_COMMA : 0) |
         (integer ? EP_LOOKS_INTEGER : 0) | (number && !integer ? EP_LOOKS_FRACTION : 0) |
         (number && n.leading_zero ? EP_LOOKS_LEADING_ZERO : 0);
}

// As in 1 200,50 and 1'200.50, or with a space that doesn't break. "738 320" could as well be a list.
static bool has_spaced_thousands(ep_text text) {
  static const char *const spaces[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};
  uint8_t plain[64];
  uint32_t length = 0;
  bool is_clear = ep_holds_byte(text, '.') || ep_holds_byte(text, ',');
  if (text.length > sizeof plain) return false;
  for (uint32_t at = 0; at < text.length; at++) {
    plain[length++] = text.at[at];
    for (size_t k = 0; k < sizeof spaces / sizeof *spaces; k++) {
      const uint32_t size = (uint32_t)strlen(spaces[k]);
      if (at + size > text.length || memcmp(text.at + at, spaces[k], size) != 0) continue;
      plain[length - 1] = '_';
      is_clear |= k > 0;
      at += size - 1;
      break;
    }
  }
  ep_number n;
  return is_clear && (ep_scan_number((ep_text){plain, length}, (ep_marks){',', '_'}, &n) ||
                      ep_scan_number((ep_text){plain, length}, (ep_marks){'.', '_'}, &n));
}

void ep_add_to_tally(ep_field field, ep_names null_words, ep_field_tally *t) {
  const ep_looks one = ep_looks_of(field, null_words);
  t->looks |= one;
  if (one & EP_LOOKS_NULL) return;
  t->values++;
  t->typed += (one & EP_LOOKS_TYPED) != 0;
  t->numbers += !field.is_text && (ep_looks_like_number(field.text) || has_spaced_thousands(field.text));
  t->integers += (one & EP_LOOKS_INTEGER) != 0;
}

ep_looks ep_looks_of_tally(const ep_field_tally *t) {
  return t->looks | (t->typed && 2 * t->typed >= t->values ? EP_LOOKS_MOSTLY_TYPED : 0) |
         (2 * t->numbers > t->values ? EP_LOOKS_MOSTLY_NUMBERS : 0) |
         (t->integers && 2 * t->integers >= t->values ? EP_LOOKS_MOSTLY_INTEGERS : 0);
}

void ep_sample_looks(const ep_sample *s, uint32_t first, uint32_t end, uint32_t count, ep_looks *looks) {
  ep_field_tally tallies[EP_MAX_FIELDS];
  memset(tallies, 0, count * sizeof *tallies);
  for (uint32_t row = first; row < end; row++) {
    ep_cursor cursor = ep_sample_cursor(s, row);
    for (uint32_t k = 0; s->counts[row] == count && k < count; k++)
      ep_add_to_tally(ep_next_field(&cursor), s->known.null_words, &tallies[k]);
  }
  for (uint32_t k = 0; k < count; k++) looks[k] = ep_looks_of_tally(&tallies[k]);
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
  cursor = ep_line_cursor(field.text, ep_plain_syntax(' '));
  return !field.quoted && ep_count_fields(&cursor) >= 3;
}

static uint32_t score(const ep_sample *s) {
  return s->agreeing + (s->header_row >= 0 ? EP_SAMPLE_ROWS : 0);
}

static uint8_t delimiter_of(const ep_sample *s) {
  return s->known.syntax.delimiter;
}

static void try_delimiter(ep_head head, ep_sampling known, uint8_t delimiter, ep_sample *s) {
  known.syntax.delimiter = delimiter;
  const bool is_taken = known.syntax.quote == delimiter || known.syntax.comment == delimiter;
  if (is_taken) known.syntax.delimiter = '\n';
  ep_take_sample(head, known, s);
}

ep_status ep_choose_delimiter(ep_head head, ep_sampling known, const char *name, ep_sample *best, ep_error *error) {
  ep_sample other;
  uint8_t tied = 0;
  try_delimiter(head, known, ',', best);
  for (const char *delimiter = ";\t|"; *delimiter; delimiter++) {
    try_delimiter(head, known, (uint8_t)*delimiter, &other);
    const bool level = other.agreeing && score(&other) == score(best);
    if (level && hides(best, delimiter_of(&other)) == hides(&other, delimiter_of(best))) {
      tied = delimiter_of(&other);
    } else if (score(&other) > score(best) || (level && hides(best, delimiter_of(&other)))) {
      *best = other;
      tied = 0;
    }
  }
  // Blanks stand inside fields too, so they must fit clearly better, or part what is then all numbers.
  try_delimiter(head, known, ' ', &other);
  const bool better = score(&other) > score(best),
             finer = score(&other) == score(best) && other.usual_count > best->usual_count;
  if ((better && (2 * best->agreeing <= best->rows || (other.header_row >= 0 && best->header_row < 0))) ||
      ((better || finer) && only_numbers(&other))) {
    *best = other;
    return EP_OK;
  }
  if (finer && starts_with_three_words(best)) tied = ' ';
  if (tied) {
    const uint8_t both[] = {delimiter_of(best), tied};
    return EP_MISUSE(error, "%s: both '%s' and '%s' could separate the fields; say which with --delimiter", name,
                     ep_excerpt_of((ep_text){both, 1}).text, ep_excerpt_of((ep_text){both + 1, 1}).text);
  }
  return EP_OK;
}
