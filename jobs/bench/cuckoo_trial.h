// Timed and checked inserts and look-ups on one device's cuckoo table.
#pragma once

#include "jobs/bench/bench.h"
#include "kernels/cuckoo/cuckoo.h"

// Keys and queries are drawn in the memory of `host`, a CPU device, which also runs the serial table.
typedef struct {
  ep_bench *bench;
  ep_device *host, *device;
  uint64_t runs; // a first run warms up, unless it is the only one
  ep_cuckoo table;
} ep_cuckoo_trial;

// Distinct random keys, and what a table of them answers to some queries.
typedef struct {
  uint64_t scale, key_bits; // 2^scale keys, and as many queries
  uint64_t *queries;
  uint32_t *answers;
} ep_cuckoo_queries;

typedef struct {
  uint32_t functions, eviction_factor;
  uint64_t slots;
} ep_cuckoo_shape;

// The keys themselves, in the order of their entries.
ep_status ep_draw_cuckoo_keys(ep_device *host, uint64_t scale, uint64_t key_bits, ep_cuckoo_queries *keys);
// In random order.
ep_status ep_draw_cuckoo_queries(ep_device *host, const ep_cuckoo_queries *keys, uint64_t hit_percent,
                                 ep_cuckoo_queries *queries);

// Fills an empty table in each run, under another seed, and then looks every key up. Emptying it is not timed.
ep_status ep_time_cuckoo_inserts(ep_cuckoo_trial *trial, ep_cuckoo_shape shape, const ep_cuckoo_queries *keys,
                                 ep_samples *seconds, double *mean_rehashes);
// In the table that the inserts left.
ep_status ep_time_cuckoo_finds(ep_cuckoo_trial *trial, const ep_cuckoo_queries *keys, const ep_cuckoo_queries *queries,
                               ep_samples *seconds);
