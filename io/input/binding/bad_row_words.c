#include "io/input/binding/bad_row_words.h"

#include <inttypes.h>

#include "io/input/text/advice.h"
#include "kernels/json/syntax.h"

#define SAY(member, ...) snprintf(bad->member, sizeof bad->member, __VA_ARGS__)

// A number that is no time in the column's unit may be one in a finer unit.
static void explain_epoch(const ep_schema *schema, const ep_notation *notation, const char *text, ep_bad_row *bad) {
  ep_reading reading = bad->field->reading;
  SAY(cause, "'%s' is outside the years 0000 to 9999 under --time-unit %s", text, schema->time_unit);
  for (int unit = ep_find_word(ep_time_units, schema->time_unit) + 1; ep_time_units[unit]; unit++) {
    uint64_t cell;
    reading.epoch_digits = (int8_t)(reading.epoch_digits - 3);
    if (!ep_parse_value(bad->offender.text, &reading, notation, &cell)) continue;
    SAY(cure, "in %s it is %s, so give all times in one unit, and name that, as with --time-unit %s",
        ep_time_units[unit], ep_format_cell(reading.type, cell).text, ep_time_units[unit]);
    return;
  }
}

static bool explain_lost_digits(const ep_column_spec *column, const ep_notation *notation, const char *text,
                                ep_bad_row *bad) {
  const ep_type_name type = ep_name_type(column->type);
  const ep_excerpt name = ep_shell_word(ep_text_of(bad->column));
  if (bad->field->untyped ||
      !ep_parse_roughly(bad->offender.text, &bad->field->reading, notation, &(uint64_t){0}, &bad->loses_digits))
    return bad->loses_digits = false;
  SAY(cause, "%s cannot hold all of '%s'", type.text, text);
  if ((column->rule == EP_SUM && (column->has_own_rule || column->inherited)) || column->expiring ||
      column->numbers_only)
    SAY(cure, "pass --type %s=%s to round it", name.text, type.text);
  else
    SAY(cure, "pass --type %s=string to keep every digit, or --type %s=%s to round it", name.text, name.text,
        type.text);
  return true;
}

typedef struct {
  char text[sizeof(ep_excerpt) + 16];
} id_flag;

static id_flag flag_for_string_ids(const ep_bad_row *bad) {
  id_flag flag = {"--ids string"};
  if (bad->field->is_edge_id) snprintf(flag.text, sizeof flag.text, "--type %s=string", EP_AS_ARGUMENT(bad->column));
  return flag;
}

static void explain_misfit(const ep_schema *schema, const ep_binding *binding, const char *text, ep_bad_row *bad) {
  const ep_type type = bad->field->reading.type;
  if (ep_holds_ids(bad->field)) {
    const bool is_float = ep_spelling_of_id(bad->offender.text, &(uint64_t){0}) >= EP_FLOAT_ID;
    SAY(cause, "the id '%s' is not a plainly written int64", text);
    SAY(cure, "%spass %s%s", is_float ? "write the ids as integers, or " : "", flag_for_string_ids(bad).text,
        is_float && !bad->field->is_edge_id ? " to make it another vertex than its integer" : "");
    return;
  }
  const ep_column_spec *column = &schema->columns[bad->field->column];
  if (bad->offender.is_text && !ep_may_be_read_as(bad->offender, &bad->field->reading) && !bad->field->untyped &&
      ep_parse_value(bad->offender.text, &bad->field->reading, &binding->notation, &(uint64_t){0})) {
    SAY(cause, "'%s' is a string, but the column is %s", text, ep_name_type(type).text);
    SAY(cure, "pass --type %s=%s to read it as one, or --type %s=string", EP_AS_ARGUMENT(bad->column),
        ep_name_type(type).text, EP_AS_ARGUMENT(bad->column));
    return;
  }
  if (explain_lost_digits(column, &binding->notation, text, bad)) return;
  if (bad->field->untyped)
    SAY(cause, "'%s' is the column's first value", text);
  else
    SAY(cause, "'%s' is not a value of type %s", text, ep_name_type(type).text);
  const uint32_t evidence = ep_gather_evidence(bad->offender, &binding->notation, 0);
  const bool is_time = type.kind == EP_DATE || type.kind == EP_TIMESTAMP, numeric = ep_is_summable(type.kind),
             fits_float = !(evidence & 1U << EP_FLOAT64), from_epoch = bad->field->reading.from_epoch;
  const char *wider = "string";
  if (numeric && fits_float)
    wider = type.kind < EP_INT64 && !(evidence & 1U << EP_INT64)     ? "int64"
            : type.kind <= EP_INT64 && !(evidence & 1U << EP_UINT64) ? "uint64"
                                                                     : "float64";
  if (type.kind == EP_DATE && !(evidence & 1U << EP_TIMESTAMP)) wider = "timestamp";
  const bool needs_string = strcmp(wider, "string") == 0;
  const char *other = "";
  if (needs_string) other = ", or pass --null with the word if it means no value";
  if (is_time && needs_string)
    other = fits_float             ? ", or check --time-unit"
            : *schema->time_format ? ", or check --time-format"
                                   : ", or pass --time-format";
  if (numeric && !fits_float && !(evidence & EP_NOT_UNCLEAR_NUMBER))
    other = binding->notation.marks.decimal == ',' ? ", or pass --decimal-mark ." : ", or pass --decimal-mark ,";
  if (strcmp(wider, "uint64") == 0) other = " (or float64, if any value is negative)";
  if (type.kind == EP_DECIMAL && fits_float) other = ", or a decimal with another scale";
  bad->fits_no_type =
      needs_string && !bad->field->untyped && (column->rule == EP_SUM || column->expiring || from_epoch);
  if (from_epoch && fits_float)
    explain_epoch(schema, &binding->notation, text, bad);
  else if (bad->fits_no_type)
    SAY(cure, "correct the row%s", other);
  else
    SAY(cure, "pass --type %s=%s%s", EP_AS_ARGUMENT(bad->column), wider, other);
}

