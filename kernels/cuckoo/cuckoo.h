// A bucketed cuckoo table from keys to their positions ("entries") in a column that the caller keeps.
// Keys are integers or strings: no value is reserved, and two strings with one hash stay two.
#pragma once

#include "kernels/array/array.h"

typedef struct {
  uint32_t functions;       // 2 to 4
  uint32_t eviction_factor; // an insert gives up after this many times log2(slots) evictions
  double max_load, growth;
  ep_buffer slots;
  uint64_t buckets, count, seed;
  uint64_t least_buckets; // it never shrinks below these
  uint64_t rehashes;      // after a failed insert
} ep_cuckoo;

ep_cuckoo ep_cuckoo_make(void);
void ep_cuckoo_free(ep_device *device, ep_cuckoo *table);
// Empties the table, and gives it at least this many slots from now on.
ep_status ep_cuckoo_reset(ep_device *device, ep_cuckoo *table, uint64_t slots);
// In slots.
uint64_t ep_cuckoo_capacity(const ep_cuckoo *table);

// Adds entries [first, first + count), whose keys differ from each other and from all in the table.
ep_status ep_cuckoo_insert(ep_device *device, ep_cuckoo *table, ep_column keys, uint64_t first, uint64_t count);
// Fills `entries`, with EP_NONE for a query that is absent or whose op is EP_SKIP. `ops` may be NULL.
ep_status ep_cuckoo_find(ep_device *device, const ep_cuckoo *table, ep_column keys, ep_column queries,
                         const uint8_t *ops, uint64_t count, uint32_t *entries);
// Queries may repeat or be absent.
ep_status ep_cuckoo_erase(ep_device *device, ep_cuckoo *table, ep_column keys, ep_column queries, uint64_t count);
// For a caller that moves its keys: entry e becomes entries[e].
ep_status ep_cuckoo_renumber(ep_device *device, ep_cuckoo *table, uint32_t *entries);
