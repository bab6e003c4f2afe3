// Counts and sums by group. A block adds into shared memory, and passes its totals on at the end.
#include "kernels/cuda/operations.cuh"
#include "kernels/steps/all.h"

constexpr uint32_t threads = 1024, rows_at_once = 8, tile_rows = threads * rows_at_once;
constexpr uint32_t most_slices = 6, least_rows_per_slot = 4;

// Few slots are kept in several copies, up to one for each lane of a warp. Too many are cut into slices, whose blocks
// go through the same rows at about the same time, so that the cache serves all but one.
struct slot_layout {
  uint32_t copies, slices, slots_per_slice;
};

// Shared memory adds 32 bits natively, so a sum is an unsigned and a signed half. Gives what carries out of both.
static __device__ int64_t add_in_halves(uint64_t *sum, uint64_t cell, bool is_signed) {
  uint32_t *halves = reinterpret_cast<uint32_t *>(sum);
  const uint32_t low = static_cast<uint32_t>(cell);
  const int64_t above = (is_signed ? static_cast<int64_t>(cell) >> 32 : static_cast<int64_t>(cell >> 32)) +
                        (atomicAdd(halves, low) + low < low);
  if (above == 0) return 0;
  const int64_t high = static_cast<int32_t>(atomicAdd(halves + 1, static_cast<uint32_t>(above))) + above;
  return (high - static_cast<int32_t>(high)) >> 32;
}

template <typename Code>
static __global__ void __launch_bounds__(threads, 1)
    add_to_slots_kernel(const __grid_constant__ ep_sum_args a, uint32_t count, slot_layout layout) {
  extern __shared__ uint64_t sums[];
  const uint32_t cells_per_sum = layout.slots_per_slice * layout.copies, copy = threadIdx.x & (layout.copies - 1);
  uint32_t *counts = reinterpret_cast<uint32_t *>(sums + a.sum_count * cells_per_sum);
  for (uint32_t k = threadIdx.x; k < a.sum_count * cells_per_sum; k += threads) sums[k] = 0;
  for (uint32_t k = threadIdx.x; k < cells_per_sum; k += threads) counts[k] = 0;
  __syncthreads();

  const uint32_t first_slot = blockIdx.x * layout.slots_per_slice;
  const auto totals_of = [&](uint32_t cell) {
    return a.totals + ((blockIdx.y * layout.copies + cell % layout.copies) & (a.copies - 1)) * a.copy_words +
           (first_slot + cell / layout.copies) * a.slot_words;
  };
  // The last tile overlaps the one before, so that no load needs a bound.
  const auto first_row = [=](uint32_t start) { return min(start, count - tile_rows) + threadIdx.x; };
  uint32_t codes[rows_at_once], ops[rows_at_once]; // a tile ahead
  const auto fetch_codes = [&](uint32_t start) {
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++) {
      codes[r] = static_cast<uint32_t>((reinterpret_cast<const Code *>(a.slots.data) + first_row(start))[r * threads]);
      ops[r] = (a.ops + first_row(start))[r * threads];
    }
  };
  fetch_codes(blockIdx.y * tile_rows);
  for (uint32_t start = blockIdx.y * tile_rows; start < count; start += gridDim.y * tile_rows) {
    const uint32_t first = first_row(start);
    uint32_t at[rows_at_once];
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++) {
      const uint32_t slot = codes[r] - first_slot;
      const bool wanted = (ops[r] == EP_INSERT) & (first + r * threads >= start) & (slot < layout.slots_per_slice);
      at[r] = wanted ? slot * layout.copies + copy : EP_NONE;
    }
    fetch_codes(start + gridDim.y * tile_rows);
    for (uint32_t k = 0; k < a.sum_count; k++) {
      const ep_stored_values &column = a.columns[k];
      uint64_t cells[rows_at_once] = {}, *column_sums = sums + k * cells_per_sum;
      uint8_t nulls[rows_at_once];
      if (column.coded) {
#pragma unroll
        for (uint32_t r = 0; r < rows_at_once; r++) nulls[r] = !ep_stored_cell(&column, first + r * threads, &cells[r]);
      } else {
#pragma unroll
        for (uint32_t r = 0; r < rows_at_once; r++) {
          if (at[r] != EP_NONE) cells[r] = __ldcg(column.values.cells + first + r * threads);
          nulls[r] = (column.values.nulls + first)[r * threads];
        }
      }
      if (ep_is_float(a.kinds[k])) {
#pragma unroll
        for (uint32_t r = 0; r < rows_at_once; r++)
          if (at[r] != EP_NONE && !nulls[r] && !ep_is_nan(EP_FLOAT64, cells[r]))
            atomicAdd(reinterpret_cast<double *>(column_sums + at[r]), ep_as_double(cells[r]));
        continue;
      }
#pragma unroll
      for (uint32_t r = 0; r < rows_at_once; r++) {
        if (at[r] == EP_NONE || nulls[r]) continue;
        const int64_t carry = add_in_halves(column_sums + at[r], cells[r], a.kinds[k] != EP_UINT64);
        if (carry) ep_atomic_add(totals_of(at[r]) + 2 + 2 * (a.first_sum + k), static_cast<uint64_t>(carry));
      }
    }
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++)
      if (at[r] != EP_NONE) atomicAdd(counts + at[r], 1);
  }
  __syncthreads();

  for (uint32_t cell = threadIdx.x; cell < cells_per_sum; cell += threads) {
    if (counts[cell] == 0) continue;
    uint64_t *into = totals_of(cell);
    if (a.first_sum == 0) ep_atomic_add(into, counts[cell]);
    for (uint32_t k = 0; k < a.sum_count; k++) {
      const uint64_t sum = sums[k * cells_per_sum + cell];
      ep_add_to_sum(a.kinds[k], into + 1 + 2 * (a.first_sum + k), sum, sum & EP_SIGN ? UINT64_MAX : 0);
    }
  }
}

