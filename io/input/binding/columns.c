#include "io/input/binding/columns.h"

#include "io/input/binding/snapshot_rules.h"
#include "io/schema/combine.h"
#include "io/schema/rules.h"

static ep_role role_of_field(const ep_binding *binding, int field) {
  for (int role = EP_SRC; role <= EP_OP; role++)
    if (binding->roles[role] == field) return role == EP_SRC ? EP_ROLE_SRC : role == EP_DST ? EP_ROLE_DST : EP_ROLE_OP;
  return ep_is_dropped_name(binding->names[field]) ? EP_ROLE_DROPPED : EP_ROLE_VALUE;
}

static bool unites_columns(const ep_binder *b) {
  return b->options->union_columns || b->dialect->is_json;
}

static bool may_add_columns(const ep_binder *b) {
  return unites_columns(b) || (!b->schema->has_ids && *b->schema->roles[EP_OP]);
}

// An option may then name a column that only a later input, or row, brings. Deletes need no attributes, so they
// don't say which the graph will have.
static bool expects_more_columns(const ep_binder *b) {
  return unites_columns(b) || (!b->schema->has_ids && ep_starts_with_deletes(b, b->binding->roles[EP_OP])) ||
         b->moment.is_repeated;
}

static bool is_kept(const ep_binder *b, const char *name) {
  if (strcmp(name, b->schema->roles[EP_EDGE_ID]) == 0) return true;
  return b->options->has_keep ? ep_find_name(b->options->keep, name) >= 0 : !b->schema->drops_others;
}

static void add_column(const ep_binder *b, uint32_t k) {
  const ep_dialect *d = b->dialect;
  ep_column_spec *column = &b->schema->columns[b->schema->column_count++];
  *column = (ep_column_spec){.name = b->binding->names[k], .evidence = b->schema->settled ? EP_SAW_NULL : 0};
  if (d->stored && k < d->field_count) ep_take_stored_rule(b, k, column);
  if ((int)k == b->binding->roles[EP_EDGE_ID]) {
    column->holds_ids = column->typed = true;
    column->type.kind = EP_INT64;
    column->encoding = EP_PLAIN;
    return;
  }
  if (k >= d->field_count || !ep_unpack_type(d->kinds[k], &column->type)) return;
  column->typed = true;
  // A Matrix Market file says `integer` for uint64 too, so that type may still widen.
  column->numbers_only = d->symmetry && column->type.kind == EP_INT64;
  column->declared = !column->numbers_only;
  column->follows_inputs = d->is_strict && column->rule != EP_COUNT;
  column->evidence = column->declared ? 0 : EP_SAW_VALUE | 1U << EP_BOOL;
}

static bool is_derived_by_option(const ep_input_options *options, const char *name) {
  for (uint64_t k = 0; k < options->column_option_count; k++)
    if (options->column_options[k].source && strcmp(options->column_options[k].column, name) == 0) return true;
  return false;
}

static ep_status check_kept_names(const ep_binder *b) {
  for (uint64_t k = 0; k < b->options->keep.count; k++) {
    char *list;
    const char *name = b->options->keep.items[k];
    if (ep_find_name(ep_bound_names(b->binding), name) >= 0 ||
        (b->options->count && strcmp(name, b->options->count) == 0) || is_derived_by_option(b->options, name))
      continue;
    EP_TRY(ep_list_bound_names(b, &list));
    return EP_MISUSE(b->device->error, "%s: there is no attribute column '%s'; %s has %.1200s",
                     ep_keep_flag(b->options), name, b->dialect->name, list);
  }
  return EP_OK;
}

static ep_status record_layout(const ep_binder *b) {
  const ep_dialect *d = b->dialect;
  ep_schema *schema = b->schema;
  EP_TRY(EP_LASTING(b->device, schema->layout.items, schema->layout.count = d->field_count));
  EP_TRY(EP_LASTING(b->device, schema->header.items, schema->header.count = d->header.count));
  memcpy(schema->layout.items, b->binding->names, d->field_count * sizeof *schema->layout.items);
  for (uint32_t k = 0; k < d->header.count; k++) schema->header.items[k] = ep_header_name(d, b->options, k);
  return EP_OK;
}

static ep_status settle_schema(const ep_binder *b) {
  const ep_binding *binding = b->binding;
  ep_schema *schema = b->schema;
  if (!expects_more_columns(b)) EP_TRY(check_kept_names(b));
  EP_TRY(EP_LASTING(b->device, schema->columns, binding->field_count + 1));
  EP_TRY(record_layout(b));
  schema->drops_others = b->options->has_keep;
  for (int role = 0; role < EP_NAMED_ROLES; role++)
    schema->roles[role] = binding->roles[role] < 0 ? "" : binding->names[binding->roles[role]];
  schema->column_count = 0;
  for (uint32_t k = 0; k < binding->field_count; k++)
    if (role_of_field(binding, (int)k) == EP_ROLE_VALUE && is_kept(b, binding->names[k])) add_column(b, k);
  if (!ep_find_column(schema, schema->roles[EP_TIME])) schema->roles[EP_TIME] = "";
  schema->settled = true;
  schema->waiting = (ep_input_options){0};
  EP_TRY(ep_set_up_first_columns(b->options, schema, b->device->error));
  // A matrix's repeated entries add up, unless an option says otherwise.
  ep_column_spec *values = b->dialect->symmetry && schema->column_count ? schema->columns : NULL;
  if (!values || schema->parallel || values->has_own_rule || b->options->has_usual_rule ||
      !ep_is_summable(values->type.kind))
    return EP_OK;
  return ep_give_rule(values, EP_SUM, b->device->error);
}

