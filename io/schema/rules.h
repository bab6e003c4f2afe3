// How options shape a schema, and which of them contradict a snapshot's.
#pragma once

#include "io/schema/schema.h"

// The column that a flag names, or a message that lists the columns.
ep_status ep_require_column(const ep_schema *schema, const char *flag, const char *name, ep_column_spec **column,
                            ep_error *error);
// For a new schema, once its columns are known. It has room for one more, the count.
ep_status ep_apply_column_options(const ep_input_options *options, ep_schema *schema, ep_error *error);
// The schema for continuing a snapshot, or an empty schema, with any types that the options widen.
ep_status ep_inherit_schema(ep_device *device, const ep_schema *stored, const ep_input_options *options,
                            ep_schema *schema);
