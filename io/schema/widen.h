// Changing a stored column's type without losing anything.
#pragma once

#include "io/schema/schema.h"

// Whether the change is lossless for at least some values; ep_widen_column checks each one.
bool ep_may_widen(ep_type from, ep_type to);
// Replaces a device column with a converted copy in scratch.
ep_status ep_widen_column(ep_device *device, const char *name, ep_type from, ep_type to, uint64_t count,
                          ep_column *column);
// For every type but strings.
ep_status ep_widen_cell(const char *name, ep_type from, ep_type to, uint64_t *cell, ep_error *error);
