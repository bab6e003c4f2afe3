// Changing a stored column's type without losing anything.
#pragma once

#include "io/schema/schema.h"

// The narrowest type that holds both, if there is one but string. Values past an integer's sign are left to the rows.
bool ep_join_types(ep_type a, ep_type b, ep_type *joined);
// Whether every cell stays as it is when the type widens so.
bool ep_keeps_cells(ep_type from, ep_type to);
// Whether the change is lossless for at least some values; ep_widen_column checks each one.
bool ep_may_widen(ep_type from, ep_type to);
// Replaces a device column with a converted copy in scratch.
ep_status ep_widen_column(ep_device *device, const char *name, ep_type from, ep_type to, uint64_t count,
                          ep_column *column);
// For every type but strings.
ep_status ep_widen_cell(const char *name, ep_type from, ep_type to, uint64_t *cell, ep_error *error);
