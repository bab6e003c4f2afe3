// Finding a sorted batch's leaves, and listing its changes. A warp takes a group of events.
#include "kernels/gpma/batch_steps.h"
#include "kernels/gpma/leaf.cuh"

constexpr unsigned cached_leaves = 1 << 15; // so many stay in L2 until they are updated
constexpr unsigned far_leaves = 16;
static_assert(EP_GROUP_EVENTS == lanes);

// Of the lanes among `counted`.
static __device__ uint64_t tally_lanes(uint8_t state, uint32_t counted) {
  const uint64_t mine = ep_change_tally(state);
  return __popc(__ballot_sync(all_lanes, mine == 1) & counted) |
         static_cast<uint64_t>(__popc(__ballot_sync(all_lanes, mine > 1) & counted)) << 32;
}

// Half a warp each finds the leaves of two lanes' keys, sixteen fences at a time. Those of the lanes between lie
// between.
static __device__ uint64_t find_leaf_between(const ep_gpma_view &g, uint64_t key, int first_lane, int last_lane) {
  constexpr uint32_t half = lanes / 2;
  const uint32_t lane = threadIdx.x % lanes, leaves = static_cast<uint32_t>(g.leaves);
  const uint64_t end_key = __shfl_sync(all_lanes, key, lane < half ? first_lane : last_lane);
  uint32_t leaf = 0;
  for (int shift = static_cast<int>(ep_bit_width(leaves) - 1) / 4 * 4; shift >= 0; shift -= 4) {
    const uint32_t probe = leaf + (lane % half << shift);
    const uint32_t passed = __ballot_sync(all_lanes, lane % half && probe < leaves && g.fences[probe] <= end_key);
    leaf += __popc(passed >> (lane & half) & 0xFFFF) << shift;
  }
  const uint32_t low = __shfl_sync(all_lanes, leaf, 0), high = __shfl_sync(all_lanes, leaf, half);
  return low + ep_last_at_most(g.fences + low, high + 1 - low, key);
}

// Keys that lie far apart share few fences, and ask their rows.
static __device__ uint64_t find_leaf(const ep_meeting_args &a, uint64_t key) {
  uint64_t leaf = 0;
  const bool is_known = a.array.leaves > a.runs.events * far_leaves && ep_find_leaf_by_row(&a.array, key, &leaf);
  const uint32_t unknown = __ballot_sync(all_lanes, !is_known);
  const uint64_t found = unknown ? find_leaf_between(a.array, key, __ffs(unknown) - 1, 31 - __clz(unknown)) : 0;
  return is_known ? leaf : found;
}

// Moves `rank` past those of three keys, `step` apart, that are less. Their loads go out together.
static __device__ uint32_t skip_less(const uint64_t *keys, uint32_t count, uint32_t rank, uint32_t step, uint64_t key) {
  uint32_t skipped = 0;
#pragma unroll
  for (uint32_t k = 1; k < 4; k++) skipped += (rank + k * step <= count ? keys[rank + k * step - 1] : UINT64_MAX) < key;
  return rank + skipped * step;
}

// As ep_find_place, in three trips to memory.
static __device__ uint64_t find_place(const ep_gpma_view &g, uint64_t leaf, uint64_t key, bool *found) {
  const uint64_t *keys = g.keys + leaf * lanes;
  const uint32_t count = g.counts[leaf], even = skip_less(keys, count, skip_less(keys, count, 0, 8, key), 2, key);
  const ulonglong2 pair = *reinterpret_cast<const ulonglong2 *>(keys + even);
  const bool passes_first = even < count && pair.x < key;
  const uint32_t rank = even + passes_first + (even + 1 < count && pair.y < key);
  *found = rank < count && (passes_first ? pair.y : pair.x) == key;
  return ep_place_at(&g, leaf, rank);
}

static __global__ void __launch_bounds__(warps_per_block *lanes)
    meet_groups_kernel(const __grid_constant__ ep_meeting_args a, uint64_t groups) {
  ep_await_turn();
  if (warp_number() >= groups) return;
  const ep_runs &r = a.runs;
  const uint64_t i = warp_number() * lanes + threadIdx.x % lanes, key = r.keys[ep_min(i, r.events - 1)];
  const uint8_t op = r.ops[r.order[ep_min(i, r.events - 1)]]; // early, since most runs have one event
  const uint64_t leaf = find_leaf(a, key);
  uint8_t state = 0;
  if (i < r.events && ep_starts_run(&r, i)) {
    bool stored;
    if (r.events <= cached_leaves) prefetch_leaf(a.array, leaf);
    const uint64_t place = find_place(a.array, leaf, key, &stored);
    const bool is_alone = i + 1 == r.events || r.keys[i + 1] != key;
    state = ep_note_place(&a, i, place, stored, is_alone ? op == EP_INSERT : ep_ends_alive(&r, i));
  }
  if (i < r.events) r.states[i] = state;
  const uint64_t tally = tally_lanes(state, all_lanes);
  if (threadIdx.x % lanes == 0) a.tallies[warp_number()] = tally;
}

static __device__ uint64_t tally_before(const ep_meeting_args &a, uint64_t group) {
  if (a.are_summed) return a.tallies[group];
  uint64_t tally = 0;
#pragma unroll 8
  for (uint64_t earlier = threadIdx.x % lanes; earlier < group; earlier += lanes) tally += a.tallies[earlier];
  return __reduce_add_sync(all_lanes, static_cast<uint32_t>(tally)) |
         uint64_t{__reduce_add_sync(all_lanes, static_cast<uint32_t>(tally >> 32))} << 32;
}

static __global__ void __launch_bounds__(warps_per_block *lanes)
    list_groups_kernel(const __grid_constant__ ep_meeting_args a, uint64_t groups) {
  ep_await_turn();
  if (warp_number() >= groups) return;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t i = warp_number() * lanes + lane;
  if (i < a.runs.events && lane % 16 == 0) prefetch(a.runs.keys + i), prefetch(a.places + i);
  const uint8_t state = i < a.runs.events ? a.runs.states[i] : 0;
  const uint64_t tally = tally_before(a, warp_number()) + tally_lanes(state, (1U << lane) - 1);
  if (ep_change_tally(state)) ep_list_change(&a, i, state, tally);
  if (lane == 0 && i >= a.runs.events) ep_close_changes(&a, tally);
}

template <void (*kernel)(ep_meeting_args, uint64_t)>
static ep_status run_groups(ep_device *device, uint64_t groups, const void *arguments) {
  return ep_chain(device, "locating edges", kernel, {blocks_for(groups, 1), warps_per_block * lanes},
                  *static_cast<const ep_meeting_args *>(arguments), groups);
}

extern const ep_tuned_step ep_cuda_batch_steps[] = {{&ep_number_of_meet_group, run_groups<meet_groups_kernel>},
                                                    {&ep_number_of_list_group, run_groups<list_groups_kernel>},
                                                    {nullptr, nullptr}};
