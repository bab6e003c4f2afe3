// What the CUDA back end's files share.
#pragma once

#include <cuda_runtime.h>

#include "kernels/runtime/device.h"

constexpr unsigned warp_lanes = 32, all_lanes = 0xFFFFFFFF;

static inline cudaStream_t ep_stream_of(const ep_device *device) {
  return static_cast<cudaStream_t>(device->stream);
}

ep_status ep_cuda_check(ep_error *error, cudaError_t result, const char *doing);

ep_status ep_cuda_allocate(ep_device *device, ep_memory memory, uint64_t bytes, void **data);
ep_status ep_cuda_stretch(ep_device *device, ep_buffer *buffer, uint64_t bytes);
void ep_cuda_release(ep_device *device, const ep_buffer *buffer);

ep_status ep_cuda_share(ep_device *device, void *data, ep_memory_handle *handle);
ep_status ep_cuda_map(ep_device *device, const ep_memory_handle *handle, void **data);
void ep_cuda_unmap(ep_device *device, void *data);

cudaError_t ep_cuda_make_upload_ring(ep_device *device);
ep_status ep_cuda_copy(ep_device *device, void *to, const void *from, uint64_t bytes);
ep_status ep_cuda_fetch(ep_device *device, void *host, const void *from, uint64_t bytes);

// Fails if the program holds no code for the current GPU.
cudaError_t ep_cuda_probe_steps(ep_device *device);
ep_status ep_cuda_run_step(ep_device *device, int step, uint64_t count, const void *arguments);

// The step as one thread an item, even if it has a tuned kernel.
ep_status ep_cuda_run_items(ep_device *device, int step, uint64_t count, const void *arguments);
ep_status ep_cuda_prefix_sum(ep_device *device, uint64_t *values, uint64_t count);
ep_status ep_cuda_prefix_transitions(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states);
ep_status ep_cuda_running_max(ep_device *device, void *elements, uint64_t count);
ep_status ep_cuda_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions, uint64_t *found);
ep_status ep_cuda_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                       uint64_t *sorted, uint32_t *order);
ep_status ep_cuda_decode_blocks(ep_device *device, const void *arguments);

// CUB is called twice: for the size of its work space, then for the work.
template <typename Call> static ep_status ep_cuda_with_work_space(ep_device *device, const char *doing, Call call) {
  size_t bytes = 0;
  void *space = nullptr;
  EP_TRY(ep_cuda_check(device->error, call(space, bytes), doing));
  EP_TRY(ep_arena_take(&device->scratch, &space, bytes));
  return ep_cuda_check(device->error, call(space, bytes), doing);
}

// A block gets more than 48 KiB only on request.
template <typename Kernel> static ep_status ep_cuda_allow_shared(ep_device *device, Kernel kernel, size_t bytes) {
  return ep_cuda_check(
      device->error, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
      "reserving shared memory");
}
