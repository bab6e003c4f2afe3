#include "src/graph/numbering.h"

#include "kernels/dictionary/dictionary_steps.h"
#include "kernels/query/csr_steps.h"
#include "src/exchange/route.h"

ep_numbering ep_numbering_make(void) {
  return (ep_numbering){.owned = ep_dictionary_make(), .numbers = EP_DEVICE_BUFFER};
}

void ep_numbering_free(ep_device *device, ep_numbering *numbering) {
  ep_dictionary_free(device, &numbering->owned);
  ep_buffer_free(device, &numbering->numbers);
  numbering->total = 0;
}

// The owner tells each new key's first sender, and the senders number them in the order of their batches.
static ep_status number_new_keys(const ep_route *route, ep_numbering *numbering, ep_selection added) {
  ep_comm *comm = route->comm;
  ep_device *device = comm->device;
  uint8_t *ones, *is_first;
  EP_TRY(EP_FILLED(device, ones, 1, added.count));
  EP_TRY(EP_FILLED(device, is_first, 0, route->arrived));
  EP_TRY(ep_scatter(device, is_first, ones, 1, added));
  EP_TRY(EP_REPLY(route, is_first, is_first));

  ep_selection firsts;
  uint64_t *offsets;
  uint32_t *numbers;
  EP_TRY(ep_select(device, is_first, route->order.count, &firsts));
  EP_TRY(ep_offsets(comm, firsts.count, &offsets));
  if (offsets[comm->size] == 0) return EP_OK;
  if (numbering->total + offsets[comm->size] > EP_NONE)
    return EP_FAIL(device->error, "more than 4,294,967,295 distinct ids or strings, which is the limit");
  EP_TRY(EP_FILLED(device, numbers, 0, route->order.count));
  EP_TRY(ep_run_assign_codes(device, firsts.count,
                             &(ep_codes_args){.codes = numbers,
                                              .positions = firsts.positions,
                                              .first_code = numbering->total + offsets[comm->rank]}));
  numbering->total += offsets[comm->size];

  const uint64_t known = numbering->owned.count - added.count;
  EP_TRY(EP_SEND(route, numbers, numbers));
  EP_TRY(EP_GATHER(device, numbers, numbers, added));
  EP_TRY(ep_buffer_reserve(device, &numbering->numbers, numbering->owned.count * sizeof *numbers,
                           known * sizeof *numbers));
  return ep_copy(device, (uint32_t *)numbering->numbers.data + known, numbers, added.count * sizeof *numbers);
}

static ep_status number_distinct_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers) {
  ep_device *device = comm->device;
  ep_owner_args a = {.keys = batch.keys, .owner_count = (uint64_t)comm->size, .hash_mask = device->hash_mask};
  ep_route route;
  EP_TRY(EP_SCRATCH(device, a.owners, batch.count));
  EP_TRY(ep_run_hash_to_owner(device, batch.count, &a));
  EP_TRY(ep_plan_route(comm, a.owners, batch.count, &route));
  if (route.arrived > INT32_MAX)
    return EP_FAIL(device->error, "one rank was sent more than 2^31 ids at once; use a smaller --batch");

  ep_key_batch arrived = {.count = route.arrived};
  ep_selection added;
  uint32_t *codes;
  EP_TRY(ep_send_column(&route, batch.keys, &arrived.keys));
  EP_TRY(EP_SEND(&route, arrived.ops, batch.ops));
  EP_TRY(EP_SCRATCH(device, codes, arrived.count));
  EP_TRY(ep_dictionary_encode(device, &numbering->owned, arrived, codes, &added));
  EP_TRY(number_new_keys(&route, numbering, added));
  EP_TRY(ep_run_look_up_number(device, arrived.count, &(ep_look_up_args){codes, numbering->numbers.data}));
  return EP_REPLY(&route, *numbers, codes);
}

static ep_status number_across_ranks(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t *numbers) {
  ep_device *device = comm->device;
  ep_selection leading;
  ep_key_batch distinct;
  uint32_t *leaders, *distinct_numbers;
  EP_TRY(ep_find_leaders(device, batch, EP_DELETE, &leaders, &leading));
  EP_TRY(ep_gather_keys(device, batch, leading, &distinct));
  EP_TRY(number_distinct_keys(comm, numbering, distinct, &distinct_numbers));
  EP_TRY(ep_fill(device, numbers, 0xFF, batch.count * sizeof *numbers));
  EP_TRY(ep_scatter(device, numbers, distinct_numbers, sizeof *numbers, leading));
  return ep_run_follow_leader(device, batch.count, &(ep_codes_args){.codes = numbers, .leaders = leaders});
}

ep_status ep_number_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers) {
  EP_TRY(EP_SCRATCH(comm->device, *numbers, batch.count));
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  if (comm->size > 1) {
    EP_TRY(number_across_ranks(comm, numbering, batch, *numbers));
  } else {
    EP_TRY(ep_dictionary_encode(comm->device, &numbering->owned, batch, *numbers, &(ep_selection){0}));
    numbering->total = numbering->owned.count;
  }
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

ep_status ep_collect_keys(ep_comm *comm, const ep_numbering *numbering, bool strings, const uint64_t *starts,
                          ep_column *keys) {
  ep_device *device = comm->device;
  *keys = ep_dictionary_keys(&numbering->owned);
  if (strings && !keys->bytes) EP_TRY(EP_SCRATCH(device, keys->bytes, 0));
  if (comm->size == 1) return EP_OK;

  ep_number_args a = {.narrow = numbering->numbers.data};
  ep_route route;
  ep_column arrived;
  EP_TRY(EP_SCRATCH(device, a.wide, numbering->owned.count));
  EP_TRY(ep_run_widen_number(device, numbering->owned.count, &a));
  EP_TRY(ep_plan_route_by_range(comm, a.wide, numbering->owned.count, starts, &route));
  EP_TRY(ep_send_column(&route, *keys, &arrived));
  EP_TRY(EP_SEND(&route, a.wide, a.wide));
  a.first = starts[comm->rank];
  EP_TRY(EP_SCRATCH(device, a.narrow, route.arrived));
  EP_TRY(ep_run_narrow_number(device, route.arrived, &a));
  keys->bytes = arrived.bytes;
  EP_TRY(EP_SCRATCH(device, keys->cells, route.arrived));
  return ep_scatter(device, keys->cells, arrived.cells, sizeof *keys->cells, (ep_selection){a.narrow, route.arrived});
}
