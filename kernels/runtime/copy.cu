// Ordered copies. CUDA may read pageable memory after an asynchronous copy has returned, and does where the GPU can
// reach such memory itself. So a small upload passes through a pinned ring, and a large one is waited for.
#include <cstring>

#include "kernels/runtime/cuda.cuh"

constexpr uint64_t ring_bytes = 1 << 20, most_staged = ring_bytes / 8, alignment = 16;

struct upload_ring {
  uint8_t bytes[ring_bytes], fetched[most_staged];
  uint64_t used;
};

cudaError_t ep_cuda_make_upload_ring(ep_device *device) {
  const cudaError_t result = cudaMallocHost(&device->upload_ring, sizeof(upload_ring));
  if (result == cudaSuccess) static_cast<upload_ring *>(device->upload_ring)->used = 0;
  return result;
}

static ep_status stage(ep_device *device, const void **from, uint64_t bytes) {
  upload_ring *ring = static_cast<upload_ring *>(device->upload_ring);
  if (ring->used + bytes > ring_bytes) {
    EP_TRY(ep_wait(device));
    ring->used = 0;
  }
  *from = memcpy(ring->bytes + ring->used, *from, bytes);
  ring->used += (bytes + alignment - 1) / alignment * alignment;
  return EP_OK;
}

ep_status ep_cuda_copy(ep_device *device, void *to, const void *from, uint64_t bytes) {
  cudaPointerAttributes source;
  EP_TRY(ep_cuda_check(device->error, cudaPointerGetAttributes(&source, from), "a copy"));
  const bool is_pageable = source.type == cudaMemoryTypeUnregistered;
  if (is_pageable && bytes <= most_staged) EP_TRY(stage(device, &from, bytes));
  EP_TRY(ep_cuda_check(device->error, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ep_stream_of(device)),
                       "a copy"));
  return is_pageable && bytes > most_staged ? ep_wait(device) : EP_OK;
}

// The driver makes copies to pageable memory one at a time, whichever threads ask.
ep_status ep_cuda_fetch(ep_device *device, void *host, const void *from, uint64_t bytes) {
  void *landing = bytes <= most_staged ? static_cast<upload_ring *>(device->upload_ring)->fetched : host;
  EP_TRY(ep_cuda_check(device->error, cudaMemcpyAsync(landing, from, bytes, cudaMemcpyDefault, ep_stream_of(device)),
                       "a copy"));
  EP_TRY(ep_wait(device));
  if (landing != host) memcpy(host, landing, bytes);
  return EP_OK;
}
