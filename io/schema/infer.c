#include "io/schema/infer.h"

#include "io/schema/format.h"

static bool is_inferred(const ep_column_spec *column) {
  return !column->source && !column->declared && !column->inherited && !column->refused;
}
static bool has_unclear_dates(const ep_column_spec *column) {
  return !(column->evidence & EP_NOT_UNCLEAR_DATE);
}
static bool has_unclear_numbers(const ep_column_spec *column) {
  return !(column->evidence & EP_NOT_UNCLEAR_NUMBER);
}
static bool needs_numbers(const ep_column_spec *column) {
  return (column->rule == EP_SUM && column->has_own_rule) || column->numbers_only;
}

bool ep_is_unclear(const ep_column_spec *column) {
  return is_inferred(column) && !column->holds_ids && column->type.kind == EP_STRING &&
         (has_unclear_dates(column) || has_unclear_numbers(column));
}

void ep_refuse_column(ep_column_spec *column) {
  column->refused = column->typed = true;
  column->type.kind = column->expiring                                      ? column->expiring
                      : has_unclear_dates(column) && !needs_numbers(column) ? EP_TIMESTAMP
                                                                            : EP_FLOAT64;
}

void ep_infer_type(ep_column_spec *column) {
  static const ep_kind narrowest_first[] = {EP_BOOL, EP_INT64, EP_UINT64, EP_FLOAT64, EP_DATE, EP_TIMESTAMP, EP_STRING};
  if (is_inferred(column) && column->holds_ids && column->evidence & 1U << EP_INT64) column->type.kind = EP_STRING;
  if (!is_inferred(column) || column->holds_ids || !(column->evidence & EP_SAW_VALUE)) return;
  const ep_kind *kind = narrowest_first;
  while (column->evidence & 1U << *kind) kind++;
  column->type.kind = *kind;
  column->typed = true;
  if (column->expiring ? *kind == EP_STRING : needs_numbers(column) && !ep_is_summable(*kind)) ep_refuse_column(column);
}

void ep_start_inferring(ep_column_spec *column) {
  ep_kind *kind = &column->type.kind;
  if (!column->follows_inputs || *kind == EP_DECIMAL || *kind == EP_STRING) return;
  *kind = *kind == EP_FLOAT32 ? EP_FLOAT64 : *kind >= EP_INT8 && *kind < EP_INT64 ? EP_INT64 : *kind;
  const uint32_t widest = *kind == EP_BOOL                            ? EP_BOOL
                          : *kind == EP_DATE || *kind == EP_TIMESTAMP ? EP_TIMESTAMP
                                                                      : EP_FLOAT64;
  for (uint32_t other = EP_BOOL; other < EP_STRING; other++)
    if (other < *kind || other > widest) column->evidence |= 1U << other;
  column->evidence |= EP_SAW_VALUE | EP_NOT_UNCLEAR_DATE | EP_NOT_UNCLEAR_NUMBER;
  column->declared = column->follows_inputs = false;
}

ep_status ep_explain_refusal(const ep_column_spec *column, ep_error *error) {
  char as_text[EP_MAX_NAME_BYTES + 32] = "";
  if (!needs_numbers(column) && !column->expiring)
    snprintf(as_text, sizeof as_text, " or --type %s=string", EP_AS_ARGUMENT(column->name));
  if (has_unclear_numbers(column))
    return EP_MISUSE(error,
                     "a comma or a point in the column's numbers could be the decimal mark, or part thousands; pass "
                     "--decimal-mark , or --decimal-mark .%s",
                     as_text);
  if (column->expiring && !has_unclear_dates(column))
    return EP_MISUSE(
        error, "--expire needs a time in every row; correct it%s, or skip such rows with --type %s=%s --on-error skip",
        column->expiring == EP_TIMESTAMP ? ", pass --time-format or --time-unit" : "", EP_AS_ARGUMENT(column->name),
        ep_name_type((ep_type){.kind = column->expiring}).text);
  if (!needs_numbers(column))
    return EP_MISUSE(error,
                     "the column's dates start with a day or a month, and edgepack doesn't guess which; pass "
                     "--time-format, such as %%d/%%m/%%Y or %%m/%%d/%%Y%s%s",
                     *as_text ? "," : "", as_text);
  ep_describe(error, "%s needs numbers; correct the row, or skip such rows with a numeric --type and --on-error skip",
              column->numbers_only ? "a matrix" : "--combine sum");
  return column->numbers_only ? EP_FAILED : EP_USAGE;
}

const char *ep_sole_null_word(const ep_column_spec *column, ep_names null_words, bool *mixed) {
  static const char *const words[] = {EP_NULL_WORDS};
  const char *sole = NULL;
  uint32_t spellings = (column->evidence & EP_SAW_NULL) != 0;
  for (uint32_t k = 0; !column->typed && k < sizeof words / sizeof *words; k++) {
    if (!(column->evidence & (uint32_t)EP_SAW_FIRST_NULL_WORD << k)) continue;
    spellings++;
    if (ep_find_name(null_words, words[k]) < 0) sole = words[k];
  }
  *mixed = sole && spellings > 1;
  return *mixed ? NULL : sole;
}