static bool has_type_option(const ep_input_options *options, const char *name) {
  for (uint64_t k = 0; k < options->column_option_count; k++)
    if (options->column_options[k].sets == EP_SETS_TYPE && strcmp(options->column_options[k].column, name) == 0)
      return true;
  return false;
}

// Of the new columns that could be dropped or added, only one that looks like ops could be the op column under another
// name.
static ep_status doubt_renamed_op(const ep_binder *b, int k) {
  const ep_looks looks = b->dialect->looks[k];
  const char *name = b->binding->names[k], *op = b->schema->roles[EP_OP];
  const bool has_place = b->schema->drops_others || b->options->has_keep || may_add_columns(b);
  if (role_of_field(b->binding, k) != EP_ROLE_VALUE || !*op || b->binding->roles[EP_OP] >= 0 || !ep_may_be_op(b, k) ||
      (has_place && (looks & EP_LOOKS_NO_OP || !(looks & (EP_LOOKS_DELETE | EP_LOOKS_NO_NUMBER)))) ||
      ep_find_name(b->schema->layout, name) >= 0 || ep_find_column(b->schema, name))
    return EP_OK;
  char cure[2 * sizeof(ep_excerpt) + 16];
  snprintf(cure, sizeof cure, "--op %d", k + 1);
  if (b->dialect->is_json) snprintf(cure, sizeof cure, "--rename %s=%s", EP_AS_ARGUMENT(name), EP_AS_ARGUMENT(op));
  return EP_MISUSE(b->device->error,
                   "%s lacks the op column '%s', and has a new column '%s'; if that holds the ops pass %s, else %s",
                   b->dialect->name, op, ep_excerpt_of(ep_text_of(name)).text, cure,
                   has_place ? "--op none" : "list the graph's columns in --keep to drop it, or pass --union-columns");
}

// Ways to lose data that no row would show.
static ep_status check_field(const ep_binder *b, uint32_t k, const ep_column_spec *column) {
  const ep_dialect *d = b->dialect;
  const ep_role role = b->binding->fields[k].role;
  const char *name = b->binding->names[k];
  ep_error *error = b->device->error;
  if (role != EP_ROLE_DROPPED && d->refusals && d->refusals[k])
    return EP_MISUSE(error, "%s, column %u (%s): %s; leave it out by listing the others in %s", d->name, k + 1,
                     ep_excerpt_of(ep_text_of(name)).text, d->refusals[k], ep_keep_flag(b->options));
  if (role == EP_ROLE_VALUE && column->holds_ids &&
      (d->symmetry || (ep_is_float((ep_kind)d->kinds[k]) && !d->is_strict)))
    return EP_MISUSE(error, "%s: '%s' holds %s, which are no ids of edges; name another column with --edge-id", d->name,
                     name, d->symmetry ? "a matrix's values" : "floats");
  if (role <= EP_ROLE_DST && ep_is_float((ep_kind)d->kinds[k]) && b->options->ids != EP_IDS_STRING && !d->is_strict)
    return EP_MISUSE(
        error,
        "%s: the ids in '%s' are floats, which may have lost digits; store them as integers, or pass --ids string",
        d->name, name);
  if (role == EP_ROLE_VALUE && column->type.kind == EP_FLOAT32 && d->kinds[k] == EP_FLOAT64 &&
      !has_type_option(b->options, name) && !(d->is_strict && column->follows_inputs))
    return EP_MISUSE(
        error, "%s: '%s' is float64, but the graph's column is float32; pass --type %s=float64, or float32 to round",
        d->name, name, EP_AS_ARGUMENT(name));
  return EP_OK;
}

static bool is_new(const ep_binder *b, uint32_t k) {
  const char *name = b->binding->names[k];
  return role_of_field(b->binding, (int)k) == EP_ROLE_VALUE && !ep_find_column(b->schema, name) && is_kept(b, name);
}

