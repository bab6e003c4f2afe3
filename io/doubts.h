// What an input's columns could be other than what they were taken for: ops, or numbers with another decimal mark.
#pragma once

#include "io/binding.h"

// From the options, the earlier inputs or the first rows. Where none of them tells, the numbers become suspect.
ep_status ep_choose_marks(const ep_dialect *dialect, const ep_input_options *options, ep_schema *schema,
                          ep_binding *binding, ep_error *error);
// Once the whole input has been read. `stored` is the schema that the run began with.
ep_status ep_judge_suspects(const ep_dialect *dialect, const ep_binding *binding, const ep_schema *stored,
                            ep_schema *schema, ep_error *error);
