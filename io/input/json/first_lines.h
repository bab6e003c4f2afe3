// What the first lines of JSON show: that it is JSON Lines, and its first keys.
#pragma once

#include "io/input/format.h"

// These are the format's `recognises` and `describe`.
bool ep_starts_as_json(const ep_input *input, const ep_input_place *place);
ep_status ep_describe_json(ep_input *input, ep_head *head, const ep_input_options *options, const ep_schema *schema,
                           ep_dialect *dialect);
