#include "io/schema/rules.h"

#include "io/schema/combine.h"
#include "io/schema/derived.h"
#include "io/schema/span.h"
#include "io/schema/widen.h"

// Null words add to those that the schema has.
static ep_status take_notation(ep_device *device, const ep_input_options *options, ep_schema *schema) {
  const ep_names lists[] = {schema->null_words, options->null_words};
  ep_names *words = &schema->null_words;
  size_t bytes = 1;
  if (options->time_format) schema->time_format = options->time_format;
  EP_TRY(EP_LASTING(device, words->items, lists[0].count + lists[1].count));
  words->count = 0;
  for (int list = 0; list < 2; list++) {
    for (uint64_t k = 0; k < lists[list].count; k++) {
      if (ep_find_name(*words, lists[list].items[k]) >= 0) continue;
      bytes += strlen(words->items[words->count++] = lists[list].items[k]) + 1;
    }
  }
  return bytes < EP_NOTATION_BYTES
             ? EP_OK
             : EP_MISUSE(device->error, "the words of --null are longer than the limit of %d bytes together",
                         EP_NOTATION_BYTES - 3);
}

ep_status ep_require_column(const ep_schema *schema, const char *flag, const char *name, ep_column_spec **column,
                            ep_error *error) {
  *column = ep_find_column(schema, name);
  if (*column) return EP_OK;
  if (strcmp(name, schema->roles[EP_SRC]) == 0 || strcmp(name, schema->roles[EP_DST]) == 0)
    return EP_MISUSE(error, "%s: '%s' holds ids, not attributes; see --ids for ingest, and --only-src for export", flag,
                     name);
  char list[1024] = "none";
  size_t at = 0;
  for (uint32_t c = 0; c < schema->column_count && at < sizeof list; c++)
    at += (size_t)snprintf(list + at, sizeof list - at, "%s%s", c ? ", " : "",
                           ep_excerpt_of(ep_text_of(schema->columns[c].name)).text);
  return EP_MISUSE(error, "%s: there is no attribute column '%s'; the columns are %s", flag, name, list);
}

static ep_status check_sum(const ep_column_spec *column, ep_error *error) {
  if (column->rule != EP_SUM || !column->typed || ep_is_summable(column->type.kind)) return EP_OK;
  return EP_MISUSE(error,
                   "--combine %s=sum needs numbers, but the column is %s; use another rule, or give a numeric --type "
                   "to have other values reported as bad rows",
                   column->name, ep_name_type(column->type).text);
}

static void declare(ep_column_spec *column, ep_type type) {
  column->type = type;
  column->declared = column->typed = true;
  column->inherited = column->follows_inputs = false;
}

ep_status ep_follow_input(const ep_schema *schema, ep_column_spec *column, ep_type type, ep_error *error) {
  column->type = type;
  column->declared = column->typed = column->follows_inputs = true;
  if (!column->changed) ep_follow_type(schema, column);
  return check_sum(column, error);
}

static ep_status apply_time_unit(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  ep_column_spec *column = ep_time_column(schema);
  if (!column) return EP_MISUSE(error, "--time-unit needs a time column; name it with --time");
  schema->time_unit = options->time_unit;
  declare(column, (ep_type){.kind = EP_TIMESTAMP});
  return EP_OK;
}

// An edge's time is the newest of its inserts', so that is the rule of the time column.
static ep_status apply_expiry(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  ep_column_spec *column = ep_time_column(schema);
  ep_span span;
  if (!ep_parse_span(schema->expire, &span)) return EP_OK;
  if (!column) return EP_MISUSE(error, "--expire needs a time column; name it with --time, and in any --keep");
  for (uint64_t k = 0; k < options->column_option_count; k++) {
    const ep_column_option *o = &options->column_options[k];
    if (o->sets == EP_SETS_RULE && o->rule != EP_MAX && strcmp(o->column, column->name) == 0)
      return EP_MISUSE(error,
                       "--combine %s=%s contradicts --expire, under which an edge's time is its max; leave it out",
                       column->name, ep_rule_names[o->rule]);
  }
  column->rule = EP_MAX;
  column->expiring = span.unit_seconds ? EP_TIMESTAMP : EP_FLOAT64;
  return ep_check_lifetime(schema, error);
}