static auto kernel_for(uint32_t bits) {
  return bits == 8    ? add_to_slots_kernel<uint8_t>
         : bits == 16 ? add_to_slots_kernel<uint16_t>
         : bits == 32 ? add_to_slots_kernel<uint32_t>
         : bits == 64 ? add_to_slots_kernel<uint64_t>
                      : nullptr;
}

static ep_status add_to_slots(ep_device *device, uint64_t count, const void *arguments) {
  const ep_sum_args &a = *static_cast<const ep_sum_args *>(arguments);
  const uint64_t slots = a.copy_words / a.slot_words, slot_bytes = sizeof(uint32_t) + a.sum_count * sizeof(uint64_t);
  const uint64_t fitting = device->shared_bytes / slot_bytes, slices = (slots + fitting - 1) / fitting;
  const auto kernel = kernel_for(a.slots.bits);
  if (!kernel || slices == 0 || slices > most_slices || count < tile_rows || count > INT32_MAX)
    return ep_cuda_run_items(device, EP_STEP_add_to_slot, count, arguments);
  slot_layout layout = {1, static_cast<uint32_t>(slices), static_cast<uint32_t>((slots + slices - 1) / slices)};
  while (layout.copies < 32 && 2 * layout.copies * slots * slot_bytes < device->shared_bytes / 2) layout.copies *= 2;
  const uint32_t bytes = static_cast<uint32_t>(layout.slots_per_slice * layout.copies * slot_bytes);
  const uint64_t teams = std::min<uint64_t>(std::max<uint64_t>(device->processors / slices, 1),
                                            count / (least_rows_per_slot * std::max<uint64_t>(slots, threads)) + 1);
  EP_TRY(ep_cuda_allow_shared(device, kernel, bytes));
  kernel<<<dim3(layout.slices, static_cast<uint32_t>(teams)), threads, bytes, ep_stream_of(device)>>>(
      a, static_cast<uint32_t>(count), layout);
  return ep_cuda_check(device->error, cudaGetLastError(), "adding by group");
}

const ep_tuned_step ep_cuda_group_steps[] = {{EP_STEP_add_to_slot, add_to_slots}, {0, nullptr}};
