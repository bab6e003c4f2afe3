// Typed columns to rows, under the same plan as text.
#pragma once

#include "kernels/parse/parse.h"
#include "kernels/parse/table_steps.h"

// A view. The array of columns is on the host, and all that they point at on the device.
typedef struct {
  ep_table_column *columns;
  uint64_t rows;
  uint8_t *bytes; // of every column's texts, and eight more
} ep_device_table;

// Whether values of this kind are already what the plan asks for, and so need no text.
bool ep_is_copied(ep_kind kind, const ep_field_plan *field, const ep_notation *notation);
// The rows are left in scratch, and their strings in the table's bytes.
ep_status ep_take_table_rows(ep_device *device, const ep_device_table *table, const ep_row_plan *plan,
                             ep_parsed_slice *parsed);
// As ep_look_at_fields. Only whether a column holds ops is in doubt.
ep_status ep_look_at_table(ep_device *device, const ep_device_table *table, const ep_notation *notation,
                           const ep_rows *rows, ep_field_looks *fields, uint32_t count);
