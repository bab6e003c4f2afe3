// A format's `show`, for rows that it has decoded on the device.
#pragma once

#include "io/input/format.h"
#include "kernels/parse/table.h"

// As CSV, with * for a column that wasn't read.
ep_status ep_show_device_rows(ep_device *device, const ep_device_table *table, uint64_t column_count,
                              ep_selection selected, ep_shown_rows *shown);
