// The sample sort's first stage: choosing the buckets, and ordering each tile by them.
#include <cub/block/block_scan.cuh>

#include "kernels/sort/buckets.cuh"
#include "kernels/values/xxh64.h"

constexpr uint32_t mean_bucket = ep_most_for_buckets / most_buckets;
constexpr uint32_t most_for_small_buckets = 1 << 18; // full ones would leave processors idle
constexpr uint32_t most_samples_per_bucket = 32;     // so that few reach twice the mean
constexpr uint32_t threads = 1024, buckets_per_thread = most_buckets / threads;

// One at random from each equal stretch, so the positions ascend.
static __global__ void take_sample_kernel(const __grid_constant__ bucket_plan p, ep_ordering sample) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, samples = p.buckets * p.samples_per_bucket;
  ep_await_turn();
  if (i <= p.buckets) p.starts[i] = 0;
  if (i >= samples) return;
  const uint64_t position = (uint64_t{i} * p.count + ep_multiply_high(ep_hash_word(i, 0), p.count)) / samples;
  sample.keys[i] = squeeze(p.keys[position], p.low_bits);
  sample.order[i] = static_cast<uint32_t>(position);
}

static __device__ uint32_t prefix_of(const bucket_plan &p, uint64_t key) {
  return static_cast<uint32_t>(key >> max(p.key_bits - 32, 0));
}

// An entry's bucket, which is `bucket` or a later one.
static __device__ uint32_t break_tie(const bucket_plan &p, uint32_t bucket, entry mine) {
  const auto reaches = [&](uint32_t later) {
    const entry least = splitter(p, later);
    return mine.key != least.key ? mine.key > least.key : mine.position >= least.position;
  };
  uint32_t step = 1;
#pragma unroll 1
  for (; reaches(bucket + step); step *= 2) bucket += step;
#pragma unroll 1
  while (step /= 2) bucket += reaches(bucket + step) ? step : 0;
  return bucket;
}

template <uint32_t keys_per_thread> union tile_space {
  struct {
    uint32_t tree[most_buckets];  // the splitters' prefixes in heap order, in which searches meet in few banks
    uint32_t sizes[most_buckets]; // of the runs, and then their starts
    typename cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>::TempStorage scan;
  } choosing;
  struct {
    uint64_t keys[threads * keys_per_thread];
    uint16_t positions[threads * keys_per_thread];
  } ordered;
};

template <uint32_t keys_per_thread>
static __global__ void __launch_bounds__(threads, keys_per_thread > 4 ? 1 : 2)
    order_tiles_kernel(const __grid_constant__ bucket_plan p) {
  constexpr uint32_t at_once = 4;
  extern __shared__ uint4 memory[];
  auto &[tree, sizes, scan] = reinterpret_cast<tile_space<keys_per_thread> *>(memory)->choosing;
  auto &ordered = reinterpret_cast<tile_space<keys_per_thread> *>(memory)->ordered;
  const uint32_t first = blockIdx.x * p.tile_keys, count = min(p.tile_keys, p.count - first);
  const uint32_t levels = 32 - __clz(p.buckets - 1), nodes = 1U << levels;
  const auto position = [](uint32_t k) { return k * threads + threadIdx.x; };
  // A key is read again when it is needed, since the registers can't hold them all.
  const auto key = [&](uint32_t k) { return squeeze(p.keys[first + min(position(k), count - 1)], p.low_bits); };
  ep_await_turn();
  uint32_t places[keys_per_thread]; // a key's prefix, then a rank above its bucket, and then its place in the tile
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) places[k] = prefix_of(p, key(k));
  for (uint32_t bucket = threadIdx.x; bucket < nodes; bucket += threads) {
    tree[(nodes + bucket) >> __ffs(nodes + bucket)] = prefix_of(p, splitter(p, bucket ? bucket : nodes).key);
    sizes[bucket] = 0;
  }
  __syncthreads();

#pragma unroll
  for (uint32_t group = 0; group < keys_per_thread; group += at_once) {
    uint32_t at[at_once] = {1, 1, 1, 1};
    for (uint32_t level = 0; level < levels; level++) {
#pragma unroll
      for (uint32_t k = 0; k < at_once; k++) at[k] = 2 * at[k] + (places[group + k] > tree[at[k]]);
    }
#pragma unroll
    for (uint32_t k = 0; k < at_once; k++) {
      if (position(group + k) >= count) break;
      uint32_t bucket = at[k] - nodes;
      if (tree[at[k] >> __ffs(~at[k])] == places[group + k])
        bucket = break_tie(p, bucket, {key(group + k), first + position(group + k)});
      places[group + k] = atomicAdd(&sizes[bucket], 1) * most_buckets + bucket;
    }
  }
  __syncthreads();

  const uint32_t mine = threadIdx.x * buckets_per_thread;
  uint32_t starts[buckets_per_thread];
