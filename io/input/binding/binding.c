#include "io/input/binding/binding.h"

#include "io/schema/infer.h"

static ep_looks looks_of(const ep_dialect *d, int field) {
  return field >= 0 && field < (int)d->field_count ? d->looks[field] : 0;
}

// If its first rows hold only words such as NULL, an end goes by the other end, and an edge's id is doubted anyway.
static bool is_among_integers(const ep_dialect *d, const ep_binding *b, int field) {
  const ep_looks own = looks_of(d, field), ends = looks_of(d, b->roles[EP_SRC]) | looks_of(d, b->roles[EP_DST]);
  if (own & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) return own & EP_LOOKS_MOSTLY_INTEGERS;
  return own & EP_LOOKS_NULL && (field == b->roles[EP_EDGE_ID] || ends & EP_LOOKS_MOSTLY_INTEGERS);
}

static void plan_id(const ep_dialect *d, const ep_schema *schema, uint32_t k, ep_field_plan *field) {
  field->reading.type.kind = schema->string_ids ? EP_STRING : EP_INT64;
  field->can_widen = schema->ids == EP_IDS_AUTO || schema->inherited_ids;
  field->header_hash = k < d->header.count ? ep_hash_bytes((const uint8_t *)d->header.items[k],
                                                           strlen(d->header.items[k]), d->quoted_names[k])
                                           : 0;
  field->is_inferred = schema->ids == EP_IDS_AUTO && !d->stored;
  field->is_index = schema->ids == EP_IDS_INDEX;
  field->first_index = d->symmetry != EP_NOT_A_MATRIX;
  field->index_count = !d->symmetry ? EP_NONE : k == 0 ? d->matrix_rows : d->matrix_columns;
}

static void plan_value(const ep_dialect *d, const ep_schema *schema, uint32_t k, ep_field_plan *field) {
  const ep_column_spec *column = &schema->columns[field->column];
  field->reading = ep_column_reading(schema, column);
  field->can_widen =
      column->follows_inputs ? d->is_text || k >= d->field_count : !column->declared || column->inherited;
  field->untyped = !column->typed;
  field->watched = ep_is_unclear(column);
  field->wants_numbers = column->mostly_numbers && (d->is_written_table || d->is_json) && k < d->field_count;
  field->evidence = column->evidence;
  field->is_edge_id = column->holds_ids;
  field->is_inferred = column->holds_ids && !column->declared && !d->stored;
}

ep_row_plan ep_plan_rows(const ep_dialect *dialect, const ep_schema *schema, ep_binding *binding) {
  for (uint32_t k = 0; k < binding->field_count; k++) {
    ep_field_plan *field = &binding->fields[k];
    if (field->role <= EP_ROLE_DST) plan_id(dialect, schema, k, field);
    if (field->role == EP_ROLE_VALUE) plan_value(dialect, schema, k, field);
    field->is_for_inserts = field->role <= EP_ROLE_DST && binding->roles[EP_EDGE_ID] >= 0 && binding->roles[EP_OP] >= 0;
    field->among_integers = is_among_integers(dialect, binding, (int)k);
    field->prefers_time = (int)k == binding->roles[EP_TIME];
  }
  ep_row_plan plan = {.fields = binding->fields,
                      .field_count = dialect->field_count,
                      .constant_count = binding->field_count - dialect->field_count,
                      .constants = binding->constants,
                      .column_count = schema->column_count,
                      .notation = &binding->notation,
                      .doubts = dialect->doubts,
                      .needs_line_end = dialect->needs_line_end,
                      .marks_absence = binding->is_list};
  for (int end = EP_SRC; end <= EP_DST && schema->prefixes[end] && !binding->is_list &&
                         !(dialect->stored && ep_has_prefixes(dialect->stored));
       end++)
    plan.prefixes[end] = ep_text_of(schema->prefixes[end]);
  return plan;
}
