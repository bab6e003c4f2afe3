// Ordering rows by columns of any type, on the device.
#pragma once

#include "kernels/array/array.h"
#include "kernels/sort/row_steps.h"

// Stable. order->positions[i], in scratch, is the row that comes i-th.
ep_status ep_order_rows(ep_device *device, const ep_row_keys *keys, uint64_t count, ep_selection *order);
// Replaces the keys' columns by their selected rows.
ep_status ep_gather_row_keys(ep_device *device, ep_row_keys *keys, ep_selection selection);