// Quotes make text of a null word too, unless the column's type is named.
static void explain_odd_cell(const ep_dialect *d, const char *text, ep_bad_row *bad) {
  const ep_excerpt column = ep_shell_word(ep_text_of(bad->column));
  const char *type = d->looks[bad->position - 1] & EP_LOOKS_FRACTION ? "float64" : "int64";
  char as_null[2 * sizeof column + 64] = "";
  if (bad->offender.is_text && ep_looks_like_number(bad->offender.text)) {
    SAY(cause, "'%s' is a string, though most of the column's first values are numbers", text);
    SAY(cure, "pass --type %s=%s to read it as a number, or --type %s=string", column.text, type, column.text);
    return;
  }
  if (!bad->offender.text.length)
    snprintf(as_null, sizeof as_null, "--type %s=%s if it means no value, ", column.text, type);
  else if (bad->offender.quoted && !d->quotes_all)
    snprintf(as_null, sizeof as_null, "--null %s --type %s=%s if it means no value, ",
             ep_shell_word(bad->offender.text).text, column.text, type);
  else if (bad->offender.text.length < 40)
    snprintf(as_null, sizeof as_null, "--null %s if it means no value, ", ep_shell_word(bad->offender.text).text);
  SAY(cause, "'%s' is no number, though most of the column's first values are", text);
  SAY(cure, "pass %.500s--type %s=string if the column is text, or --type %s=%s --on-error skip to leave such rows out",
      as_null, column.text, column.text, type);
}

