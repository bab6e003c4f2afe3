#include "src/read/types.h"

#include "io/input/binding/bind.h"
#include "io/schema/combine.h"
#include "io/schema/derived.h"
#include "io/schema/infer.h"
#include "io/schema/rules.h"
#include "io/schema/widen.h"

static bool has_given_rows(const ep_reader *r) {
  return r->named.is_list ? r->has_given_attributes : r->has_given_rows;
}

// Whether a type may change. If that would change rows already given, they must be read again.
static bool may_widen(ep_reader *r, bool changes_earlier_rows, const char *what, ep_type type) {
  if (!changes_earlier_rows || r->must_restart || r->stop_is_final) return true;
  if (r->has_read_pipe) return false;
  ep_say(r->job, "%s: a late value makes %s %s; starting again, which --type or --ids would spare", r->dialect.name,
         ep_excerpt_of(ep_text_of(what)).text, ep_name_type(type).text);
  return r->must_restart = r->has_widened_late = true;
}

static bool turns_nulls_into_words(const ep_column_spec *column, ep_type type) {
  return column->evidence & EP_SAW_NULL_WORDS && type.kind == EP_STRING;
}

static ep_status follow_declared_type(ep_reader *r, ep_column_spec *column, ep_type declared) {
  ep_type type = declared;
  const bool is_joined = !column->typed || ep_join_types(column->type, declared, &type);
  if (is_joined && column->typed && ep_same_type(type, column->type)) return EP_OK;
  const bool changes_rows = column->typed
                                ? (has_given_rows(r) || column->inherited) && !ep_keeps_cells(column->type, type)
                                : has_given_rows(r) && turns_nulls_into_words(column, type);
  if (is_joined && may_widen(r, changes_rows, column->name, type))
    return ep_follow_input(r->schema, column, type, &r->job->error);
  return EP_MISUSE(&r->job->error, "%s: '%s' is %s, but was %s before%s; pass --type %s=%s%s", r->dialect.name,
                   column->name, ep_name_type(declared).text, ep_name_type(column->type).text,
                   is_joined ? ", and a pipe cannot be read again" : "", EP_AS_ARGUMENT(column->name),
                   is_joined ? ep_name_type(type).text : "string",
                   is_joined ? "" : ", or another type that holds both");
}

ep_status ep_bind_to(ep_reader *r, ep_binding_moment moment, ep_schema *schema) {
  ep_device *device = r->comm->device;
  ep_input_options options;
  if (!r->named.is_list) return ep_bind_input(device, &r->dialect, r->options, moment, schema, &r->binding);
  EP_TRY(ep_options_for_vertices(device, r->options, &options));
  return ep_bind_vertices(device, &r->dialect, &options, schema, &r->binding);
}

ep_status ep_bind_fields(ep_reader *r) {
  ep_device *device = r->comm->device;
  const ep_dialect *d = &r->dialect;
  EP_TRY(ep_bind_to(r, (ep_binding_moment){r->continuing, r->repeats_input}, r->schema));
  r->continuing &= r->named.is_list || d->stored;
  for (uint32_t k = 0; k < d->field_count; k++) {
    const ep_field_plan *field = &r->binding.fields[k];
    ep_column_spec *column = field->role == EP_ROLE_VALUE ? &r->schema->columns[field->column] : NULL;
    ep_type declared;
    if (r->input.faults && r->input.faults[k] && field->role != EP_ROLE_DROPPED)
      return EP_FAIL(device->error, "%s", r->input.faults[k]);
    if (d->is_text && column) ep_start_inferring(column);
    if (d->is_strict && column && (column->follows_inputs || !column->typed) && ep_unpack_type(d->kinds[k], &declared))
      EP_TRY(follow_declared_type(r, column, declared));
  }
  return ep_follow_sources(r->schema, device->error);
}

// A type that may not widen stays as it is, and its misfits are reported as rows.
static bool widen_types(ep_reader *r, const uint64_t *evidence) {
  ep_schema *schema = r->schema;
  bool widened = false;
  for (uint32_t c = 0; c < schema->column_count; c++) {
    ep_column_spec *column = &schema->columns[c];
    const ep_column_spec before = *column;
    column->evidence |= (uint32_t)evidence[c];
    ep_column_spec wider = *column;
    ep_infer_type(&wider);
    if (wider.typed == column->typed && wider.refused == column->refused && ep_same_type(wider.type, column->type))
      continue;
    const bool changes_earlier_rows =
        has_given_rows(r) && !wider.refused && (column->typed || turns_nulls_into_words(&before, wider.type));
    if (!may_widen(r, changes_earlier_rows, column->name, wider.type)) continue;
    *column = wider;
    ep_follow_type(schema, column);
    widened = true;
  }
  if (evidence[schema->column_count] && !schema->inherited_ids &&
      may_widen(r, schema->has_ids, "the ids", (ep_type){.kind = EP_STRING}))
    widened = schema->string_ids = true;
  return widened;
}

// The first rank that has met any gives them, so they come in the order of the input.
static ep_status add_new_fields(ep_reader *r) {
  ep_comm *comm = r->comm;
  ep_dialect *d = &r->dialect;
  const bool had_op = r->binding.roles[EP_OP] >= 0;
  char *names;
  uint64_t size;
  int first;
  EP_TRY(r->input.format->list_new_fields(&r->input, &names, &size));
  EP_TRY(ep_take_first(comm, size > 0, &size, sizeof size, &first));
  if (comm->rank != first) EP_TRY(EP_HOST_SCRATCH(comm->device, names, size));
  EP_TRY(ep_take_first(comm, comm->rank == first, names, size, &first));
  for (const char *name = names; name < names + size; name += strlen(name) + 1)
    EP_TRY(ep_add_field(comm->device, ep_text_of(name), d));
  EP_TRY(ep_bind_fields(r));
  if (had_op || r->binding.roles[EP_OP] < 0) return EP_OK;
  return EP_MISUSE(&r->job->error,
                   "%s: its first rows have no op, but a later one has the key '%s'; give every row one, or if it is "
                   "data pass --rename %s=NAME",
                   d->name, d->header.items[r->binding.roles[EP_OP]],
                   EP_AS_ARGUMENT(d->header.items[r->binding.roles[EP_OP]]));
}

// The evidence is the whole block's, so once the fields are known one more pass is always enough.
ep_status ep_decode_block(ep_reader *r) {
  ep_parsed_slice *parsed = &r->block.parsed;
  ep_device *device = &r->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (bool has_widened = false;; ep_rewind_scratch(device, mark)) {
    const ep_row_plan plan = ep_plan_rows(&r->dialect, r->schema, &r->binding);
    EP_TRY(r->input.format->decode(&r->input, &plan, parsed));
    EP_TRY(ep_reduce(r->comm, parsed->evidence, plan.column_count + 2, EP_REDUCE_OR));
    if (parsed->evidence[plan.column_count + 1] & EP_SAW_NEW_KEY)
      EP_TRY(add_new_fields(r));
    else if (has_widened || !(has_widened = widen_types(r, parsed->evidence)) || r->must_restart)
      return ep_follow_sources(r->schema, device->error);
  }
}
