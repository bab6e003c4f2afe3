// A warp merges a segment with its changes in shared memory, and spreads the keys evenly.
#pragma once

#include "kernels/gpma/leaf.cuh"

// A mark stands at the old rank of a change. Its low byte is how far the keys from there on move.
constexpr uint32_t is_marked = 1 << 8, is_erased = 1 << 9;
static_assert(EP_SEGMENT_SLOTS == is_marked);

struct staged_segment {
  uint64_t keys[EP_SEGMENT_SLOTS];
  uint32_t values[EP_SEGMENT_SLOTS];
  uint16_t marks[EP_SEGMENT_SLOTS + 1];
};

// Lane k has the keys before leaf k in `old_start`. Gives the keys gained.
static __device__ uint32_t stage_changes(const ep_segment_args &a, uint64_t first_change, uint64_t first_leaf,
                                         uint32_t old_start, staged_segment &staged) {
  const ep_gpma_changes &c = a.changes;
  const uint32_t lane = threadIdx.x % lanes;
  uint32_t gain = 0;
  for (uint32_t rank = lane; rank <= EP_SEGMENT_SLOTS; rank += lanes) staged.marks[rank] = 0;
  for (uint64_t i = first_change + lane, changes = c.totals->changes;; i += lanes) {
    const uint64_t place = i < changes ? c.places[i] : EP_PAST_THE_END, leaf = ep_leaf_of(place) - first_leaf;
    const bool belongs = leaf < EP_SEGMENT_LEAVES, inserts = belongs && ep_inserts(&c, i);
    const uint32_t taken = __ballot_sync(all_lanes, belongs), inserted = __ballot_sync(all_lanes, inserts);
    const uint32_t rank = __shfl_sync(all_lanes, old_start, leaf % EP_SEGMENT_LEAVES) + ep_rank_in_leaf(place);
    const uint32_t next_rank = __shfl_down_sync(all_lanes, belongs ? rank : UINT32_MAX, 1);
    const uint32_t shift = gain + 2 * __popc(inserted & ((1U << lane) - 1)) - lane;
    __syncwarp();
    if (inserts) {
      staged.keys[rank + shift] = c.keys[i];
      staged.values[rank + shift] = c.values[i];
    } else if (belongs) {
      ep_withdraw_from_row(&a.array, c.keys[i], ep_slot_of(place));
    }
    if (belongs && (lane + 1 == lanes || next_rank != rank))
      staged.marks[rank] = static_cast<uint8_t>(shift + 2 * inserts - 1) | is_marked | (inserts ? 0 : is_erased);
    gain += 2 * __popc(inserted) - __popc(taken);
    if (taken != all_lanes) return gain;
  }
}

static __device__ void stage_stored_keys(const ep_gpma_view &g, uint64_t first_leaf, uint32_t old_start,
                                         staged_segment &staged) {
  const uint32_t lane = threadIdx.x % lanes;
  for (uint32_t done = 0, carried = 0; done < EP_SEGMENT_LEAVES; done += leaves_per_warp) {
    uint64_t keys[leaves_per_warp] = {};
    uint32_t values[leaves_per_warp] = {};
#pragma unroll
    for (uint32_t k = 0; k < leaves_per_warp; k++) {
      const uint32_t rank = __shfl_sync(all_lanes, old_start, done + k) + lane;
      if (rank >= __shfl_sync(all_lanes, old_start, done + k + 1)) continue;
      keys[k] = g.keys[(first_leaf + done + k) * lanes + lane];
      values[k] = g.values[(first_leaf + done + k) * lanes + lane];
    }
#pragma unroll
    for (uint32_t k = 0; k < leaves_per_warp; k++) {
      const uint32_t rank = __shfl_sync(all_lanes, old_start, done + k) + lane;
      const bool exists = rank < __shfl_sync(all_lanes, old_start, done + k + 1);
      const uint32_t mark = exists ? staged.marks[rank] : 0, passed = __ballot_sync(all_lanes, mark) << (31 - lane);
      const uint32_t last_mark = __shfl_sync(all_lanes, mark, lane - __clz(passed)),
                     shift = passed ? last_mark : carried;
      carried = __shfl_sync(all_lanes, shift, lanes - 1);
      if (!exists || mark & is_erased) continue;
      staged.keys[(rank + shift) % EP_SEGMENT_SLOTS] = keys[k];
      staged.values[(rank + shift) % EP_SEGMENT_SLOTS] = values[k];
    }
  }
}

// Change `i` is the segment's first.
static __device__ __noinline__ void respread_segment(const ep_segment_args &a, uint64_t i, staged_segment &staged) {
  const ep_gpma_view &g = a.array;
  const uint32_t lane = threadIdx.x % lanes;
  const uint64_t first = ep_window_begin(ep_leaf_of(a.changes.places[i]), EP_SEGMENT_LEVEL);
  const uint32_t leaves = static_cast<uint32_t>(ep_window_end(&g, first, EP_SEGMENT_LEVEL) - first);
  if (lane < leaves) prefetch_leaf(g, first + lane);
  uint32_t old_start = lane - 1 < leaves ? g.counts[first + lane - 1] : 0;
  for (uint32_t reach = 1; reach < EP_SEGMENT_LEAVES; reach *= 2) {
    const uint32_t earlier = __shfl_up_sync(all_lanes, old_start, reach);
    old_start += lane >= reach ? earlier : 0;
  }
  const uint32_t total =
      __shfl_sync(all_lanes, old_start, EP_SEGMENT_LEAVES) + stage_changes(a, i, first, old_start, staged);
  __syncwarp();
  stage_stored_keys(g, first, old_start, staged);
  __syncwarp();
  const auto start_of = [=](uint32_t k) {
    return leaves == EP_SEGMENT_LEAVES ? total * k / EP_SEGMENT_LEAVES : total * k / leaves;
  };
  for (uint32_t k = 0, begin = 0, end; k < leaves; k++, begin = end) {
    const uint32_t at = (begin + lane) % EP_SEGMENT_SLOTS;
    end = start_of(k + 1);
    write_keys(g, first + k, 0, end - begin, staged.keys[at], staged.values[at]);
  }
  if (lane >= leaves) return;
  const uint32_t begin = start_of(lane);
  const uint64_t slot = (first + lane) * lanes;
  g.counts[first + lane] = static_cast<uint8_t>(start_of(lane + 1) - begin);
  g.fences[first + lane] = staged.keys[begin];
  if (lane)
    ep_mend_border(&g, staged.keys[begin - 1], slot - lanes + begin - start_of(lane - 1) - 1, staged.keys[begin], slot);
}
