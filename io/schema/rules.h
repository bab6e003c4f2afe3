// How options shape a schema, and which of them contradict a snapshot's.
#pragma once

#include "io/schema/schema.h"

// The column that a flag names, or a message that lists the columns.
ep_status ep_require_column(const ep_schema *schema, const char *flag, const char *name, ep_column_spec **column,
                            ep_error *error);
// Each applies the options to columns that are new: to the first input's, or to those from `first` on. Like inheriting,
// they pass over an option whose column isn't there, since an input may yet bring it.
ep_status ep_set_up_first_columns(const ep_input_options *options, ep_schema *schema, ep_error *error);
ep_status ep_set_up_columns(const ep_input_options *options, uint32_t first, ep_schema *schema, ep_error *error);
// Fails at such an option.
ep_status ep_require_named_columns(const ep_input_options *options, const ep_schema *schema, ep_error *error);
// Gives a column the type that an input's format asks for.
ep_status ep_follow_input(const ep_schema *schema, ep_column_spec *column, ep_type type, ep_error *error);
// The schema for continuing a snapshot, or an empty schema, with any types that the options widen.
ep_status ep_inherit_schema(ep_device *device, const ep_schema *stored, const ep_input_options *options,
                            ep_schema *schema);
// Adds the columns of --combine NAME=RULE(COL) whose source the graph has by now.
ep_status ep_set_up_derived_columns(ep_device *device, const ep_input_options *options, ep_schema *schema);
