#include "io/schema/condition.h"

#include <stdio.h>

#include "io/schema/rules.h"

enum { ANY_ORDER = EP_IS_LESS | EP_IS_EQUAL | EP_IS_GREATER };

static const char *after_blanks(const char *text) {
  return text + strspn(text, " \t");
}

// Whether `words`, with any blanks between them and in any letter case, are all of the text.
static bool is_phrase(const char *text, const char *const *words) {
  for (; *words; words++) {
    text = after_blanks(text);
    const ep_text word = {(const uint8_t *)text, (uint32_t)strcspn(text, " \t")};
    if (!ep_is_word(word, *words)) return false;
    text += word.length;
  }
  return !*after_blanks(text);
}

// Reads what follows a column's name. `value` is NULL after a test for null.
static bool read_operator(const char *text, uint32_t *accepted, const char **value) {
  static const struct {
    const char *symbol;
    uint32_t accepted;
  } operators[] = {{"<=", EP_IS_LESS | EP_IS_EQUAL},
                   {">=", EP_IS_GREATER | EP_IS_EQUAL},
                   {"!=", EP_IS_LESS | EP_IS_GREATER | EP_IS_NAN},
                   {"<>", EP_IS_LESS | EP_IS_GREATER | EP_IS_NAN},
                   {"==", EP_IS_EQUAL},
                   {"=", EP_IS_EQUAL},
                   {"<", EP_IS_LESS},
                   {">", EP_IS_GREATER}};
  const char *start = after_blanks(text);
  *value = NULL;
  for (size_t k = 0; k < sizeof operators / sizeof *operators; k++) {
    if (strncmp(start, operators[k].symbol, strlen(operators[k].symbol)) != 0) continue;
    *accepted = operators[k].accepted;
    *value = after_blanks(start + strlen(operators[k].symbol));
    return true;
  }
  const bool is_null = is_phrase(text, (const char *[]){"is", "null", NULL});
  *accepted = is_null ? EP_IS_NULL : ANY_ORDER | EP_IS_NAN;
  return start > text && (is_null || is_phrase(text, (const char *[]){"is", "not", "null", NULL}));
}

// The value lies at `floor`, or just above it. It may be beyond what a cell holds.
static void place_integer(ep_condition *c, __int128 floor, bool exact) {
  const __int128 key = floor + (c->kind == EP_UINT64 ? 0 : (__int128)EP_SIGN) + 1;
  c->last_equal = key < 0 ? 0 : (ep_u128)key;
  c->first_equal = c->last_equal + !exact;
}

static bool place_number(ep_condition *c, ep_type type, ep_text text) {
  ep_number number = {0};
  uint64_t cell = 0, magnitude = 0;
  bool rounded = false;
  const bool finite = ep_scan_number(text, (ep_marks){'.', 0}, &number);
  if (!finite && !ep_parse_float_word(text, &cell)) return false;
  if (cell == EP_NAN) {
    c->accepted = c->accepted & EP_IS_NAN ? ANY_ORDER | EP_IS_NAN : 0;
  } else if (ep_is_float(type.kind)) {
    if (finite) cell = ep_number_to_float(&number, text, type.kind);
    const bool zero = (cell & ~EP_SIGN) == 0;
    c->first_equal = (ep_u128)ep_order_key(type.kind, zero ? EP_SIGN : cell, NULL) + 1;
    c->last_equal = c->first_equal + zero;
  } else {
    const bool fits = finite && ep_scale_number(&number, type.scale, &magnitude, &rounded);
    const __int128 size = fits ? (__int128)magnitude : (__int128)1 << 65;
    place_integer(c, text.at[0] == '-' ? -size - rounded : size, !rounded);
  }
  return true;
}

static bool place_value(ep_condition *c, const ep_schema *schema, const ep_column_spec *column, ep_text text) {
  ep_notation notation = {.marks = {'.', 0}};
  ep_reading reading = ep_column_reading(schema, column);
  uint64_t cell = 0;
  if (ep_is_summable(c->kind)) return place_number(c, column->type, text);
  if (!ep_puts_day_after_year(schema->time_format))
    snprintf(notation.time_format, sizeof notation.time_format, "%s", schema->time_format);
  reading.declared = true;
  if (c->kind == EP_DATE) reading.type.kind = EP_TIMESTAMP;
  if (!ep_parse_value(text, &reading, &notation, &cell)) return false;
  const int64_t unit = c->kind == EP_DATE ? EP_DAY_MICROS : 1, rest = ((int64_t)cell % unit + unit) % unit;
  place_integer(c, ((int64_t)cell - rest) / unit, rest == 0);
  return true;
}

bool ep_place_least(const ep_schema *schema, const ep_column_spec *column, ep_text text, ep_u128 *key) {
  ep_condition c = {.accepted = EP_IS_EQUAL, .kind = column->type.kind};
  if (!text.length || !place_value(&c, schema, column, text)) return false;
  *key = c.first_equal;
  return c.accepted; // NaN has no place
}

