#include "io/schema/period.h"

#include "io/schema/condition.h"

static ep_status place_bound(const ep_schema *schema, const char *flag, const char *text, ep_u128 *key,
                             ep_error *error) {
  const ep_column_spec *column = ep_time_column(schema);
  if (!text) return EP_OK;
  if (!column) return EP_MISUSE(error, "--%s needs a time column; name it with --time, and in any --keep", flag);
  if (!column->typed) return EP_OK;
  const ep_type_name type = ep_name_type(column->type);
  if (!ep_holds_times(column))
    return EP_MISUSE(error,
                     "--%s needs numbers, dates or timestamps, but '%s' is %s; pass --time-format, or give it such a "
                     "--type to have other values named as bad rows",
                     flag, column->name, type.text);
  if (ep_place_least(schema, column, ep_text_of(text), key)) return EP_OK;
  return EP_MISUSE(
      error, "--%s %s doesn't suit the time column '%s', which is %s; %s", flag, text, column->name, type.text,
      ep_is_summable(column->type.kind) ? "give a number, or say what the column counts with --time-unit"
                                        : "give a date or a timestamp, such as 2024-01-31 or 2024-01-31T12:00Z");
}

ep_status ep_find_period(const ep_schema *schema, const ep_input_options *o, ep_period *period, ep_error *error) {
  *period = (ep_period){0, ~(ep_u128)0};
  EP_TRY(place_bound(schema, "since", o->since, &period->since, error));
  EP_TRY(place_bound(schema, "until", o->until, &period->until, error));
  if (period->since < period->until || !o->since) return EP_OK;
  return EP_MISUSE(error, "no time is at or after --since %s and before --until %s; give an earlier --since", o->since,
                   o->until);
}
