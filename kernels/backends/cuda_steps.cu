// Every step as a kernel with one thread an item.
#include "kernels/backends/all_steps.h"
#include "kernels/runtime/cuda.cuh"

// Steps use no shared memory, so any block size fills the chip; small blocks even out items of unequal cost.
constexpr unsigned threads_per_block = 128;

#define DEFINE_KERNEL(name, type)                                                                                      \
  static __global__ void __launch_bounds__(threads_per_block)                                                          \
      name##_kernel(const __grid_constant__ type arguments, uint64_t count) {                                          \
    const uint64_t i = uint64_t{blockIdx.x} * threads_per_block + threadIdx.x;                                         \
    if (i < count) ep_step_##name(&arguments, i);                                                                      \
  }
EP_ALL_STEPS(DEFINE_KERNEL)

#define LIST_KERNEL(name, type) {#name, reinterpret_cast<const void *>(name##_kernel)},
static const struct {
  const char *name;
  const void *function;
} kernels[] = {EP_ALL_STEPS(LIST_KERNEL)};

cudaError_t ep_cuda_probe_steps(ep_device *device) {
  cudaFuncAttributes attributes = {};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, kernels[0].function);
  device->chains_kernels = attributes.ptxVersion >= 90; // code for an older GPU would not await its turn
  return result;
}

// A grid's 2^31 blocks cover 2^38 items, more than any GPU has bytes.
ep_status ep_cuda_run_items(ep_device *device, int step, uint64_t count, const void *arguments) {
  void *parameters[] = {const_cast<void *>(arguments), &count};
  const dim3 blocks(static_cast<unsigned>((count + threads_per_block - 1) / threads_per_block));
  EP_TRY(ep_cuda_check(
      device->error,
      cudaLaunchKernel(kernels[step].function, blocks, threads_per_block, parameters, 0, ep_stream_of(device)),
      kernels[step].name));
  return ep_cuda_check(device->error, cudaGetLastError(), "an earlier call");
}

extern const ep_tuned_step ep_cuda_codec_steps[], ep_cuda_cuckoo_steps[], ep_cuda_gpma_steps[],
    ep_cuda_rebalance_steps[], ep_cuda_resize_steps[], ep_cuda_batch_steps[], ep_cuda_stats_steps[],
    ep_cuda_group_steps[], ep_cuda_parse_steps[];

ep_status ep_cuda_run_step(ep_device *device, int step, uint64_t count, const void *arguments) {
  static const ep_tuned_step *const lists[] = {
      ep_cuda_codec_steps, ep_cuda_cuckoo_steps, ep_cuda_gpma_steps,  ep_cuda_rebalance_steps, ep_cuda_resize_steps,
      ep_cuda_batch_steps, ep_cuda_stats_steps,  ep_cuda_group_steps, ep_cuda_parse_steps,     nullptr};
  const ep_tuned_step *tuned = ep_find_tuned_step(lists, step);
  return tuned ? tuned->run(device, count, arguments) : ep_cuda_run_items(device, step, count, arguments);
}
