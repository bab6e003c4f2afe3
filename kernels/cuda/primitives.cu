// Scans and selection, by CUB.
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "kernels/cuda/operations.cuh"
#include "kernels/element/expiry.h"
#include "kernels/element/quoting.h"

// One block does a short sum in one launch.
constexpr unsigned short_threads = 1024, short_items = 16;

static __global__ void __launch_bounds__(short_threads) short_prefix_sum_kernel(uint64_t *values, uint32_t count) {
  __shared__ uint64_t warp_totals[short_threads / 32];
  __shared__ typename cub::WarpScan<uint64_t>::TempStorage spaces[short_threads / 32];
  const uint32_t warp = threadIdx.x / 32, lane = threadIdx.x % 32, rows = (count + short_threads - 1) / short_threads;
  const uint32_t first = warp * rows * 32 + lane;
  cub::WarpScan<uint64_t> scan(spaces[warp]);
  uint64_t mine[short_items], so_far = 0, total;
#pragma unroll
  for (uint32_t k = 0; k < short_items; k++) mine[k] = k < rows && first + 32 * k < count ? values[first + 32 * k] : 0;
#pragma unroll
  for (uint32_t k = 0; k < short_items; k++) {
    if (k >= rows) continue;
    scan.ExclusiveSum(mine[k], mine[k], total);
    mine[k] += so_far;
    so_far += total;
  }
  if (lane == 0) warp_totals[warp] = so_far;
  __syncthreads();
  scan.ExclusiveSum(warp_totals[lane], so_far);
  so_far = scan.Broadcast(so_far, warp);
#pragma unroll
  for (uint32_t k = 0; k < short_items; k++)
    if (k < rows && first + 32 * k < count) values[first + 32 * k] = mine[k] + so_far;
}

ep_status ep_cuda_prefix_sum(ep_device *device, uint64_t *values, uint64_t count) {
  if (count <= short_threads * short_items) {
    short_prefix_sum_kernel<<<1, short_threads, 0, ep_stream_of(device)>>>(values, static_cast<uint32_t>(count));
    return ep_cuda_check(device->error, cudaGetLastError(), "a prefix sum");
  }
  return ep_cuda_with_work_space(device, "a prefix sum", [=](void *space, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(space, bytes, values, values, count, ep_stream_of(device));
  });
}

// CUB also combines the padding of a partial tile; masking keeps its shifts in range.
struct compose_transitions {
  __device__ uint32_t operator()(uint32_t first, uint32_t second) const {
    return ep_compose_transitions(first & 0x77777, second);
  }
};

ep_status ep_cuda_prefix_transitions(ep_device *device, uint32_t *transitions, uint64_t count) {
  return ep_cuda_with_work_space(device, "a scan of quotes", [=](void *space, size_t &bytes) {
    return cub::DeviceScan::ExclusiveScan(space, bytes, transitions, transitions, compose_transitions(),
                                          uint32_t{EP_NO_TRANSITION}, count, ep_stream_of(device));
  });
}

struct run_on {
  __device__ ep_running_max operator()(ep_running_max before, ep_running_max next) const {
    return ep_run_on(before, next);
  }
};

ep_status ep_cuda_running_max(ep_device *device, void *elements, uint64_t count) {
  ep_running_max *running = static_cast<ep_running_max *>(elements);
  return ep_cuda_with_work_space(device, "a running maximum", [=](void *space, size_t &bytes) {
    return cub::DeviceScan::InclusiveScan(space, bytes, running, running, run_on(), count, ep_stream_of(device));
  });
}

ep_status ep_cuda_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions,
                         uint64_t *found) {
  return ep_cuda_with_work_space(device, "a selection", [=](void *space, size_t &bytes) {
    return cub::DeviceSelect::Flagged(space, bytes, thrust::counting_iterator<uint32_t>(0), flags, positions, found,
                                      static_cast<int64_t>(count), ep_stream_of(device));
  });
}
