#include "src/exchange/value_route.h"

enum { SAMPLES_PER_RANK = 32 };

void ep_add_row_keys(ep_message *message, ep_row_keys *keys) {
  for (uint32_t k = 0; k < keys->count; k++) ep_add_column(message, &keys->columns[k], false);
}

// Every rank gets the same sorted sample of all ranks' rows.
static ep_status share_sample(ep_comm *comm, uint64_t count, ep_row_owner_args *a) {
  ep_device *device = comm->device;
  uint64_t total = count, *owners;
  uint32_t *positions;
  EP_TRY(ep_reduce(comm, &total, 1, EP_REDUCE_SUM));
  const uint64_t stride = total / (SAMPLES_PER_RANK * a->owner_count) + 1, size = ep_ceil_div(count, stride);
  ep_selection copies = {.count = size * a->owner_count}, order;
  ep_route route;
  ep_message message;
  EP_TRY(EP_HOST_SCRATCH(device, owners, copies.count));
  EP_TRY(EP_HOST_SCRATCH(device, positions, copies.count));
  for (uint64_t k = 0; k < copies.count; k++) {
    owners[k] = k / size;
    positions[k] = (uint32_t)(k % size * stride);
  }
  EP_TRY(EP_UPLOAD(device, owners, owners, copies.count));
  EP_TRY(EP_UPLOAD(device, copies.positions, positions, copies.count));
  a->sample = a->rows;
  EP_TRY(ep_gather_row_keys(device, &a->sample, copies));
  EP_TRY(ep_plan_route(comm, owners, copies.count, &route));
  EP_TRY(ep_start_message(device, 2 * EP_MOST_KEYS, &message));
  ep_add_row_keys(&message, &a->sample);
  EP_TRY(ep_send_message(&route, &message));
  EP_TRY(ep_order_rows(device, &a->sample, a->sample_count = route.arrived, &order));
  return ep_gather_row_keys(device, &a->sample, order);
}

ep_status ep_plan_route_by_value(ep_comm *comm, const ep_row_keys *keys, uint64_t count, ep_route *route) {
  ep_row_owner_args a = {.rows = *keys, .owner_count = (uint64_t)comm->size};
  if (comm->size == 1) return ep_plan_route(comm, NULL, count, route);
  EP_TRY(share_sample(comm, count, &a));
  EP_TRY(EP_SCRATCH(comm->device, a.owners, count));
  EP_TRY(ep_run_row_to_owner(comm->device, count, &a));
  return ep_plan_route(comm, a.owners, count, route);
}
