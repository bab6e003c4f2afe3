// The row parser, compiled once more for the usual syntax, whose constants drop many branches. It waits on memory, so
// it gains more from further blocks than it loses to spills.
#include "kernels/parse/parse_steps.h"
#include "kernels/runtime/cuda.cuh"

constexpr unsigned threads_per_block = 128, least_blocks = 6;

template <bool is_plain>
static __global__ void __launch_bounds__(threads_per_block, least_blocks) parse_kernel(ep_parse_args a, uint64_t rows) {
  const uint64_t row = uint64_t{blockIdx.x} * threads_per_block + threadIdx.x;
  if (is_plain) a.syntax = ep_plain_syntax(a.syntax.delimiter);
  if (row < rows) ep_step_parse_row(&a, row);
}

static ep_status parse_rows(ep_device *device, uint64_t rows, const void *arguments) {
  const ep_parse_args &a = *static_cast<const ep_parse_args *>(arguments);
  const unsigned blocks = static_cast<unsigned>((rows + threads_per_block - 1) / threads_per_block);
  (ep_is_plain_syntax(&a.syntax)
       ? parse_kernel<true>
       : parse_kernel<false>)<<<blocks, threads_per_block, 0, ep_stream_of(device)>>>(a, rows);
  return ep_cuda_check(device->error, cudaGetLastError(), "parsing");
}

extern const ep_tuned_step ep_cuda_parse_steps[] = {{&ep_number_of_parse_row, parse_rows}, {nullptr, nullptr}};
