// Allocating. Memory that stretches is a range of addresses, to which the driver maps more pages as it grows.
#include <cuda.h>

#include "kernels/runtime/cuda.cuh"

constexpr uint64_t addresses_per_byte = 64;

// The runtime finds the driver's functions, so that the program still starts where there is no driver.
template <typename Function> static Function find(const char *name) {
  void *function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t result = cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
  const cudaError_t result = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  return reinterpret_cast<Function>(result == cudaSuccess ? function : nullptr);
}

#define DRIVER(name, ...)                                                                                              \
  [&] {                                                                                                                \
    static const auto function = find<decltype(&name)>(#name);                                                         \
    return function ? function(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED;                                                \
  }()

ep_status ep_cuda_allocate(ep_device *device, ep_memory memory, uint64_t bytes, void **data) {
  const cudaError_t result = memory == EP_DEVICE_MEMORY ? cudaMalloc(data, bytes) : cudaMallocHost(data, bytes);
  if (result != cudaErrorMemoryAllocation) return ep_cuda_check(device->error, result, "an allocation");
  (void)cudaGetLastError();
  *data = nullptr;
  return EP_OK;
}

// The pages live as long as they are mapped.
static CUresult map_pages(const CUmemAllocationProp &kind, CUdeviceptr at, uint64_t bytes) {
  const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle pages;
  CUresult result = DRIVER(cuMemCreate, &pages, bytes, &kind, 0);
  if (result != CUDA_SUCCESS) return result;
  const CUresult mapped = DRIVER(cuMemMap, at, bytes, 0, pages, 0);
  result = DRIVER(cuMemRelease, pages);
  if (mapped != CUDA_SUCCESS) return mapped;
  if (result == CUDA_SUCCESS) result = DRIVER(cuMemSetAccess, at, bytes, &access, 1);
  if (result != CUDA_SUCCESS) (void)DRIVER(cuMemUnmap, at, bytes);
  return result;
}

ep_status ep_cuda_stretch(ep_device *device, ep_buffer *buffer, uint64_t bytes) {
  CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED};
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, device->ordinal};
  CUdeviceptr base = reinterpret_cast<CUdeviceptr>(buffer->data);
  size_t page = 1;
  CUresult result = DRIVER(cuMemGetAllocationGranularity, &page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  bytes = (bytes + page - 1) / page * page;
  const uint64_t addresses = base ? buffer->most_stretched : bytes * addresses_per_byte;
  if (result == CUDA_SUCCESS && !base) result = DRIVER(cuMemAddressReserve, &base, addresses, 0, 0, 0);
  if (result == CUDA_SUCCESS) result = map_pages(kind, base + buffer->bytes, bytes - buffer->bytes);
  if (result == CUDA_SUCCESS) {
    *buffer = {reinterpret_cast<void *>(base), bytes, addresses, buffer->memory};
    return EP_OK;
  }
  if (base && !buffer->data) (void)DRIVER(cuMemAddressFree, base, addresses);
  if (result == CUDA_ERROR_OUT_OF_MEMORY || !buffer->data) return EP_OK; // a plain allocation is tried next
  return ep_cuda_check(device->error, static_cast<cudaError_t>(result), "an allocation"); // they share their numbers
}

// Freeing waits for the device. A failure stays with the runtime, and the next checked launch or wait reports it.
void ep_cuda_release(ep_device *device, const ep_buffer *buffer) {
  if (!buffer->most_stretched) {
    (void)(buffer->memory == EP_DEVICE_MEMORY ? cudaFree(buffer->data) : cudaFreeHost(buffer->data));
    return;
  }
  const CUdeviceptr base = reinterpret_cast<CUdeviceptr>(buffer->data);
  (void)cudaStreamSynchronize(ep_stream_of(device));
  if (DRIVER(cuMemUnmap, base, buffer->bytes) == CUDA_SUCCESS)
    (void)DRIVER(cuMemAddressFree, base, buffer->most_stretched);
}
