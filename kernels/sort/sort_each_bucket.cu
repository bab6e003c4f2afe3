// The sample sort's second stage: a block gathers a bucket, and sorts it in shared memory.
#include <cub/block/block_scan.cuh>

#include "kernels/sort/buckets.cuh"

constexpr uint32_t threads = 512, keys_per_thread = 8, block_keys = threads * keys_per_thread;
constexpr uint32_t position_bits = 24, bin_bits = 12, most_in_bin = 128;
static_assert(ep_most_for_buckets == 1U << position_bits && block_keys == 1U << bin_bits);

using block_scan = cub::BlockScan<uint32_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;

struct bucket_space {
  uint64_t keys[block_keys];      // also the low words of the entries in their bins
  uint32_t order[block_keys + 4]; // also the bins' sizes, and then their starts
  uint32_t gathered_before[most_tiles];
  uint16_t run_starts[most_tiles];
  block_scan::TempStorage scan;
  ep_u128 least; // here, since registers are short
};

static __device__ void find_runs(const bucket_plan &p, uint32_t bucket, bucket_space &space) {
  constexpr uint32_t tiles_per_thread = most_tiles / threads;
  uint32_t lengths[tiles_per_thread] = {};
#pragma unroll
  for (uint32_t k = 0, tile = threadIdx.x * tiles_per_thread; k < tiles_per_thread; k++, tile++) {
    if (tile >= p.tiles) break;
    const uint16_t *bounds = p.run_starts + tile * (p.buckets + 1) + bucket, start = bounds[0];
    lengths[k] = bounds[1] - start;
    space.run_starts[tile] = start;
  }
  block_scan(space.scan).ExclusiveSum(lengths, lengths);
#pragma unroll
  for (uint32_t k = 0; k < tiles_per_thread; k++)
    space.gathered_before[threadIdx.x * tiles_per_thread + k] = lengths[k];
  __syncthreads();
}

static __device__ entry gather(const bucket_plan &p, const bucket_space &space, uint32_t i) {
  uint32_t tile = 0;
#pragma unroll
  for (uint32_t step = most_tiles / 2; step; step /= 2) tile += space.gathered_before[tile + step] <= i ? step : 0;
  const uint32_t first = tile * p.tile_keys, at = first + space.run_starts[tile] + i - space.gathered_before[tile];
  return {p.tiled_keys[at], first + p.tiled_positions[at]};
}

// A bitonic network in which every comparison ascends, so that it takes any count.
static __device__ __forceinline__ void sort_by_network(uint64_t *keys, uint32_t *order, uint32_t count) {
  for (uint32_t half = 1; half < count; half *= 2) {
    for (uint32_t gap = half; gap; gap /= 2) {
      __syncthreads();
      for (uint32_t pair = threadIdx.x, left; (left = pair + (pair & -gap)) < count; pair += threads) {
        const uint32_t right = left ^ (gap == half ? 2 * gap - 1 : gap);
        if (right >= count) continue;
        const uint64_t left_key = keys[left], right_key = keys[right];
        if (left_key < right_key || (left_key == right_key && order[left] < order[right])) continue;
        const uint32_t position = order[left];
        keys[left] = right_key, order[left] = order[right];
        keys[right] = left_key, order[right] = position;
      }
    }
  }
  __syncthreads();
}

static __device__ ep_u128 as_number(entry e) {
  return ep_u128{e.key} << position_bits | e.position;
}

