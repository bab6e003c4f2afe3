// Typed columns to rows, under the same plan as text.
#pragma once

#include "kernels/parse/parse.h"
#include "kernels/parse/table_steps.h"

// A view. The array of columns is on the host, and all that they point at on the device. A format sets each one's
// `column` and `is_peeked`.
typedef struct {
  ep_table_column *columns;
  uint64_t rows;
  uint8_t *bytes; // of every column's strings. After `size` it has EP_CONSTANT_ROOM to spare.
  uint64_t size;
  bool is_strict;
} ep_device_table;

// The rows are left in scratch, and their strings there or in the table's bytes.
ep_status ep_take_table_rows(ep_device *device, const ep_device_table *table, const ep_row_plan *plan,
                             ep_parsed_slice *parsed);
// As ep_look_at_fields. Only whether a column holds ops is in doubt.
ep_status ep_look_at_table(ep_device *device, const ep_device_table *table, const ep_notation *notation,
                           const ep_rows *rows, ep_field_looks *fields, uint32_t count);
// Some rows of a column that was read, in host scratch.
ep_status ep_fetch_table_column(ep_device *device, const ep_typed_column *column, ep_selection rows,
                                ep_typed_column *host);
