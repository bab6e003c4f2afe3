#include "kernels/parse/table.h"

// Unless the table is strict, a float32 widens to the float64 that its digits stand for.
static bool is_copied(const ep_device_table *table, ep_type type, const ep_field_plan *field) {
  const ep_type wanted = field->reading.type;
  if (type.kind == EP_STRING || field->role == EP_ROLE_OP || field->role == EP_ROLE_DROPPED || field->untyped)
    return false;
  return (type.kind == wanted.kind && type.scale == wanted.scale) ||
         (ep_is_integer(type.kind) && ep_is_integer(wanted.kind)) ||
         (table->is_strict && type.kind == EP_FLOAT32 && wanted.kind == EP_FLOAT64);
}

static bool needs_slots(const ep_table_column *column, const ep_field_plan *field) {
  return column->column.type.kind != EP_STRING && field->reading.type.kind == EP_STRING;
}

// A string's cell is an offset, so its slot must lie in one array with the table's strings.
static ep_status plan_columns(ep_device *device, const ep_device_table *table, const ep_row_plan *plan,
                              ep_table_args *a) {
  const uint64_t slot_bytes = table->rows * EP_VALUE_TEXT_BYTES;
  uint8_t *bytes = table->bytes;
  uint64_t size = table->size;
  for (uint32_t c = 0; c < plan->field_count; c++)
    size += needs_slots(&table->columns[c], &plan->fields[c]) ? slot_bytes : 0;
  if (size > table->size) {
    EP_TRY(EP_SCRATCH(device, bytes, size + EP_CONSTANT_ROOM));
    EP_TRY(ep_copy(device, bytes, table->bytes, table->size));
  }
  a->parse.text = bytes;
  a->parse.constants = bytes + size;
  for (ep_table_column *column = table->columns; column < table->columns + plan->field_count; column++) {
    const ep_field_plan *field = &plan->fields[column - table->columns];
    column->column.values.bytes = column->column.type.kind == EP_STRING ? bytes : NULL;
    column->is_copied = is_copied(table, column->column.type, field);
    column->slots = needs_slots(column, field) ? bytes + (size -= slot_bytes) : NULL;
  }
  return EP_UPLOAD(device, a->columns, table->columns, plan->field_count);
}

ep_status ep_take_table_rows(ep_device *device, const ep_device_table *table, const ep_row_plan *plan,
                             ep_parsed_slice *parsed) {
  ep_table_args a = {.parse.rows = table->rows, .is_strict = table->is_strict};
  ep_parse_outcome outcome;
  EP_TRY(plan_columns(device, table, plan, &a));
  EP_TRY(ep_prepare_parse(device, plan, &a.parse));
  EP_TRY(ep_run_take_table_row(device, table->rows, &a));
  EP_TRY(ep_fetch_outcome(device, &a.parse, &outcome));
  if (outcome.has_news) EP_TRY(ep_run_weigh_table_row(device, table->rows, &a));
  return ep_finish_parse(device, plan, &a.parse, &outcome, parsed);
}

ep_status ep_look_at_table(ep_device *device, const ep_device_table *table, const ep_notation *notation,
                           const ep_rows *rows, ep_field_looks *fields, uint32_t count) {
  ep_string_look_args a = {.ops = rows->ops};
  EP_TRY(EP_UPLOAD(device, a.notation, notation, 1));
  for (uint32_t k = 0; k < count && table->rows; k++) {
    a.column = table->columns[k].column;
    if (a.column.type.kind != EP_STRING || !a.column.values.cells) fields[k].looks |= EP_HAS_NO_OP;
    if ((fields[k].looks & (EP_MAY_BE_OPS | EP_HAS_NO_OP)) != EP_MAY_BE_OPS) continue;
    EP_TRY(EP_UPLOAD(device, a.looks, &fields[k].looks, 1));
    EP_TRY(ep_run_look_at_string(device, rows->count, &a));
    EP_TRY(ep_fetch(device, &fields[k].looks, a.looks, sizeof *a.looks));
  }
  return EP_OK;
}

ep_status ep_fetch_table_column(ep_device *device, const ep_typed_column *column, ep_selection rows,
                                ep_typed_column *host) {
  *host = (ep_typed_column){.type = column->type};
  EP_TRY(ep_gather_column(device, column->values, rows, &host->values));
  EP_TRY(ep_download_column(device, host->values, rows.count, &host->values));
  if (!column->extras) return EP_OK;
  EP_TRY(EP_GATHER(device, host->extras, column->extras, rows));
  return EP_DOWNLOAD(device, host->extras, host->extras, rows.count);
}
