// JSON Lines to rows, under the same plan as delimited text. The slice's lines have been found.
#pragma once

#include "kernels/json/steps.h"
#include "kernels/parse/parse.h"

// It leaves in `state`, which is in scratch, what the other calls need. The keys are on the host.
ep_status ep_parse_json(ep_device *device, const ep_scanned_slice *scanned, const ep_row_plan *plan, ep_json_keys keys,
                        bool is_debezium, ep_json_args *state, ep_parsed_slice *parsed);
// As ep_look_at_fields. Only whether a field holds ops is in doubt.
ep_status ep_look_at_json(ep_device *device, const ep_json_args *state, const ep_rows *rows, ep_field_looks *fields,
                          uint32_t count);
// The lines with a wanted key that is no field.
ep_status ep_select_new_keys(ep_device *device, const ep_json_args *state, ep_selection *lines);
