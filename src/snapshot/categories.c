#include "src/snapshot/categories.h"

#include "kernels/runtime/tunable.h"
#include "src/exchange/value_route.h"

enum { MOST_ON_ONE_RANK = 1 << 20 };

// Sorts the values, and fills `places`, on the host, with where each went.
static ep_status sort_values(ep_device *device, ep_kind kind, ep_column *values, uint64_t count, uint32_t *places) {
  ep_selection sorted;
  uint32_t *order;
  EP_TRY(ep_order_rows(device, &(ep_row_keys){{*values}, {kind}, 1}, count, &sorted));
  EP_TRY(EP_DOWNLOAD(device, order, sorted.positions, count));
  for (uint32_t k = 0; k < count; k++) places[order[k]] = k;
  return ep_gather_column(device, *values, sorted, values);
}

static ep_status gather_on_rank_0(ep_comm *comm, ep_categories *categories) {
  uint64_t *owners;
  ep_route route;
  EP_TRY(EP_FILLED(comm->device, owners, 0, categories->count));
  EP_TRY(ep_plan_route(comm, owners, categories->count, &route));
  EP_TRY(ep_send_column(&route, &categories->values));
  categories->count = route.arrived;
  return EP_SEND(&route, categories->counts, 0);
}

// Sorts the distinct ones of the values that arrived, and tells each sender its code. `leaders` is on the host.
static ep_status assign_codes(ep_route *route, ep_kind kind, const uint32_t *leaders, const uint64_t *counts,
                              uint64_t first_code, ep_categories *categories) {
  ep_device *device = route->comm->device;
  uint32_t *places, *codes;
  uint64_t *sums;
  EP_TRY(EP_HOST_SCRATCH(device, places, categories->count));
  EP_TRY(EP_HOST_SCRATCH(device, sums, categories->count));
  EP_TRY(EP_HOST_SCRATCH(device, codes, route->arrived));
  EP_TRY(sort_values(device, kind, &categories->values, categories->count, places));
  memset(sums, 0, categories->count * sizeof *sums);
  for (uint64_t i = 0, distinct = 0; i < route->arrived; i++) {
    codes[i] = leaders[i] == i ? (uint32_t)first_code + places[distinct++] : codes[leaders[i]];
    sums[codes[i] - first_code] += counts[i];
  }
  EP_TRY(EP_UPLOAD(device, categories->counts, sums, categories->count));
  EP_TRY(EP_UPLOAD(device, categories->map, codes, route->arrived));
  return EP_REPLY(route, categories->map, 0);
}

ep_status ep_merge_dictionaries(ep_comm *comm, const ep_dictionary *mine, const uint64_t *counts, ep_kind kind,
                                uint64_t most, ep_categories *categories) {
  ep_device *device = comm->device;
  ep_column keys = ep_dictionary_keys(mine);
  ep_route route;
  *categories = (ep_categories){0};
  if (kind == EP_STRING && !keys.bytes) EP_TRY(EP_SCRATCH(device, keys.bytes, 0));
  EP_TRY(ep_plan_route_by_value(comm, &(ep_row_keys){{keys}, {kind}, 1}, mine->count, &route));
  EP_TRY(ep_send_column(&route, &keys));
  if (route.arrived > INT32_MAX)
    return EP_FAIL(device->error, "one rank was sent more than 2^31 categories to merge; use more ranks");

  ep_key_batch arrived = {.keys = keys, .count = route.arrived};
  ep_selection distinct;
  uint32_t *leaders;
  uint64_t *starts;
  EP_TRY(EP_FILLED(device, arrived.ops, EP_INSERT, arrived.count));
  EP_TRY(ep_find_leaders(device, arrived, EP_INSERT, &leaders, &distinct));
  EP_TRY(ep_offsets(comm, distinct.count, &starts));
  if (starts[comm->size] > most) return EP_OK;

  categories->count = distinct.count;
  categories->total = starts[comm->size];
  categories->is_spread = categories->total > ep_tunable("EDGEPACK_SMALL_DICTIONARY", MOST_ON_ONE_RANK);
  EP_TRY(ep_gather_column(device, arrived.keys, distinct, &categories->values));
  EP_TRY(EP_UPLOAD(device, counts, counts, mine->count));
  EP_TRY(EP_SEND(&route, counts, 0));
  EP_TRY(EP_DOWNLOAD(device, counts, counts, arrived.count));
  EP_TRY(EP_DOWNLOAD(device, leaders, leaders, arrived.count));
  EP_TRY(assign_codes(&route, kind, leaders, counts, starts[comm->rank], categories));
  return categories->is_spread ? EP_OK : gather_on_rank_0(comm, categories);
}
