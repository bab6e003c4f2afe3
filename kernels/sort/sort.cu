// Chooses a sort. CUB's radix sort takes few bits, or very many keys.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/sort/sort.cuh"

static __global__ void squeeze_kernel(const uint64_t *keys, uint32_t count, int half_bits, uint64_t *squeezed,
                                      uint32_t *order) {
  const uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  squeezed[i] = squeeze(keys[i], half_bits);
  order[i] = static_cast<uint32_t>(i);
}

static __global__ void unsqueeze_kernel(const uint64_t *squeezed, uint32_t count, int half_bits, uint64_t *keys) {
  const uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) keys[i] = unsqueeze(squeezed[i], half_bits);
}

ep_status ep_cuda_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                       uint64_t *sorted, uint32_t *order) {
  const uint32_t n = static_cast<uint32_t>(count), threads = 256,
                 blocks = static_cast<uint32_t>((count + threads - 1) / threads);
  if (high_bits && count <= ep_most_for_tiles / 2) return ep_sort_in_tiles(device, keys, nullptr, n, {sorted, order});
  if (high_bits && ep_buckets_suit(device, count))
    return ep_sort_in_buckets(device, keys, n, low_bits, high_bits, {sorted, order});
  const cudaStream_t stream = ep_stream_of(device);
  const int bits = low_bits + high_bits, half_bits = high_bits ? low_bits : 32;
  cub::DoubleBuffer<uint64_t> key_buffers(sorted, nullptr);
  cub::DoubleBuffer<uint32_t> order_buffers(order, nullptr);
  EP_TRY(EP_SCRATCH(device, key_buffers.d_buffers[1], count));
  EP_TRY(EP_SCRATCH(device, order_buffers.d_buffers[1], count));
  key_buffers.selector = order_buffers.selector = (bits + 7) / 8 % 2; // so that passes of a byte end in the results
  squeeze_kernel<<<blocks, threads, 0, stream>>>(keys, n, half_bits, key_buffers.Current(), order_buffers.Current());
  EP_TRY(ep_cuda_with_work_space(device, "a sort", [&](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, key_buffers, order_buffers, n, 0, bits, stream);
  }));
  if (key_buffers.Current() != sorted || half_bits < 32)
    unsqueeze_kernel<<<blocks, threads, 0, stream>>>(key_buffers.Current(), n, half_bits, sorted);
  if (order_buffers.Current() != order) EP_TRY(ep_copy(device, order, order_buffers.Current(), count * sizeof *order));
  return ep_cuda_check(device->error, cudaGetLastError(), "a sort");
}
