// A snapshot as an input. A new graph takes on its rules, where no option says otherwise. Any other must agree with it.
#pragma once

#include "io/input/binding/binder.h"

// Before its fields have roles: the direction, the kind of edges, and the kind of ids.
ep_status ep_heed_snapshot(const ep_binder *binder);
// For a column that it adds to the graph, before the options are applied to that.
void ep_take_stored_rule(const ep_binder *binder, uint32_t field, ep_column_spec *column);
// Once its fields have their columns. `is_first` says that it has settled the schema.
ep_status ep_follow_snapshot(const ep_binder *binder, bool is_first);
