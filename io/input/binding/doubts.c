#include "io/input/binding/doubts.h"

#include <inttypes.h>

#include "io/input/binding/shapes.h"
#include "io/input/text/advice.h"
#include "io/input/text/sample.h"

enum { ROWS_OF_A_PATTERN = 3 };

static void record_mark(const ep_dialect *d, uint8_t mark, bool parts_thousands, ep_schema *schema) {
  schema->decimal_mark = mark;
  schema->marked_delimiter = d->syntax.delimiter;
  schema->parts_thousands = parts_thousands;
}

static bool may_store_numbers(const ep_schema *schema, const ep_field_plan *field) {
  if (field->role != EP_ROLE_VALUE) return false;
  const ep_column_spec *column = &schema->columns[field->column];
  return column->type.kind != EP_STRING || !(column->declared || column->inherited);
}

// The first field, of those whose first rows are mostly numbers, that shows this mark and only this; or -1.
static int find_mark(const ep_dialect *d, const ep_schema *schema, const ep_binding *binding, ep_looks mark,
                     bool only_stored) {
  for (int k = 0; k < (int)binding->own_count; k++)
    if (d->looks[k] & mark && d->looks[k] & EP_LOOKS_MOSTLY_NUMBERS &&
        (only_stored ? may_store_numbers(schema, &binding->fields[k]) : binding->fields[k].role > EP_ROLE_OP))
      return k;
  return -1;
}

static ep_status check_known_mark(const ep_dialect *d, const ep_schema *schema, const ep_binding *binding,
                                  ep_error *error) {
  const bool commas = schema->decimal_mark == ',';
  const int other = find_mark(d, schema, binding, commas ? EP_LOOKS_POINT : EP_LOOKS_COMMA, true);
  if (other < 0) return EP_OK;
  return EP_MISUSE(error,
                   "%s, column %d (%s): its numbers have decimal %s, but earlier inputs were read with decimal %s; if "
                   "both are right, ingest this file in a run of its own with --decimal-mark %c",
                   d->name, other + 1, ep_excerpt_of(ep_text_of(binding->names[other])).text,
                   commas ? "points" : "commas", commas ? "commas" : "points", commas ? '.' : ',');
}

// Semicolons are what spreadsheets write where the comma is the decimal mark.
static void judge_first_numbers(const ep_dialect *d, ep_schema *schema, ep_binding *binding) {
  const bool commas = find_mark(d, schema, binding, EP_LOOKS_COMMA, false) >= 0;
  if (commas && find_mark(d, schema, binding, EP_LOOKS_POINT, false) < 0)
    record_mark(d, ',', true, schema);
  else if (!commas && find_mark(d, schema, binding, EP_LOOKS_POINT, true) >= 0)
    record_mark(d, '.', false, schema);
  else
    for (uint32_t k = 0; k < binding->own_count; k++)
      if (may_store_numbers(schema, &binding->fields[k])) binding->looks[k].looks |= EP_MAY_PART_THOUSANDS;
}

static bool knows_mark(const ep_dialect *d, const ep_schema *schema) {
  return schema->decimal_mark && d->syntax.delimiter == schema->marked_delimiter;
}

ep_status ep_choose_marks(const ep_dialect *d, const ep_input_options *options, ep_schema *schema, ep_binding *binding,
                          ep_error *error) {
  ep_marks *marks = &binding->notation.marks;
  *marks = (ep_marks){'.', 0};
  if (!d->is_written_table) return EP_OK;
  if (options->decimal_mark)
    record_mark(d, options->decimal_mark, true, schema);
  else if (knows_mark(d, schema))
    EP_TRY(check_known_mark(d, schema, binding, error));
  else if (d->syntax.delimiter == ';')
    judge_first_numbers(d, schema, binding);
  if (knows_mark(d, schema) && schema->parts_thousands)
    *marks = (ep_marks){schema->decimal_mark, schema->decimal_mark == ',' ? '.' : ','};
  return EP_OK;
}

