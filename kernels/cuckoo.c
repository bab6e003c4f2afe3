#include "kernels/cuckoo.h"

#include "kernels/run.h"

enum { SEEDS_PER_SIZE = 3, MOST_ATTEMPTS = 24 };

// Two functions fill buckets of eight to 0.99, but evictions and second probes multiply well before that.
ep_cuckoo ep_cuckoo_make(void) {
  return (ep_cuckoo){.functions = 2, .eviction_factor = 4, .max_load = 0.85, .slots = EP_DEVICE_BUFFER};
}

void ep_cuckoo_free(ep_device *device, ep_cuckoo *table) {
  ep_buffer_free(device, &table->slots);
  table->buckets = table->count = 0;
}

static ep_cuckoo_view view_of(const ep_device *device, const ep_cuckoo *table, ep_column keys) {
  return (ep_cuckoo_view){.slots = table->slots.data,
                          .buckets = table->buckets,
                          .seed = table->seed,
                          .hash_mask = device->hash_mask,
                          .functions = table->functions,
                          .eviction_bound = table->eviction_factor * ep_bit_width(table->buckets * EP_BUCKET_SLOTS),
                          .keys = keys};
}

static uint64_t buckets_for(const ep_cuckoo *table, uint64_t count) {
  return (uint64_t)((double)count / table->max_load / EP_BUCKET_SLOTS) + 1;
}

// Entries that find no slot are appended to a->homeless.
static ep_status place(ep_device *device, ep_cuckoo_place_args *a, uint64_t count, uint64_t *homeless) {
  EP_TRY(EP_FILLED(device, a->homeless_count, 0, 1));
  EP_TRY(ep_run_cuckoo_place(device, count, a));
  return ep_fetch(device, homeless, a->homeless_count, sizeof *homeless);
}

// Moves the table's entries, and `extra` ones that are counted but have no slot, to new slots under new seeds.
static ep_status rehash(ep_device *device, ep_cuckoo *table, ep_column keys, uint64_t buckets, const uint32_t *extra,
                        uint64_t extra_count) {
  ep_cuckoo_place_args a = {.table = view_of(device, table, keys)};
  EP_TRY(EP_SCRATCH(device, a.homeless, table->count));
  EP_TRY(EP_UPLOAD(device, a.homeless_count, &extra_count, 1));
  EP_TRY(ep_copy(device, a.homeless, extra, extra_count * sizeof *extra));
  EP_TRY(ep_run_cuckoo_list(device, table->buckets * EP_BUCKET_SLOTS, &a));
  a.entries = a.homeless;
  EP_TRY(EP_SCRATCH(device, a.homeless, table->count));
  for (int attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    if (buckets != table->buckets) EP_TRY(ep_buffer_resize(device, &table->slots, buckets * sizeof(ep_bucket), 0));
    table->buckets = buckets;
    table->seed++;
    EP_TRY(ep_fill(device, table->slots.data, 0xFF, buckets * sizeof(ep_bucket)));
    a.table = view_of(device, table, keys);
    uint64_t homeless;
    EP_TRY(place(device, &a, table->count, &homeless));
    if (homeless == 0) return EP_OK;
    table->rehashes++;
    if (attempt % SEEDS_PER_SIZE == 0) buckets += buckets / 2 + 1;
  }
  return EP_FAIL(device->error, "a hash table found no room for its keys under %d seeds; unset EDGEPACK_HASH_BITS",
                 MOST_ATTEMPTS);
}

ep_status ep_cuckoo_insert(ep_device *device, ep_cuckoo *table, ep_column keys, uint64_t first, uint64_t count) {
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t needed = buckets_for(table, table->count + count);
  if (needed > table->buckets || needed < table->buckets / 8)
    EP_TRY(rehash(device, table, keys, table->count ? 2 * needed : needed, NULL, 0));
  ep_cuckoo_place_args a = {.table = view_of(device, table, keys), .first = first};
  EP_TRY(EP_SCRATCH(device, a.homeless, count));
  uint64_t homeless;
  EP_TRY(place(device, &a, count, &homeless));
  table->count += count;
  if (homeless) {
    table->rehashes++;
    EP_TRY(rehash(device, table, keys, table->buckets, a.homeless, homeless));
  }
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_cuckoo_find(ep_device *device, const ep_cuckoo *table, ep_column keys, ep_column queries,
                         const uint8_t *ops, uint64_t count, uint32_t *entries) {
  if (table->count == 0) return ep_fill(device, entries, 0xFF, count * sizeof *entries);
  return ep_run_cuckoo_find(
      device, count,
      &(ep_cuckoo_query_args){
          .table = view_of(device, table, keys), .queries = queries, .ops = ops, .entries = entries});
}

ep_status ep_cuckoo_erase(ep_device *device, ep_cuckoo *table, ep_column keys, ep_column queries, uint64_t count) {
  if (table->count == 0) return EP_OK;
  ep_cuckoo_query_args a = {.table = view_of(device, table, keys), .queries = queries};
  EP_TRY(EP_FILLED(device, a.erased, 0, 1));
  EP_TRY(ep_run_cuckoo_erase(device, count, &a));
  uint64_t erased;
  EP_TRY(ep_fetch(device, &erased, a.erased, sizeof erased));
  table->count -= erased;
  return EP_OK;
}

ep_status ep_cuckoo_renumber(ep_device *device, ep_cuckoo *table, uint32_t *entries) {
  return ep_run_cuckoo_renumber(device, table->buckets * EP_BUCKET_SLOTS,
                                &(ep_cuckoo_query_args){.table.slots = table->slots.data, .entries = entries});
}
