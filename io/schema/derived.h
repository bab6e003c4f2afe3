// Columns of --combine NAME=RULE(COL), which fold another column's values by a rule of their own.
#pragma once

#include "io/schema/schema.h"

// Adds those whose source the graph has by now.
ep_status ep_derive_columns(ep_device *device, const ep_input_options *options, ep_schema *schema);
// Gives each what has become known of its source's type.
ep_status ep_follow_sources(ep_schema *schema, ep_error *error);
