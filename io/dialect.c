#include "io/dialect.h"

#include <inttypes.h>

#include "io/sample.h"

ep_text ep_take_line(ep_head *head) {
  const uint64_t start = head->at;
  while (head->at < head->size && !ep_is_line_end(head->text[head->at])) head->at++;
  const ep_text line = {head->text + start, (uint32_t)(head->at - start)};
  if (head->at == head->size) return line;
  head->at += head->text[head->at] == '\r' && head->at + 1 < head->size && head->text[head->at + 1] == '\n' ? 2 : 1;
  head->line++;
  return line;
}

uint64_t ep_skip_comments(ep_head *head) {
  uint64_t comments = 0;
  for (ep_head next = *head; next.at < next.size; *head = next) {
    const ep_text line = ep_take_line(&next);
    uint32_t k = 0;
    while (k < line.length && ep_is_blank(line.at[k], ' ')) k++;
    if (k < line.length && line.at[k] != '#' && line.at[k] != '%') break;
    comments += k < line.length;
  }
  return comments;
}

int ep_role_of_name(ep_text name) {
  if (ep_is_word(name, "src") || ep_is_word(name, "source") || ep_is_word(name, "from")) return EP_SRC;
  if (ep_is_word(name, "dst") || ep_is_word(name, "target") || ep_is_word(name, "destination") ||
      ep_is_word(name, "to"))
    return EP_DST;
  if (ep_is_word(name, "op")) return EP_OP;
  return ep_is_word(name, "time") || ep_is_word(name, "timestamp") ? EP_TIME : -1;
}

static ep_excerpt first_row(const ep_sample *s) {
  return ep_excerpt_of((ep_text){s->head.text + s->starts[0], s->ends[0] - s->starts[0]});
}

static bool first_row_has(const ep_sample *s, const char *name) {
  for (ep_cursor cursor = ep_sample_cursor(s, 0); name && *name && cursor.more;)
    if (ep_is_exactly(ep_next_field(&cursor).text, name)) return true;
  return false;
}

// Whether the first row holds names that the user, or an earlier header, gave to src and dst.
static bool has_known_names(const ep_sample *s, const ep_input_options *options, const ep_schema *schema) {
  int known = 0;
  for (int role = EP_SRC; role <= EP_DST; role++) {
    const char *given = options->roles[role];
    const int earlier = schema->header.count ? ep_find_name(schema->layout, schema->roles[role]) : -1;
    known += (given && !ep_is_digit((uint8_t)given[0]) && first_row_has(s, given)) ||
             (earlier >= 0 && first_row_has(s, schema->header.items[earlier])) ||
             ((uint64_t)role < options->columns.count && first_row_has(s, options->columns.items[role]));
  }
  return s->role_row == 0 || known == 2;
}

static ep_status check_first_row(const ep_sample *s, bool named, const ep_input_options *options, const char *name,
                                 ep_error *error) {
  const uint64_t line = ep_sample_line(s, s->starts[0]);
  if (s->ends[0] - s->starts[0] > EP_MAX_LINE_BYTES)
    return EP_FAIL(error,
                   "%s, line %" PRIu64
                   ": the row is longer than 4 MiB, which is the limit; look for a quote that is not closed",
                   name, line);
  if (s->counts[0] == 0)
    return EP_FAIL(error,
                   "%s, line %" PRIu64
                   ": the quotes in '%s' don't pair up; correct them, or pass --delimiter or --skip-lines",
                   name, line, first_row(s).text);
  if (s->counts[0] > EP_MAX_FIELDS)
    return EP_FAIL(error, "%s, line %" PRIu64 ": %u columns are more than the limit of %d", name, line, s->counts[0],
                   EP_MAX_FIELDS);
  if (!named && options->header != EP_NO_HEADER && s->role_row > 0) {
    const uint64_t header = ep_sample_line(s, s->starts[s->role_row]);
    return EP_MISUSE(error,
                     "%s: line %" PRIu64 " looks like the header, with other text above it; pass --skip-lines %" PRIu64
                     ", or --no-header if it is data",
                     name, header, header - 1);
  }
  if (s->agreeing && s->counts[0] != s->usual_count && (s->counts[0] < 2 || (!named && !options->header))) {
    uint32_t row = 1;
    while (s->counts[row] != s->usual_count) row++;
    return EP_MISUSE(error,
                     "%s, line %" PRIu64
                     ": '%s' has %u field(s), but later lines have %u; if it is a title, pass --skip-lines %" PRIu64,
                     name, line, first_row(s).text, s->counts[0], s->usual_count,
                     ep_sample_line(s, s->starts[row]) - 1);
  }
  if (s->counts[0] < 2)
    return EP_FAIL(
        error,
        "%s, line %" PRIu64
        ": '%s' has one field, but an edge needs a src and a dst; if another character parts them, pass --delimiter",
        name, line, first_row(s).text);
  return EP_OK;
}