ep_status ep_require_named_columns(const ep_input_options *options, const ep_schema *schema, ep_error *error) {
  ep_column_spec *column;
  for (uint64_t k = 0; k < options->keep.count; k++)
    EP_TRY(ep_require_column(schema, "--keep", options->keep.items[k], &column, error));
  for (const ep_column_option *o = options->column_options; o < options->column_options + options->column_option_count;
       o++)
    if (o->sets == EP_SETS_RULE || ep_find_name(options->attributes, o->column) < 0)
      EP_TRY(ep_require_column(schema, ep_flag_of(o), o->source ? o->source : o->column, &column, error));
  return EP_OK;
}

static ep_status check_option(const ep_column_option *o, const ep_column_spec *column, ep_error *error) {
  if (o->sets == EP_SETS_TYPE && column->source)
    return EP_MISUSE(error, "--type %s: that column has the type of '%s'; name that one", column->name, column->source);
  if (column->holds_ids && o->sets == EP_SETS_RULE)
    return EP_MISUSE(error, "--combine %s: that column holds the edges' ids, which never change; leave it out",
                     column->name);
  if (column->holds_ids && o->sets == EP_SETS_TYPE && o->type.kind != EP_INT64 && o->type.kind != EP_STRING)
    return EP_MISUSE(error, "--type %s: that column holds the edges' ids; pass int64 or string", column->name);
  return EP_OK;
}

ep_status ep_set_up_columns(const ep_input_options *options, uint32_t first, ep_schema *schema, ep_error *error) {
  ep_column_spec *column;
  for (const ep_column_option *o = options->column_options; o < options->column_options + options->column_option_count;
       o++) {
    column = ep_find_column(schema, o->column);
    if (!column || column < schema->columns + first) continue;
    EP_TRY(check_option(o, column, error));
    const bool epoch = options->time_unit && strcmp(column->name, schema->roles[EP_TIME]) == 0;
    if (o->sets == EP_SETS_DICTIONARY)
      column->encoding = EP_DICTIONARY;
    else if (o->sets == EP_SETS_RULE && column->rule != EP_COUNT)
      EP_TRY(ep_give_rule(column, o->rule, error));
    else if (o->sets == EP_SETS_TYPE && (!(epoch || column->rule == EP_COUNT) || ep_same_type(o->type, column->type)))
      declare(column, o->type);
    else
      return EP_MISUSE(error, "%s for '%s' contradicts %s; leave one out", ep_flag_of(o), o->column,
                       epoch ? "--time-unit" : "--count");
  }
  for (column = schema->columns + first; column < schema->columns + schema->column_count; column++) {
    if (options->is_for_vertices && strcmp(column->name, "id") == 0)
      return EP_MISUSE(error,
                       "a vertex attribute cannot be named 'id', as an export names the ids; --rename it, or drop "
                       "it with --vertex-keep");
    for (int role = options->is_for_vertices ? EP_OP : EP_SRC; role <= EP_OP; role++)
      if (ep_is_word(ep_text_of(column->name), ep_role_names[role]) &&
          (role == EP_OP || strcmp(column->name, ep_role_names[role]) == 0))
        return EP_MISUSE(
            error,
            "an attribute column cannot be named '%s', since an export would give it that role; --rename it, or "
            "drop it with %s",
            column->name, options->is_for_vertices ? "--vertex-keep" : "--columns or --keep");
    ep_follow_type(schema, column);
    EP_TRY(check_sum(column, error));
  }
  EP_TRY(ep_check_order(schema, error));
  return apply_expiry(options, schema, error);
}

ep_status ep_set_up_derived_columns(ep_device *device, const ep_input_options *options, ep_schema *schema) {
  const uint32_t had = schema->column_count;
  EP_TRY(ep_derive_columns(device, options, schema));
  return had == schema->column_count ? EP_OK : ep_set_up_columns(options, had, schema, device->error);
}

ep_status ep_set_up_first_columns(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  if (options->time_unit) EP_TRY(apply_time_unit(options, schema, error));
  const ep_column_spec *count = options->count ? ep_find_column(schema, options->count) : NULL;
  if (options->count && !(count && count->rule == EP_COUNT)) { // a snapshot brings its own
    if (count)
      return EP_MISUSE(error, "--count %s: the input has a column of that name; choose another", options->count);
    schema->columns[schema->column_count++] = (ep_column_spec){.name = options->count,
                                                               .type.kind = EP_INT64,
                                                               .rule = EP_COUNT,
                                                               .has_own_rule = true,
                                                               .declared = true,
                                                               .typed = true};
  }
  return ep_set_up_columns(options, 0, schema, error);
}

