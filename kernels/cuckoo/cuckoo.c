#include "kernels/cuckoo/cuckoo.h"

#include "kernels/cuckoo/steps.h"

enum { SEEDS_PER_SIZE = 3, MOST_ATTEMPTS = 24 };
enum { CACHED_BYTES = 64 << 20 }; // a smaller table mostly stays in a GPU's cache

// Two functions fill buckets of five to about 0.95, but evictions multiply well before that.
ep_cuckoo ep_cuckoo_make(void) {
  return (ep_cuckoo){.functions = 2, .eviction_factor = 8, .max_load = 0.9, .growth = 1.5, .slots = EP_DEVICE_BUFFER};
}

void ep_cuckoo_free(ep_device *device, ep_cuckoo *table) {
  ep_buffer_free(device, &table->slots);
  table->buckets = table->least_buckets = table->count = 0;
}

uint64_t ep_cuckoo_capacity(const ep_cuckoo *table) {
  return table->buckets * EP_BUCKET_SLOTS;
}

static ep_cuckoo_view view_of(const ep_device *device, const ep_cuckoo *table, ep_column keys) {
  return (ep_cuckoo_view){.buckets = table->slots.data,
                          .bucket_count = table->buckets,
                          .seed = table->seed,
                          .hash_mask = device->hash_mask,
                          .functions = table->functions,
                          .eviction_bound = table->eviction_factor * ep_bit_width(ep_cuckoo_capacity(table)),
                          .keys = keys};
}

static ep_status make_empty_buckets(ep_device *device, ep_cuckoo *table, uint64_t buckets) {
  if (buckets != table->buckets) EP_TRY(ep_buffer_resize(device, &table->slots, buckets * sizeof(ep_bucket)));
  table->buckets = buckets;
  return ep_fill(device, table->slots.data, 0xFF, buckets * sizeof(ep_bucket));
}

ep_status ep_cuckoo_reset(ep_device *device, ep_cuckoo *table, uint64_t slots) {
  table->count = 0;
  table->least_buckets = ep_ceil_div(slots, EP_BUCKET_SLOTS);
  return make_empty_buckets(device, table, table->least_buckets);
}

// In the order of the buckets, with room for all that the table counts.
static ep_status list_residents(ep_device *device, const ep_cuckoo *table, ep_newcomers *listed) {
  ep_cuckoo_list_args a = {.buckets = table->slots.data};
  EP_TRY(EP_SCRATCH(device, a.entries, table->count));
  EP_TRY(EP_SCRATCH(device, a.hashes, table->count));
  *listed = (ep_newcomers){.count = table->count, .entries = a.entries, .hashes = a.hashes};
  if (table->count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_SCRATCH(device, a.offsets, table->buckets + 1));
  EP_TRY(ep_run_cuckoo_count(device, table->buckets, &a));
  EP_TRY(ep_prefix_sum(device, a.offsets, table->buckets, NULL));
  EP_TRY(ep_run_cuckoo_list(device, table->buckets, &a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// All newcomers try their first bucket before any tries another, so most keys are found with one read.
static ep_status place(ep_device *device, ep_cuckoo_view table, ep_newcomers newcomers, ep_selection *homeless) {
  ep_cuckoo_place_args a = {.table = table, .newcomers = newcomers};
  ep_selection walkers;
  *homeless = (ep_selection){0};
  EP_TRY(EP_SCRATCH(device, a.turned_away, newcomers.count));
  EP_TRY(ep_run_cuckoo_place(device, newcomers.count, &a));
  EP_TRY(ep_select(device, a.turned_away, newcomers.count, &walkers));
  if (walkers.count == 0) return EP_OK;
  a.walkers = walkers.positions;
  EP_TRY(EP_SCRATCH(device, a.homeless, walkers.count));
  EP_TRY(EP_FILLED(device, a.homeless_count, 0, 1));
  EP_TRY(ep_run_cuckoo_walk(device, walkers.count, &a));
  homeless->positions = a.homeless;
  return ep_fetch(device, &homeless->count, a.homeless_count, sizeof homeless->count);
}

// Places the residents and the homeless under new seeds, and in more buckets if seeds alone don't help.
static ep_status rehash(ep_device *device, ep_cuckoo *table, ep_column keys, ep_selection homeless) {
  ep_newcomers all;
  EP_TRY(list_residents(device, table, &all));
  EP_TRY(ep_copy(device, all.entries + all.count - homeless.count, homeless.positions,
                 homeless.count * sizeof *all.entries));
  all.hashes = NULL;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (int attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    table->rehashes++;
    table->seed++;
    EP_TRY(make_empty_buckets(device, table, table->buckets + (attempt % SEEDS_PER_SIZE ? 0 : table->buckets / 2 + 1)));
    EP_TRY(place(device, view_of(device, table, keys), all, &homeless));
    if (homeless.count == 0) return EP_OK;
    ep_rewind_scratch(device, mark);
  }
  return EP_FAIL(device->error, "a hash table found no room for its keys under %d seeds; unset EDGEPACK_HASH_BITS",
                 MOST_ATTEMPTS);
}

// The table counts the newcomers already.
static ep_status settle(ep_device *device, ep_cuckoo *table, ep_column keys, ep_newcomers newcomers) {
  ep_selection homeless;
  EP_TRY(place(device, view_of(device, table, keys), newcomers, &homeless));
  return homeless.count ? rehash(device, table, keys, homeless) : EP_OK;
}

// The seed stays, so no key is read, and most residents arrive in the order of their new buckets.
static ep_status resize(ep_device *device, ep_cuckoo *table, ep_column keys, uint64_t buckets) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_newcomers residents;
  EP_TRY(list_residents(device, table, &residents));
  EP_TRY(make_empty_buckets(device, table, buckets));
  EP_TRY(settle(device, table, keys, residents));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// A batch with a key for every bucket is cheaper to sort, and to sweep through the table, than to scatter over it.
static ep_status order_by_bucket(ep_device *device, ep_cuckoo_view table, ep_newcomers *newcomers) {
  const uint64_t count = newcomers->count;
  ep_cuckoo_hash_args a = {.table = table, .first = newcomers->first};
  newcomers->ordered = true;
  EP_TRY(EP_SCRATCH(device, a.hashes, count));
  EP_TRY(ep_run_cuckoo_hash(device, count, &a));
  return ep_sort(device, a.hashes, count, EP_ORDERING_BITS, 0, &newcomers->hashes, &newcomers->entries);
}

ep_status ep_cuckoo_insert(ep_device *device, ep_cuckoo *table, ep_column keys, uint64_t first, uint64_t count) {
  if (count == 0) return EP_OK;
  const uint64_t filled = (uint64_t)((double)(table->count + count) / table->max_load / EP_BUCKET_SLOTS) + 1;
  const uint64_t needed = ep_max(filled, table->least_buckets);
  if (needed > table->buckets || needed < table->buckets / 8)
    EP_TRY(resize(device, table, keys, table->count ? (uint64_t)((double)needed * table->growth) : needed));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_newcomers newcomers = {.first = first, .count = count};
  if (device->is_gpu && table->slots.bytes > CACHED_BYTES && count >= table->buckets)
    EP_TRY(order_by_bucket(device, view_of(device, table, keys), &newcomers));
  table->count += count;
  EP_TRY(settle(device, table, keys, newcomers));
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
  return ep_run_cuckoo_renumber(device, ep_cuckoo_capacity(table),
                                &(ep_cuckoo_query_args){.table.buckets = table->slots.data, .entries = entries});
}
