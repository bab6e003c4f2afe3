// Moving the leaves of whole windows into a packed run and back.
#include "kernels/gpma/leaf.cuh"
#include "kernels/gpma/rebalance_steps.h"

static __global__ void __launch_bounds__(warps_per_block *lanes)
    merge_leaves_kernel(const __grid_constant__ ep_window_plan p) {
  const uint32_t lane = threadIdx.x % lanes;
  uint64_t keys[leaves_per_warp], to[leaves_per_warp];
  uint32_t values[leaves_per_warp];
#pragma unroll
  for (uint32_t k = 0; k < leaves_per_warp; k++) {
    const uint64_t f = ep_min(warp_number() * leaves_per_warp + k, p.listed - 1),
                   slot = uint64_t{p.listed_leaf[f]} * lanes + lane;
    if (lane >= p.listed_start[f + 1] - p.listed_start[f]) continue;
    keys[k] = p.array.keys[slot];
    values[k] = p.array.values[slot];
  }
#pragma unroll
  for (uint32_t k = 0; k < leaves_per_warp; k++) {
    const uint64_t f = warp_number() * leaves_per_warp + k;
    to[k] =
        f < p.listed && lane < p.listed_start[f + 1] - p.listed_start[f]
            ? ep_merged_rank(&p, p.listed_leaf[f], p.listed_start[f], p.listed_change[f], p.listed_change[f + 1], lane)
            : UINT64_MAX;
  }
#pragma unroll
  for (uint32_t k = 0; k < leaves_per_warp; k++) {
    if (to[k] == UINT64_MAX) continue;
    p.packed_keys[to[k]] = keys[k];
    p.packed_values[to[k]] = values[k];
  }
}

static __global__ void __launch_bounds__(warps_per_block *lanes)
    spread_leaves_kernel(const __grid_constant__ ep_window_plan p) {
  const uint32_t lane = threadIdx.x % lanes;
  uint64_t keys[leaves_per_warp] = {};
  uint32_t values[leaves_per_warp] = {}, counts[leaves_per_warp], leaves[leaves_per_warp];
#pragma unroll
  for (uint32_t k = 0; k < leaves_per_warp; k++) {
    const uint64_t f = ep_min(warp_number() * leaves_per_warp + k, p.listed - 1), start = p.listed_start[f];
    leaves[k] = p.listed_leaf[f];
    counts[k] = static_cast<uint32_t>(p.listed_start[f + 1] - start);
    if (lane >= counts[k]) continue;
    keys[k] = p.packed_keys[start + lane];
    values[k] = p.packed_values[start + lane];
  }
#pragma unroll
  for (uint32_t k = 0; k < leaves_per_warp; k++)
    if (warp_number() * leaves_per_warp + k < p.listed) write_leaf(p.array, leaves[k], counts[k], keys[k], values[k]);
}

template <void (*kernel)(ep_window_plan)>
static ep_status move_leaves(ep_device *device, uint64_t count, const void *arguments) {
  kernel<<<blocks_for(count, leaves_per_warp), warps_per_block * lanes, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_window_plan *>(arguments));
  return ep_cuda_check(device->error, cudaGetLastError(), "rebalancing");
}

extern const ep_tuned_step ep_cuda_rebalance_steps[] = {{&ep_number_of_merge_leaf, move_leaves<merge_leaves_kernel>},
                                                        {&ep_number_of_spread_leaf, move_leaves<spread_leaves_kernel>},
                                                        {nullptr, nullptr}};