#pragma unroll
  for (uint32_t k = 0; k < buckets_per_thread; k++) starts[k] = mine + k < p.buckets ? sizes[mine + k] : 0;
  cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>(scan).ExclusiveSum(starts, starts);
#pragma unroll
  for (uint32_t k = 0; k < buckets_per_thread; k++)
    if (mine + k < p.buckets) sizes[mine + k] = starts[k];
  __syncthreads();
  // Adding up the runs' starts gives the buckets' starts.
  for (uint32_t bucket = threadIdx.x; bucket <= p.buckets; bucket += threads) {
    const uint32_t start = bucket < p.buckets ? sizes[bucket] : count;
    p.run_starts[blockIdx.x * (p.buckets + 1) + bucket] = static_cast<uint16_t>(start);
    atomicAdd(p.starts + bucket, start);
  }
  uint64_t keys[keys_per_thread];
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    keys[k] = key(k);
    if (position(k) < count) places[k] = sizes[places[k] % most_buckets] + places[k] / most_buckets;
  }
  __syncthreads();

#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (position(k) >= count) break;
    ordered.keys[places[k]] = keys[k];
    ordered.positions[places[k]] = static_cast<uint16_t>(position(k));
  }
  __syncthreads();
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += threads) {
    p.tiled_keys[first + i] = ordered.keys[i];
    p.tiled_positions[first + i] = ordered.positions[i];
  }
}

template <uint32_t keys_per_thread> static ep_status order_tiles(ep_device *device, bucket_plan &p) {
  constexpr size_t bytes = sizeof(tile_space<keys_per_thread>);
  p.tile_keys = threads * keys_per_thread;
  p.tiles = (p.count + p.tile_keys - 1) / p.tile_keys;
  EP_TRY(EP_SCRATCH(device, p.run_starts, p.tiles * (p.buckets + 1)));
  EP_TRY(ep_cuda_allow_shared(device, order_tiles_kernel<keys_per_thread>, bytes));
  return ep_chain(device, "a sort", order_tiles_kernel<keys_per_thread>, {p.tiles, threads, bytes}, p);
}

// Larger tiles have longer runs, but too few of them leave processors idle.
constexpr uint32_t small_share = 4, large_share = 16, most_for_small_tiles = 3 << 19;
static_assert(most_tiles * threads * large_share == ep_most_for_buckets);

bool ep_buckets_suit(const ep_device *device, uint64_t count) {
  return count <= ep_most_for_buckets && device->shared_bytes >= sizeof(tile_space<large_share>);
}

ep_status ep_sort_in_buckets(ep_device *device, const uint64_t *keys, uint32_t count, int low_bits, int high_bits,
                             ep_ordering result) {
  const uint32_t mean = count <= most_for_small_buckets ? mean_bucket / 2 : mean_bucket;
  bucket_plan p = {keys, count, (count + mean - 1) / mean};
  p.samples_per_bucket = std::min(most_samples_per_bucket, ep_most_for_tiles / p.buckets);
  p.low_bits = low_bits;
  p.key_bits = low_bits + high_bits;
  p.result = result;
  const uint32_t samples = p.buckets * p.samples_per_bucket;
  EP_TRY(EP_SCRATCH(device, p.sample.keys, samples));
  EP_TRY(EP_SCRATCH(device, p.sample.order, samples));
  EP_TRY(EP_SCRATCH(device, p.starts, p.buckets + 1));
  EP_TRY(EP_SCRATCH(device, p.tiled_keys, count));
  EP_TRY(EP_SCRATCH(device, p.tiled_positions, count));
  // The result's room is free as yet.
  EP_TRY(ep_chain(device, "a sort", take_sample_kernel, {samples / 128 + 1, 128}, p, result));
  EP_TRY(ep_sort_in_tiles(device, result.keys, result.order, samples, p.sample));
  EP_TRY(count <= most_for_small_tiles ? order_tiles<small_share>(device, p) : order_tiles<large_share>(device, p));
  return ep_sort_each_bucket(device, p);
}
