#include "io/input/binding/binding.h"

#include "io/schema/infer.h"

static void plan_id(const ep_dialect *d, const ep_schema *schema, uint32_t k, ep_field_plan *field) {
  field->reading.type.kind = schema->string_ids ? EP_STRING : EP_INT64;
  field->can_widen = schema->ids == EP_IDS_AUTO || schema->inherited_ids;
  field->header_hash = d->header.count ? ep_hash_bytes((const uint8_t *)d->header.items[k], strlen(d->header.items[k]),
                                                       d->quoted_names[k])
                                       : 0;
  field->is_inferred = schema->ids == EP_IDS_AUTO && d->is_text;
  field->among_integers = d->looks[k] & EP_LOOKS_MOSTLY_INTEGERS;
  field->is_index = schema->ids == EP_IDS_INDEX;
  field->first_index = d->symmetry != EP_NOT_A_MATRIX;
  field->index_count = !d->symmetry ? EP_NONE : k == 0 ? d->matrix_rows : d->matrix_columns;
}

ep_row_plan ep_plan_rows(const ep_dialect *dialect, const ep_schema *schema, ep_binding *binding) {
  for (uint32_t k = 0; k < binding->field_count; k++) {
    ep_field_plan *field = &binding->fields[k];
    if (field->role == EP_ROLE_SRC || field->role == EP_ROLE_DST) plan_id(dialect, schema, k, field);
    if (field->role != EP_ROLE_VALUE) continue;
    const ep_column_spec *column = &schema->columns[field->column];
    field->reading = ep_column_reading(schema, column);
    field->can_widen = !column->declared || column->inherited;
    field->untyped = !column->typed;
    field->watched = ep_is_unclear(column);
    field->wants_numbers = column->mostly_numbers && dialect->is_written_table;
    field->prefers_time = (int)k == binding->roles[EP_TIME];
    field->evidence = column->evidence;
  }
  ep_row_plan plan = {.fields = binding->fields,
                      .field_count = binding->field_count,
                      .column_count = schema->column_count,
                      .notation = &binding->notation,
                      .doubts = dialect->doubts,
                      .needs_line_end = dialect->needs_line_end};
  for (int end = EP_SRC; end <= EP_DST && schema->prefixes[end] && !binding->is_list; end++)
    plan.prefixes[end] = ep_text_of(schema->prefixes[end]);
  return plan;
}