static ep_status doubt_brackets(ep_device *device, const ep_dialect *d, const ep_binding *binding) {
  ep_first_rows rows;
  ep_looks any = 0;
  for (uint32_t k = 0; k < d->field_count; k++) any |= d->looks[k];
  if (!(any & EP_LOOKS_TEXT)) return EP_OK;
  EP_TRY(ep_take_first_rows(device, d, &rows));
  const int k = ep_find_cut_bracket(&rows);
  if (k < 0 || binding->fields[k].role == EP_ROLE_DROPPED) return EP_OK;
  return EP_MISUSE(
      device->error,
      "%s, column %d: in each of the first rows the delimiter cuts through brackets, as after '%s'; write each "
      "value as a field of its own, %sor name the pieces with --columns to keep them as they are",
      d->name, k + 1, ep_excerpt_of(ep_field_at(&rows, 0, (uint32_t)k).text).text,
      binding->fields[k].role == EP_ROLE_VALUE ? "drop them with --keep '', " : "");
}

// An export has the prefixes already.
static ep_status doubt_prefixes(ep_device *device, const ep_dialect *d, const ep_schema *schema,
                                const ep_binding *binding) {
  ep_first_rows rows;
  EP_TRY(ep_take_first_rows(device, d, &rows));
  for (uint32_t k = 0; k < 2 * rows.rows; k++) {
    const ep_text id = ep_field_at(&rows, k / 2, (uint32_t)binding->roles[k % 2]).text,
                  prefix = ep_text_of(schema->prefixes[k % 2]);
    if (id.length < prefix.length || memcmp(id.at, prefix.at, prefix.length) != 0) return EP_OK;
  }
  if (!rows.rows) return EP_OK;
  return EP_MISUSE(
      device->error,
      "%s: its first ids start with the graph's prefixes already; pass --src-prefix '' --dst-prefix '' to take "
      "them as they are, or give the prefixes again to add them",
      d->name);
}

static bool has_integer_ends(const ep_first_rows *rows, uint32_t row, const ep_binding *binding) {
  return ep_integer_at(rows, row, (uint32_t)binding->roles[EP_SRC], &(int64_t){0}) &&
         ep_integer_at(rows, row, (uint32_t)binding->roles[EP_DST], &(int64_t){0});
}

// Types, units or descriptions below the names: a row of nothing but words, above ids that are all integers.
static ep_status doubt_second_header(ep_device *device, const ep_dialect *d, const ep_binding *binding) {
  const ep_looks both = d->looks[binding->roles[EP_SRC]] & d->looks[binding->roles[EP_DST]];
  ep_first_rows rows;
  if (!(both & EP_LOOKS_TEXT) || !(both & EP_LOOKS_MOSTLY_INTEGERS)) return EP_OK;
  EP_TRY(ep_take_first_rows(device, d, &rows));
  if (rows.rows <= ROWS_OF_A_PATTERN) return EP_OK;
  for (uint32_t k = 0; k < rows.columns; k++) {
    const ep_field field = ep_field_at(&rows, 0, k);
    if (ep_looks_of(field, (ep_names){0}) & EP_LOOKS_TYPED || (k == 0 && ep_is_comment(&d->data, field.text)))
      return EP_OK;
  }
  for (uint32_t row = 1; row < rows.rows; row++)
    if (!has_integer_ends(&rows, row, binding)) return EP_OK;
  char names[sizeof(ep_excerpt)] = "";
  size_t length = 0;
  for (uint32_t k = 0; k < rows.columns && length < sizeof names; k++)
    length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", k ? "," : "", binding->names[k]);
  return EP_MISUSE(device->error,
                   "%s, line %" PRIu64 ": above ids that are numbers, this row of words looks like more of the header; "
                   "remove it, pass --skip-lines %" PRIu64 " --columns%c%s to read from below it, or pass --ids string "
                   "if it is an edge",
                   d->name, rows.first_line, rows.first_line, *names == '-' ? '=' : ' ',
                   length < sizeof names / 2 ? EP_AS_ARGUMENT(names) : "NAMES");
}

