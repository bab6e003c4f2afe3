// What an input's columns could be other than what they were taken for: ops, numbers with another decimal mark, or text
// that is quoted or escaped another way.
#pragma once

#include "io/input/binding/binding.h"

// From the options, the earlier inputs or the first rows. Where none of them tells, the numbers become suspect.
ep_status ep_choose_marks(const ep_dialect *dialect, const ep_input_options *options, ep_schema *schema,
                          ep_binding *binding, ep_error *error);
// Stops at what the first rows show, and notes which columns must stay numbers.
ep_status ep_doubt_fields(ep_device *device, const ep_dialect *dialect, const ep_input_options *options,
                          ep_schema *schema, const ep_binding *binding);
// Takes what the parser has sighted, and says how many of the first fields must be looked at in this block.
uint32_t ep_choose_suspects(const ep_survey *survey, uint64_t sightings, ep_binding *binding);
// Once the whole input has been read. `stored` is the schema that the run began with.
ep_status ep_judge_suspects(const ep_dialect *dialect, const ep_binding *binding, const ep_schema *stored,
                            ep_schema *schema, ep_error *error);