static ep_status contradiction(ep_error *error, const char *flag, const char *value, const char *stored) {
  return EP_MISUSE(error, "%s %s contradicts the snapshot, %s; leave it out, or ingest from the start without --from",
                   flag, value, stored);
}

static ep_status inherit_column_option(const ep_column_option *o, ep_schema *schema, ep_error *error) {
  ep_column_spec *column = ep_find_column(schema, o->column);
  char stored[64];
  if (!column) return EP_OK;
  EP_TRY(check_option(o, column, error));
  if (o->sets == EP_SETS_DICTIONARY) {
    if (column->encoding == EP_PLAIN && column->typed)
      return contradiction(error, ep_flag_of(o), o->column, "which stores the column plain");
    column->encoding = EP_DICTIONARY;
  } else if (o->sets == EP_SETS_RULE) {
    return ep_give_rule(column, o->rule, error);
  } else {
    snprintf(stored, sizeof stored, "whose %s values that type cannot hold", ep_name_type(column->type).text);
    if (column->typed && !ep_same_type(column->type, o->type) &&
        (column->rule == EP_COUNT || !ep_may_widen(column->type, o->type)))
      return contradiction(error, ep_flag_of(o), o->column, stored);
    declare(column, o->type);
  }
  return EP_OK;
}

static ep_status inherit_columns(ep_device *device, const ep_input_options *options, ep_schema *schema) {
  ep_error *error = device->error;
  ep_column_spec *column;
  for (column = schema->columns; column < schema->columns + schema->column_count; column++) {
    column->inherited = column->typed && (schema->has_ids || !column->holds_ids);
    if (!column->typed && column->encoding == EP_PLAIN) column->encoding = EP_UNDECIDED;
    if (options->has_keep && !ep_is_derived(column) && !column->holds_ids &&
        ep_find_name(options->keep, column->name) < 0)
      return contradiction(error, "--keep without", column->name, "which has that column");
  }
  column = options->count ? ep_find_column(schema, options->count) : NULL;
  if (options->count && (!column || column->rule != EP_COUNT))
    return contradiction(error, "--count", options->count, "which has no such count");
  if (options->time_unit) {
    column = ep_time_column(schema);
    if ((*schema->time_unit && strcmp(schema->time_unit, options->time_unit) != 0) ||
        (column && column->typed && column->type.kind != EP_TIMESTAMP))
      return contradiction(error, "--time-unit", options->time_unit, "whose times were read another way");
    EP_TRY(apply_time_unit(options, schema, error));
  }
  for (uint64_t k = 0; k < options->column_option_count; k++)
    EP_TRY(inherit_column_option(&options->column_options[k], schema, error));
  EP_TRY(ep_set_up_derived_columns(device, options, schema));
  EP_TRY(ep_renew_rules(options, schema, error));
  for (uint32_t c = 0; c < schema->column_count; c++) EP_TRY(check_sum(&schema->columns[c], error));
  EP_TRY(ep_check_order(schema, error));
  return apply_expiry(options, schema, error);
}

// What to do with late events and leaps is tonight's choice, so unlike the span it may change.
static ep_status inherit_expiry(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  ep_span stored, given;
  const bool expires = ep_parse_span(schema->expire, &stored);
  if (options->expire && ep_parse_span(options->expire, &given)) {
    char rule[96] = "whose edges don't expire";
    if (expires) snprintf(rule, sizeof rule, "whose edges expire after %s", schema->expire);
    if (!schema->settled)
      schema->expire = options->expire;
    else if (!expires || stored.value != given.value || !stored.unit_seconds != !given.unit_seconds)
      return contradiction(error, "--expire", options->expire, rule);
  }
  if ((options->late || options->max_leap) && !*schema->expire)
    return EP_MISUSE(error, "--%s needs --expire", options->late ? "late" : "max-leap");
  if (options->max_leap) schema->max_leap = options->max_leap;
  if (ep_parse_span(schema->max_leap, &given) && ep_parse_span(schema->expire, &stored) &&
      !given.unit_seconds != !stored.unit_seconds)
    return EP_MISUSE(error, "--max-leap %s doesn't suit --expire %s; give both with a unit, or both as bare numbers",
                     schema->max_leap, schema->expire);
  if (options->late) schema->drops_late = options->late == EP_LATE_IS_DROPPED;
  return EP_OK;
}

