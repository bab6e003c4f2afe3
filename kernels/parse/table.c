#include "kernels/parse/table.h"

static bool is_signed_integer(ep_kind kind) {
  return kind >= EP_INT8 && kind <= EP_INT64;
}

bool ep_is_copied(ep_kind kind, const ep_field_plan *field, const ep_notation *notation) {
  const ep_kind wanted = field->reading.type.kind;
  if (kind == EP_STRING || field->role == EP_ROLE_OP) return false;
  if (field->role == EP_ROLE_DROPPED) return true;
  if (field->role == EP_ROLE_VALUE && (field->untyped || *notation->null_words)) return false;
  return kind == wanted || (is_signed_integer(kind) && is_signed_integer(wanted) && kind < wanted);
}

ep_status ep_take_table_rows(ep_device *device, const ep_device_table *table, const ep_row_plan *plan,
                             ep_parsed_slice *parsed) {
  ep_table_args a = {.parse = {.text = table->bytes, .rows = table->rows}};
  uint64_t outcome[2];
  EP_TRY(EP_UPLOAD(device, a.columns, table->columns, plan->field_count));
  EP_TRY(ep_prepare_parse(device, plan, &a.parse));
  EP_TRY(ep_run_take_table_row(device, table->rows, &a));
  EP_TRY(ep_fetch(device, outcome, a.parse.first_narrow, sizeof outcome));
  if (outcome[1]) EP_TRY(ep_run_weigh_table_row(device, table->rows, &a));
  return ep_finish_parse(device, plan, &a.parse, outcome[0], parsed);
}

ep_status ep_look_at_table(ep_device *device, const ep_device_table *table, const ep_notation *notation,
                           const ep_rows *rows, ep_field_looks *fields, uint32_t count) {
  ep_string_look_args a = {.bytes = table->bytes, .ops = rows->ops};
  EP_TRY(EP_UPLOAD(device, a.notation, notation, 1));
  for (uint32_t k = 0; k < count && table->rows; k++) {
    a.column = table->columns[k];
    if (a.column.kind != EP_STRING) fields[k].looks |= EP_HAS_NO_OP;
    if ((fields[k].looks & (EP_MAY_BE_OPS | EP_HAS_NO_OP)) != EP_MAY_BE_OPS) continue;
    EP_TRY(EP_UPLOAD(device, a.looks, &fields[k].looks, 1));
    EP_TRY(ep_run_look_at_string(device, rows->count, &a));
    EP_TRY(ep_fetch(device, &fields[k].looks, a.looks, sizeof *a.looks));
  }
  return EP_OK;
}
