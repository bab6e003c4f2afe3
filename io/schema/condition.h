// The conditions of --where and --where-vertex, and what statistics say about them.
#pragma once

#include "io/schema/schema.h"
#include "kernels/query/steps.h"
#include "kernels/stats/steps.h"

// A string's value points into `text`.
ep_status ep_parse_condition(ep_device *device, const ep_schema *schema, const char *flag, const char *text,
                             ep_condition *condition);
// False only if no value that the statistics describe can match.
bool ep_may_match(const ep_condition *condition, const ep_stats *stats);
// The least order key, plus 1, of a column that isn't strings which is at or above the value. False if it is none.
bool ep_place_least(const ep_schema *schema, const ep_column_spec *column, ep_text text, ep_u128 *key);
