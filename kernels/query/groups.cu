// Counts and sums by group. A block adds into shared memory, and passes its totals on at the end.
#include "kernels/query/group_steps.h"
#include "kernels/runtime/cuda.cuh"

constexpr uint32_t threads = 1024, most_rows_at_once = 8;
constexpr uint32_t most_slices = 6, least_rows_per_slot = 4;

// Few slots are kept in several copies, up to one for each lane of a warp. Too many are cut into slices, whose blocks
// go through the same rows at about the same time, so that the cache serves all but one.
struct slot_layout {
  uint32_t slots, copies, slices, slots_per_slice;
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

// Four counts of a byte share a word. One that wraps carries into the next, and the totals make up for both.
static __device__ void count_in_byte(uint8_t *counts, uint32_t cell, uint32_t cell_count, uint64_t *totals,
                                     uint32_t slot_words) {
  uint32_t before = atomicAdd(reinterpret_cast<uint32_t *>(counts) + cell / 4, 1U << cell % 4 * 8) >> cell % 4 * 8;
#pragma unroll 1
  for (; static_cast<uint8_t>(before) == UINT8_MAX && cell < cell_count; before >>= 8) {
    ep_atomic_add(totals + cell * slot_words, UINT8_MAX + 1);
    if (++cell % 4 != 0 && cell < cell_count) ep_atomic_add(totals + cell * slot_words, UINT64_MAX);
  }
}

template <typename Code, typename Count>
static __global__ void __launch_bounds__(threads, 1)
    add_to_slots_kernel(const __grid_constant__ ep_sum_args a, uint32_t count, slot_layout layout) {
  // Counting in bytes leaves registers for fewer rows.
  constexpr uint32_t rows_at_once = sizeof(Count) == 1 ? 6 : most_rows_at_once, tile_rows = threads * rows_at_once;
  extern __shared__ uint64_t sums[];
  const uint32_t cells_per_sum = layout.slots_per_slice * layout.copies, copy = threadIdx.x & (layout.copies - 1);
  Count *counts = reinterpret_cast<Count *>(sums + a.sum_count * cells_per_sum);
  for (uint32_t k = threadIdx.x; k < a.sum_count * cells_per_sum; k += threads) sums[k] = 0;
  for (uint32_t k = threadIdx.x; 4 * k < cells_per_sum * sizeof(Count); k += threads)
    reinterpret_cast<uint32_t *>(counts)[k] = 0;
  __syncthreads();

  const uint32_t first_slot = blockIdx.x * layout.slots_per_slice,
                 cell_count = min(layout.slots_per_slice, layout.slots - first_slot) * layout.copies;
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
    if (a.first_sum > 0) continue;
#pragma unroll
    for (uint32_t r = 0; r < rows_at_once; r++) {
      if (at[r] == EP_NONE) continue;
      if constexpr (sizeof(Count) == 1)
        count_in_byte(counts, at[r], cell_count, a.totals + first_slot * a.slot_words,
                      static_cast<uint32_t>(a.slot_words));
      else
        atomicAdd(counts + at[r], 1);
    }
  }
  __syncthreads();

  for (uint32_t cell = threadIdx.x; cell < cell_count; cell += threads) {
    uint64_t *into = totals_of(cell);
    if (counts[cell]) ep_atomic_add(into, counts[cell]);
    for (uint32_t k = 0; k < a.sum_count; k++) {
      const uint64_t sum = sums[k * cells_per_sum + cell];
      if (sum) ep_add_to_sum(a.kinds[k], into + 1 + 2 * (a.first_sum + k), sum, sum & EP_SIGN ? UINT64_MAX : 0);
    }
  }
}

template <typename Count> static auto kernel_for(uint32_t bits) {
  return bits == 8    ? add_to_slots_kernel<uint8_t, Count>
         : bits == 16 ? add_to_slots_kernel<uint16_t, Count>
         : bits == 32 ? add_to_slots_kernel<uint32_t, Count>
         : bits == 64 ? add_to_slots_kernel<uint64_t, Count>
                      : nullptr;
}

static ep_status add_to_slots(ep_device *device, uint64_t count, const void *arguments) {
  const ep_sum_args &a = *static_cast<const ep_sum_args *>(arguments);
  const uint64_t slots = a.copy_words / a.slot_words, sum_bytes = a.sum_count * sizeof(uint64_t);
  const auto slices_for = [&](uint64_t bytes) { return (slots - 1) / (device->shared_bytes / bytes) + 1; };
  // Counting in bytes takes more work, which only a slice less repays. So many slots have one copy.
  const bool in_bytes = slices_for(sum_bytes + sizeof(uint8_t)) < slices_for(sum_bytes + sizeof(uint32_t));
  const uint64_t slot_bytes = sum_bytes + (in_bytes ? sizeof(uint8_t) : sizeof(uint32_t)),
                 slices = slices_for(slot_bytes);
  const auto kernel = in_bytes ? kernel_for<uint8_t>(a.slots.bits) : kernel_for<uint32_t>(a.slots.bits);
  if (!kernel || slots == 0 || slices > most_slices || count < threads * most_rows_at_once || count > INT32_MAX)
    return ep_cuda_run_items(device, ep_number_of_add_to_slot, count, arguments);
  slot_layout layout = {static_cast<uint32_t>(slots), 1, static_cast<uint32_t>(slices),
                        static_cast<uint32_t>((slots - 1) / slices + 1)};
  while (layout.copies < 32 && 2 * layout.copies * slots * slot_bytes < device->shared_bytes / 2) layout.copies *= 2;
  const uint32_t bytes = static_cast<uint32_t>((layout.slots_per_slice * layout.copies * slot_bytes + 3) / 4 * 4);
  const uint64_t teams = std::min<uint64_t>(std::max<uint64_t>(device->processors / slices, 1),
                                            count / (least_rows_per_slot * std::max<uint64_t>(slots, threads)) + 1);
  EP_TRY(ep_cuda_allow_shared(device, kernel, bytes));
  kernel<<<dim3(layout.slices, static_cast<uint32_t>(teams)), threads, bytes, ep_stream_of(device)>>>(
      a, static_cast<uint32_t>(count), layout);
  return ep_cuda_check(device->error, cudaGetLastError(), "adding by group");
}

extern const ep_tuned_step ep_cuda_group_steps[] = {{&ep_number_of_add_to_slot, add_to_slots}, {nullptr, nullptr}};
