// Column statistics, which only have to keep up with memory.
#include <cub/block/block_reduce.cuh>

#include "kernels/runtime/cuda.cuh"
#include "kernels/stats/steps.h"

struct merge_exactly {
  __device__ ep_stats operator()(ep_stats a, const ep_stats &b) const {
    ep_merge_stats(EP_INT64, &a, &b);
    return a;
  }
};

// A block a row group and a thread a lane. The kinds that sum alike share a kernel.
template <ep_kind kind>
static __global__ void __launch_bounds__(EP_ROW_GROUP_LANES)
    summarize_groups_kernel(const __grid_constant__ ep_stats_args a) {
  constexpr uint32_t at_once = 8;
  using reducer = cub::BlockReduce<ep_stats, EP_ROW_GROUP_LANES>;
  __shared__ typename reducer::TempStorage space;
  __shared__ double sums[EP_ROW_GROUP_LANES];
  const uint64_t lane = uint64_t{blockIdx.x} * EP_ROW_GROUP_LANES + threadIdx.x, end = ep_lane_end(lane, a.count);
  ep_tally tally = ep_no_tally();
  uint64_t i = ep_lane_begin(lane);
  for (; i + (at_once - 1) * EP_LANES < end; i += at_once * EP_LANES) {
    uint64_t cells[at_once];
    uint8_t nulls[at_once];
#pragma unroll
    for (uint32_t k = 0; k < at_once; k++) {
      cells[k] = __ldcs(a.column.cells + i + k * EP_LANES);
      nulls[k] = a.column.nulls[i + k * EP_LANES];
    }
#pragma unroll
    for (uint32_t k = 0; k < at_once; k++) ep_tally_cell(kind, &tally, cells[k], nulls[k], a.column.bytes);
  }
  for (; i < end; i += EP_LANES) ep_tally_cell(kind, &tally, a.column.cells[i], a.column.nulls[i], a.column.bytes);
  ep_stats stats = ep_stats_of_tally(kind, &tally);
  sums[threadIdx.x] = ep_as_double(stats.sum_low);
  stats = reducer(space).Reduce(stats, merge_exactly());
  __syncthreads();
  if (threadIdx.x) return;
  if (kind == EP_FLOAT64) {
    double sum = 0;
    for (const double lane_sum : sums) sum += lane_sum;
    stats.sum_low = ep_float_cell(sum);
    stats.sum_high = 0;
  }
  a.groups[blockIdx.x] = stats;
}

static ep_status summarize_groups(ep_device *device, uint64_t count, const void *arguments) {
  const ep_stats_args &a = *static_cast<const ep_stats_args *>(arguments);
  const auto kernel = a.kind == EP_STRING                            ? summarize_groups_kernel<EP_STRING>
                      : a.kind == EP_UINT64                          ? summarize_groups_kernel<EP_UINT64>
                      : a.kind == EP_FLOAT32 || a.kind == EP_FLOAT64 ? summarize_groups_kernel<EP_FLOAT64>
                                                                     : summarize_groups_kernel<EP_INT64>;
  kernel<<<static_cast<unsigned>(count), EP_ROW_GROUP_LANES, 0, ep_stream_of(device)>>>(a);
  return ep_cuda_check(device->error, cudaGetLastError(), "gathering statistics");
}

extern const ep_tuned_step ep_cuda_stats_steps[] = {{&ep_number_of_summarize_group, summarize_groups},
                                                    {nullptr, nullptr}};
