// How options, formats and evidence shape a schema, and which of them contradict a snapshot's.
#pragma once

#include "io/dialect.h"

// For a new graph.
ep_schema ep_schema_from_options(const ep_input_options *options);
// For a new schema, once its columns are known. It has room for one more, the count.
ep_status ep_apply_column_options(const ep_input_options *options, ep_schema *schema, ep_error *error);
// What Matrix Market and ds2i imply.
ep_status ep_apply_format_rules(const ep_dialect *dialect, const ep_input_options *options, ep_schema *schema,
                                ep_error *error);
// The schema for continuing a snapshot, with any types that the options widen.
ep_status ep_inherit_schema(ep_device *device, const ep_schema *stored, const ep_input_options *options,
                            ep_schema *schema);

// Gives a column that infers its type the narrowest one that its evidence leaves. Fails if that takes a guess.
ep_status ep_infer_type(ep_column_spec *column, ep_error *error);
