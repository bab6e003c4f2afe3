// Sorting. A radix sort's many launches are most of the time of a small batch, which is instead ranked in two.
#include <cub/block/block_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

constexpr unsigned tile_threads = 256, keys_per_thread = 2, tile_keys = tile_threads * keys_per_thread, most_tiles = 64;
constexpr unsigned keys_per_block = 32, searchers = 16; // of a key, each in other tiles

struct placed_key {
  uint64_t key;
  uint32_t position;
};

struct in_order {
  __device__ bool operator()(const placed_key &a, const placed_key &b) const { return a.key < b.key; }
};

// The sort is stable, so the padding stays behind any key that equals it.
static __global__ void __launch_bounds__(tile_threads)
    sort_tiles_kernel(const uint64_t *keys, uint32_t count, uint64_t *tile_sorted, uint32_t *tile_order) {
  using sorter = cub::BlockMergeSort<placed_key, tile_threads, keys_per_thread>;
  __shared__ typename sorter::TempStorage space;
  const uint32_t first = blockIdx.x * tile_keys + threadIdx.x * keys_per_thread;
  placed_key mine[keys_per_thread];
  for (uint32_t k = 0; k < keys_per_thread; k++)
    mine[k] = {first + k < count ? keys[first + k] : UINT64_MAX, first + k};
  sorter(space).StableSort(mine, in_order());
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    tile_sorted[first + k] = mine[k].key;
    tile_order[first + k] = mine[k].position;
  }
}

// A key's rank is the sum of its ranks in all tiles. Equal keys count in the earlier ones.
static __global__ void __launch_bounds__(keys_per_block *searchers)
    merge_tiles_kernel(const uint64_t *tile_sorted, const uint32_t *tile_order, uint32_t count, uint64_t *sorted,
                       uint32_t *order) {
  __shared__ uint32_t ranks[searchers][keys_per_block];
  const uint32_t i = blockIdx.x * keys_per_block + threadIdx.x, own = i / tile_keys;
  const uint64_t key = tile_sorted[i];
  uint32_t rank = 0;
  for (uint32_t tile = threadIdx.y; tile * tile_keys < count; tile += searchers) {
    const uint64_t *keys = tile_sorted + tile * tile_keys;
    const auto precedes = [=](uint32_t k) { return tile < own ? keys[k] <= key : keys[k] < key; };
    uint32_t below = 0;
    for (uint32_t step = tile_keys / 8; step; step /= 8) { // seven loads at a time, since they take the time
      uint32_t passed = 0;
      for (uint32_t k = 1; k < 8; k++) passed += precedes(below + k * step - 1);
      below += passed * step;
    }
    rank += tile == own ? i % tile_keys : below + precedes(below);
  }
  ranks[threadIdx.y][threadIdx.x] = rank;
  __syncthreads();
  if (threadIdx.y || i >= count) return;
  for (uint32_t k = 1; k < searchers; k++) rank += ranks[k][threadIdx.x];
  sorted[rank] = key;
  order[rank] = tile_order[i];
}

static ep_status sort_few(ep_device *device, const uint64_t *keys, uint32_t count, uint64_t *sorted, uint32_t *order) {
  const uint32_t tiles = (count + tile_keys - 1) / tile_keys;
  uint64_t *tile_sorted;
  uint32_t *tile_order;
  EP_TRY(EP_SCRATCH(device, tile_sorted, tiles * tile_keys));
  EP_TRY(EP_SCRATCH(device, tile_order, tiles * tile_keys));
  sort_tiles_kernel<<<tiles, tile_threads, 0, ep_stream_of(device)>>>(keys, count, tile_sorted, tile_order);
  merge_tiles_kernel<<<(count + keys_per_block - 1) / keys_per_block, dim3(keys_per_block, searchers), 0,
                       ep_stream_of(device)>>>(tile_sorted, tile_order, count, sorted, order);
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
  if (count <= tile_keys * most_tiles) return sort_few(device, keys, n, sorted, order);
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