// Blanks around a value don't count, unless they are inside quotes of either kind.
static ep_text unwrap(const char *value) {
  ep_text text = ep_text_of(value);
  while (text.length && ep_is_blank(text.at[text.length - 1], ' ')) text.length--;
  const bool quoted =
      text.length >= 2 && (value[0] == '"' || value[0] == '\'') && text.at[text.length - 1] == text.at[0];
  return quoted ? (ep_text){text.at + 1, text.length - 2} : text;
}

// Any text is a string, so an unquoted one that looks like a slip must not be taken at its word.
static bool looks_like_a_slip(const char *value) {
  if (!*value || strchr("<>=", *value) || is_phrase(value, (const char *[]){"null", NULL})) return true;
  const char *mark = strpbrk(value, "&|,;");
  if (mark && (strpbrk(mark, "<>=") || strstr(mark, "&&") || strstr(mark, "||") || strcasestr(mark, " is ")))
    return true;
  const char *joined = strcasestr(value, " and ") ? strcasestr(value, " and ") : strcasestr(value, " or ");
  return joined && (strpbrk(joined, "<>=") || strcasestr(joined, " is "));
}

static ep_status explain_syntax(ep_device *device, const ep_schema *schema, const char *flag, const char *text) {
  const char *name, *test = strstr(text, " is ");
  ep_column_spec *column;
  int length = (int)(test ? (size_t)(test - text) : strcspn(text, "<>=!"));
  while (length && text[length - 1] == ' ') length--;
  EP_TRY(ep_lasting_text(device, &name, "%.*s", length, text));
  if (text[length]) EP_TRY(ep_require_column(schema, flag, name, &column, device->error));
  return EP_MISUSE(device->error,
                   "%s takes COL OP VALUE, with OP one of = != < <= > >=, or COL is [not] null; not '%s'", flag, text);
}

ep_status ep_parse_condition(ep_device *device, const ep_schema *schema, const char *flag, const char *text,
                             ep_condition *c) {
  const ep_column_spec *column = NULL;
  const char *value = NULL;
  text = after_blanks(text);
  // A name may hold any character, so the longest one that an operator follows is meant.
  for (const ep_column_spec *s = schema->columns; s < schema->columns + schema->column_count; s++) {
    const size_t length = strlen(s->name),
                 quotes = text[0] == '"' && strncmp(text + 1, s->name, length) == 0 && text[length + 1] == '"' ? 2 : 0;
    const char *its_value;
    uint32_t accepted;
    if ((column && strlen(column->name) > length) || (!quotes && strncmp(text, s->name, length) != 0) ||
        !read_operator(text + length + quotes, &accepted, &its_value))
      continue;
    column = s;
    value = its_value;
    *c = (ep_condition){.column = (uint32_t)(s - schema->columns), .accepted = accepted, .kind = s->type.kind};
  }
  if (!column) return explain_syntax(device, schema, flag, text);
  if (!value || !column->typed) return EP_OK;
  const ep_text literal = unwrap(value);
  c->text = literal.at;
  c->length = literal.length;
  const bool quoted = literal.at != (const uint8_t *)value && !memchr(literal.at, value[0], literal.length);
  if (c->kind == EP_STRING && !quoted && looks_like_a_slip(value))
    return EP_MISUSE(device->error,
                     "%s %s: if '%s' is the value, put it in quotes; else give one %s for each condition, "
                     "and test for null with `is null`",
                     flag, text, value, flag);
  if (c->kind == EP_STRING || place_value(c, schema, column, literal)) return EP_OK;
  return EP_MISUSE(device->error,
                   "%s %s: '%s' cannot be compared with %s; give one %s for each condition, and test for "
                   "null with `is null`",
                   flag, text, value, ep_name_type(column->type).text, flag);
}

bool ep_may_match(const ep_condition *c, const ep_stats *stats) {
  uint32_t possible = (stats->nulls ? EP_IS_NULL : 0) | (stats->nans ? EP_IS_NAN : 0);
  if (stats->count > stats->nans) {
    // A string's bounds are only its first bytes, so one that equals the value's says nothing.
    const bool prefixes = c->kind == EP_STRING;
    const ep_u128 prefix = (ep_u128)(prefixes ? ep_order_key(EP_STRING, ep_string_cell(0, c->length), c->text) : 0) + 1;
    const ep_u128 min = (ep_u128)stats->min + 1, max = (ep_u128)stats->max + 1,
                  first = prefixes ? prefix : c->first_equal, last = prefixes ? prefix : c->last_equal;
    if (min < first + prefixes) possible |= EP_IS_LESS;
    if (max + prefixes > last) possible |= EP_IS_GREATER;
    if (min <= last && max >= first && first <= last) possible |= EP_IS_EQUAL;
  }
  return possible & c->accepted;
}
