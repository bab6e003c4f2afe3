// Scans and selection, by CUB.
#include <algorithm>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>
#include <thrust/iterator/counting_iterator.h>

#include "kernels/parse/quoting.h"
#include "kernels/runtime/chain.cuh"
#include "kernels/values/times.h"

// One block does a short sum in one launch.
constexpr unsigned short_threads = 1024, short_items = 16;

static __global__ void __launch_bounds__(short_threads) short_prefix_sum_kernel(uint64_t *values, uint32_t count) {
  __shared__ uint64_t warp_totals[short_threads / 32];
  __shared__ typename cub::WarpScan<uint64_t>::TempStorage spaces[short_threads / 32];
  const uint32_t warp = threadIdx.x / 32, lane = threadIdx.x % 32, rows = (count + short_threads - 1) / short_threads;
  const uint32_t first = warp * rows * 32 + lane;
  cub::WarpScan<uint64_t> scan(spaces[warp]);
  uint64_t mine[short_items], so_far = 0, total;
  ep_await_turn();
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

// Older releases of CUB count in an int, so a longer array goes in pieces. Those of a scan overlap by one element.
static int piece_size(const ep_device *device, uint64_t left) {
  return static_cast<int>(std::min(left, std::clamp<uint64_t>(device->most_items, 2, INT32_MAX)));
}

template <typename Value, typename Operation>
static ep_status scan_exclusively(ep_device *device, const char *doing, Value *values, uint64_t count, Value so_far,
                                  Operation operation) {
  for (Value *const end = values + count;;) {
    const int size = piece_size(device, static_cast<uint64_t>(end - values));
    Value *const last = values + size - 1;
    Value last_value;
    if (last + 1 < end) EP_TRY(ep_fetch(device, &last_value, last, sizeof last_value));
    EP_TRY(ep_cuda_with_work_space(device, doing, [=](void *space, size_t &bytes) {
      return cub::DeviceScan::ExclusiveScan(space, bytes, values, values, operation, so_far, size,
                                            ep_stream_of(device));
    }));
    if (last + 1 == end) return EP_OK;
    EP_TRY(ep_fetch(device, &so_far, last, sizeof so_far));
    EP_TRY(ep_copy(device, last, &last_value, sizeof last_value));
    values = last;
  }
}

ep_status ep_cuda_prefix_sum(ep_device *device, uint64_t *values, uint64_t count) {
  if (count <= short_threads * short_items)
    return ep_chain(device, "a prefix sum", short_prefix_sum_kernel, {1, short_threads}, values,
                    static_cast<uint32_t>(count));
  return scan_exclusively(device, "a prefix sum", values, count, uint64_t{0}, cuda::std::plus<>());
}

struct compose_transitions {
  uint32_t states;
  __device__ uint64_t operator()(uint64_t first, uint64_t second) const {
    // The usual count, as a constant, unrolls the loop.
    return states == EP_INDENTED ? ep_compose_transitions(first, second, EP_INDENTED)
                                 : ep_compose_transitions(first, second, states);
  }
};

ep_status ep_cuda_prefix_transitions(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states) {
  return scan_exclusively(device, "a scan of quotes", transitions, count, uint64_t{EP_NO_TRANSITION},
                          compose_transitions{states});
}

struct run_on {
  __device__ ep_running_max operator()(ep_running_max before, ep_running_max next) const {
    return ep_run_on(before, next);
  }
};

ep_status ep_cuda_running_max(ep_device *device, void *elements, uint64_t count) {
  for (uint64_t at = 0; at + 1 < count;) {
    ep_running_max *running = static_cast<ep_running_max *>(elements) + at;
    const int size = piece_size(device, count - at);
    EP_TRY(ep_cuda_with_work_space(device, "a running maximum", [=](void *space, size_t &bytes) {
      return cub::DeviceScan::InclusiveScan(space, bytes, running, running, run_on(), size, ep_stream_of(device));
    }));
    at += static_cast<uint64_t>(size) - 1;
  }
  return EP_OK;
}

ep_status ep_cuda_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions,
                         uint64_t *found) {
  for (uint64_t at = 0, total = 0;;) {
    const int size = piece_size(device, count - at);
    EP_TRY(ep_cuda_with_work_space(device, "a selection", [=](void *space, size_t &bytes) {
      return cub::DeviceSelect::Flagged(space, bytes, thrust::counting_iterator<uint32_t>(static_cast<uint32_t>(at)),
                                        flags + at, positions + total, found, size, ep_stream_of(device));
    }));
    if (static_cast<uint64_t>(size) == count) return EP_OK;
    uint64_t more;
    EP_TRY(ep_fetch(device, &more, found, sizeof more));
    total += more;
    at += static_cast<uint64_t>(size);
    if (at == count) return ep_copy(device, found, &total, sizeof total);
  }
}
