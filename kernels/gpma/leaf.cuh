// The GPMA's leaves, moved by warps: a lane for each slot.
#pragma once

#include "kernels/gpma/segment_steps.h"
#include "kernels/runtime/chain.cuh"

constexpr unsigned lanes = EP_LEAF_SLOTS, warps_per_block = 4;
static_assert(lanes == warp_lanes);

constexpr unsigned leaves_per_warp = 4; // at a time, so that it has several loads in flight

static __device__ uint64_t warp_number() {
  return (uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / lanes;
}

static __device__ void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

static __device__ void prefetch_leaf(const ep_gpma_view &g, uint64_t leaf) {
  prefetch(g.keys + leaf * lanes);
  prefetch(g.keys + leaf * lanes + lanes / 2);
  prefetch(g.values + leaf * lanes);
}

// As ep_write_leaf, but for the count and the fence. The warp calls it together, with the keys from rank `from` - 1 on.
// The number of stores is the cost.
static __device__ void write_keys(const ep_gpma_view &g, uint64_t leaf, uint32_t from, uint32_t count, uint64_t key,
                                  uint32_t value) {
  const uint32_t lane = threadIdx.x % lanes, src = ep_edge_src(key), left_src = __shfl_up_sync(all_lanes, src, 1);
  const uint32_t borders = __ballot_sync(all_lanes, lane >= from && lane < count && src != left_src) >> lane;
  const uint64_t slot = leaf * lanes + lane;
  // Whole sectors past the end, since the cache would have to fetch the rest of a partial one.
  if (lane >= from && lane / 4 * 4 < count) g.keys[slot] = key;
  if (lane >= from && lane / 8 * 8 < count) g.values[slot] = value;
  const bool begins_row = borders & 1, ends_row = borders & 2;
  ep_row_span *row = g.rows + (src - g.first_row);
  if (begins_row || ends_row) *(begins_row ? &row->begin : &row->end) = slot + !begins_row;
  if (begins_row && ends_row) row->end = slot + 1;
}

static __device__ void write_leaf(const ep_gpma_view &g, uint64_t leaf, uint32_t count, uint64_t key, uint32_t value) {
  write_keys(g, leaf, 0, count, key, value);
  if (threadIdx.x % lanes) return;
  g.counts[leaf] = static_cast<uint8_t>(count);
  g.fences[leaf] = key;
}

static unsigned blocks_for(uint64_t items, uint64_t items_per_warp, unsigned warps = warps_per_block) {
  const uint64_t per_block = items_per_warp * warps;
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}