static ep_status add_new_columns(const ep_binder *b) {
  ep_binding *binding = b->binding;
  ep_schema *schema = b->schema;
  const ep_column_spec *old = schema->columns;
  const uint32_t had = schema->column_count;
  uint32_t count = had;
  for (uint32_t k = 0; k < binding->field_count; k++) count += is_new(b, k);
  if (count == had) return EP_OK;
  if (count > EP_MAX_FIELDS)
    return EP_FAIL(b->device->error, "%s would give the graph more than %d columns, which is the limit; pass %s",
                   b->dialect->name, EP_MAX_FIELDS, ep_keep_flag(b->options));
  EP_TRY(EP_LASTING(b->device, schema->columns, count));
  if (had) memcpy(schema->columns, old, had * sizeof *old);
  for (uint32_t k = 0; k < binding->field_count; k++) {
    if (!is_new(b, k)) continue;
    add_column(b, k);
    const bool is_time = binding->roles[EP_TIME] >= 0 ? binding->roles[EP_TIME] == (int)k
                                                      : ep_role_of_name(ep_text_of(binding->names[k])) == EP_TIME;
    if (is_time && !binding->is_list && !*schema->roles[EP_TIME])
      schema->roles[EP_TIME] = binding->names[binding->roles[EP_TIME] = (int)k];
  }
  return ep_set_up_columns(b->options, had, schema, b->device->error);
}

static ep_status plan_field(const ep_binder *b, uint32_t k) {
  const char *name = b->binding->names[k];
  const ep_column_spec *column = b->binding->is_list && !is_kept(b, name) ? NULL : ep_find_column(b->schema, name);
  ep_field_plan *field = &b->binding->fields[k];
  field->role = role_of_field(b->binding, (int)k);
  field->seed =
      ep_hash_word(field->role, field->role <= EP_ROLE_OP ? 0 : ep_hash_bytes((const uint8_t *)name, strlen(name), 0));
  field->must_be_null = ep_is_margin(b->dialect, k) && !b->options->columns.count;
  if (field->role == EP_ROLE_VALUE && column && (!ep_is_derived(column) || b->dialect->stored))
    field->column = (uint32_t)(column - b->schema->columns);
  else if (field->role == EP_ROLE_VALUE && !column && (b->schema->drops_others || b->options->has_keep))
    field->role = EP_ROLE_DROPPED;
  else if (field->role == EP_ROLE_VALUE)
    return EP_MISUSE(
        b->device->error, "%s has a column '%s' that the graph doesn't take; %s", b->dialect->name,
        ep_excerpt_of(ep_text_of(name)).text,
        column && column->source ? "it folds another column under that name, so drop it with --columns, or --rename it"
        : column                 ? "it counts inserts under that name, so drop it with --columns, or --rename it"
                 : "list the graph's columns in --keep to drop it, pass --union-columns to add it, or --rename it");
  return k < b->dialect->field_count ? check_field(b, k, column) : EP_OK;
}

// Without --union-columns only deletes may lack one, and with an op column only the rows can tell.
static ep_status add_lacking_columns(const ep_binder *b) {
  ep_binding *binding = b->binding;
  const ep_schema *schema = b->schema;
  const bool is_free = unites_columns(b) || b->moment.is_repeated;
  for (const ep_column_spec *column = schema->columns; column < schema->columns + schema->column_count; column++) {
    const int field = ep_find_name(ep_bound_names(binding), column->name);
    const uint32_t k = binding->field_count;
    if (ep_is_derived(column) || (field >= 0 && binding->fields[field].role == EP_ROLE_VALUE)) continue;
    if (field >= 0 || (!is_free && binding->roles[EP_OP] < 0))
      return EP_MISUSE(b->device->error, "%s " EP_LACKING_CAUSE "; " EP_LACKING_CURE, b->dialect->name,
                       ep_excerpt_of(ep_text_of(column->name)).text);
    EP_TRY(ep_add_constant(b, column->name, (ep_text){0}));
    EP_TRY(plan_field(b, k));
    binding->fields[k].bars_inserts = !is_free;
    if (column == ep_time_column(schema)) binding->roles[EP_TIME] = (int)k;
  }
  return EP_OK;
}

ep_status ep_match_columns(const ep_binder *b) {
  ep_schema *schema = b->schema;
  if (!schema->settled) EP_TRY(settle_schema(b));
  if (b->dialect->unread && !schema->drops_others && !b->options->has_keep)
    return EP_MISUSE(b->device->error,
                     "%s: dataset '%s' has more than one dimension, so it is no column; store each of its columns as a "
                     "dataset, or leave it out by listing the others in %s",
                     b->dialect->name, b->dialect->unread, ep_keep_flag(b->options));
  if (b->binding->is_list && !b->dialect->is_json) EP_TRY(check_kept_names(b));
  for (uint32_t k = 0; k < b->dialect->field_count; k++) EP_TRY(doubt_renamed_op(b, (int)k));
  if (may_add_columns(b)) EP_TRY(add_new_columns(b));
  EP_TRY(ep_set_up_derived_columns(b->device, b->options, schema));
  if (!expects_more_columns(b)) EP_TRY(ep_require_named_columns(b->options, schema, b->device->error));
  for (uint32_t k = 0; k < b->binding->field_count; k++) EP_TRY(plan_field(b, k));
  b->binding->present_count = b->binding->field_count;
  return b->binding->is_list ? EP_OK : add_lacking_columns(b);
}