// A header has only text, and some of it stands over a column of numbers. Data has a number where a name would be.
static ep_status guess_header(const ep_sample *s, const ep_input_options *options, const ep_schema *schema,
                              const char *name, bool *header, ep_error *error) {
  ep_looks first[EP_MAX_FIELDS], rest[EP_MAX_FIELDS];
  ep_sample_looks(s, 0, 1, s->counts[0], first);
  ep_sample_looks(s, 1, s->rows, s->counts[0], rest);
  bool typed = false;
  *header = false;
  for (uint32_t k = 0; k < s->counts[0]; k++) {
    typed |= first[k] & EP_LOOKS_TYPED;
    *header |= first[k] & EP_LOOKS_TEXT && (rest[k] & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) == EP_LOOKS_TYPED;
  }
  const bool had_none = schema->settled && !schema->header.count;
  if (*header ? !typed && !had_none : typed || options->columns.count) return EP_OK;
  return EP_MISUSE(
      error,
      "%s, line %" PRIu64
      ": '%s' could be a header or an edge; pass --header or --no-header, or --skip-lines if it is a title",
      name, ep_sample_line(s, s->starts[0]), first_row(s).text);
}

static ep_status read_header(ep_device *device, const ep_sample *s, ep_dialect *d) {
  ep_cursor cursor = ep_sample_cursor(s, 0);
  EP_TRY(EP_LASTING(device, d->header.items, d->field_count));
  for (; cursor.more; d->header.count++) {
    const ep_field field = ep_next_field(&cursor);
    const uint64_t line = s->head.line, position = d->header.count + 1;
    if (field.text.length > EP_MAX_NAME_BYTES)
      return EP_FAIL(device->error,
                     "%s, line %" PRIu64 ", column %" PRIu64 ": the name is longer than %d bytes, which is the limit",
                     d->name, line, position, EP_MAX_NAME_BYTES);
    if (!ep_is_utf8(field.text))
      return EP_MISUSE(device->error,
                       "%s, line %" PRIu64 ", column %" PRIu64
                       ": the name '%s' is not UTF-8; pass --encoding, such as --encoding windows-1252",
                       d->name, line, position, ep_excerpt_of(field.text).text);
    uint8_t *text;
    EP_TRY(EP_LASTING(device, text, field.text.length + 1));
    ep_unquote(field, text);
    d->quoted_names[d->header.count] = field.quoted;
    d->header.items[d->header.count] = (const char *)text;
  }
  return EP_OK;
}

// Joined files repeat their header, which says nothing about the values.
static void judge_values(ep_sample *s, const ep_input_options *options, ep_dialect *d) {
  const ep_looks *looks = d->looks;
  for (uint32_t row = 1, length = s->ends[0] - s->starts[0]; d->header.count && row < s->rows; row++)
    if (s->ends[row] - s->starts[row] == length &&
        memcmp(s->head.text + s->starts[row], s->head.text + s->starts[0], length) == 0)
      s->counts[row] = 0;
  ep_sample_looks(s, d->header.count > 0, s->rows, d->field_count, d->looks);
  d->loose_tabs = s->delimiter == '\t' && !options->delimiter;
  for (uint32_t k = 0; k < d->field_count; k++) {
    if (looks[k] & EP_LOOKS_NO_NUMBER) d->loose_tabs = false;
    if (d->op_like < 0 && d->field_count > 2 && looks[k] & EP_LOOKS_NO_NUMBER && !(looks[k] & EP_LOOKS_NO_OP))
      d->op_like = (int)k;
  }
  d->quotes_all = !s->has_unquoted && !d->unordered;
  d->ends_with_delimiter = d->header.count && !*d->header.items[d->field_count - 1] &&
                           !(looks[d->field_count - 1] & ~(EP_LOOKS_NULL | EP_LOOKS_NO_OP));
}

static ep_status read_table_start(ep_device *device, ep_head *head, const ep_input_options *options,
                                  const ep_schema *schema, ep_dialect *d) {
  ep_sample s;
  d->comment_lines = ep_skip_comments(head);
  if (options->delimiter)
    ep_take_sample(*head, options->delimiter, &s);
  else
    EP_TRY(ep_choose_delimiter(*head, d->name, &s, device->error));
  d->delimiter = s.delimiter;
  s.null_words = schema->null_words;
  if (s.rows == 0) {
    head->at = head->size;
    return EP_OK;
  }
  d->field_count = s.counts[0];
  bool header = options->header ? options->header == EP_HEADER : has_known_names(&s, options, schema);
  EP_TRY(check_first_row(&s, header && (!options->header || s.role_row <= 0), options, d->name, device->error));
  if (!header && !options->header) EP_TRY(guess_header(&s, options, schema, d->name, &header, device->error));
  if (header) {
    EP_TRY(read_header(device, &s, d));
    while (head->at < s.ends[0]) ep_take_line(head);
    d->comment_lines += ep_skip_comments(head);
  }
  judge_values(&s, options, d);
  return EP_OK;
}

