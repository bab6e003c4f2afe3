#include "io/input/text/sniff.h"

#include <inttypes.h>

#include "io/input/text/header.h"
#include "io/input/text/vertex_list.h"

static ep_sampling gather_knowledge(const ep_input_options *options, const ep_schema *schema) {
  ep_sampling known = {.syntax = ep_given_syntax(options), .null_words = schema->null_words, .options = options};
  for (int role = EP_SRC; role <= EP_DST; role++) {
    const char *given = options->roles[role], **names = known.end_names[role];
    const int earlier = schema->header.count ? ep_find_name(schema->layout, schema->roles[role]) : -1;
    if (given && !ep_is_digit((uint8_t)given[0])) names[0] = given;
    if (earlier >= 0) names[1] = schema->header.items[earlier];
    if ((uint64_t)role < options->columns.count) names[2] = options->columns.items[role];
  }
  return known;
}

// Spreadsheets take a first line "sep=;" for the delimiter. Returns it, or 0.
static uint8_t take_declared_delimiter(ep_head *head) {
  ep_head next = *head;
  ep_text line = ep_take_line(&next);
  if (line.length > 2 && line.at[0] == '"' && line.at[line.length - 1] == '"')
    line = (ep_text){line.at + 1, line.length - 2};
  if (line.length < 5 || !ep_is_word((ep_text){line.at, 4}, "sep=") || ep_is_letter_or_digit(line.at[4]) ||
      line.at[4] == '"')
    return 0;
  for (uint32_t k = 5; k < line.length; k++)
    if (line.at[k] != line.at[4] && line.at[k] != ' ') return 0;
  *head = next;
  return line.at[4];
}

static bool is_empty_column(const ep_dialect *d, uint32_t field) {
  return d->header.count && !*d->header.items[field] &&
         !(d->looks[field] & ~(ep_looks)(EP_LOOKS_NULL | EP_LOOKS_NO_OP));
}

// Joined files repeat their header, which says nothing about the values.
static void judge_values(const ep_sample *top, ep_head data, bool may_loosen_tabs, ep_dialect *d) {
  const ep_looks *looks = d->looks;
  const ep_text first = ep_sample_row(top, 0);
  ep_sample s;
  ep_take_sample(data, top->known, &s);
  for (uint32_t row = 0; data.at > top->starts[0] && row < s.rows; row++)
    if (s.ends[row] - s.starts[row] == first.length && memcmp(data.text + s.starts[row], first.at, first.length) == 0)
      s.counts[row] = 0;
  ep_sample_looks(&s, 0, s.rows, d->field_count, d->looks);
  d->syntax.loose_tabs = may_loosen_tabs && ep_is_parted_by(&d->syntax, '\t');
  for (uint32_t k = 0; k < d->field_count; k++) {
    if (looks[k] & EP_LOOKS_NO_NUMBER) d->syntax.loose_tabs = false;
    if (d->op_like < 0 && d->field_count > 2 && looks[k] & EP_LOOKS_NO_NUMBER && !(looks[k] & EP_LOOKS_NO_OP))
      d->op_like = (int)k;
  }
  d->has_quotes = top->has_quoted;
  d->quotes_all = !top->has_unquoted && !d->unordered;
  d->ends_with_delimiter = is_empty_column(d, d->field_count - 1);
  d->is_framed = d->ends_with_delimiter && is_empty_column(d, 0);
}

// "#tag" could be an id where the first column is text, or else if values follow it. Names over values are no row.
static bool could_be_row(const ep_dialect *d, ep_text line) {
  if (!d->field_count) return ep_holds_usual_delimiter(line);
  if (ep_fields_in_line(line, d->syntax) != d->field_count) return false;
  ep_cursor cursor = ep_line_cursor(line, d->syntax);
  bool has_values = d->field_count > 1 && !ep_is_digit(line.at[1]) && !ep_is_parted_by(&d->syntax, ' ');
  ep_next_field(&cursor);
  for (uint32_t k = 1; cursor.more; k++) {
    const ep_looks looks = ep_looks_of(ep_next_field(&cursor), (ep_names){0});
    if (looks & EP_LOOKS_TEXT && (d->looks[k] & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) == EP_LOOKS_TYPED) return false;
    has_values &= !(looks & EP_LOOKS_TEXT);
  }
  return has_values || d->looks[0] & EP_LOOKS_TEXT;
}