// Digits with leading zeros are codes, such as postal ones. Sums, expiry and matrices refuse text in their own words.
static bool must_stay_numbers(const ep_schema *schema, const ep_column_spec *column, ep_looks looks) {
  return (looks & (EP_LOOKS_MOSTLY_NUMBERS | EP_LOOKS_LEADING_ZERO)) == EP_LOOKS_MOSTLY_NUMBERS && !column->declared &&
         !column->inherited && !column->expiring && !(column->rule == EP_SUM && column->has_own_rule) &&
         (!column->typed || ep_is_summable(column->type.kind)) &&
         !(*schema->time_format && column == ep_time_column(schema));
}

ep_status ep_doubt_fields(ep_device *device, const ep_dialect *d, const ep_input_options *options, ep_schema *schema,
                          const ep_binding *binding) {
  if (!d->is_written_table && !d->is_json) return EP_OK;
  for (uint32_t k = 0; k < binding->own_count; k++) {
    const ep_field_plan *field = &binding->fields[k];
    if (field->role == EP_ROLE_VALUE && must_stay_numbers(schema, &schema->columns[field->column], d->looks[k]))
      schema->columns[field->column].mostly_numbers = true;
    if (field->role != EP_ROLE_DROPPED && !options->has_quote &&
        (d->looks[k] & (EP_LOOKS_TEXT | EP_LOOKS_NO_APOSTROPHES)) == EP_LOOKS_TEXT)
      return EP_MISUSE(device->error, "%s, column %u (%s): in the first rows, each value " EP_APOSTROPHES_ADVICE,
                       d->name, k + 1, ep_excerpt_of(ep_text_of(binding->names[k])).text);
  }
  if (d->is_json || binding->is_list || !ep_has_own_ends(binding)) return EP_OK;
  if (d->header.count && schema->ids == EP_IDS_AUTO) EP_TRY(doubt_second_header(device, d, binding));
  if (ep_has_prefixes(schema) && !options->prefixes[EP_SRC] && !options->prefixes[EP_DST])
    EP_TRY(doubt_prefixes(device, d, schema, binding));
  return d->header.count || options->columns.count || !schema->guesses_ends ? EP_OK
                                                                            : doubt_brackets(device, d, binding);
}

// A suspicion that has been cleared costs no more passes.
uint32_t ep_choose_suspects(const ep_survey *survey, uint64_t sightings, ep_binding *binding) {
  bool has_lone_backslash = false;
  uint32_t count = 0;
  for (uint32_t k = 0; k < binding->own_count; k++)
    has_lone_backslash |= binding->looks[k].looks & EP_HAS_LONE_BACKSLASH;
  for (uint32_t k = 0; k < binding->own_count; k++) {
    ep_field_looks *f = &binding->looks[k];
    f->looks &= ~(uint64_t)(EP_MAY_HAVE_ESCAPES | (ep_stays_constant(f) ? 0 : EP_MAY_BE_CONSTANT) |
                            (ep_keeps_counting(f, survey) ? 0 : EP_MAY_COUNT_ROWS));
    if (sightings & EP_SAW_BACKSLASH && !has_lone_backslash && binding->fields[k].role != EP_ROLE_DROPPED)
      f->looks |= EP_MAY_HAVE_ESCAPES;
    if (f->looks & (EP_MAY_PART_THOUSANDS | EP_MAY_HAVE_ESCAPES | EP_MAY_BE_CONSTANT | EP_MAY_COUNT_ROWS) ||
        (f->looks & (EP_MAY_BE_OPS | EP_HAS_NO_OP)) == EP_MAY_BE_OPS)
      count = k + 1;
  }
  return count;
}

