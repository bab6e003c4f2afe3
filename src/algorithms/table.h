// The algorithms that --run can name, in the order of their columns.
#pragma once

#include "src/algorithms/algorithm.h"

enum { EP_MOST_ALGORITHMS = 16 };

extern const ep_algorithm *const ep_algorithms[];
extern const size_t ep_algorithm_count;
