// Kernels so short that the gaps between them count. From Hopper on, each is put on the chip while the one before it
// still runs.
#pragma once

#include "kernels/runtime/cuda.cuh"

// Every thread of a chained kernel calls this before it touches global memory.
static __device__ void ep_await_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct ep_grid {
  dim3 blocks, threads;
  size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
static ep_status ep_chain(ep_device *device, const char *doing, void (*kernel)(Parameters...), ep_grid grid,
                          const Arguments &...arguments) {
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch = {grid.blocks,          grid.threads, grid.shared_bytes,
                                     ep_stream_of(device), &early,       device->chains_kernels};
  return ep_cuda_check(device->error, cudaLaunchKernelEx(&launch, kernel, arguments...), doing);
}
