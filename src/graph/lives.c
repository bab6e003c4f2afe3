// All rows of an id meet at its owner, which finds its births. Their senders count them, in the order of the input.
#include "src/graph/lives.h"

#include "kernels/array/steps.h"
#include "kernels/query/ends.h"
#include "kernels/vertices/steps.h"
#include "src/exchange/route.h"

static ep_status send_rows(ep_route *route, ep_key_batch *batch) {
  ep_message message;
  EP_TRY(ep_start_message(route->comm->device, 3, &message));
  ep_add_column(&message, &batch->keys, false);
  EP_ADD_ARRAY(&message, batch->ops, 1);
  EP_TRY(ep_send_message(route, &message));
  batch->count = route->arrived;
  if (batch->count <= INT32_MAX) return EP_OK;
  return EP_FAIL(route->comm->device->error, "one rank was sent more than 2^31 ids at once; use a smaller --batch");
}

static ep_status sort_rows(ep_device *device, ep_numbered_keys *owned, ep_key_batch batch, ep_life_args *a,
                           ep_selection *order) {
  ep_selection codes = {.count = order->count = batch.count};
  uint64_t *wide;
  *a = (ep_life_args){.count = batch.count, .known = owned->keys.count};
  EP_TRY(EP_SCRATCH(device, codes.positions, batch.count));
  EP_TRY(ep_dictionary_encode(device, &owned->keys, batch, codes.positions, &(ep_selection){0}));
  EP_TRY(ep_make_number_room(device, owned, a->known, owned->keys.count - a->known, &a->numbers));
  a->numbers = owned->numbers.data;
  EP_TRY(ep_widen_numbers(device, codes, 0, &wide));
  EP_TRY(ep_sort(device, wide, batch.count, 32, 0, &wide, &order->positions));
  a->codes = wide;
  return EP_GATHER(device, a->ops, batch.ops, *order);
}

static ep_status number_births(ep_route *route, ep_numbering *numbering, ep_selection order, ep_life_args *a) {
  ep_comm *comm = route->comm;
  ep_device *device = comm->device;
  uint8_t *is_birth;
  uint64_t *numbers, *starts, mine;
  EP_TRY(EP_SCRATCH(device, is_birth, order.count));
  EP_TRY(ep_scatter(device, is_birth, a->is_birth, 1, order));
  EP_TRY(EP_REPLY(route, is_birth, 1));
  EP_TRY(ep_sum_bytes(device, is_birth, route->order.count, &numbers, &mine));
  EP_TRY(ep_offsets(comm, mine, &starts));
  EP_TRY(ep_run_add_base(device, route->order.count,
                         &(ep_count_up_args){.wide = numbers, .first = numbering->total + starts[comm->rank]}));
  EP_TRY(ep_check_number_limit(numbering->total += starts[comm->size], device->error));
  EP_TRY(EP_SEND(route, numbers, 0));
  return EP_GATHER(device, a->new_numbers, numbers, order);
}

static ep_status drop_dead_keys(ep_device *device, ep_numbered_keys *owned, ep_life_args *a) {
  ep_selection kept;
  uint32_t *numbers;
  EP_TRY(EP_FILLED(device, a->used, 1, owned->keys.count));
  EP_TRY(EP_FILLED(device, a->unused, 0, owned->keys.count));
  EP_TRY(ep_run_settle_life(device, a->count, a));
  EP_TRY(ep_select(device, a->used, owned->keys.count, &kept));
  EP_TRY(EP_GATHER(device, numbers, a->numbers, kept));
  EP_TRY(ep_copy(device, a->numbers, numbers, kept.count * sizeof *numbers));
  return ep_dictionary_keep(device, &owned->keys, a->used, a->unused, &(uint32_t *){NULL});
}

ep_status ep_number_lives(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers,
                          ep_selection *ended) {
  ep_device *device = comm->device;
  ep_route route;
  ep_life_args a;
  ep_selection order, births, deaths;
  uint64_t *before;
  EP_TRY(ep_allow_gaps(comm, numbering));
  EP_TRY(ep_plan_route_by_hash(comm, batch.keys, batch.count, &route));
  EP_TRY(send_rows(&route, &batch));
  EP_TRY(sort_rows(device, &numbering->owned, batch, &a, &order));
  EP_TRY(EP_SCRATCH(device, a.is_birth, a.count));
  EP_TRY(EP_SCRATCH(device, a.is_death, a.count));
  EP_TRY(ep_run_flag_birth(device, a.count, &a));
  EP_TRY(number_births(&route, numbering, order, &a));

  EP_TRY(ep_select(device, a.is_birth, a.count, &births));
  EP_TRY(ep_sum_bytes(device, a.is_birth, a.count, &before, NULL));
  a.births = births.positions;
  a.births_before = before;
  EP_TRY(EP_SCRATCH(device, a.lives, a.count));
  EP_TRY(ep_run_find_life(device, a.count, &a));
  EP_TRY(ep_select(device, a.is_death, a.count, &deaths));
  ended->count = deaths.count;
  EP_TRY(EP_GATHER(device, ended->positions, a.lives, deaths));
  EP_TRY(drop_dead_keys(device, &numbering->owned, &a));
  EP_TRY(EP_SCRATCH(device, *numbers, a.count));
  EP_TRY(ep_scatter(device, *numbers, a.lives, sizeof *a.lives, order));
  return EP_REPLY(&route, *numbers, 32);
}