// Cuts the bucket's range into equal bins, in each of which an entry counts those below it. False if one is crowded.
static __device__ bool sort_by_bins(const bucket_plan &p, uint32_t count, uint32_t shift, bucket_space &space) {
  if (shift > 64) return false;
  uint4 *my_bins = reinterpret_cast<uint4 *>(space.order) + 2 * threadIdx.x;
  my_bins[0] = my_bins[1] = {};
  uint64_t words[keys_per_thread];
  uint32_t places[keys_per_thread]; // a rank above a bin
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (k * threads + threadIdx.x >= count) break;
    const entry mine = gather(p, space, k * threads + threadIdx.x);
    words[k] = mine.key;
    places[k] = mine.position;
  }
  __syncthreads();
  bool crowded = false;
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (k * threads + threadIdx.x >= count) break;
    const ep_u128 offset = as_number({words[k], places[k]}) - space.least;
    const uint32_t bin = static_cast<uint32_t>(offset >> shift), rank = atomicAdd(&space.order[bin], 1);
    words[k] = static_cast<uint64_t>(offset);
    places[k] = rank << bin_bits | bin;
    crowded |= rank >= most_in_bin;
  }
  if (__syncthreads_or(crowded)) return false;

  const uint4 a = my_bins[0], b = my_bins[1];
  uint32_t bins[keys_per_thread] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  block_scan(space.scan).ExclusiveSum(bins, bins);
  my_bins[0] = {bins[0], bins[1], bins[2], bins[3]};
  my_bins[1] = {bins[4], bins[5], bins[6], bins[7]};
  if (threadIdx.x == 0) space.order[block_keys] = count;
  __syncthreads();
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (k * threads + threadIdx.x >= count) break;
    space.keys[space.order[places[k] % block_keys] + places[k] / block_keys] = words[k];
  }
  __syncthreads();
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (k * threads + threadIdx.x >= count) break;
    const uint32_t bin = places[k] % block_keys, end = space.order[bin + 1];
    uint32_t rank = space.order[bin];
#pragma unroll 1
    for (uint32_t other = rank; other < end; other++) rank += space.keys[other] < words[k];
    places[k] = rank << bin_bits | bin;
  }
  __syncthreads();
#pragma unroll
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (k * threads + threadIdx.x >= count) break;
    const ep_u128 number = space.least + (ep_u128{places[k] % block_keys} << shift | words[k]);
    space.keys[places[k] / block_keys] = static_cast<uint64_t>(number >> position_bits);
    space.order[places[k] / block_keys] = static_cast<uint32_t>(number) % ep_most_for_buckets;
  }
  __syncthreads();
  return true;
}

static __device__ __forceinline__ void sort_slowly(const bucket_plan &p, const bucket_space &space, uint32_t count,
                                                   ep_ordering to) {
  for (uint32_t i = threadIdx.x; i < count; i += threads) {
    const entry mine = gather(p, space, i);
    to.keys[i] = mine.key;
    to.order[i] = mine.position;
  }
  sort_by_network(to.keys, to.order, count);
}

static __global__ void __launch_bounds__(threads, 3) sort_buckets_kernel(const __grid_constant__ bucket_plan p) {
  extern __shared__ __align__(16) bucket_space spaces[];
  bucket_space &space = spaces[0];
  ep_await_turn();
  // The two outer buckets have loose bounds and often take long, so they start first.
  const uint32_t bucket = (blockIdx.x + p.buckets - 1) % p.buckets;
  const uint32_t start = p.starts[bucket], count = p.starts[bucket + 1] - start;
  const ep_u128 least = as_number(splitter(p, bucket)), range = as_number(splitter(p, bucket + 1)) - least;
  const uint64_t excess = static_cast<uint64_t>(range >> 64);
  const uint32_t range_bits = excess ? 64 + ep_bit_width(excess) : ep_bit_width(static_cast<uint64_t>(range));
  if (threadIdx.x == 0) space.least = least;
  find_runs(p, bucket, space);
  if (count > block_keys) {
    const ep_ordering result = {p.result.keys + start, p.result.order + start};
    sort_slowly(p, space, count, result);
    for (uint32_t i = threadIdx.x; i < count; i += threads) result.keys[i] = unsqueeze(result.keys[i], p.low_bits);
    return;
  }
  if (!sort_by_bins(p, count, max(range_bits, bin_bits) - bin_bits, space))
    sort_slowly(p, space, count, {space.keys, space.order});
  for (uint32_t i = threadIdx.x; i < count; i += threads) {
    p.result.keys[start + i] = unsqueeze(space.keys[i], p.low_bits);
    p.result.order[start + i] = space.order[i];
  }
}

ep_status ep_sort_each_bucket(ep_device *device, const bucket_plan &p) {
  EP_TRY(ep_cuda_allow_shared(device, sort_buckets_kernel, sizeof(bucket_space)));
  return ep_chain(device, "a sort", sort_buckets_kernel, {p.buckets, threads, sizeof(bucket_space)}, p);
}
