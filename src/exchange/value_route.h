// The first half of a sample sort: each rank gets one range of the rows' values.
#pragma once

#include "kernels/sort/rows.h"
#include "src/exchange/route.h"

// Collective. Equal rows go to one rank, and lesser ones to no later rank.
ep_status ep_plan_route_by_value(ep_comm *comm, const ep_row_keys *keys, uint64_t count, ep_route *route);
// Not collective. It takes two fields for each key.
void ep_add_row_keys(ep_message *message, ep_row_keys *keys);
