#include "io/input/text/vertex_list.h"

#include <inttypes.h>

#include "io/input/text/header.h"

// Then the quotes round the first line were put there for its sake.
static bool has_bare_text_below(const ep_sample *s) {
  for (uint32_t row = 1; row < s->rows; row++) {
    ep_cursor cursor = ep_sample_cursor(s, row);
    const ep_field field = ep_next_field(&cursor);
    if (!field.quoted && ep_looks_of(field, (ep_names){0}) & EP_LOOKS_TEXT) return true;
  }
  return s->rows == 1;
}

// Alone on its line, a quoted "id" is an id, unless all text is quoted.
static int find_id_column(const ep_sample *s, uint32_t row, const ep_input_options *options) {
  ep_cursor cursor = ep_sample_cursor(s, row);
  for (int k = 0; cursor.more && s->counts[row] <= EP_MAX_FIELDS; k++) {
    const ep_field field = ep_next_field(&cursor);
    char name[EP_MAX_NAME_BYTES + 1] = "";
    if (field.text.length <= EP_MAX_NAME_BYTES) ep_unquote(field, (uint8_t *)name);
    if (ep_names_vertex_id(options, ep_rename_field(options, name)) &&
        (s->counts[row] > 1 || !field.quoted || options->vertex_id || !has_bare_text_below(s)))
      return k;
  }
  return -1;
}

// A name may hold blanks, or a comma and a blank, as "Smith, Ann" does.
static bool looks_like_table(const ep_sample *s) {
  const uint8_t delimiter = s->known.syntax.delimiter;
  ep_looks looks[EP_MAX_FIELDS];
  if ((delimiter == ' ' ? s->agreeing != s->rows : 2 * s->agreeing <= s->rows) || s->usual_count > EP_MAX_FIELDS)
    return false;
  ep_sample_looks(s, s->rows > 1, s->rows, s->usual_count, looks);
  if (!(looks[0] & EP_LOOKS_NO_NUMBER)) return true;
  uint32_t row = s->rows - 1;
  while (s->counts[row] != s->usual_count) row--;
  const ep_text last = ep_sample_row(s, row);
  return delimiter != ' ' &&
         (delimiter != ',' || !memmem(last.at, last.length, ", ", 2) || !(looks[1] & EP_LOOKS_NO_NUMBER));
}

// A title has another number of fields than the table, or only its first cell filled.
static uint32_t count_title_rows(const ep_sample *s, const ep_input_options *options) {
  uint32_t row = 0;
  for (; row + 1 < s->rows; row++) {
    ep_cursor cursor = ep_sample_cursor(s, row);
    bool is_filled = false;
    if (s->counts[row] != s->usual_count) continue;
    for (ep_next_field(&cursor); cursor.more;) is_filled |= ep_next_field(&cursor).text.length > 0;
    if (is_filled || find_id_column(s, row, options) >= 0) break;
  }
  return row;
}

static ep_status doubt_first_id(const ep_sample *s, const ep_dialect *d, ep_error *error) {
  ep_cursor cursor = ep_sample_cursor(s, 0);
  ep_looks first, rest;
  ep_sample_looks(s, 0, 1, 1, &first);
  ep_sample_looks(s, 1, s->rows, 1, &rest);
  if (ep_next_field(&cursor).quoted || !(first & EP_LOOKS_TEXT) || !rest || rest & EP_LOOKS_NO_NUMBER) return EP_OK;
  return EP_MISUSE(error,
                   "%s, line %" PRIu64 ": '%s' could be a header or an id; for --vertices, name the column id, pass "
                   "--vertex-id, or quote the line if it is an id",
                   d->name, s->head.line, ep_excerpt_of(ep_sample_row(s, 0)).text);
}

ep_status ep_read_list_start(ep_device *device, ep_head *head, const ep_input_options *options, ep_dialect *d) {
  const ep_syntax given = ep_given_syntax(options);
  ep_sample s;
  bool is_table = false;
  d->field_count = 1;
  for (const char *delimiter = ",;\t| \n"; *delimiter; delimiter++) {
    d->syntax = (ep_syntax){
        .delimiter = (uint8_t)*delimiter, .quote = given.quote, .comment = given.comment, .escapes = given.escapes};
    ep_take_sample(*head, (ep_sampling){.syntax = d->syntax}, &s);
    const bool is_parted = s.agreeing && s.usual_count > 1 && (*delimiter != ' ' || s.agreeing == s.rows);
    const uint32_t top = is_parted ? count_title_rows(&s, options) : 0;
    if (!is_parted && (*delimiter != '\n' || !s.rows || !s.counts[0])) continue;
    is_table |= is_parted && looks_like_table(&s);
    if (find_id_column(&s, top, options) < 0) continue;
    d->is_written_table = s.counts[top] > 1;
    d->has_quotes = s.has_quoted;
    d->quotes_all = !s.has_unquoted;
    d->field_count = s.counts[top];
    d->doubts.comment_or_row = true;
    ep_sample_looks(&s, top + 1, s.rows, d->field_count, d->looks);
    ep_skip_to(head, s.ends[top]);
    return ep_read_header(device, ep_sample_cursor(&s, top), ep_sample_line(&s, s.starts[top]), d);
  }
  if (options->vertex_id && s.rows)
    return EP_MISUSE(device->error, "--vertex-id %s: the header of %s has no such column; it is '%s'",
                     options->vertex_id, d->name, ep_excerpt_of(ep_sample_row(&s, 0)).text);
  ep_sample_looks(&s, 0, s.rows, 1, d->looks);
  d->doubts.comment_or_row = d->looks[0] & EP_LOOKS_MOSTLY_INTEGERS;
  if (!is_table) return s.rows ? doubt_first_id(&s, d, device->error) : EP_OK;
  return EP_MISUSE(device->error,
                   "%s, line %" PRIu64
                   ": '%s' starts lines that have several fields; --vertices takes one id a line, or a "
                   "table with the column id, so name that column with --vertex-id, add a header, or quote the lines "
                   "if each is one id",
                   d->name, head->line, ep_excerpt_of(ep_sample_row(&s, 0)).text);
}
