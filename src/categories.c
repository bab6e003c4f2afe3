#include "src/categories.h"

#include <stdlib.h>

#include "src/numbering.h"

typedef struct {
  ep_kind kind;
  ep_column values;
} ordering;

static int compare_positions(const void *a, const void *b, void *context) {
  const ordering *o = context;
  return ep_compare_cells(o->kind, o->values.cells[*(const uint32_t *)a], o->values.bytes,
                          o->values.cells[*(const uint32_t *)b], o->values.bytes);
}

// Sorts the values, and fills `places`, on the host, with where each went.
static ep_status sort_values(ep_device *device, ep_kind kind, ep_column *values, uint64_t count, uint32_t *places) {
  ordering o = {.kind = kind};
  uint32_t *order;
  ep_selection sorted = {.count = count};
  EP_TRY(ep_download_column(device, *values, count, &o.values));
  EP_TRY(EP_HOST_SCRATCH(device, order, count));
  for (uint32_t k = 0; k < count; k++) order[k] = k;
  qsort_r(order, count, sizeof *order, compare_positions, &o);
  for (uint32_t k = 0; k < count; k++) places[order[k]] = k;
  EP_TRY(EP_UPLOAD(device, sorted.positions, order, count));
  return ep_gather_column(device, *values, sorted, values);
}

static ep_status merge(ep_comm *comm, ep_numbering *numbering, const ep_dictionary *mine, ep_kind kind, uint64_t most,
                       ep_categories *categories) {
  ep_device *device = comm->device;
  ep_key_batch batch = {.keys = ep_dictionary_keys(mine), .count = mine->count};
  ep_selection numbers = {.count = mine->count};
  if (kind == EP_STRING && !batch.keys.bytes) EP_TRY(EP_SCRATCH(device, batch.keys.bytes, 0));
  EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
  EP_TRY(ep_number_keys(comm, numbering, batch, &numbers.positions));
  const uint64_t total = numbering->total;
  if (total > most) return EP_OK;

  uint64_t *starts;
  uint32_t *places, *device_places;
  EP_TRY(EP_HOST_SCRATCH(device, starts, (uint64_t)comm->size));
  for (int r = 0; r < comm->size; r++) starts[r] = r ? total : 0;
  EP_TRY(ep_collect_keys(comm, numbering, kind == EP_STRING, starts, &categories->values));
  EP_TRY(EP_HOST_SCRATCH(device, places, total));
  categories->count = comm->rank == 0 ? total : 0;
  categories->total = total;
  EP_TRY(sort_values(device, kind, &categories->values, categories->count, places));
  if (kind == EP_STRING) { // they may point into the numbering, which is about to go
    ep_packed_strings packed;
    EP_TRY(ep_pack_strings(device, categories->values, categories->count, &packed));
    EP_TRY(ep_point_at_strings(device, packed.offsets, categories->count, 0, categories->values.cells));
    categories->values.bytes = packed.bytes;
  }
  EP_TRY(ep_broadcast(comm, places, total * sizeof *places));
  EP_TRY(EP_UPLOAD(device, device_places, places, total));
  return EP_GATHER(device, categories->map, device_places, numbers);
}

ep_status ep_merge_dictionaries(ep_comm *comm, const ep_dictionary *mine, ep_kind kind, uint64_t most,
                                ep_categories *categories) {
  uint64_t largest = mine->count;
  *categories = (ep_categories){0};
  EP_TRY(ep_reduce(comm, &largest, 1, EP_REDUCE_MAX));
  if (largest > most) return EP_OK;
  ep_numbering numbering = ep_numbering_make();
  const ep_status status = merge(comm, &numbering, mine, kind, most, categories);
  ep_numbering_free(comm->device, &numbering);
  return status;
}
