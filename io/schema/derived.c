#include "io/schema/derived.h"

#include "kernels/parse/field.h"

#define THE_OPTION "--combine %s=%s(%s)"
#define ITS_PARTS(o) (o)->column, ep_rule_names[(o)->rule], (o)->source

static ep_status check_source(const ep_column_option *o, const ep_column_spec *source, ep_error *error) {
  if (ep_is_derived(source) || source->holds_ids)
    return EP_MISUSE(error, THE_OPTION ": '%s' %s; name another column", ITS_PARTS(o), o->source,
                     source->holds_ids ? "holds the edges' ids" : "is no column of the input");
  if (ep_may_take_rule(source, o->rule)) return EP_OK;
  return EP_MISUSE(error,
                   THE_OPTION " contradicts the snapshot, in which repeats have been merged into '%s' already; leave "
                              "it out, or ingest from the start without --from",
                   ITS_PARTS(o), o->source);
}

static ep_status add_column(ep_device *device, const ep_column_option *o, const ep_column_spec *source,
                            ep_schema *schema) {
  const ep_column_spec *old = schema->columns;
  EP_TRY(check_source(o, source, device->error));
  if (schema->column_count >= EP_MAX_FIELDS)
    return EP_FAIL(device->error,
                   THE_OPTION " would give the graph more than %d columns, which is the limit; pass --keep",
                   ITS_PARTS(o), EP_MAX_FIELDS);
  EP_TRY(EP_LASTING(device, schema->columns, schema->column_count + 1));
  memcpy(schema->columns, old, schema->column_count * sizeof *old);
  schema->columns[schema->column_count++] = (ep_column_spec){.name = o->column,
                                                             .source = o->source,
                                                             .rule = o->rule,
                                                             .has_own_rule = true,
                                                             .repeated = source->repeated,
                                                             .filled = source->filled};
  return EP_OK;
}

ep_status ep_derive_columns(ep_device *device, const ep_input_options *options, ep_schema *schema) {
  for (const ep_column_option *o = options->column_options; o < options->column_options + options->column_option_count;
       o++) {
    if (!o->source) continue;
    const ep_column_spec *column = ep_find_column(schema, o->column), *source = ep_find_column(schema, o->source);
    if (column && !(column->source && strcmp(column->source, o->source) == 0))
      return EP_MISUSE(device->error, THE_OPTION ": the graph has another column of that name; choose another",
                       ITS_PARTS(o));
    if (!column && source) EP_TRY(add_column(device, o, source, schema));
  }
  return ep_follow_sources(schema, device->error);
}

ep_status ep_follow_sources(ep_schema *schema, ep_error *error) {
  for (ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    if (!column->source) continue;
    const ep_column_spec *source = ep_find_column(schema, column->source);
    column->type = source->type;
    column->typed = source->typed;
    column->declared = source->declared;
    column->inherited = source->inherited;
    column->evidence = source->evidence | EP_NOT_UNCLEAR_DATE | EP_NOT_UNCLEAR_NUMBER; // the source is judged for both
    if (column->rule == EP_SUM && column->typed && !ep_is_summable(column->type.kind))
      return EP_MISUSE(error,
                       "--combine %s=sum(%s) needs numbers, but the column is %s; use another rule, or give '%s' a "
                       "numeric --type to have other values reported as bad rows",
                       column->name, source->name, ep_name_type(column->type).text, source->name);
  }
  return EP_OK;
}
