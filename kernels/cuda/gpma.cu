// The GPMA's leaves, moved by warps: a lane for each slot.
#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

constexpr unsigned lanes = EP_LEAF_SLOTS, all_lanes = 0xFFFFFFFF, warps_per_block = 4;

struct staged_segment {
  uint64_t keys[EP_SEGMENT_SLOTS];
  uint32_t values[EP_SEGMENT_SLOTS];
};

static __device__ void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

static __device__ uint64_t warp_number() {
  return (uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / lanes;
}

// As ep_write_leaf, given all of the leaf's keys. The warp calls it together.
static __device__ void write_leaf(const ep_gpma_view &g, uint64_t leaf, uint32_t from, uint32_t count, uint64_t key,
                                  uint32_t value) {
  const uint32_t lane = threadIdx.x % lanes, left_src = __shfl_up_sync(all_lanes, ep_edge_src(key), 1);
  const uint64_t slot = leaf * lanes + lane;
  if (lane == 0) g.counts[leaf] = static_cast<uint8_t>(count);
  if (lane < from || lane >= count) return;
  g.keys[slot] = key;
  g.values[slot] = value;
  if (lane)
    ep_mend_border(&g, ep_edge_key(left_src, 0), slot - 1, key, slot);
  else
    g.fences[leaf] = key;
}

// Merges a leaf with its changes into shared memory, from `to` on.
static __device__ void stage_leaf(const ep_segment_args &a, uint64_t leaf, uint32_t count, uint64_t first,
                                  uint32_t changes, staged_segment &staged, uint32_t to) {
  const ep_gpma_changes &c = a.changes;
  const uint32_t lane = threadIdx.x % lanes, earlier_inserts = c.inserts_before[first];
  const uint64_t slot = leaf * lanes + lane, key = lane < count ? a.array.keys[slot] : 0;
  const uint32_t value = lane < count ? a.array.values[slot] : 0;
  uint32_t rank = lane, erased = 0;
  for (uint32_t done = 0; done < changes; done += lanes) {
    uint32_t packed = 0; // its rank in the leaf, above whether it inserts
    if (const uint64_t i = first + done + lane; done + lane < changes) {
      const uint32_t at = ep_rank_in_leaf(c.places[i]), before = c.inserts_before[i];
      const uint64_t new_key = c.keys[i];
      const uint32_t new_value = c.values[i];
      packed = 2 * at + (c.inserts_before[i + 1] != before);
      if (packed % 2) {
        staged.keys[to + at + 2 * (before - earlier_inserts) - (done + lane)] = new_key;
        staged.values[to + at + 2 * (before - earlier_inserts) - (done + lane)] = new_value;
      }
    }
    for (uint32_t k = 0; k < min(lanes, changes - done); k++) {
      const uint32_t change = __shfl_sync(all_lanes, packed, k);
      rank += change % 2 && change / 2 <= lane;
      erased |= change % 2 ? 0 : 1U << change / 2;
    }
  }
  const uint32_t left_src = __shfl_up_sync(all_lanes, ep_edge_src(key), 1);
  if (erased >> lane & 1) {
    if (lane == 0 || left_src != ep_edge_src(key)) ep_withdraw_from_row(&a.array, key, slot);
  } else if (lane < count) {
    rank += to - __popc(erased & ((1U << lane) - 1));
    staged.keys[rank] = key;
    staged.values[rank] = value;
  }
}

// Lane k plans leaf k of the segment.
static __device__ void update_segment(const ep_segment_args &a, uint64_t i, uint64_t place, staged_segment &staged) {
  const ep_gpma_view &g = a.array;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t first = ep_window_begin(ep_leaf_of(place), EP_SEGMENT_LEVEL);
  const uint32_t leaves = static_cast<uint32_t>(ep_window_end(&g, first, EP_SEGMENT_LEVEL) - first);
  const uint32_t old_count = lane < leaves ? g.counts[first + lane] : 0;
  const uint32_t change = static_cast<uint32_t>(ep_first_change_from(&a, i, first + min(lane, leaves)));
  const uint32_t inserts_before = a.changes.inserts_before[change];
  const uint32_t changes = __shfl_down_sync(all_lanes, change, 1) - change,
                 inserts = __shfl_down_sync(all_lanes, inserts_before, 1) - inserts_before;
  const uint32_t count =
      old_count + min(inserts, 2U * EP_SEGMENT_SLOTS) - (changes - inserts); // capped, so no sum wraps
  uint32_t end = count;
  for (uint32_t distance = 1; distance < EP_SEGMENT_LEAVES; distance *= 2) {
    const uint32_t before = __shfl_up_sync(all_lanes, end, distance);
    if (lane >= distance) end += before;
  }
  const uint32_t total = __shfl_sync(all_lanes, end, leaves - 1);
  const ep_verdict verdict =
      ep_judge_segment(&a, leaves, total, __all_sync(all_lanes, lane >= leaves || count - 1 < lanes));
  if (lane == 0) ep_note_verdict(&a, first, verdict);
  if (verdict == EP_DEFERRED) return;

  const uint32_t from = changes ? ep_rank_in_leaf(a.changes.places[change]) : 0;
  const uint32_t chosen = __ballot_sync(all_lanes, verdict == EP_IN_PLACE ? changes != 0 : lane < leaves);
  for (uint32_t left = chosen; left; left &= left - 1) {
    const int k = __ffs(left) - 1;
    stage_leaf(a, first + k, __shfl_sync(all_lanes, old_count, k), __shfl_sync(all_lanes, change, k),
               __shfl_sync(all_lanes, changes, k), staged, __shfl_sync(all_lanes, end - count, k));
  }
  __syncwarp();
  const uint32_t new_begin = verdict == EP_IN_PLACE ? end - count : total * lane / leaves,
                 new_count = verdict == EP_IN_PLACE ? count : total * (lane + 1) / leaves - new_begin;
  for (uint32_t left = chosen; left; left &= left - 1) {
    const int k = __ffs(left) - 1;
    const uint32_t at = (__shfl_sync(all_lanes, new_begin, k) + lane) % EP_SEGMENT_SLOTS;
    write_leaf(g, first + k, __shfl_sync(all_lanes, verdict == EP_IN_PLACE ? from : 0, k),
               __shfl_sync(all_lanes, new_count, k), staged.keys[at], staged.values[at]);
  }
  __syncwarp();
}

// A warp takes the segments that open within its share of the changes, and asks for all their leaves at the start.
static __global__ void __launch_bounds__(warps_per_block *lanes, 12)
    update_segments_kernel(const __grid_constant__ ep_segment_args a, uint32_t share) {
  __shared__ staged_segment staged[warps_per_block];
  const ep_gpma_changes &c = a.changes;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t first = warp_number() * share, i = first + lane, changes = c.totals->changes;
  const bool mine = lane < share && i < changes;
  const uint64_t place = mine ? c.places[i] : EP_PAST_THE_END;
  const bool opens = mine && ep_opens_window(&c, i, EP_SEGMENT_LEVEL);
  if (place != EP_PAST_THE_END) {
    const uint64_t slot = ep_leaf_of(place) * lanes;
    prefetch(a.array.keys + slot);
    prefetch(a.array.keys + slot + lanes / 2);
    prefetch(a.array.values + slot);
    prefetch(a.array.counts + ep_leaf_of(place));
  } else if (opens) {
    c.totals->appended = changes - i;
  }
  for (uint32_t left = __ballot_sync(all_lanes, opens && place != EP_PAST_THE_END); left; left &= left - 1) {
    const int k = __ffs(left) - 1;
    update_segment(a, first + k, __shfl_sync(all_lanes, place, k), staged[threadIdx.x / lanes]);
  }
}

// Each warp takes a few leaves, so that it has several loads in flight.
constexpr unsigned leaves_per_warp = 4;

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
    if (warp_number() * leaves_per_warp + k < p.listed)
      write_leaf(p.array, leaves[k], 0, counts[k], keys[k], values[k]);
}