static void explain_id(const ep_dialect *d, ep_excerpt text, ep_bad_row *bad) {
  const bool of_edge = bad->field->is_edge_id;
  const id_flag as_text = flag_for_string_ids(bad);
  if (bad->fault == EP_FAULT_FLOAT_ID) {
    SAY(cause, "the id %s is a float, and not plainly a whole number that has kept all its digits", text.text);
    SAY(cure, "write the ids as integers or strings");
  } else if (bad->fault == EP_FAULT_ROUNDED_ID) {
    SAY(cause, "the id '%s' is a float%s", text.text,
        of_edge ? ", so it may have been rounded, or be spelled otherwise elsewhere"
                : " that has been rounded, so it may stand for several vertices");
    SAY(cure, "write the file again with its ids as integers or text, or pass %s to take them as they are",
        as_text.text);
  } else if (bad->fault == EP_FAULT_FOOTER) {
    SAY(cause, "among ids that are numbers, '%s' looks like part of a footer", text.text);
    SAY(cure, "remove the line, or pass %s if it is an id", as_text.text);
  } else if (bad->fault == EP_FAULT_PLACEHOLDER_ID) {
    SAY(cause, "among ids that are numbers, '%s' looks like a missing one", text.text);
    SAY(cure, "correct the row, or pass %s if it is an id", as_text.text);
  } else if (bad->fault == EP_FAULT_PADDED_ID) {
    SAY(cause, "the id '%s' has a space beside its digits, which may be an invisible one", text.text);
    SAY(cure, "remove the space, or pass %s to make it another %s than its integer", as_text.text,
        of_edge ? "edge" : "vertex");
  } else if (bad->fault == EP_FAULT_FORMATTED_ID) {
    SAY(cause, "among ids that are integers, '%s' looks like one that a spreadsheet has formatted", text.text);
    SAY(cure, "write it as plain digits, or pass %s to take it as it is", as_text.text);
  } else if (bad->fault == EP_FAULT_NO_ID && *text.text && !ep_is_exactly(bad->offender.text, "\\N")) {
    SAY(cause, "the id is '%s', which --null says means none", text.text);
    SAY(cure, "pass %s%s if it is an id",
        !of_edge && ep_parse_plain_integer(bad->offender.text, &(uint64_t){0}) ? "--ids int or " : "", as_text.text);
  } else if (bad->fault == EP_FAULT_NO_ID) {
    SAY(cause, "the id is %s",
        *text.text                              ? "\\N, which means none"
        : d->is_strict && !bad->offender.quoted ? "null"
                                                : "empty");
    if (d->is_debezium && !of_edge)
      SAY(cure, "if `before` holds only the table's key, name that with --edge-id, or set REPLICA IDENTITY FULL");
    const uint8_t doubled[] = {d->syntax.delimiter, d->syntax.delimiter};
    if (d->is_written_table && bad->position == 2 && !d->syntax.tail_length &&
        !(d->looks[1] & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)))
      SAY(cure, "pass --delimiter %s if that parts the fields", ep_shell_word((ep_text){doubled, 2}).text);
  } else {
    SAY(cause, "'%s' is not an index from %" PRIu64 " to %" PRId64, text.text, bad->field->first_index,
        (int64_t)(bad->field->first_index + bad->field->index_count - 1));
    if (!d->has_indices) SAY(cure, "use --ids auto");
  }
}

static void explain_field(const ep_dialect *d, const ep_schema *schema, const ep_binding *binding, ep_bad_row *bad) {
  const ep_excerpt text = ep_excerpt_of(bad->offender.text);
  if (bad->fault == EP_FAULT_ODD_CELL) {
    explain_odd_cell(d, text.text, bad);
  } else if (bad->fault == EP_FAULT_LIST) {
    SAY(cause, "'%s' is a list, which no column can hold", text.text);
    SAY(cure, "leave the column out by listing the others in --keep");
  } else if (bad->fault == EP_FAULT_UNAVAILABLE) {
    SAY(cause, "Debezium has left out this value, which the update didn't change");
    SAY(cure, "set REPLICA IDENTITY FULL on the table, or leave the column out by listing the others in --keep");
  } else if (bad->fault == EP_FAULT_KEY_TWICE) {
    SAY(cause, "the row has this key twice");
  } else if (bad->fault >= EP_FAULT_NO_ID && bad->fault <= EP_FAULT_INDEX) {
    explain_id(d, text, bad);
  } else if (bad->fault == EP_FAULT_UNNAMED) {
    SAY(cause, "'%s' stands in a column that the header doesn't name", text.text);
    SAY(cure, "name or drop it with --columns");
  } else if (bad->fault == EP_FAULT_OP) {
    SAY(cause, "'%s' is not an op", text.text);
    SAY(cure, "write insert, add, update, upsert, i, u, +, 1, delete, del, remove, d, - or -1, or rename the column "
              "with --columns");
  } else if (bad->fault == EP_FAULT_NO_TIME) {
    SAY(cause, "'%s' is no time, which an insert needs under %s", text.text,
        *schema->expire ? "--expire" : "--order time");
  } else if (bad->fault == EP_FAULT_NO_PERIOD) {
    SAY(cause, "'%s' is no time, which every event needs under --since and --until", text.text);
  } else if (bad->fault == EP_FAULT_DELETE) {
    SAY(cause, "--order time takes no deletes, since an older insert could bring the edge back");
    SAY(cure, "sort the input by time, and pass --order given");
  } else if (bad->fault == EP_FAULT_ENCODING) {
    SAY(cause, "'%s' is not UTF-8 text", text.text);
    if (d->is_text) SAY(cure, "name the file's encoding, such as --encoding windows-1252");
    if (d->is_json)
      SAY(cure, "remove any \\u0000 and half surrogate pairs, or name the file's encoding with --encoding");
    if (!d->is_text) SAY(cure, "store it as text, or leave the column out with --keep");
  } else if (bad->fault != EP_FAULT_LATE && bad->fault != EP_FAULT_LEAP) { // those take the watermark
    explain_misfit(schema, binding, text.text, bad);
  }
}

