// Few keys are sorted in tiles and merged, in two or three launches, since launches are most of their time.
#include <cub/block/block_merge_sort.cuh>

#include "kernels/sort/sort.cuh"

constexpr unsigned merge_threads = 256;
constexpr unsigned small_tile = 512, small_fan_out = 32, large_tile = 2048, large_fan_out = 8;
static_assert(ep_most_for_tiles == large_tile * large_fan_out * large_fan_out);

struct ascending {
  __device__ bool operator()(uint64_t a, uint64_t b) const { return a < b; }
};

// The sort is stable, so the padding stays behind any key that equals it.
template <unsigned tile_keys, unsigned threads>
static __global__ void __launch_bounds__(threads)
    sort_tiles_kernel(const uint64_t *keys, const uint32_t *labels, uint32_t count, uint64_t *tile_sorted,
                      uint32_t *tile_order) {
  constexpr unsigned keys_per_thread = tile_keys / threads;
  using sorter = cub::BlockMergeSort<uint64_t, threads, keys_per_thread, uint32_t>;
  __shared__ typename sorter::TempStorage space;
  const uint32_t first = blockIdx.x * tile_keys + threadIdx.x * keys_per_thread;
  uint64_t mine[keys_per_thread];
  uint32_t positions[keys_per_thread];
  ep_await_turn();
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    mine[k] = first + k < count ? keys[first + k] : UINT64_MAX;
    positions[k] = labels && first + k < count ? labels[first + k] : first + k;
  }
  sorter(space).StableSort(mine, positions, ascending());
  for (uint32_t k = 0; k < keys_per_thread; k++) {
    if (first + k >= count) return;
    tile_sorted[first + k] = mine[k];
    tile_order[first + k] = positions[k];
  }
}

// Merges every `fan_out` runs. A key's rank is the sum of its ranks in them, and equal keys count in the earlier ones.
// The loads' latency is the cost, so a key has several searchers, each in several runs in step.
template <unsigned run_keys, unsigned fan_out, unsigned searchers>
static __global__ void __launch_bounds__(merge_threads)
    merge_runs_kernel(ep_ordering from, uint32_t count, ep_ordering to) {
  constexpr uint32_t runs_at_once = fan_out / searchers;
  __shared__ uint32_t ranks[searchers][merge_threads / searchers];
  ep_await_turn();
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, position = from.order[min(i, count - 1)];
  const uint32_t group = i - i % (run_keys * fan_out);
  const uint64_t key = from.keys[min(i, count - 1)];
  const auto start_of = [group](uint32_t k) { return group + (threadIdx.y + k * searchers) * run_keys; };
  uint32_t below[runs_at_once] = {}, rank = 0;
#pragma unroll
  for (uint32_t reach = run_keys; reach; reach /= 2) {
    const uint32_t step = max(reach / 2, 1U);
#pragma unroll
    for (uint32_t k = 0; k < runs_at_once; k++) {
      const uint32_t at = start_of(k) + below[k] + step - 1;
      const uint64_t seen = from.keys[min(at, count - 1)];
      below[k] += (at < count) & ((seen < key) | ((seen == key) & (at < i))) ? step : 0;
    }
  }
#pragma unroll
  for (uint32_t k = 0; k < runs_at_once; k++) rank += below[k];
  ranks[threadIdx.y][threadIdx.x] = rank;
  __syncthreads();
  if (threadIdx.y || i >= count) return;
  for (uint32_t k = 1; k < searchers; k++) rank += ranks[k][threadIdx.x];
  to.keys[group + rank] = key;
  to.order[group + rank] = position;
}

template <unsigned run_keys, unsigned fan_out, unsigned searchers>
static ep_status merge_runs(ep_device *device, ep_ordering from, uint32_t count, ep_ordering to) {
  const dim3 block(merge_threads / searchers, searchers);
  return ep_chain(device, "a sort", merge_runs_kernel<run_keys, fan_out, searchers>,
                  {(count + block.x - 1) / block.x, block}, from, count, to);
}

template <unsigned tile_keys, unsigned threads>
static ep_status sort_tiles(ep_device *device, const uint64_t *keys, const uint32_t *labels, uint32_t count,
                            ep_ordering to) {
  return ep_chain(device, "a sort", sort_tiles_kernel<tile_keys, threads>,
                  {(count + tile_keys - 1) / tile_keys, threads}, keys, labels, count, to.keys, to.order);
}

ep_status ep_sort_in_tiles(ep_device *device, const uint64_t *keys, const uint32_t *labels, uint32_t count,
                           ep_ordering result) {
  ep_ordering spare;
  EP_TRY(EP_SCRATCH(device, spare.keys, count));
  EP_TRY(EP_SCRATCH(device, spare.order, count));
  if (count <= small_tile * small_fan_out) {
    EP_TRY((sort_tiles<small_tile, 256>(device, keys, labels, count, spare)));
    return merge_runs<small_tile, small_fan_out, 8>(device, spare, count, result);
  }
  EP_TRY((sort_tiles<large_tile, 512>(device, keys, labels, count, result)));
  EP_TRY((merge_runs<large_tile, large_fan_out, 2>(device, result, count, spare)));
  return merge_runs<large_tile * large_fan_out, large_fan_out, 2>(device, spare, count, result);
}
