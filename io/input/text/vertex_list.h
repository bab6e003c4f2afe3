// The start of what --vertices names.
#pragma once

#include "io/input/dialect.h"

// Finds the ids' field, and moves past any header.
ep_status ep_read_list_start(ep_device *device, ep_head *head, ep_syntax given, ep_dialect *dialect);