static ep_head start_dialect(const char *name, const ep_input_facts *facts, const uint8_t *text,
                             const ep_input_options *options, ep_dialect *d) {
  *d = (ep_dialect){.name = name,
                    .needs_line_end = facts->is_pipe && !facts->is_compressed && !options->no_final_newline,
                    .unread = *facts->unread.text ? facts->unread.text : NULL,
                    .op_like = -1,
                    .unordered = facts->format == EP_TABLE_INPUT,
                    .has_indices = facts->format == EP_DS2I_INPUT};
  memcpy(d->kinds, facts->kinds, sizeof d->kinds);
  ep_head head = {.text = text, .size = facts->head_size, .line = 1, .whole = facts->head_size < EP_HEAD_BYTES};
  while (ep_starts_with_bom((ep_text){text + head.at, (uint32_t)(head.size - head.at)})) head.at += 3;
  return head;
}

static ep_status finish_dialect(const ep_head *head, ep_dialect *d, ep_error *error) {
  if (!head->whole && head->at > EP_HEAD_BYTES - EP_MAX_LINE_BYTES)
    return EP_FAIL(error,
                   "%s: more than 4 MiB of comments, blank and skipped lines stand before the data, which is the limit",
                   d->name);
  if (d->needs_line_end && head->whole && head->at == head->size && head->size &&
      !ep_is_line_end(head->text[head->size - 1]))
    return EP_MISUSE(error, "%s, line %" PRIu64 ": " EP_CUT_OFF_CAUSE "; " EP_CUT_OFF_CURE, d->name, head->line);
  d->data_offset = head->at;
  d->first_line = head->line;
  d->preamble_hash = ep_hash_bytes(head->text, head->at, 0);
  return EP_OK;
}

ep_status ep_find_dialect(ep_device *device, const char *name, const ep_input_facts *facts, const uint8_t *text,
                          const ep_input_options *options, const ep_schema *schema, ep_dialect *d) {
  ep_head head = start_dialect(name, facts, text, options, d);
  if (facts->format != EP_TEXT_INPUT) {
    const ep_input_options rendered = {.header = EP_HEADER, .delimiter = ','};
    EP_TRY(read_table_start(device, &head, &rendered, &(ep_schema){0}, d));
    head.line = 1; // so that lines are the table's rows
  } else if (ep_find_matrix_banner(&head)) {
    EP_TRY(ep_read_matrix_header(&head, d, device->error));
    ep_skip_comments(&head);
  } else {
    d->is_written_table = true;
    for (uint64_t k = 0; k < options->skip_lines && head.at < head.size; k++) ep_take_line(&head);
    EP_TRY(read_table_start(device, &head, options, schema, d));
  }
  return finish_dialect(&head, d, device->error);
}

ep_status ep_find_list_dialect(ep_device *device, const char *name, const ep_input_facts *facts, const uint8_t *text,
                               const ep_input_options *options, ep_dialect *d) {
  ep_head head = start_dialect(name, facts, text, options, d);
  if (facts->format != EP_TEXT_INPUT)
    return EP_MISUSE(device->error, "--vertices takes text with one id a line, which %s is not", name);
  d->comment_lines = ep_skip_comments(&head);
  d->delimiter = '\n';
  d->field_count = 1;
  ep_sample s;
  ep_take_sample(head, d->delimiter, &s);
  if (s.rows) {
    ep_cursor cursor = ep_sample_cursor(&s, 0);
    const ep_field field = ep_next_field(&cursor);
    ep_looks first, rest;
    ep_sample_looks(&s, 0, 1, 1, &first);
    ep_sample_looks(&s, 1, s.rows, 1, &rest);
    if (!field.quoted &&
        (ep_is_word(field.text, "id") || (first & EP_LOOKS_TEXT && rest && !(rest & EP_LOOKS_NO_NUMBER))))
      return EP_MISUSE(device->error,
                       "%s, line %" PRIu64 ": '%s' could be a header or an id; --vertices takes no header, so remove "
                       "the line, or quote it if it is an id",
                       name, head.line, first_row(&s).text);
  }
  return finish_dialect(&head, d, device->error);
}
