// Filling a resized array. Each lane finds where one leaf's keys lie, and then its warp moves them.
#include "kernels/gpma/leaf.cuh"
#include "kernels/gpma/resize_steps.h"

constexpr uint32_t sources_per_leaf = EP_FRESH_KEYS / EP_FRESH_LEAVES + 2, at_once = 8;

static __global__ void __launch_bounds__(warps_per_block *lanes, 8)
    fill_leaves_kernel(const __grid_constant__ ep_resize_args a, uint64_t count) {
  __shared__ uint64_t spaces[warps_per_block][(lanes - 1) * sources_per_leaf + lanes]; // the last leaf may have more
  uint64_t *sources = spaces[threadIdx.x / lanes];
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t first = a.first_leaf + warp_number() * lanes, mine = first + lane;
  const uint32_t my_count =
      mine < a.first_leaf + count ? static_cast<uint32_t>(ep_fresh_start(&a, mine + 1) - ep_fresh_start(&a, mine)) : 0;
  const uint32_t my_written = my_count ? ep_find_sources(&a, mine, sources + lane * sources_per_leaf) : 0;
  __syncwarp();
  for (uint32_t done = 0; done < lanes; done += at_once) {
    uint64_t keys[at_once] = {};
    uint32_t values[at_once] = {}, counts[at_once];
#pragma unroll
    for (uint32_t k = 0; k < at_once; k++) {
      const uint32_t written = __shfl_sync(all_lanes, my_written, done + k);
      counts[k] = __shfl_sync(all_lanes, my_count, done + k);
      if (lane >= counts[k]) continue;
      const uint64_t source = ep_source_at(sources + (done + k) * sources_per_leaf, written, lane + 1);
      keys[k] = ep_source_key(&a, source);
      values[k] = ep_source_value(&a, source);
    }
#pragma unroll
    for (uint32_t k = 0; k < at_once; k++) write_keys(a.array, first + done + k, 0, counts[k], keys[k], values[k]);
    if (my_count && lane / at_once == done / at_once) // while its keys are in the cache
      ep_frame_fresh_leaf(&a, mine, sources + lane * sources_per_leaf, my_written);
  }
}

static ep_status fill_leaves(ep_device *device, uint64_t count, const void *arguments) {
  fill_leaves_kernel<<<blocks_for(count, lanes), warps_per_block * lanes, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_resize_args *>(arguments), count);
  return ep_cuda_check(device->error, cudaGetLastError(), "resizing the graph");
}

extern const ep_tuned_step ep_cuda_resize_steps[] = {{&ep_number_of_fill_leaf, fill_leaves}, {nullptr, nullptr}};
