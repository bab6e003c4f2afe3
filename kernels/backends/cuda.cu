// The CUDA back end: the device and its streams.
#include <cstdio>
#include <cstring>
#include <nvtx3/nvToolsExt.h>

#include "kernels/runtime/cuda.cuh"

extern "C" {
#include "kernels/bench/baselines.h"
}

ep_status ep_cuda_check(ep_error *error, cudaError_t result, const char *doing) {
  if (result == cudaSuccess) return EP_OK;
  return EP_FAIL(error, "CUDA failed in %s: %s; check the GPU with nvidia-smi, or use --backend cpu", doing,
                 cudaGetErrorString(result));
}

static ep_status adopt(ep_device *device) {
  return ep_cuda_check(device->error, cudaSetDevice(device->ordinal), "choosing the GPU");
}

static ep_status count_gpus(ep_device *device) {
  int driver = 0;
  cudaError_t result = cudaDriverGetVersion(&driver);
  if (result == cudaSuccess && driver) result = cudaGetDeviceCount(&device->visible);
  if (result == cudaSuccess && driver) return EP_OK;
  device->is_absent = !driver || result == cudaErrorNoDevice || result == cudaErrorStubLibrary;
  if (!driver) return EP_FAIL(device->error, "no NVIDIA driver was found");
  if (result != cudaErrorInsufficientDriver)
    return EP_FAIL(device->error, "no usable GPU: %s", cudaGetErrorString(result));
  return EP_FAIL(device->error, "the NVIDIA driver is for CUDA %d.%d, and this build needs CUDA %d", driver / 1000,
                 driver % 1000 / 10, CUDART_VERSION / 1000);
}

static cudaError_t make_stream(ep_device *device) {
  cudaStream_t stream = nullptr;
  const cudaError_t result = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  device->stream = stream;
  return result == cudaSuccess ? ep_cuda_make_upload_ring(device) : result;
}

static ep_status add_stream(ep_device *device) {
  return ep_cuda_check(device->error, make_stream(device), "making a stream");
}

static ep_status open_gpu(ep_device *device, int ordinal) {
  EP_TRY(count_gpus(device));
  cudaDeviceProp properties;
  size_t free_bytes = 0, total_bytes = 0;
  cudaError_t result = cudaSetDevice(device->ordinal = ordinal % device->visible);
  if (result == cudaSuccess) result = ep_cuda_probe_steps(device);
  if (result == cudaSuccess) result = cudaGetDeviceProperties(&properties, device->ordinal);
  if (result == cudaSuccess) result = cudaMemGetInfo(&free_bytes, &total_bytes);
  if (result == cudaSuccess) result = make_stream(device);
  if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction)
    return EP_FAIL(device->error, "this build has no code for GPU %d; the oldest that edgepack runs on is the A100",
                   device->ordinal);
  if (result != cudaSuccess)
    return EP_FAIL(device->error, "GPU %d is not usable: %s", device->ordinal, cudaGetErrorString(result));
  snprintf(device->description, sizeof device->description, "%s", properties.name);
  snprintf(device->address, sizeof device->address, "%04x:%02x:%02x", properties.pciDomainID & 0xFFFF,
           properties.pciBusID & 0xFF, properties.pciDeviceID & 0xFF);
  memcpy(&device->identity, &properties.uuid, sizeof device->identity);
  device->is_gpu = true;
  device->processors = static_cast<uint32_t>(properties.multiProcessorCount);
  device->shared_bytes = static_cast<uint32_t>(properties.sharedMemPerBlockOptin);
  device->free_bytes = free_bytes;
  return EP_OK;
}

// Every result has been waited for by now, so a failure here would change nothing.
static void close_gpu(ep_device *device) {
  if (device->stream) (void)cudaStreamDestroy(ep_stream_of(device));
  (void)cudaFreeHost(device->upload_ring);
}

static ep_status fill(ep_device *device, void *to, uint8_t byte, uint64_t bytes) {
  return ep_cuda_check(device->error, cudaMemsetAsync(to, byte, bytes, ep_stream_of(device)), "a fill");
}

static ep_status wait(ep_device *device) {
  return ep_cuda_check(device->error, cudaStreamSynchronize(ep_stream_of(device)), "a kernel");
}

// Asking the driver is slow, and only needed to learn of a failure.
static ep_status await_flag(ep_device *device, const uint64_t *flag) {
  constexpr int looks = 1 << 16;
  for (cudaError_t state = cudaErrorNotReady;; state = cudaStreamQuery(ep_stream_of(device))) {
    for (int look = 0; look < looks; look++)
      if (__atomic_load_n(flag, __ATOMIC_ACQUIRE)) return EP_OK;
    if (state != cudaErrorNotReady) return ep_cuda_check(device->error, state ? state : cudaErrorUnknown, "a kernel");
  }
}

static ep_status copy_aside(const ep_device *device, void *to, const void *from, uint64_t bytes, ep_error *error) {
  cudaError_t result = cudaSetDevice(device->ordinal);
  if (result == cudaSuccess) result = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread);
  if (result == cudaSuccess) result = cudaStreamSynchronize(cudaStreamPerThread);
  return ep_cuda_check(error, result, "a copy of input");
}

static void trace(const char *name) {
  (void)(name ? nvtxRangePushA(name) : nvtxRangePop());
}

extern "C" const ep_backend ep_cuda_backend = {.name = "cuda",
                                               .open = open_gpu,
                                               .add_stream = add_stream,
                                               .adopt = adopt,
                                               .close = close_gpu,
                                               .allocate = ep_cuda_allocate,
                                               .stretch = ep_cuda_stretch,
                                               .release = ep_cuda_release,
                                               .share = ep_cuda_share,
                                               .map = ep_cuda_map,
                                               .unmap = ep_cuda_unmap,
                                               .copy = ep_cuda_copy,
                                               .fill = fill,
                                               .run_step = ep_cuda_run_step,
                                               .prefix_sum = ep_cuda_prefix_sum,
                                               .prefix_transitions = ep_cuda_prefix_transitions,
                                               .running_max = ep_cuda_running_max,
                                               .select = ep_cuda_select,
                                               .sort = ep_cuda_sort,
                                               .decode_blocks = ep_cuda_decode_blocks,
                                               .wait = wait,
                                               .fetch = ep_cuda_fetch,
                                               .await_flag = await_flag,
                                               .copy_aside = copy_aside,
                                               .trace = trace,
                                               .baselines = &ep_cuda_baselines};