static unsigned blocks_for(uint64_t items, uint64_t items_per_warp) {
  const uint64_t per_block = items_per_warp * warps_per_block;
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

// A small batch gives each warp less, so that it still fills the chip.
static ep_status update_segments(ep_device *device, uint64_t count, const void *arguments) {
  constexpr uint64_t resident_warps = 6000;
  const uint32_t share = count >= lanes * resident_warps ? lanes : static_cast<uint32_t>(count / resident_warps + 1);
  update_segments_kernel<<<blocks_for(count, share), warps_per_block * lanes, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_segment_args *>(arguments), share);
  return ep_cuda_check(device->error, cudaGetLastError(), "updating segments");
}

template <void (*kernel)(ep_window_plan)>
static ep_status move_leaves(ep_device *device, uint64_t count, const void *arguments) {
  kernel<<<blocks_for(count, leaves_per_warp), warps_per_block * lanes, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_window_plan *>(arguments));
  return ep_cuda_check(device->error, cudaGetLastError(), "rebalancing");
}

const ep_tuned_step ep_cuda_gpma_steps[] = {{EP_STEP_gpma_update_segment, update_segments},
                                            {EP_STEP_merge_leaf, move_leaves<merge_leaves_kernel>},
                                            {EP_STEP_spread_leaf, move_leaves<spread_leaves_kernel>},
                                            {0, nullptr}};