bool ep_leaves_out(const ep_dialect *d, const ep_binding *binding) {
  bool leaves_out = d->ignores_keys;
  for (uint32_t k = 0; k < binding->own_count; k++) leaves_out |= ep_is_left_out(&binding->fields[k]);
  return leaves_out;
}

ep_text ep_hide_left_out(const ep_dialect *d, const ep_binding *binding, ep_text row, ep_fault fault) {
  uint32_t k, length = 0;
  if (!ep_leaves_out(d, binding)) return row;
  if (fault && fault <= EP_FAULT_LATE_COMMENT) return (ep_text){row.at, 0};
  uint8_t *text = (uint8_t *)row.at;
  ep_cursor cursor = ep_line_cursor(row, d->syntax);
  for (k = 0; cursor.more && k < binding->own_count; k++) {
    const uint32_t start = cursor.at;
    const ep_field field = ep_next_field(&cursor);
    if (ep_is_left_out(&binding->fields[k]) && field.text.length) {
      text[length++] = '*';
      if (!cursor.more) continue;
      text[length++] = cursor.syntax.delimiter;
      memcpy(text + length, &cursor.syntax.tail, cursor.syntax.tail_length);
      length += cursor.syntax.tail_length;
    } else {
      memmove(text + length, text + start, cursor.at - start);
      length += cursor.at - start;
    }
  }
  // A repeated header is a fault even if its fields are too few or too many.
  return (ep_text){row.at, cursor.more || k < binding->own_count ? 0 : length};
}

