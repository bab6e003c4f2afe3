// Matrix Market coordinate files. Below the banner and the size line, their entries are ordinary blank-separated text.
#include <inttypes.h>

#include "io/input/text/splits.h"

enum { MOST_WORDS = 6 };

static int split(ep_text line, ep_text words[MOST_WORDS]) {
  ep_cursor cursor = ep_line_cursor(line, ep_plain_syntax(' '));
  int count = 0;
  while (cursor.more && count < MOST_WORDS) words[count++] = ep_next_field(&cursor).text;
  return count;
}

// Moves to the banner, if only blank lines stand before it.
static bool find_banner(ep_head *head) {
  ep_text words[MOST_WORDS] = {{0}};
  ep_head at = *head;
  for (ep_head next = at; next.at < next.size && words[0].length == 0;) {
    at = next;
    split(ep_take_line(&next), words);
  }
  if (!ep_is_word(words[0], "%%matrixmarket") && !ep_is_word(words[0], "%matrixmarket")) return false;
  *head = at;
  return true;
}

static ep_status read_banner(ep_text line, ep_dialect *d, ep_error *error) {
  ep_text words[MOST_WORDS];
  if (split(line, words) != 5 || !ep_is_word(words[1], "matrix"))
    return EP_FAIL(
        error,
        "%s, its banner: '%s' is not a Matrix Market banner such as '%%%%MatrixMarket matrix coordinate real general'",
        d->name, ep_excerpt_of(line).text);
  if (!ep_is_word(words[2], "coordinate"))
    return EP_FAIL(
        error,
        "%s, its banner: the matrix is in %s format, and only coordinate files hold edges; write it as a sparse matrix",
        d->name, ep_excerpt_of(words[2]).text);
  const bool pattern = ep_is_word(words[3], "pattern"),
             real = ep_is_word(words[3], "real") || ep_is_word(words[3], "double");
  if (!pattern && !real && !ep_is_word(words[3], "integer") && !ep_is_word(words[3], "unsigned-integer"))
    return EP_FAIL(error,
                   "%s, its banner: %s values are not supported; write the matrix with real, integer or pattern values",
                   d->name, ep_excerpt_of(words[3]).text);
  d->field_count = pattern ? 2 : 3;
  d->kinds[2] = real ? EP_FLOAT64 : ep_is_word(words[3], "integer") ? EP_INT64 : EP_UINT64;
  if (ep_is_word(words[4], "general"))
    d->symmetry = EP_GENERAL;
  else if (ep_is_word(words[4], "symmetric") || ep_is_word(words[4], "hermitian"))
    d->symmetry = EP_SYMMETRIC;
  else if (ep_is_word(words[4], "skew-symmetric"))
    d->symmetry = EP_SKEW;
  else
    return EP_FAIL(error, "%s, its banner: '%s' is not general, symmetric or skew-symmetric", d->name,
                   ep_excerpt_of(words[4]).text);
  return EP_OK;
}

static bool recognises(const ep_input *input, const ep_input_place *place) {
  ep_head head = ep_head_of(input);
  (void)place;
  return find_banner(&head);
}

static ep_status describe(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                          ep_dialect *d) {
  ep_error *error = input->device->error;
  (void)options, (void)schema, (void)find_banner(head);
  EP_TRY(read_banner(ep_take_line(head), d, error));
  ep_skip_comments(head);
  const uint64_t number = head->line;
  const ep_text line = ep_take_line(head);
  ep_text words[MOST_WORDS];
  uint64_t *sizes[] = {&d->matrix_rows, &d->matrix_columns, &d->matrix_entries};
  bool valid = split(line, words) == 3;
  for (int k = 0; valid && k < 3; k++) valid = ep_parse_plain_integer(words[k], sizes[k]) && !(*sizes[k] & EP_SIGN);
  if (!valid || (d->symmetry != EP_GENERAL && d->matrix_rows != d->matrix_columns))
    return EP_FAIL(error,
                   "%s, line %" PRIu64
                   ": '%s' is not the matrix's size: rows, columns and entries, square if it is symmetric",
                   d->name, number, ep_excerpt_of(line).text);
  if (ep_max(d->matrix_rows, d->matrix_columns) > EP_NONE)
    return EP_FAIL(error,
                   "%s, line %" PRIu64 ": the matrix has more than 4,294,967,295 rows or columns, which is the limit",
                   d->name, number);
  static const char *names[] = {"src", "dst", "value"};
  d->header = (ep_names){names, d->field_count};
  d->syntax = ep_plain_syntax(' ');
  d->has_indices = d->doubts.comments = true;
  ep_skip_comments(head);
  return EP_OK;
}

const ep_input_format ep_matrix_market_format = {.recognises = recognises, .describe = describe, EP_TEXT_SPLITS};
