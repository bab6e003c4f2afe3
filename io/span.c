#include "io/span.h"

enum { DAY_SECONDS = 86400, MICROSECOND_DIGITS = 6 };

bool ep_parse_span(const char *text, ep_span *span) {
  static const char units[] = "dhms";
  static const uint64_t seconds[] = {DAY_SECONDS, 3600, 60, 1};
  ep_text digits = ep_text_of(text);
  const char *unit = digits.length ? strchr(units, text[digits.length - 1]) : NULL;
  *span = (ep_span){.unit_seconds = unit ? seconds[unit - units] : 0};
  digits.length -= unit != NULL;
  if (!ep_scan_number(digits, (ep_marks){'.', '_'}, &span->number) || span->number.negative) return false;
  span->value =
      ep_as_double(ep_number_to_float(&span->number, digits, EP_FLOAT64)) * (double)ep_max(span->unit_seconds, 1);
  return ep_as_bits(span->value) < EP_INFINITY && span->number.digits <= UINT64_MAX / ep_max(span->unit_seconds, 1);
}

// Rounded up, since a whole time is at or before watermark - span exactly if it is at or before the floor of that.
static uint64_t count_steps(const ep_span *span, ep_type type) {
  ep_number number = span->number;
  uint64_t steps;
  bool rounded;
  number.digits *= ep_max(span->unit_seconds, 1);
  if (!ep_scale_number(&number, type.kind == EP_TIMESTAMP ? MICROSECOND_DIGITS : type.scale, &steps, &rounded) ||
      steps == UINT64_MAX)
    return UINT64_MAX;
  return type.kind == EP_DATE ? (steps + rounded - 1) / DAY_SECONDS + 1 : steps + rounded;
}

bool ep_find_lifetime(const ep_schema *schema, ep_lifetime *life) {
  const ep_column_spec *column = ep_find_column(schema, schema->roles[EP_TIME]);
  ep_span span;
  *life = (ep_lifetime){.type.kind = EP_INT64, .span = 1};
  if (column) life->column = (uint32_t)(column - schema->columns);
  if (!column || column->type.kind == EP_BOOL || column->type.kind == EP_STRING) return false;
  life->type = column->type;
  if (ep_parse_span(schema->expire, &span))
    life->span = ep_is_float(life->type.kind) ? ep_as_bits(span.value) : count_steps(&span, life->type);
  return true;
}

ep_status ep_check_lifetime(const ep_schema *schema, ep_error *error) {
  const ep_column_spec *column = ep_find_column(schema, schema->roles[EP_TIME]);
  ep_span span;
  if (!ep_parse_span(schema->expire, &span) || !column || !column->typed) return EP_OK;
  const ep_kind kind = column->type.kind;
  const bool is_number = ep_is_summable(kind), is_moment = kind == EP_DATE || kind == EP_TIMESTAMP;
  if (span.unit_seconds ? is_moment : is_number) return EP_OK;
  return EP_MISUSE(error, "--expire %s doesn't suit the time column '%s', which is %s; %s", schema->expire,
                   column->name, ep_name_type(column->type).text,
                   is_number   ? "say what its numbers count with --time-unit, or give the span as a bare number"
                   : is_moment ? "give the span a unit, as in 7d, 12h, 30m or 45s"
                               : "it must hold numbers, dates or timestamps");
}
