// What --since and --until mean for a graph's time column.
#pragma once

#include "io/schema/schema.h"
#include "kernels/store/period_steps.h"

// Fails unless the column, once it has a type, suits them.
ep_status ep_find_period(const ep_schema *schema, const ep_input_options *options, ep_period *period, ep_error *error);