static ep_status judge_backslashes(const ep_dialect *d, const ep_binding *binding, ep_error *error) {
  uint32_t first = 0;
  if (!d->doubts.backslashes) return EP_OK;
  for (uint32_t k = 0; k < binding->own_count; k++) {
    if (binding->looks[k].looks & EP_HAS_LONE_BACKSLASH) return EP_OK;
    if (binding->looks[k].inverted_line > binding->looks[first].inverted_line) first = k;
  }
  if (!binding->looks[first].inverted_line) return EP_OK;
  return EP_MISUSE(error,
                   "%s, line %" PRIu64
                   ", column %u (%s): this backslash and all others in the file read as escapes, such as \\t or "
                   "\\\\; pass --escape backslash%s if a database wrote it, or --escape none if they are part of the "
                   "text",
                   d->name, ~binding->looks[first].inverted_line, first + 1,
                   ep_excerpt_of(ep_text_of(binding->names[first])).text, d->has_quotes ? "" : " --quote none");
}

// A sparse column of single letters is more likely a flag or a grade.
static ep_status judge_ops(const ep_dialect *d, const ep_binding *binding, const ep_schema *stored, ep_error *error) {
  for (uint32_t k = 0; k < binding->field_count; k++) {
    const uint64_t looks = binding->looks[k].looks;
    if (looks & EP_HAS_NO_OP || !(looks & EP_HAS_OP_WORD || (looks & EP_HAS_OP_LETTER && !(looks & EP_HAS_NULL))))
      continue;
    const ep_excerpt name = ep_excerpt_of(ep_text_of(binding->names[k]));
    char flag[sizeof name.text];
    if (strcmp(name.text, binding->names[k]) == 0 && !strpbrk(name.text, " '\"-"))
      snprintf(flag, sizeof flag, "%s", name.text);
    else
      snprintf(flag, sizeof flag, "%u", k + 1);
    if (binding->is_list)
      return EP_MISUSE(error,
                       "%s, column %u (%s): it holds nothing but inserts and deletes, but is not the op column; pass "
                       "--vertex-op %s if a delete is to erase its vertex, or --vertex-op none if it is data",
                       d->name, k + 1, name.text, EP_AS_ARGUMENT(binding->names[k]));
    const bool is_stored = ep_find_column(stored, binding->names[k]);
    return EP_MISUSE(
        error,
        "%s, column %u (%s): it holds nothing but inserts and deletes, but is not the op column; pass --op "
        "%s%s%s",
        d->name, k + 1, name.text, is_stored ? "" : flag, is_stored ? "" : ", or --op ",
        is_stored ? "none if it is data, or else ingest from the start with it as the op" : "none if it is data");
  }
  return EP_OK;
}

static ep_status judge_points(const ep_dialect *d, const ep_binding *binding, ep_schema *schema, ep_error *error) {
  uint64_t inverted_line = 0;
  uint32_t first = 0;
  for (uint32_t k = 0; k < binding->own_count; k++) {
    const ep_field_looks *field = &binding->looks[k];
    if (!(field->looks & EP_MAY_PART_THOUSANDS) || binding->fields[k].reading.type.kind == EP_STRING) continue;
    if (field->looks & EP_HAS_DECIMAL_POINT) {
      record_mark(d, '.', false, schema);
      return EP_OK;
    }
    if (field->inverted_line > inverted_line) first = k;
    inverted_line = ep_max(inverted_line, field->inverted_line);
  }
  if (!inverted_line) return EP_OK;
  return EP_MISUSE(error,
                   "%s, line %" PRIu64 ", column %u (%s): among semicolons, this point and all others in the file's "
                   "numbers could be decimal marks, or part thousands; pass --decimal-mark . or --decimal-mark ,",
                   d->name, ~inverted_line, first + 1, ep_excerpt_of(ep_text_of(binding->names[first])).text);
}

ep_status ep_judge_suspects(const ep_dialect *dialect, const ep_binding *binding, const ep_schema *stored,
                            ep_schema *schema, ep_error *error) {
  EP_TRY(judge_ops(dialect, binding, stored, error));
  EP_TRY(judge_backslashes(dialect, binding, error));
  return judge_points(dialect, binding, schema, error);
}
