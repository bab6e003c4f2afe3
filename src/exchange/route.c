#include "src/exchange/route.h"

#include "kernels/array/steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/store/event_steps.h"

ep_status ep_plan_route(ep_comm *comm, const uint64_t *owners, uint64_t count, ep_route *route) {
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size;
  *route = (ep_route){.comm = comm, .order.count = count};
  uint64_t *sorted, *bounds;
  EP_TRY(ep_sort(device, owners, count, (int)ep_bit_width(ranks), 0, &sorted, &route->order.positions));
  EP_TRY(EP_SCRATCH(device, bounds, ranks + 1));
  EP_TRY(ep_run_find_bounds(device, ranks + 1,
                            &(ep_bounds_args){.sorted = sorted, .count = count, .stride = 1, .bounds = bounds}));
  EP_TRY(EP_DOWNLOAD(device, route->sent, bounds, ranks + 1));
  EP_TRY(ep_swap_offsets(comm, route->sent, &route->received));
  route->arrived = route->received[ranks];
  return EP_OK;
}

ep_status ep_plan_route_by_range(ep_comm *comm, const uint64_t *keys, uint64_t count, const uint64_t *bounds,
                                 ep_route *route) {
  ep_key_owner_args a = {.keys = keys, .owner_count = (uint64_t)comm->size};
  EP_TRY(EP_UPLOAD(comm->device, a.bounds, bounds, a.owner_count));
  EP_TRY(EP_SCRATCH(comm->device, a.owners, count));
  EP_TRY(ep_run_key_to_owner(comm->device, count, &a));
  return ep_plan_route(comm, a.owners, count, route);
}

// For elements that are already in their owners' order.
static ep_status carry(const ep_route *route, void *pointer, const void *from, uint64_t width) {
  uint8_t *to;
  EP_TRY(EP_SCRATCH(route->comm->device, to, route->arrived * width));
  memcpy(pointer, &to, sizeof to);
  return ep_exchange(route->comm, from, route->sent, to, route->received, width);
}

// `offsets` are those that the strings would have if packed. The packed copy lasts only as long as the exchange.
static ep_status carry_bytes(const ep_route *route, ep_column from, uint64_t *offsets, uint8_t **arrived) {
  ep_comm *comm = route->comm;
  ep_device *device = comm->device;
  const uint64_t ranks = (uint64_t)comm->size;
  ep_selection borders = {.count = ranks + 1};
  ep_strings_args a = {.strings = from, .offsets = offsets};
  uint32_t *host_borders;
  uint64_t *sent, *received;
  EP_TRY(EP_HOST_SCRATCH(device, host_borders, borders.count));
  for (uint64_t r = 0; r <= ranks; r++) host_borders[r] = (uint32_t)route->sent[r];
  EP_TRY(EP_UPLOAD(device, borders.positions, host_borders, borders.count));
  EP_TRY(EP_GATHER(device, sent, offsets, borders));
  EP_TRY(EP_DOWNLOAD(device, sent, sent, borders.count));
  EP_TRY(ep_swap_offsets(comm, sent, &received));
  EP_TRY(EP_SCRATCH(device, *arrived, received[ranks]));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_SCRATCH(device, a.packed, sent[ranks]));
  EP_TRY(ep_run_copy_strings(device, route->sent[ranks], &a));
  EP_TRY(ep_exchange(comm, a.packed, sent, *arrived, received, 1));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// Lengths travel in place of cells, and the bytes on a route of their own.
static ep_status carry_strings(const ep_route *route, ep_column from, ep_column *to) {
  ep_device *device = route->comm->device;
  const uint64_t count = route->sent[route->comm->size];
  ep_number_args lengths = {0};
  EP_TRY(EP_SCRATCH(device, lengths.wide, count + 1));
  EP_TRY(EP_SCRATCH(device, lengths.narrow, count));
  EP_TRY(ep_run_measure_strings(device, count, &(ep_strings_args){.strings = from, .offsets = lengths.wide}));
  EP_TRY(ep_run_narrow_number(device, count, &lengths));
  EP_TRY(ep_prefix_sum(device, lengths.wide, count, NULL));
  EP_TRY(carry_bytes(route, from, lengths.wide, &to->bytes));
  EP_TRY(carry(route, &lengths.narrow, lengths.narrow, sizeof *lengths.narrow));
  EP_TRY(EP_SCRATCH(device, lengths.wide, route->arrived + 1));
  EP_TRY(ep_run_widen_number(device, route->arrived, &lengths));
  EP_TRY(ep_prefix_sum(device, lengths.wide, route->arrived, NULL));
  EP_TRY(EP_SCRATCH(device, to->cells, route->arrived));
  return ep_point_at_strings(device, lengths.wide, route->arrived, 0, to->cells);
}

static ep_status carry_column(const ep_route *route, ep_column from, ep_column *to) {
  *to = (ep_column){0};
  if (from.nulls) EP_TRY(carry(route, &to->nulls, from.nulls, 1));
  return from.bytes ? carry_strings(route, from, to) : carry(route, &to->cells, from.cells, sizeof *from.cells);
}

ep_status ep_send(const ep_route *route, void *pointer, const void *from, uint32_t width) {
  void *ordered;
  EP_TRY(ep_gather(route->comm->device, &ordered, from, width, route->order));
  return carry(route, pointer, ordered, width);
}

ep_status ep_send_column(const ep_route *route, ep_column from, ep_column *arrived) {
  EP_TRY(ep_gather_column(route->comm->device, from, route->order, arrived));
  return route->comm->size == 1 ? EP_OK : carry_column(route, *arrived, arrived);
}

static ep_route reversed(const ep_route *route) {
  return (ep_route){
      .comm = route->comm, .sent = route->received, .received = route->sent, .arrived = route->order.count};
}

static ep_status restore_order(const ep_route *route, void *pointer, const void *ordered, uint32_t width) {
  uint8_t *to;
  EP_TRY(EP_SCRATCH(route->comm->device, to, route->order.count * width));
  memcpy(pointer, &to, sizeof to);
  return ep_scatter(route->comm->device, to, ordered, width, route->order);
}

ep_status ep_reply(const ep_route *route, void *pointer, const void *answers, uint32_t width) {
  const ep_route back = reversed(route);
  void *ordered;
  EP_TRY(carry(&back, &ordered, answers, width));
  return restore_order(route, pointer, ordered, width);
}

ep_status ep_reply_column(const ep_route *route, ep_column answers, ep_column *replied) {
  const ep_route back = reversed(route);
  EP_TRY(carry_column(&back, answers, replied));
  return restore_order(route, &replied->cells, replied->cells, sizeof *replied->cells);
}
