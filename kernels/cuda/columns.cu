// Statistics and sums by group, which only have to keep up with memory.
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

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

constexpr unsigned adding_threads = 512, rows_at_once = 4, shared_words = 6144;
constexpr unsigned rows_per_block =
    32 * adding_threads * rows_at_once; // their count fits 32 bits, and pays for the flush

// A block adds into slots in shared memory, in as many copies as fit, up to one for each lane of a warp.
template <typename Code>
static __global__ void __launch_bounds__(adding_threads, 3)
    add_to_slots_kernel(const __grid_constant__ ep_sum_args a, uint64_t count, uint32_t slots, uint32_t copies) {
  __shared__ uint64_t totals[shared_words];
  const uint32_t words = 1 + 2 * a.sum_count;
  const auto word = [&](uint32_t slot, uint32_t k, uint32_t copy) {
    return totals + (k * slots + slot) * copies + copy;
  };
  for (uint32_t k = threadIdx.x; k < slots * words * copies; k += adding_threads) totals[k] = 0;
  __syncthreads();

  const uint32_t copy = threadIdx.x & (copies - 1);
  const uint64_t begin = uint64_t{blockIdx.x} * rows_per_block, end = ep_min(count, begin + rows_per_block);
  for (uint64_t first = begin + threadIdx.x; first < end; first += adding_threads * rows_at_once) {
    uint32_t slot[rows_at_once];
    uint8_t ops[rows_at_once];
    const auto row = [=](uint32_t r) { return ep_min(first + r * adding_threads, end - 1); };
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++) {
      slot[r] = static_cast<uint32_t>(reinterpret_cast<const Code *>(a.slots.data)[row(r)]);
      ops[r] = first + r * adding_threads < end ? a.ops[row(r)] : uint8_t{EP_SKIP};
    }
    for (uint32_t k = 0; k < a.sum_count; k++) {
      const ep_stored_values &column = a.columns[k];
      uint64_t cells[rows_at_once] = {};
      uint8_t nulls[rows_at_once];
      if (column.coded) {
#pragma unroll
        for (uint32_t r = 0; r < rows_at_once; r++) nulls[r] = !ep_stored_cell(&column, row(r), &cells[r]);
      } else {
#pragma unroll
        for (uint32_t r = 0; r < rows_at_once; r++) {
          cells[r] = __ldcs(column.values.cells + row(r));
          nulls[r] = column.values.nulls[row(r)];
        }
      }
#pragma unroll
      for (uint32_t r = 0; r < rows_at_once; r++) {
        if (ops[r] != EP_INSERT || nulls[r] || ep_is_nan(a.kinds[k], cells[r])) continue;
        if (ep_is_float(a.kinds[k])) {
          atomicAdd(reinterpret_cast<double *>(word(slot[r], 1 + 2 * k, copy)), ep_as_double(cells[r]));
          continue;
        }
        // Shared memory adds 32 bits natively. What carries out of them is rare, and counts in units of 2^32.
        const uint32_t low = static_cast<uint32_t>(cells[r]);
        const int64_t above =
            (a.kinds[k] == EP_UINT64 ? static_cast<int64_t>(cells[r] >> 32) : static_cast<int64_t>(cells[r]) >> 32) +
            (atomicAdd(reinterpret_cast<uint32_t *>(word(slot[r], 1 + 2 * k, copy)), low) + low < low);
        if (above) ep_atomic_add(word(slot[r], 2 + 2 * k, copy), static_cast<uint64_t>(above));
      }
    }
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++)
      if (ops[r] == EP_INSERT) atomicAdd(reinterpret_cast<uint32_t *>(word(slot[r], 0, copy)), 1);
  }
  __syncthreads();

  for (uint32_t i = threadIdx.x; i < slots * copies; i += adding_threads) {
    const uint32_t slot = i / copies, its_copy = i % copies;
    uint64_t *into =
        a.totals + ((blockIdx.x * copies + its_copy) & (a.copies - 1)) * a.copy_words + slot * a.slot_words;
    if (*word(slot, 0, its_copy) == 0) continue;
    if (a.first_sum == 0) ep_atomic_add(into, *word(slot, 0, its_copy));
    for (uint32_t k = 0; k < a.sum_count; k++) {
      const int64_t above = static_cast<int64_t>(*word(slot, 2 + 2 * k, its_copy));
      ep_add_to_sum(a.kinds[k], into + 1 + 2 * (a.first_sum + k),
                    *word(slot, 1 + 2 * k, its_copy) | static_cast<uint64_t>(above) << 32,
                    static_cast<uint64_t>(above >> 32));
    }
  }
}

static ep_status add_to_slots(ep_device *device, uint64_t count, const void *arguments) {
  const ep_sum_args &a = *static_cast<const ep_sum_args *>(arguments);
  const uint64_t slots = a.copy_words / a.slot_words, words = slots * (1 + 2 * a.sum_count);
  const auto kernel = a.slots.bits == 8    ? add_to_slots_kernel<uint8_t>
                      : a.slots.bits == 16 ? add_to_slots_kernel<uint16_t>
                      : a.slots.bits == 32 ? add_to_slots_kernel<uint32_t>
                      : a.slots.bits == 64 ? add_to_slots_kernel<uint64_t>
                                           : nullptr;
  if (!kernel || words > shared_words) return ep_cuda_run_items(device, EP_STEP_add_to_slot, count, arguments);
  uint32_t copies = 32;
  while (copies * words > shared_words) copies /= 2;
  kernel<<<static_cast<unsigned>((count + rows_per_block - 1) / rows_per_block), adding_threads, 0,
           ep_stream_of(device)>>>(a, count, static_cast<uint32_t>(slots), copies);
  return ep_cuda_check(device->error, cudaGetLastError(), "adding by group");
}

const ep_tuned_step ep_cuda_column_steps[] = {
    {EP_STEP_summarize_group, summarize_groups}, {EP_STEP_add_to_slot, add_to_slots}, {0, nullptr}};
