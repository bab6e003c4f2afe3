// Options that name columns, when no input has shown any yet. The snapshot keeps them for the first that does.
#pragma once

#include "io/hdf5/small_values.h"

void ep_visit_waiting_options(ep_fields *f, ep_input_options *waiting);

// All but its column, as a number.
uint64_t ep_pack_column_option(const ep_column_option *option);