// They are part of the ids, so they carry over.
static ep_status take_prefixes(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  for (int end = EP_SRC; end <= EP_DST && (options->prefixes[EP_SRC] || options->prefixes[EP_DST]); end++)
    schema->prefixes[end] = options->prefixes[end]  ? options->prefixes[end]
                            : schema->prefixes[end] ? schema->prefixes[end]
                                                    : "";
  if (!ep_has_prefixes(schema) || schema->string_ids) return EP_OK;
  const char *flag = *schema->prefixes[EP_SRC] ? "--src-prefix" : "--dst-prefix";
  if (schema->has_ids)
    return contradiction(error, flag, schema->prefixes[!*schema->prefixes[EP_SRC]], "whose ids are integers");
  if (schema->ids != EP_IDS_AUTO)
    return EP_MISUSE(error, "%s makes the ids strings, which contradicts --ids %s; leave one out", flag,
                     ep_ids_names[schema->ids]);
  schema->string_ids = true;
  return EP_OK;
}

static ep_status inherit_edge_model(const ep_input_options *options, ep_schema *schema, ep_error *error) {
  const char *id = options->roles[EP_EDGE_ID], *stored_id = schema->roles[EP_EDGE_ID],
             *stored = schema->parallel ? "in which every insert is an edge"
                       : *stored_id     ? "whose edges have ids"
                                        : "which has one edge for each pair";
  if (schema->settled && options->parallel && !schema->parallel)
    return contradiction(error, "--parallel", "here", stored);
  if (schema->settled && id && !*stored_id) return contradiction(error, "--edge-id", id, stored);
  schema->parallel |= options->parallel;
  if (schema->parallel && options->debezium)
    return EP_MISUSE(error, "under --parallel an update would add an edge, and a delete remove other rows' too; name "
                            "the table's key with --edge-id instead");
  if (schema->parallel && id)
    return EP_MISUSE(error,
                     "--parallel makes every insert an edge, and --edge-id merges those with one id; give one of them");
  for (const ep_column_option *o = options->column_options; o < options->column_options + options->column_option_count;
       o++)
    if (schema->parallel && o->sets == EP_SETS_RULE)
      return EP_MISUSE(
          error, "--combine %s has nothing to merge, since under --parallel every insert is an edge; leave it out",
          o->column);
  return EP_OK;
}

ep_status ep_inherit_schema(ep_device *device, const ep_schema *stored, const ep_input_options *options,
                            ep_schema *schema) {
  *schema = *stored;
  EP_TRY(EP_LASTING(device, schema->columns, stored->column_count));
  for (uint32_t c = 0; c < stored->column_count; c++) schema->columns[c] = stored->columns[c];
  EP_TRY(take_notation(device, options, schema));
  ep_take_choices(options, schema);
  if (!stored->settled) schema->waiting = ep_column_options_of(options);
  if (options->undirected && !stored->undirected && stored->settled)
    return contradiction(device->error, "--undirected", "here", "which is directed");
  if (options->directed && stored->undirected)
    return contradiction(device->error, "--directed", "here", "which is undirected");
  schema->stays_directed |= options->directed;
  schema->undirected |= options->undirected;
  EP_TRY(inherit_edge_model(options, schema, device->error));
  EP_TRY(inherit_expiry(options, schema, device->error));
  schema->inherited_ids = stored->has_ids && options->ids != EP_IDS_INT;
  if (options->ids && options->ids != EP_IDS_AUTO) {
    if (stored->has_ids && ((options->ids == EP_IDS_INDEX) != (stored->ids == EP_IDS_INDEX) ||
                            (options->ids == EP_IDS_INT && stored->string_ids)))
      return contradiction(device->error, "--ids", ep_ids_names[options->ids],
                           stored->ids == EP_IDS_INDEX ? "whose ids are indices"
                           : stored->string_ids        ? "whose ids are strings"
                                                       : "whose ids are integers");
    schema->ids = options->ids;
    schema->string_ids = options->ids == EP_IDS_STRING;
  }
  EP_TRY(take_prefixes(options, schema, device->error));
  return stored->settled ? inherit_columns(device, options, schema) : EP_OK;
}