void ep_explain_row(const ep_dialect *d, const ep_schema *schema, const ep_binding *binding, uint64_t line, ep_text row,
                    uint32_t fault, ep_bad_row *bad) {
  const char *on_quotes = ep_advise_on_quotes(row, d->syntax), *on_fields = ep_advise_on_fields(row, d->syntax);
  const uint8_t mark = !row.length ? 0 : ep_take_line(&(ep_head){.text = row.at, .size = row.length}).at[0];
  const bool is_bare_mark = row.length == 1;
  row = ep_hide_left_out(d, binding, row, (ep_fault)(fault & 0xFF));
  *bad = (ep_bad_row){
      .line = line, .row = row, .fault = (ep_fault)(fault & 0xFF), .column = "", .cure = "correct the row"};
  const uint32_t index = fault >> 8;
  char text[sizeof(ep_excerpt) + 2] = "the row";
  if (row.length) snprintf(text, sizeof text, "'%s'", ep_excerpt_of(row).text);
  switch (bad->fault) {
  case EP_FAULT_LONG_LINE:
    SAY(cause, "%s%s is longer than 4 MiB, which is the limit", row.length ? "the row " : "", text);
    return;
  case EP_FAULT_OPEN_QUOTE:
    SAY(cause, "a quote in %s is not closed before the input ends or the row reaches the limit of 4 MiB", text);
    SAY(cure, "correct the row, or pass %s", on_quotes);
    return;
  case EP_FAULT_SWALLOWED_ROWS:
    SAY(cause, "a quoted field in %s runs over lines that look like rows", text);
    SAY(cure, "pass --quote none if quotes are ordinary characters, or --quote '\"' if they do enclose fields");
    return;
  case EP_FAULT_CUT_OFF:
    SAY(cause, EP_CUT_OFF_CAUSE);
    SAY(cure, EP_CUT_OFF_CURE);
    return;
  case EP_FAULT_AFTER_QUOTE:
    SAY(cause, "text follows a closing quote in %s", text);
    SAY(cure, "double the quotes inside a quoted field, or pass %s", on_quotes);
    return;
  case EP_FAULT_FIELD_COUNT:
    SAY(cause, "%s has %u field(s), not %u", text, index, binding->own_count);
    if (on_fields)
      SAY(cure, "correct the row, or pass %s", on_fields);
    else if (d->doubts.backslashes && index < binding->own_count)
      SAY(cure, "correct the row, or pass --escape backslash if the line above ends in a backslash");
    return;
  case EP_FAULT_LATE_COMMENT:
    SAY(cause, "%s looks like a comment, which may stand only before the data", text);
    if (d->symmetry)
      SAY(cure, "remove the line");
    else if (is_bare_mark)
      SAY(cure, "pass --skip-lines %" PRIu64 " if the edges begin below it, or --comment '%c' to skip such lines", line,
          mark);
    else
      SAY(cure, "pass --comment '%c' to skip such lines, or --comment none if it is a row", mark);
    return;
  case EP_FAULT_COMMENT_OR_ROW:
    SAY(cause, "%s could be a comment or a row", text);
    SAY(cure, "pass --comment none if it is a row, or --comment '%c' to skip such lines", mark);
    return;
  case EP_FAULT_RULE_OR_ROW:
    SAY(cause, "%s could be a table's rule or a row", text);
    SAY(cure, "quote its first field if it is a row");
    return;
  case EP_FAULT_REPEATED_HEADER:
    SAY(cause, "%s looks like the start of another file", text);
    SAY(cure, "name the files one by one instead of joining them");
    return;
  case EP_FAULT_NO_JSON:
    SAY(cause, "%s is not a JSON object", text);
    if (ep_is_exactly(row, "null")) SAY(cure, "remove the line, or pass --debezium if it is a tombstone");
    return;
  case EP_FAULT_DEEP_JSON:
    SAY(cause, "%s is nested more than %d deep, which is the limit", text, EP_DEEPEST_JSON);
    SAY(cure, "remove the line");
    return;
  case EP_FAULT_HIDDEN_KEY:
    SAY(cause, "%s has an object where a kept column is a value, or a list round one", text);
    SAY(cure, "keep an object's members, as in --keep a.b; else leave the column out, or flatten it first");
    return;
  case EP_FAULT_NO_CHANGE:
    SAY(cause, "%s has neither the op c, r or u with an `after`, nor d with a `before`", text);
    return;
  case EP_FAULT_LACKING:
    SAY(cause, "this is an insert, and the input " EP_LACKING_CAUSE,
        ep_excerpt_of(ep_text_of(binding->names[index])).text);
    SAY(cure, "%s",
        binding->fields[index].role == EP_ROLE_VALUE ? EP_LACKING_CURE
                                                     : "if it is there under another name, pass --rename or --columns");
    return;
  default: break;
  }
  ep_cursor cursor = ep_line_cursor(row, d->syntax);
  for (uint32_t k = 0; k <= index && index < binding->own_count; k++) bad->offender = ep_next_field(&cursor);
  if (index >= binding->own_count) bad->offender = ep_bare_field(ep_constant_of(binding, index));
  bad->offender.is_text = bad->offender.quoted && d->is_strict;
  bad->field = &binding->fields[index];
  bad->column = binding->names[index];
  bad->position = index + 1;
  explain_field(d, schema, binding, bad);
}

void ep_describe_row(const ep_dialect *d, const ep_bad_row *bad, const char *advice, ep_error *error) {
  char column[400] = "";
  if (bad->field)
    snprintf(column, sizeof column, ", column %u (%s)", bad->position, ep_excerpt_of(ep_text_of(bad->column)).text);
  ep_describe(error, "%s, %s %" PRIu64 "%s: %s; %s", d->name, d->row_word, bad->line, column, bad->cause, advice);
}

void ep_put_rejected(FILE *out, const ep_dialect *d, const ep_bad_row *bad) {
  ep_put_inert(out, ep_text_of(d->name));
  fprintf(out, ",%" PRIu64 ",", bad->line);
  const ep_text cells[] = {ep_text_of(bad->column), ep_text_of(bad->cause), bad->row};
  for (int k = 0; k < 3; k++) {
    ep_put_inert(out, cells[k]);
    putc(k < 2 ? ',' : '\n', out);
  }
}
