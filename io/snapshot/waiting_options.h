// Options that name columns, when no input has shown any yet. The snapshot keeps them for the first that does.
#pragma once

#include "io/hdf5/small_values.h"

bool ep_has_column_options(const ep_input_options *options);
// Only those options.
ep_input_options ep_column_options_of(const ep_input_options *options);
// Adds the waiting options to those of this run, which win.
ep_status ep_add_waiting_options(ep_device *device, const ep_input_options *waiting, ep_input_options *options);
void ep_visit_waiting_options(ep_fields *f, ep_input_options *waiting);

// All but its column, as a number.
uint64_t ep_pack_column_option(const ep_column_option *option);
