// A sample sort, which moves each key twice where a radix sort would make six or more passes. First each tile of the
// input is ordered by bucket, where it lies. Then each bucket gathers its runs and sorts them, since scattered reads
// cost far less than scattered writes. Positions break ties, so any input divides evenly, and no stage need be stable.
#pragma once

#include "kernels/sort/sort.cuh"

constexpr uint32_t most_tiles = 1024, most_buckets = 8192;

struct bucket_plan {
  const uint64_t *keys;
  uint32_t count, buckets, samples_per_bucket, tile_keys, tiles;
  int low_bits, key_bits;
  ep_ordering sample; // sorted, with positions in the input
  uint32_t *starts;   // of the buckets; an element more
  uint64_t *tiled_keys;
  uint16_t *tiled_positions;
  uint16_t *run_starts; // for each tile, of each bucket and one more
  ep_ordering result;
};

struct entry {
  uint64_t key; // squeezed
  uint32_t position;
};

// The least that a bucket may hold.
static __device__ entry splitter(const bucket_plan &p, uint32_t bucket) {
  if (bucket == 0) return {0, 0};
  if (bucket >= p.buckets) return {ep_low_bits(p.key_bits), p.count};
  return {p.sample.keys[bucket * p.samples_per_bucket], p.sample.order[bucket * p.samples_per_bucket]};
}

// The second stage.
ep_status ep_sort_each_bucket(ep_device *device, const bucket_plan &p);
