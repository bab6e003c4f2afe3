#include "src/exchange/dealt_column.h"

#include "kernels/query/ends.h"
#include "src/exchange/route.h"

ep_status ep_even_starts(const ep_comm *comm, uint64_t first, uint64_t end, uint64_t **starts) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, *starts, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) (*starts)[r] = first + ep_even_start(comm, end - first, r);
  return EP_OK;
}

ep_status ep_look_up_vertices(ep_comm *comm, const ep_dealt_column *column, uint64_t *numbers, uint64_t count,
                              ep_column *values) {
  ep_route route;
  ep_selection places;
  uint64_t *starts;
  EP_TRY(ep_even_starts(comm, 0, column->count, &starts));
  EP_TRY(ep_plan_route_by_range(comm, numbers, count, starts, &route));
  EP_TRY(EP_SEND(&route, numbers, 0));
  EP_TRY(ep_narrow_numbers(comm->device, numbers, route.arrived, starts[comm->rank], &places));
  EP_TRY(ep_gather_column(comm->device, column->mine, places, values));
  return ep_reply_column(&route, values);
}

ep_status ep_look_up_ends(ep_comm *comm, const ep_dealt_column *column, uint64_t *keys, uint64_t count,
                          ep_column *values) {
  uint64_t *numbers;
  EP_TRY(ep_split_keys(comm->device, keys, count, &numbers));
  return ep_look_up_vertices(comm, column, numbers, 2 * count, values);
}

ep_status ep_deal_out(ep_comm *comm, uint64_t *numbers, ep_column values, uint64_t count, uint64_t first, uint64_t end,
                      ep_column *mine) {
  ep_device *device = comm->device;
  ep_route route;
  ep_message message;
  ep_selection places;
  uint64_t *starts;
  EP_TRY(ep_even_starts(comm, first, end, &starts));
  EP_TRY(ep_plan_route_by_range(comm, numbers, count, starts, &route));
  EP_TRY(ep_start_message(device, 3, &message));
  ep_add_column(&message, &values, false);
  EP_ADD_ARRAY(&message, numbers, 0);
  EP_TRY(ep_send_message(&route, &message));
  EP_TRY(ep_narrow_numbers(device, numbers, route.arrived, starts[comm->rank], &places));
  if (!values.nulls) EP_TRY(EP_FILLED(device, values.nulls, 0, places.count));
  mine->bytes = values.bytes;
  EP_TRY(EP_FILLED(device, mine->cells, 0, starts[comm->rank + 1] - starts[comm->rank]));
  EP_TRY(EP_FILLED(device, mine->nulls, 1, starts[comm->rank + 1] - starts[comm->rank]));
  EP_TRY(ep_scatter(device, mine->nulls, values.nulls, 1, places));
  return ep_scatter(device, mine->cells, values.cells, sizeof *mine->cells, places);
}
