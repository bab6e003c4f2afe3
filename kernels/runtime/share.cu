// Device memory that other processes map, by CUDA IPC.
#include <cstring>

#include "kernels/runtime/cuda.cuh"

static_assert(sizeof(cudaIpcMemHandle_t) <= sizeof(ep_memory_handle));

// The job goes on without sharing, so the runtime must not keep the error.
static ep_status check(ep_device *device, cudaError_t result, const char *what) {
  if (result == cudaSuccess) return EP_OK;
  (void)cudaGetLastError();
  return EP_FAIL(device->error, "CUDA can't %s: %s", what, cudaGetErrorString(result));
}

ep_status ep_cuda_share(ep_device *device, void *data, ep_memory_handle *handle) {
  cudaIpcMemHandle_t own = {};
  EP_TRY(check(device, cudaIpcGetMemHandle(&own, data), "share its memory"));
  memcpy(handle, &own, sizeof own);
  return EP_OK;
}

// It enables peer access where the memory is another GPU's, even one that CUDA_VISIBLE_DEVICES hides.
ep_status ep_cuda_map(ep_device *device, const ep_memory_handle *handle, void **data) {
  cudaIpcMemHandle_t other;
  void *mapped = nullptr;
  memcpy(&other, handle, sizeof other);
  EP_TRY(check(device, cudaIpcOpenMemHandle(&mapped, other, cudaIpcMemLazyEnablePeerAccess),
               "map a peer's memory, as without peer access, or where a cgroup hides its GPU"));
  *data = mapped;
  return EP_OK;
}

// Nothing is read from it afterwards, so a failure would change nothing.
void ep_cuda_unmap(ep_device *device, void *data) {
  (void)cudaStreamSynchronize(ep_stream_of(device));
  if (cudaIpcCloseMemHandle(data) != cudaSuccess) (void)cudaGetLastError();
}
