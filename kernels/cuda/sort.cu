// Sorting. A radix sort's many launches are most of the time of a small batch, which is instead ranked in two.
#include <cub/block/block_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

constexpr unsigned keys_per_block = 32, searchers = 8; // of a key, each in other tiles
constexpr unsigned small_tile = 512, large_tile = 2048, most_tiles = 64;

struct ascending {
  __device__ bool operator()(uint64_t a, uint64_t b) const { return a < b; }
};

// The sort is stable, so the padding stays behind any key that equals it.
template <unsigned tile_keys, unsigned threads>
static __global__ void __launch_bounds__(threads)
    sort_tiles_kernel(const uint64_t *keys, uint32_t count, uint64_t *tile_sorted, uint32_t *tile_order) {
  constexpr unsigned keys_per_thread = tile_keys / threads;
  using sorter = cub::BlockMergeSort<uint64_t, threads, keys_per_thread, uint32_t>;
  __shared__ typename sorter::TempStorage space;
  const uint32_t first = blockIdx.x * tile_keys + threadIdx.x * keys_per_thread;
  uint64_t mine[keys_per_thread];
  uint32_t positions[keys_per_thread];
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    mine[k] = first + k < count ? keys[first + k] : UINT64_MAX;
    positions[k] = first + k;
  }
  sorter(space).StableSort(mine, positions, ascending());
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    tile_sorted[first + k] = mine[k];
    tile_order[first + k] = positions[k];
  }
}

// A key's rank is the sum of its ranks in all tiles. Equal keys count in the earlier ones. The loads' latency is
// the cost, so a thread searches several tiles in step.
template <unsigned tile_keys>
static __global__ void __launch_bounds__(keys_per_block *searchers)
    merge_tiles_kernel(const uint64_t *tile_sorted, const uint32_t *tile_order, uint32_t count, uint64_t *sorted,
                       uint32_t *order) {
  __shared__ uint32_t ranks[searchers][keys_per_block];
  const uint32_t i = blockIdx.x * keys_per_block + threadIdx.x, own = i / tile_keys, position = tile_order[i];
  const uint64_t key = tile_sorted[i];
  uint32_t rank = 0;
  constexpr uint32_t tiles_at_once = most_tiles / searchers;
  const auto tile_of = [](uint32_t k) { return threadIdx.y + k * searchers; };
  uint32_t below[tiles_at_once] = {};
#pragma unroll
  for (uint32_t reach = tile_keys; reach; reach /= 2) {
    const uint32_t step = max(reach / 2, 1U);
    uint64_t seen[tiles_at_once];
#pragma unroll
    for (uint32_t k = 0; k < tiles_at_once; k++)
      if (tile_of(k) * tile_keys < count) seen[k] = tile_sorted[tile_of(k) * tile_keys + below[k] + step - 1];
#pragma unroll
    for (uint32_t k = 0; k < tiles_at_once; k++)
      if (tile_of(k) * tile_keys < count && (seen[k] < key || (seen[k] == key && tile_of(k) < own))) below[k] += step;
  }
#pragma unroll
  for (uint32_t k = 0; k < tiles_at_once; k++) rank += tile_of(k) == own ? i % tile_keys : below[k];
  ranks[threadIdx.y][threadIdx.x] = rank;
  __syncthreads();
  if (threadIdx.y || i >= count) return;
  for (uint32_t k = 1; k < searchers; k++) rank += ranks[k][threadIdx.x];
  sorted[rank] = key;
  order[rank] = position;
}

template <unsigned tile_keys, unsigned threads>
static ep_status sort_few(ep_device *device, const uint64_t *keys, uint32_t count, uint64_t *sorted, uint32_t *order) {
  const uint32_t tiles = (count + tile_keys - 1) / tile_keys;
  uint64_t *tile_sorted;
  uint32_t *tile_order;
  EP_TRY(EP_SCRATCH(device, tile_sorted, tiles * tile_keys));
  EP_TRY(EP_SCRATCH(device, tile_order, tiles * tile_keys));
  sort_tiles_kernel<tile_keys, threads>
      <<<tiles, threads, 0, ep_stream_of(device)>>>(keys, count, tile_sorted, tile_order);
  merge_tiles_kernel<tile_keys>
      <<<(count + keys_per_block - 1) / keys_per_block, dim3(keys_per_block, searchers), 0, ep_stream_of(device)>>>(
          tile_sorted, tile_order, count, sorted, order);
  return ep_cuda_check(device->error, cudaGetLastError(), "a sort");
}

// The halves' bits in use are pushed together first, which saves passes.
static __global__ void squeeze_kernel(const uint64_t *keys, uint32_t count, int half_bits, uint64_t *squeezed,
                                      uint32_t *order) {
  const uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  squeezed[i] = keys[i] >> 32 << half_bits | static_cast<uint32_t>(keys[i]);
  order[i] = static_cast<uint32_t>(i);
}

static __global__ void unsqueeze_kernel(const uint64_t *squeezed, uint32_t count, int half_bits, uint64_t *keys) {
  const uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) keys[i] = ep_edge_key(squeezed[i] >> half_bits, squeezed[i] & ep_low_bits(half_bits));
}

ep_status ep_cuda_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                       uint64_t *sorted, uint32_t *order) {
  const uint32_t n = static_cast<uint32_t>(count), threads = 256,
                 blocks = static_cast<uint32_t>((count + threads - 1) / threads);
  if (count <= small_tile * most_tiles) return sort_few<small_tile, 256>(device, keys, n, sorted, order);
  if (count <= large_tile * most_tiles) return sort_few<large_tile, 512>(device, keys, n, sorted, order);
  const cudaStream_t stream = ep_stream_of(device);
  const int bits = low_bits + high_bits;
  cub::DoubleBuffer<uint64_t> key_buffers(sorted, nullptr);
  cub::DoubleBuffer<uint32_t> order_buffers(order, nullptr);
  EP_TRY(EP_SCRATCH(device, key_buffers.d_buffers[1], count));
  EP_TRY(EP_SCRATCH(device, order_buffers.d_buffers[1], count));
  key_buffers.selector = order_buffers.selector = (bits + 7) / 8 % 2; // so that passes of a byte end in the results
  squeeze_kernel<<<blocks, threads, 0, stream>>>(keys, n, low_bits, key_buffers.Current(), order_buffers.Current());
  EP_TRY(ep_cuda_with_work_space(device, "a sort", [&](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, key_buffers, order_buffers, n, 0, bits, stream);
  }));
  if (key_buffers.Current() != sorted || (high_bits && low_bits < 32))
    unsqueeze_kernel<<<blocks, threads, 0, stream>>>(key_buffers.Current(), n, low_bits, sorted);
  if (order_buffers.Current() != order) EP_TRY(ep_copy(device, order, order_buffers.Current(), count * sizeof *order));
  return ep_cuda_check(device->error, cudaGetLastError(), "a sort");
}
