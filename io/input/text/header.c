#include "io/input/text/header.h"

#include <inttypes.h>

#include "io/input/text/advice.h"

static ep_excerpt first_row(const ep_sample *s) {
  return ep_excerpt_of(ep_sample_row(s, 0));
}
static uint64_t first_line(const ep_sample *s) {
  return ep_sample_line(s, s->starts[0]);
}

static ep_status check_first_row(const ep_sample *s, bool named, const ep_input_options *options, const char *name,
                                 ep_error *error) {
  const uint64_t line = first_line(s);
  if (s->ends[0] - s->starts[0] > EP_MAX_LINE_BYTES)
    return EP_FAIL(error,
                   "%s, line %" PRIu64
                   ": the row is longer than 4 MiB, which is the limit; look for a quote that is not closed",
                   name, line);
  if (s->counts[0] == 0)
    return EP_FAIL(error, "%s, line %" PRIu64 ": the quotes in '%s' don't pair up; correct them, or pass %s", name,
                   line, first_row(s).text, ep_advise_on_quotes(ep_sample_row(s, 0), s->known.syntax));
  if (s->counts[0] > EP_MAX_FIELDS)
    return EP_FAIL(error, "%s, line %" PRIu64 ": %u columns are more than the limit of %d", name, line, s->counts[0],
                   EP_MAX_FIELDS);
  ep_looks looks[EP_MAX_FIELDS], any = 0;
  ep_sample_looks(s, 0, 1, s->counts[0], looks);
  for (uint32_t k = 0; k < s->counts[0]; k++) any |= looks[k];
  if (!options->has_quote && any & EP_LOOKS_TEXT && !(any & EP_LOOKS_NO_APOSTROPHES))
    return EP_MISUSE(error, "%s, line %" PRIu64 ": each field of '%s' " EP_APOSTROPHES_ADVICE, name, line,
                     first_row(s).text);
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

// As a data frame names its columns if nobody has: 0, 1, 2 and so on, perhaps after an empty name for the index.
static bool numbers_its_columns(const ep_sample *s, bool *has_index) {
  ep_cursor cursor = ep_sample_cursor(s, 0);
  uint64_t expected = 0, number;
  *has_index = ep_next_field(&cursor).text.length == 0;
  if (!*has_index) cursor = ep_sample_cursor(s, 0);
  while (cursor.more)
    if (!ep_parse_plain_integer(ep_next_field(&cursor).text, &number) || number != expected++) return false;
  return expected > 1;
}

typedef struct {
  bool has_value;         // a number, a date or a bool
  bool text_over_values;  // in some column
  bool numbers_over_text; // in the first two
  bool integer_over_fractions;
} contrast;

static contrast compare_first_row(const ep_sample *s) {
  ep_looks first[EP_MAX_FIELDS], rest[EP_MAX_FIELDS];
  ep_sample_looks(s, 0, 1, s->counts[0], first);
  ep_sample_looks(s, 1, s->rows, s->counts[0], rest);
  contrast c = {.numbers_over_text = s->rows > 2};
  for (uint32_t k = 0; k < s->counts[0]; k++) {
    c.has_value |= first[k] & EP_LOOKS_TYPED;
    c.text_over_values |= first[k] & EP_LOOKS_TEXT && (rest[k] & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) == EP_LOOKS_TYPED;
    c.integer_over_fractions |= s->rows > 2 && first[k] & EP_LOOKS_INTEGER &&
                                (rest[k] & (EP_LOOKS_FRACTION | EP_LOOKS_INTEGER)) == EP_LOOKS_FRACTION;
    c.numbers_over_text &=
        k >= 2 || (first[k] & EP_LOOKS_INTEGER && (rest[k] & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) == EP_LOOKS_TEXT);
  }
  return c;
}

static bool stands_over_values(const ep_sample *s) {
  const contrast c = compare_first_row(s);
  return c.text_over_values && !c.has_value;
}

// A header has only text, and some of it stands over a column of numbers. Data has a number where a name would be.
static ep_status guess_header(const ep_sample *s, const ep_input_options *options, const ep_schema *schema,
                              const char *name, bool *header, ep_error *error) {
  const contrast c = compare_first_row(s);
  const bool had_none = schema->settled && !schema->header.count;
  bool has_index;
  const bool is_numbered = numbers_its_columns(s, &has_index);
  *header = c.text_over_values || (is_numbered && has_index);
  if (is_numbered && has_index && !had_none) return EP_OK;
  const bool may_be_numbered =
      is_numbered && (c.numbers_over_text || c.integer_over_fractions || (s->counts[0] > 3 && s->rows > 2));
  if (!may_be_numbered && (*header ? !c.has_value && !had_none : c.has_value || options->columns.count)) return EP_OK;
  return EP_MISUSE(
      error,
      "%s, line %" PRIu64
      ": '%s' could be a header or an edge; pass --header or --no-header, or --skip-lines if it is a title",
      name, first_line(s), first_row(s).text);
}

static ep_status read_names(ep_device *device, ep_cursor row, uint32_t count, ep_names *names, bool *quoted) {
  EP_TRY(EP_LASTING(device, names->items, count));
  for (; row.more; names->count++) {
    const ep_field field = ep_next_field(&row);
    uint8_t *text;
    EP_TRY(EP_LASTING(device, text, field.text.length + 1));
    ep_unquote(field, text);
    if (quoted) quoted[names->count] = field.quoted;
    names->items[names->count] = (const char *)text;
  }
  return EP_OK;
}

ep_status ep_read_header(ep_device *device, ep_cursor row, uint64_t line, ep_dialect *d) {
  ep_cursor cursor = row;
  for (uint32_t position = 1; cursor.more; position++) {
    const ep_text name = ep_next_field(&cursor).text;
    if (name.length > EP_MAX_NAME_BYTES)
      return EP_FAIL(device->error,
                     "%s, line %" PRIu64 ", column %u: the name is longer than %d bytes, which is the limit", d->name,
                     line, position, EP_MAX_NAME_BYTES);
    if (!ep_is_utf8(name))
      return EP_MISUSE(device->error,
                       "%s, line %" PRIu64
                       ", column %u: the name '%s' is not UTF-8; pass --encoding, such as --encoding windows-1252",
                       d->name, line, position, ep_excerpt_of(name).text);
  }
  return read_names(device, row, d->field_count, &d->header, d->quoted_names);
}

// The next that has words, without its marks, and without a label such as "Columns:". It is empty at the end.
static ep_text take_comment(ep_head *preamble, uint64_t *number) {
  while (preamble->at < preamble->size) {
    *number = preamble->line;
    ep_text line = ep_take_line(preamble);
    while (line.length && (ep_is_comment(preamble, line) || ep_is_blank(line.at[0], ' ')))
      line = (ep_text){line.at + 1, line.length - 1};
    if (!line.length || ep_measure_rule(line, ep_plain_syntax(' '))) continue;
    ep_text rest = line;
    ep_take_word(&rest);
    const bool has_label = rest.length > 2 && rest.at[0] == ':' && ep_is_blank(rest.at[1], ' ');
    return has_label ? (ep_text){rest.at + 2, rest.length - 2} : line;
  }
  return (ep_text){0};
}

// Unlike "source -> target", "source to target", "from users to items" and "data source: web".
static bool reads_as_names(ep_cursor row) {
  const bool by_blanks = ep_is_parted_by(&row.syntax, ' ');
  int ends[2] = {0}, from = -1, to = -1;
  for (int k = 0; row.more; k++) {
    const ep_text name = ep_next_field(&row).text;
    const int role = ep_role_of_name(name);
    ep_text rest = name;
    if (!ep_is_utf8(name) || name.length > EP_MAX_NAME_BYTES || (name.length && name.at[name.length - 1] == ':') ||
        (!ep_take_word(&rest).length && (!name.length || name.at[0] < 0x80)))
      return false;
    if (role == EP_SRC || role == EP_DST) ends[role]++;
    if (ep_is_word(name, "from")) from = k;
    if (ep_is_word(name, "to")) to = k;
  }
  return !by_blanks ||
         (ends[EP_SRC] < 2 && ends[EP_DST] < 2 && (to < 0 || from < 0 || to == from + 1 || from == to + 1));
}

// A graph whose first input had no header keeps its names, as long as the ends stand where they stood.
static bool only_confirms(const ep_schema *schema, const int ends[2]) {
  return schema->settled && !schema->header.count &&
         ep_find_name(schema->layout, schema->roles[EP_SRC]) == ends[EP_SRC] &&
         ep_find_name(schema->layout, schema->roles[EP_DST]) == ends[EP_DST];
}

// People often part its names otherwise than the program did the rows.
static bool has_name_for_each_field(ep_text comment, const ep_sample *s, ep_cursor *row) {
  const ep_syntax syntaxes[] = {s->known.syntax, ep_plain_syntax(','), ep_plain_syntax(' ')};
  for (size_t k = 0; k < sizeof syntaxes / sizeof *syntaxes; k++) {
    *row = ep_line_cursor(comment, syntaxes[k]);
    if (ep_fields_in_line(comment, syntaxes[k]) == s->counts[0] && reads_as_names(*row)) return true;
  }
  return false;
}

// Only the last can be the header. An earlier one that names the ends still casts doubt on other ends.
static ep_status read_comments(ep_device *device, const ep_sample *s, const ep_schema *schema, bool *is_header,
                               ep_dialect *d) {
  ep_head preamble = d->preamble;
  ep_cursor names = {0}, row;
  uint64_t line = 0, next_line;
  bool has_ends = false, is_last = false;
  int ends[2];
  for (ep_text comment; (comment = take_comment(&preamble, &next_line)).length;) {
    is_last = has_name_for_each_field(comment, s, &row) && (ep_names_ends(row, &s->known, ends) || !has_ends);
    if (!is_last) continue;
    has_ends = ep_names_ends(names = row, &s->known, ends);
    line = next_line;
  }
  *is_header = is_last && has_ends;
  if (!*is_header) return is_last || has_ends ? read_names(device, names, d->field_count, &d->hints, NULL) : EP_OK;
  if (only_confirms(schema, ends)) return EP_OK;
  d->comment_line = line;
  return ep_read_header(device, names, line, d);
}

// A comment with the fields of a row is left to the parser, which stops at it.
static void skip_to_data(ep_head *head, ep_dialect *d) {
  const uint32_t shortest_rule = ep_is_parted_by(&d->syntax, ' ') ? 1 : 2; // each is as wide as its column
  for (ep_head next = *head; next.at < next.size; *head = next) {
    const ep_text line = ep_take_line(&next);
    const bool is_comment = ep_is_comment(head, line);
    if (is_comment ? d->doubts.comments && ep_fields_in_line(line, d->syntax) == d->field_count
                   : line.length && ep_measure_rule(line, d->syntax) < shortest_rule)
      break;
    d->comment_lines += is_comment;
  }
}

// If all rows agree, it is the header that is wrong. Names from elsewhere then replace it.
static ep_status compare_with_rows(const ep_sample *s, const ep_input_options *options, const ep_schema *schema,
                                   ep_dialect *d, ep_error *error) {
  if (s->rows < 2 || s->counts[1] == s->counts[0] || s->counts[1] < 2 || s->counts[1] > EP_MAX_FIELDS) return EP_OK;
  for (uint32_t row = 2; row < s->rows; row++)
    if (s->counts[row] != s->counts[1]) return EP_OK;
  const ep_names names = options->columns.count || schema->header.count ? options->columns : schema->layout;
  if (names.count == s->counts[1]) {
    d->header = (ep_names){0};
    d->field_count = s->counts[1];
    return EP_OK;
  }
  if (s->rows < 3) return EP_OK;
  return EP_MISUSE(error,
                   "%s, line %" PRIu64 ": the header has %u names, but the rows below it have %u fields; name all %u "
                   "with --columns, with - for each one to drop%s",
                   d->name, first_line(s), s->counts[0], s->counts[1], s->counts[1],
                   s->counts[1] == s->counts[0] + 1 ? ", such as a row name at the start" : "");
}

static void skip_title(ep_sample *s, ep_head *head, ep_dialect *d) {
  d->title_lines = (uint64_t)s->header_row;
  ep_skip_to(head, s->starts[s->header_row]);
  d->preamble.size = head->at;
  ep_take_sample(*head, s->known, s);
}

// A file of deletes by id may name no ends.
static bool names_edge_ids(const ep_sample *s, const ep_input_options *options, const ep_schema *schema) {
  const char *name = *schema->roles[EP_EDGE_ID] ? schema->roles[EP_EDGE_ID] : options->roles[EP_EDGE_ID];
  if (!name || ep_parse_plain_integer(ep_text_of(name), &(uint64_t){0})) return false;
  for (ep_cursor cursor = ep_sample_cursor(s, 0); cursor.more;)
    if (ep_is_exactly(ep_next_field(&cursor).text, name)) return true;
  return false;
}

ep_status ep_find_header(ep_device *device, ep_sample *s, const ep_input_options *options, const ep_schema *schema,
                         ep_head *head, ep_dialect *d) {
  const bool may_have_one = options->header != EP_NO_HEADER;
  if (may_have_one && d->is_text && s->header_row > 0) skip_title(s, head, d);
  const bool named =
      may_have_one && (!d->is_text || s->header_row == 0 || s->role_row == 0 || names_edge_ids(s, options, schema));
  bool is_first_row = named || options->header == EP_HEADER, is_comment = false;
  d->field_count = s->counts[0];
  EP_TRY(check_first_row(s, named || (is_first_row && s->role_row < 0), options, d->name, device->error));
  if (may_have_one && !named && !stands_over_values(s)) EP_TRY(read_comments(device, s, schema, &is_comment, d));
  if (is_comment) {
    d->comment_lines -= d->header.count > 0;
    if (is_first_row) d->comment_line = 0;
    return EP_OK;
  }
  if (!is_first_row && may_have_one) EP_TRY(guess_header(s, options, schema, d->name, &is_first_row, device->error));
  if (!is_first_row) return EP_OK;
  EP_TRY(ep_read_header(device, ep_sample_cursor(s, 0), first_line(s), d));
  EP_TRY(compare_with_rows(s, options, schema, d, device->error));
  ep_skip_to(head, s->ends[0]);
  skip_to_data(head, d);
  return EP_OK;
}
