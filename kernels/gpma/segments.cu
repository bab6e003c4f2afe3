// Changing leaves within their segments.
#include "kernels/gpma/respread.cuh"

constexpr unsigned updating_warps = 2; // in a block, which lasts as long as its slowest

// What a leaf's changes do to it. One thread works this out, so that its warp has few instructions left for the leaf.
struct __align__(16) leaf_plan {
  uint32_t leaf, first_change;
  uint32_t inserted; // a bit for each new rank
  uint8_t from, count, has_quiet_neighbour, erases;
  uint64_t erasing_changes;
  uint32_t erased, next_src; // a bit for each old rank; the neighbour's first
};

static __device__ leaf_plan plan_leaf(const ep_segment_args &a, uint64_t i) {
  const ep_gpma_changes &c = a.changes;
  const uint64_t leaf = ep_leaf_of(c.places[i]), changes = c.totals->changes;
  leaf_plan plan = {static_cast<uint32_t>(leaf), static_cast<uint32_t>(i), 0,
                    static_cast<uint8_t>(ep_rank_in_leaf(c.places[i])), a.array.counts[leaf]};
  plan.next_src = ep_edge_src(a.array.fences[ep_min(leaf + 1, a.array.leaves - 1)]);
  uint32_t net = 0, k = 0;
  for (; i + k < changes && ep_leaf_of(c.places[i + k]) == leaf; k++) {
    const uint32_t rank = ep_rank_in_leaf(c.places[i + k]);
    if (ep_inserts(&c, i + k)) {
      plan.inserted |= 1U << (rank + net++);
    } else {
      plan.erased |= 1U << rank;
      plan.erasing_changes |= uint64_t{1} << k;
      net--;
      ep_withdraw_from_row(&a.array, c.keys[i + k], leaf * lanes + rank);
    }
  }
  plan.count += net;
  a.array.counts[leaf] = plan.count;
  plan.erases = plan.erased != 0;
  plan.has_quiet_neighbour = ep_has_quiet_neighbour(&a, leaf, i + k);
  return plan;
}

// The n-th bit that is clear.
static __device__ uint32_t skip_over(uint64_t bits, uint32_t n) {
  for (; bits; bits &= bits - 1) n += ep_lowest_bit(bits) <= n;
  return n;
}

// Each lane fetches the key that will stand at its rank, for several leaves before it stores any.
static __device__ void update_leaves(const ep_segment_args &a, const leaf_plan *plans, uint32_t count) {
  const ep_gpma_view &g = a.array;
  const uint32_t lane = threadIdx.x % lanes;
  for (uint32_t done = 0; done < count; done += leaves_per_warp) {
    uint64_t keys[leaves_per_warp] = {};
    uint32_t values[leaves_per_warp] = {};
#pragma unroll
    for (uint32_t k = 0; k < leaves_per_warp; k++) {
      const leaf_plan &plan = plans[(done + k) % lanes];
      if (done + k >= count || lane + 1 < plan.from || lane >= plan.count) continue;
      const uint32_t earlier = __popc(plan.inserted & ((1U << lane) - 1));
      const bool is_new = plan.inserted >> lane & 1;
      uint32_t index = is_new ? earlier : lane - earlier;
      if (plan.erases) index = skip_over(is_new ? plan.erasing_changes : plan.erased, index);
      const uint64_t at = (is_new ? plan.first_change : uint64_t{plan.leaf} * lanes) + index;
      keys[k] = (is_new ? a.changes.keys : g.keys)[at];
      values[k] = (is_new ? a.changes.values : g.values)[at];
    }
    __syncwarp();
#pragma unroll
    for (uint32_t k = 0; k < leaves_per_warp; k++) {
      if (done + k >= count) break;
      const leaf_plan &plan = plans[done + k];
      const uint64_t next_slot = (plan.leaf + uint64_t{1}) * lanes;
      write_keys(g, plan.leaf, plan.from, plan.count, keys[k], values[k]);
      if (lane + plan.from == 0) g.fences[plan.leaf] = keys[k];
      if (plan.has_quiet_neighbour && lane + 1 == plan.count)
        ep_mend_border(&g, keys[k], next_slot - lanes + lane, ep_edge_key(plan.next_src, 0), next_slot);
    }
  }
}

// The first block tells the host. Each other warp takes the leaves and segments that open within its share of the
// changes.
static __global__ void __launch_bounds__(updating_warps *lanes, 20)
    update_segments_kernel(const __grid_constant__ ep_segment_args a, uint32_t share) {
  __shared__ union {
    leaf_plan plans[lanes];
    staged_segment staged;
  } spaces[updating_warps];
  auto &space = spaces[threadIdx.x / lanes];
  const uint32_t lane = threadIdx.x % lanes;
  ep_await_turn();
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) ep_tell_host(&a);
    return;
  }
  const uint64_t first = (warp_number() - updating_warps) * share;
  const ep_verdict work = lane < share ? ep_work_of(&a, first + lane) : EP_DEFERRED;
  const uint32_t in_place = __ballot_sync(all_lanes, work == EP_IN_PLACE);
  if (work == EP_IN_PLACE) space.plans[__popc(in_place & ((1U << lane) - 1))] = plan_leaf(a, first + lane);
  __syncwarp();
  update_leaves(a, space.plans, __popc(in_place));
  const uint32_t respread = __ballot_sync(all_lanes, work == EP_RESPREAD);
  if (respread && lane == 0) ep_atomic_add(a.respread_segments, __popc(respread));
  for (uint32_t left = respread; left; left &= left - 1) {
    __syncwarp();
    respread_segment(a, first + __ffs(left) - 1, space.staged);
  }
}

// A small batch gives each warp less, so that it still fills the chip.
static ep_status update_segments(ep_device *device, uint64_t count, const void *arguments) {
  constexpr uint64_t resident_warps = 5000;
  const uint32_t share = count >= lanes * resident_warps ? lanes : static_cast<uint32_t>(count / resident_warps + 1);
  return ep_chain(device, "updating segments", update_segments_kernel,
                  {1 + blocks_for(count, share, updating_warps), updating_warps * lanes},
                  *static_cast<const ep_segment_args *>(arguments), share);
}

constexpr unsigned changes_per_block = 256;

template <void (*step)(const ep_segment_args *, uint64_t)>
static __global__ void __launch_bounds__(changes_per_block)
    each_change_kernel(const __grid_constant__ ep_segment_args a) {
  ep_await_turn();
  const uint64_t i = uint64_t{blockIdx.x} * changes_per_block + threadIdx.x;
  step(&a, i);
}

template <void (*kernel)(ep_segment_args)>
static ep_status chain_changes(ep_device *device, uint64_t count, const void *arguments) {
  return ep_chain(device, "updating segments", kernel,
                  {blocks_for(count, lanes, changes_per_block / lanes), changes_per_block},
                  *static_cast<const ep_segment_args *>(arguments));
}

extern const ep_tuned_step ep_cuda_gpma_steps[] = {
    {&ep_number_of_gpma_judge_segment, chain_changes<each_change_kernel<ep_step_gpma_judge_segment>>},
    {&ep_number_of_gpma_update_segment, update_segments},
    {&ep_number_of_gpma_mend_segment, chain_changes<each_change_kernel<ep_step_gpma_mend_segment>>},
    {nullptr, nullptr}};
