// The conditions of --where, and what statistics say about them.
#pragma once

#include "io/schema/schema.h"
#include "kernels/query/steps.h"
#include "kernels/stats/steps.h"

// A string's value points into `text`.
ep_status ep_parse_condition(ep_device *device, const ep_schema *schema, const char *text, ep_condition *condition);
// False only if no value that the statistics describe can match.
bool ep_may_match(const ep_condition *condition, const ep_stats *stats);
