#include "io/input/binding/snapshot_rules.h"

static const ep_column_spec *stored_column(const ep_binder *b, uint32_t field) {
  return &b->dialect->stored->columns[field - EP_FIRST_STORED_FIELD];
}

static bool gives_rule(const ep_input_options *o, const char *column) {
  for (uint64_t k = 0; k < o->column_option_count; k++)
    if (o->column_options[k].sets == EP_SETS_RULE && (!column || strcmp(o->column_options[k].column, column) == 0))
      return true;
  return o->has_usual_rule;
}

static void take_model(const ep_input_options *o, const ep_schema *stored, ep_schema *schema) {
  schema->undirected |= stored->undirected && !schema->stays_directed;
  schema->parallel |= stored->parallel && !o->count && !gives_rule(o, NULL) && !o->roles[EP_EDGE_ID];
  schema->means_repeats |= stored->means_repeats;
  if (!o->order && !schema->order) schema->order = stored->order;
  if (!o->has_usual_rule && !schema->usual_rule) schema->usual_rule = stored->usual_rule;
  for (int role = EP_TIME; role <= EP_EDGE_ID; role++)
    if (!o->roles[role] && !(role == EP_EDGE_ID && schema->parallel))
      schema->roles[role] = ep_rename_field(o, stored->roles[role]);
  if (schema->has_ids || schema->ids != EP_IDS_AUTO) return;
  if (!schema->prefixes[EP_SRC]) {
    schema->ids = stored->ids;
    memcpy(schema->prefixes, stored->prefixes, sizeof schema->prefixes);
  }
  schema->string_ids |= stored->string_ids;
  schema->id_spellings |= stored->id_spellings;
}

ep_status ep_heed_snapshot(const ep_binder *b) {
  const ep_schema *stored = b->dialect->stored;
  ep_schema *schema = b->schema;
  const char *name = b->dialect->name;
  if (!schema->settled) take_model(b->options, stored, schema);
  if (stored->undirected != schema->undirected && (stored->undirected || !b->options->undirected))
    return EP_MISUSE(b->device->error, "%s is %sdirected, but the graph is %sdirected; %s", name,
                     stored->undirected ? "un" : "", schema->undirected ? "un" : "",
                     stored->undirected ? "merge both into a new folder with --undirected"
                                        : "pass --undirected to take each of its edges both ways");
  if (schema->settled && ep_has_parallel_edges(stored) && !ep_has_parallel_edges(schema) && !b->options->count &&
      !gives_rule(b->options, NULL))
    return EP_MISUSE(b->device->error,
                     "%s may have parallel edges, but the graph has one edge for each pair; say with --combine how to "
                     "merge them, or merge both into a new folder with --parallel",
                     name);
  return EP_OK;
}

void ep_take_stored_rule(const ep_binder *b, uint32_t field, ep_column_spec *column) {
  const ep_column_spec *stored = stored_column(b, field);
  const char *source = stored->source ? ep_rename_field(b->options, stored->source) : NULL;
  if (source && ep_find_column(b->schema, source)) column->source = source;
  if (stored->encoding == EP_DICTIONARY) column->encoding = EP_DICTIONARY;
  if (!stored->has_own_rule || (b->options->has_usual_rule && !ep_is_derived(stored))) return;
  column->rule = stored->rule;
  column->has_own_rule = true;
}

// Later logs are then read as the snapshot's own were.
static void take_layout(const ep_input_options *o, const ep_schema *stored, ep_schema *schema) {
  schema->header = stored->header;
  schema->layout = stored->layout;
  schema->drops_others |= stored->drops_others;
  schema->declines_op = stored->declines_op;
  for (int role = EP_SRC; role <= EP_OP; role++) schema->roles[role] = stored->roles[role];
  if (!o->time_unit && strcmp(schema->roles[EP_TIME], stored->roles[EP_TIME]) == 0)
    schema->time_unit = stored->time_unit;
  if (!o->time_format) schema->time_format = stored->time_format;
  if (!schema->null_words.count) schema->null_words = stored->null_words;
}

static bool folds_alike(const ep_binder *b, const ep_column_spec *stored, const ep_column_spec *column) {
  if (ep_is_derived(column)) return stored->rule == column->rule;
  return stored->rule == column->rule || gives_rule(b->options, column->name) || b->schema->parallel ||
         (stored->rule != EP_COUNT && (ep_may_take_rule(stored, column->rule) || column == ep_time_column(b->schema)));
}

static bool is_asked_for(const ep_input_options *o, const ep_column_spec *column) {
  return column->source ? gives_rule(o, column->name) : o->count && strcmp(o->count, column->name) == 0;
}

// A column that folds another is made from the snapshot's values of that, which may have been folded already.
static ep_status require_true_source(const ep_binder *b, const ep_column_spec *column) {
  const int field = column->source ? ep_find_name(ep_bound_names(b->binding), column->source) : -1;
  if (field < EP_FIRST_STORED_FIELD || field >= (int)b->binding->own_count) return EP_OK;
  const ep_column_spec *stored = stored_column(b, (uint32_t)field);
  if (stored->rule == column->rule || ep_may_take_rule(stored, column->rule)) return EP_OK;
  return EP_MISUSE(
      b->device->error,
      "%s has merged repeats into '%s' by the rule %s, so their %s can't be told for '%s'; ingest its logs "
      "instead",
      b->dialect->name, column->source, ep_rule_names[stored->rule], ep_rule_names[column->rule], column->name);
}

ep_status ep_follow_snapshot(const ep_binder *b, bool is_first) {
  const ep_binding *binding = b->binding;
  ep_schema *schema = b->schema;
  if (is_first) take_layout(b->options, b->dialect->stored, schema);
  for (uint32_t k = EP_FIRST_STORED_FIELD; k < binding->own_count; k++) {
    if (binding->fields[k].role != EP_ROLE_VALUE) continue;
    const ep_column_spec *stored = stored_column(b, k);
    ep_column_spec *column = &schema->columns[binding->fields[k].column];
    if (!folds_alike(b, stored, column))
      return EP_MISUSE(
          b->device->error,
          "%s has merged repeats into '%s' by the rule %s, but the graph's rule is %s; keep them apart with "
          "--rename and --union-columns, or merge both into a new folder with --combine",
          b->dialect->name, column->name, ep_rule_names[stored->rule], ep_rule_names[column->rule]);
    column->changed |= stored->changed;
    column->repeated |= stored->repeated;
    column->filled |= stored->filled;
  }
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    if (!ep_is_derived(column) || ep_find_name(ep_bound_names(binding), column->name) >= 0) continue;
    EP_TRY(require_true_source(b, column));
    if (!is_asked_for(b->options, column))
      return EP_MISUSE(
          b->device->error,
          "%s lacks the graph's column '%s', and its repeats can't be told any more; if it is there under "
          "another name, pass --rename; to take each of its edges as one insert, give that column's %s again",
          b->dialect->name, column->name, column->source ? "--combine" : "--count");
  }
  return EP_OK;
}
