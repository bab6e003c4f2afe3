#include "io/schema/combine.h"

void ep_take_choices(const ep_input_options *options, ep_schema *schema) {
  if (options->order) schema->order = options->order;
  if (options->has_usual_rule) schema->usual_rule = options->usual_rule;
  schema->means_repeats |=
      options->order || options->has_usual_rule || options->count || options->parallel || options->roles[EP_EDGE_ID];
  for (uint64_t k = 0; k < options->column_option_count; k++)
    schema->means_repeats |= options->column_options[k].sets == EP_SETS_RULE;
}

// Text has no newest, so a time column of text is like any other.
static bool is_the_time(const ep_schema *schema, const ep_column_spec *column) {
  return strcmp(column->name, schema->roles[EP_TIME]) == 0 && (!column->typed || ep_holds_times(column));
}

static ep_rule suitable_rule(const ep_schema *schema, const ep_column_spec *column) {
  if (column->holds_ids) return EP_LAST;
  if (strcmp(column->name, schema->roles[EP_TIME]) == 0)
    return *schema->expire || (is_the_time(schema, column) && schema->order != EP_ORDER_GIVEN) ? EP_MAX : EP_LAST;
  return schema->parallel || (schema->usual_rule == EP_SUM && column->typed && !ep_is_summable(column->type.kind))
             ? EP_LAST
             : schema->usual_rule;
}

void ep_follow_type(const ep_schema *schema, ep_column_spec *column) {
  if (!column->has_own_rule) column->rule = suitable_rule(schema, column);
}

static ep_status check_change(const ep_column_spec *column, ep_rule rule, bool is_named, ep_error *error) {
  if (rule == column->rule || (ep_may_take_rule(column, rule) && column->rule != EP_COUNT)) return EP_OK;
  return EP_MISUSE(
      error,
      "--combine %s%s%s contradicts the snapshot, in which repeats have been merged into '%s' by the rule %s; leave "
      "it out, or ingest from the start without --from",
      is_named ? column->name : "", is_named ? "=" : "", ep_rule_names[rule], column->name,
      ep_rule_names[column->rule]);
}

ep_status ep_give_rule(ep_column_spec *column, ep_rule rule, ep_error *error) {
  EP_TRY(check_change(column, rule, true, error));
  column->rule = rule;
  column->has_own_rule = true;
  return EP_OK;
}

ep_status ep_renew_rules(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  for (ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    if (column->has_own_rule) continue;
    if (column == ep_time_column(schema)) {
      if (options->order || !is_the_time(schema, column)) ep_follow_type(schema, column);
    } else if (options->has_usual_rule || !column->changed) {
      EP_TRY(check_change(column, suitable_rule(schema, column), false, error));
      ep_follow_type(schema, column);
    }
  }
  return EP_OK;
}

const char *ep_hinders_time_order(const ep_schema *schema) {
  const ep_column_spec *time = ep_time_column(schema);
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].rule == EP_FIRST) return "takes no column with the rule first; leave one of the two out";
  if (!time && ep_rules_follow_order(schema))
    return "needs a time column; name it with --time from the graph's first input on, and in any --keep";
  if (time && time->has_own_rule && time->rule != EP_MAX && time->rule != EP_LAST)
    return "needs each edge's newest time, so the time column's rule must be max; leave one of the two out";
  return NULL;
}

ep_status ep_check_order(const ep_schema *schema, ep_error *error) {
  const char *hindrance = schema->order == EP_ORDER_TIME ? ep_hinders_time_order(schema) : NULL;
  return hindrance ? EP_MISUSE(error, "--order time %s", hindrance) : EP_OK;
}

bool ep_rules_follow_order(const ep_schema *schema) {
  if (schema->parallel) return false;
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++)
    if ((column->rule == EP_LAST || column->rule == EP_FIRST) && !is_the_time(schema, column)) return true;
  return false;
}

bool ep_rows_add_up(const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].rule == EP_SUM || schema->columns[c].rule == EP_COUNT) return true;
  return schema->parallel;
}
