// The GPMA's leaves, moved by warps: a lane for each slot.
#pragma once

#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

constexpr unsigned lanes = EP_LEAF_SLOTS, all_lanes = 0xFFFFFFFF, warps_per_block = 4;

constexpr unsigned leaves_per_warp = 4; // at a time, so that it has several loads in flight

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

static unsigned blocks_for(uint64_t items, uint64_t items_per_warp) {
  const uint64_t per_block = items_per_warp * warps_per_block;
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}