// A sentence has a blank after its mark.
static ep_status doubt_first_comments(const ep_dialect *d, ep_error *error) {
  if (!d->doubts.comments || d->header.count) return EP_OK;
  for (ep_head head = d->preamble; head.at < head.size;) {
    const uint64_t number = head.line;
    const ep_text line = ep_take_line(&head);
    if (line.length < 2 || !ep_is_comment(&head, line) || !ep_is_letter_or_digit(line.at[1]) || !could_be_row(d, line))
      continue;
    return EP_MISUSE(error,
                     "%s, line %" PRIu64
                     ": '%s' could be a comment or a row; pass --comment none if it is a row, or --comment '%c'",
                     d->name, number, ep_excerpt_of(line).text, line.at[0]);
  }
  return EP_OK;
}

static void skip_first_comments(ep_head *head, const ep_input_options *options, ep_dialect *d) {
  head->comment_marks = options->comment_marks;
  d->doubts.comments = !options->comment_marks;
  d->preamble = *head;
  d->comment_lines = ep_skip_comments(head);
  d->preamble.size = head->at;
}

static ep_status read_table_start(ep_device *device, ep_head *head, const ep_input_options *options,
                                  const ep_schema *schema, ep_dialect *d) {
  ep_sampling known = gather_knowledge(options, schema);
  const uint8_t declared = take_declared_delimiter(head);
  const bool is_given = options->syntax.delimiter || declared;
  ep_sample s;
  if (declared && !options->syntax.delimiter) known.syntax.delimiter = declared;
  skip_first_comments(head, options, d);
  if (is_given)
    ep_take_sample(*head, known, &s);
  else
    EP_TRY(ep_choose_delimiter(*head, known, d->name, &s, device->error));
  d->syntax = s.known.syntax;
  if (s.rows == 0) {
    head->at = head->size;
    return EP_OK;
  }
  EP_TRY(ep_find_header(device, &s, options, schema, head, d));
  judge_values(&s, *head, !is_given, d);
  return EP_OK;
}

// Commas and semicolons mean RFC 4180, which leaves no doubt about quotes and backslashes.
static void doubt_syntax(const ep_input_options *options, ep_dialect *d) {
  const ep_syntax *syntax = &d->syntax;
  d->doubts.furniture = true;
  d->doubts.quotes = !options->has_quote && !ep_is_parted_by(syntax, ',') && !ep_is_parted_by(syntax, ';');
  d->doubts.backslashes = !options->has_escape && ep_is_parted_by(syntax, '\t');
}

static ep_status sniff_list(ep_device *device, ep_head *head, const ep_input_options *options, ep_dialect *d) {
  skip_first_comments(head, options, d);
  EP_TRY(ep_read_list_start(device, head, options, d));
  if (d->is_written_table) {
    doubt_syntax(options, d);
    d->ends_with_delimiter = is_empty_column(d, d->field_count - 1);
    d->is_framed = d->ends_with_delimiter && is_empty_column(d, 0);
  }
  return doubt_first_comments(d, device->error);
}

ep_status ep_sniff_table(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                         ep_dialect *d) {
  ep_device *device = input->device;
  if (options->is_for_vertices) return sniff_list(device, head, options, d);
  d->is_written_table = true;
  for (uint64_t k = 0; k < options->skip_lines && head->at < head->size; k++) ep_take_line(head);
  EP_TRY(read_table_start(device, head, options, schema, d));
  d->doubts.comment_or_row = d->header.count || d->looks[0] & EP_LOOKS_MOSTLY_INTEGERS;
  doubt_syntax(options, d);
  return doubt_first_comments(d, device->error);
}

ep_status ep_sniff_own_csv(ep_device *device, ep_head *head, ep_dialect *d) {
  const ep_input_options own = {.header = EP_HEADER, .syntax.delimiter = ','};
  const ep_schema none = ep_empty_schema();
  return read_table_start(device, head, &own, &none, d);
}
