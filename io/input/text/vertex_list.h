// The start of what --vertices names.
#pragma once

#include "io/input/dialect.h"

// Moves past any header, which is a first line that names the ids' column.
ep_status ep_read_list_start(ep_device *device, ep_head *head, const ep_input_options *options, ep_dialect *dialect);
