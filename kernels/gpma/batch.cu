// Finding a sorted batch's leaves, and listing its changes. A warp takes a group of events.
#include "kernels/gpma/batch_steps.h"
#include "kernels/gpma/leaf.cuh"

constexpr unsigned cached_leaves = 1 << 15; // so many stay in L2 until they are updated
static_assert(EP_GROUP_EVENTS == lanes);

// Of the lanes among `counted`.
static __device__ uint64_t tally_lanes(uint8_t state, uint32_t counted) {
  const uint64_t mine = ep_change_tally(state);
  return __popc(__ballot_sync(all_lanes, mine == 1) & counted) |
         static_cast<uint64_t>(__popc(__ballot_sync(all_lanes, mine > 1) & counted)) << 32;
}

// Half a warp each finds the leaves of the warp's first and last key, sixteen fences at a time. The others lie between.
static __global__ void __launch_bounds__(warps_per_block *lanes)
    meet_groups_kernel(const __grid_constant__ ep_meeting_args a, uint64_t groups) {
  if (warp_number() >= groups) return;
  constexpr uint32_t half = lanes / 2;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t i = warp_number() * lanes + lane, *fences = a.array.fences,
                 key = a.runs.keys[ep_min(i, a.runs.events - 1)];
  const uint64_t end_key = __shfl_sync(all_lanes, key, lane < half ? 0 : lanes - 1);
  const uint32_t leaves = static_cast<uint32_t>(a.array.leaves);
  uint32_t leaf = 0;
  for (int shift = static_cast<int>(ep_bit_width(leaves) - 1) / 4 * 4; shift >= 0; shift -= 4) {
    const uint32_t probe = leaf + (lane % half << shift);
    const uint32_t passed = __ballot_sync(all_lanes, lane % half && probe < leaves && fences[probe] <= end_key);
    leaf += __popc(passed >> (lane & half) & 0xFFFF) << shift;
  }
  const uint32_t low = __shfl_sync(all_lanes, leaf, 0), high = __shfl_sync(all_lanes, leaf, half);
  uint8_t state = 0;
  if (i < a.runs.events && ep_starts_run(&a.runs, i)) {
    leaf = low + static_cast<uint32_t>(ep_last_at_most(fences + low, high + 1 - low, key));
    if (a.runs.events <= cached_leaves) prefetch_leaf(a.array, leaf);
    state = ep_meet_run(&a, i, leaf);
  }
  if (i < a.runs.events) a.runs.states[i] = state;
  const uint64_t tally = tally_lanes(state, all_lanes);
  if (lane == 0) a.tallies[warp_number()] = tally;
}

static __global__ void __launch_bounds__(warps_per_block *lanes)
    list_groups_kernel(const __grid_constant__ ep_meeting_args a, uint64_t groups) {
  if (warp_number() >= groups) return;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t i = warp_number() * lanes + lane;
  if (i < a.runs.events && lane % 16 == 0) prefetch(a.runs.keys + i), prefetch(a.places + i);
  const uint8_t state = i < a.runs.events ? a.runs.states[i] : 0;
  const uint64_t tally = a.tallies[warp_number()] + tally_lanes(state, (1U << lane) - 1);
  if (ep_change_tally(state)) ep_list_change(&a, i, state, tally);
  if (lane == 0 && i >= a.runs.events) ep_close_changes(&a, tally);
}

template <void (*kernel)(ep_meeting_args, uint64_t)>
static ep_status run_groups(ep_device *device, uint64_t groups, const void *arguments) {
  kernel<<<blocks_for(groups, 1), warps_per_block * lanes, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_meeting_args *>(arguments), groups);
  return ep_cuda_check(device->error, cudaGetLastError(), "locating edges");
}

extern const ep_tuned_step ep_cuda_batch_steps[] = {{&ep_number_of_meet_group, run_groups<meet_groups_kernel>},
                                                    {&ep_number_of_list_group, run_groups<list_groups_kernel>},
                                                    {nullptr, nullptr}};
