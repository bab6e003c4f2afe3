#include "io/schema/span.h"

enum { DAY_SECONDS = 86400, WEEK_SECONDS = 7 * DAY_SECONDS, MICROSECOND_DIGITS = 6, LEAP_DAYS = 180, LEAP_SPANS = 100 };

bool ep_parse_span(const char *text, ep_span *span) {
  static const char units[] = "wdhms";
  static const uint64_t seconds[] = {WEEK_SECONDS, DAY_SECONDS, 3600, 60, 1};
  ep_text digits = ep_text_of(text);
  const char *unit = digits.length ? strchr(units, text[digits.length - 1]) : NULL;
  *span = (ep_span){.unit_seconds = unit ? seconds[unit - units] : 0};
  digits.length -= unit != NULL;
  if (!ep_scan_number(digits, (ep_marks){'.', '_'}, &span->number) || span->number.negative) return false;
  span->value =
      ep_as_double(ep_number_to_float(&span->number, digits, EP_FLOAT64)) * (double)ep_max(span->unit_seconds, 1);
  return ep_as_bits(span->value) < EP_INFINITY && span->number.digits <= UINT64_MAX / ep_max(span->unit_seconds, 1);
}

// In the type's own steps, or for floats as a double's bits.
static uint64_t count_steps(const ep_span *span, ep_type type, bool rounds_up) {
  ep_number number = span->number;
  uint64_t steps;
  bool rounded;
  if (ep_is_float(type.kind)) return ep_as_bits(span->value);
  number.digits *= ep_max(span->unit_seconds, 1);
  if (!ep_scale_number(&number, type.kind == EP_TIMESTAMP ? MICROSECOND_DIGITS : type.scale, &steps, &rounded) ||
      steps == UINT64_MAX)
    return UINT64_MAX;
  steps += rounded && rounds_up;
  return type.kind != EP_DATE ? steps : steps / DAY_SECONDS + (rounds_up && steps % DAY_SECONDS);
}

uint64_t ep_count_micros(const ep_span *span) {
  const ep_type micros = {.kind = EP_TIMESTAMP};
  const uint64_t whole = count_steps(span, micros, false);
  return whole == count_steps(span, micros, true) && whole <= INT64_MAX / 4 ? whole : 0;
}

static ep_span longest_leap(const ep_schema *schema) {
  ep_span leap;
  if (ep_parse_span(schema->max_leap, &leap) || !ep_parse_span(schema->expire, &leap)) return leap;
  if (!leap.unit_seconds) {
    leap.number.exponent += 2;
    leap.value *= LEAP_SPANS;
  } else if (leap.value < LEAP_DAYS * DAY_SECONDS) {
    leap = (ep_span){{.digits = LEAP_DAYS}, DAY_SECONDS, LEAP_DAYS * DAY_SECONDS};
  }
  return leap;
}

const char *ep_lasting_leap(const ep_schema *stored, const ep_schema *given) {
  return *stored->expire && longest_leap(given).value > longest_leap(stored).value ? stored->max_leap : given->max_leap;
}

ep_formatted ep_format_longest_leap(const ep_schema *schema) {
  const ep_span leap = longest_leap(schema);
  const uint64_t unit = leap.unit_seconds;
  ep_formatted s;
  s.length = (uint32_t)snprintf(s.text, sizeof s.text, "%.15g%s", leap.value / (double)ep_max(unit, 1),
                                unit == WEEK_SECONDS  ? "w"
                                : unit == DAY_SECONDS ? "d"
                                : unit == 3600        ? "h"
                                : unit == 60          ? "m"
                                : unit                ? "s"
                                                      : "");
  return s;
}

// The span is rounded up, since a whole time is at or before watermark - span exactly if it is at or before the floor
// of that. A whole difference passes the longest leap exactly if it passes its floor.
bool ep_find_lifetime(const ep_schema *schema, ep_lifetime *life) {
  const ep_column_spec *column = ep_time_column(schema);
  ep_span span;
  *life = (ep_lifetime){.type.kind = EP_INT64, .span = 1};
  if (column) life->column = (uint32_t)(column - schema->columns);
  if (!column || !ep_holds_times(column)) return false;
  life->type = column->type;
  if (!ep_parse_span(schema->expire, &span)) return true;
  const ep_span leap = longest_leap(schema);
  life->span = count_steps(&span, life->type, true);
  life->longest_leap = count_steps(&leap, life->type, false);
  return true;
}

ep_status ep_check_lifetime(const ep_schema *schema, ep_error *error) {
  const ep_column_spec *column = ep_time_column(schema);
  ep_span span;
  if (!ep_parse_span(schema->expire, &span) || !column || !column->typed) return EP_OK;
  const ep_kind kind = column->type.kind;
  const bool is_number = ep_is_summable(kind), is_moment = kind == EP_DATE || kind == EP_TIMESTAMP;
  if (span.unit_seconds ? is_moment : is_number) return EP_OK;
  return EP_MISUSE(error, "--expire %s doesn't suit the time column '%s', which is %s; %s", schema->expire,
                   column->name, ep_name_type(column->type).text,
                   is_number   ? "say what its numbers count with --time-unit, or give the span as a bare number"
                   : is_moment ? "give the span a unit, as in 7d, 12h, 30m or 45s"
                               : "it must hold numbers, dates or timestamps, so give it such a --type");
}
