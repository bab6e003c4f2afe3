// Scans, selection and sorting, by CUB.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "kernels/cuda/operations.cuh"
#include "kernels/element/expiry.h"
#include "kernels/element/quoting.h"

// CUB is called twice: for the size of its work space, then for the work.
template <typename Call> static ep_status with_work_space(ep_device *device, const char *doing, Call call) {
  size_t bytes = 0;
  void *space = nullptr;
  EP_TRY(ep_cuda_check(device->error, call(space, bytes), doing));
  EP_TRY(ep_arena_take(&device->scratch, &space, bytes));
  return ep_cuda_check(device->error, call(space, bytes), doing);
}

ep_status ep_cuda_prefix_sum(ep_device *device, uint64_t *values, uint64_t count) {
  return with_work_space(device, "a prefix sum", [=](void *space, size_t &bytes) {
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
  return with_work_space(device, "a scan of quotes", [=](void *space, size_t &bytes) {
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
  return with_work_space(device, "a running maximum", [=](void *space, size_t &bytes) {
    return cub::DeviceScan::InclusiveScan(space, bytes, running, running, run_on(), count, ep_stream_of(device));
  });
}

ep_status ep_cuda_select(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions,
                         uint64_t *found) {
  return with_work_space(device, "a selection", [=](void *space, size_t &bytes) {
    return cub::DeviceSelect::Flagged(space, bytes, thrust::counting_iterator<uint32_t>(0), flags, positions, found,
                                      static_cast<int64_t>(count), ep_stream_of(device));
  });
}

ep_status ep_cuda_sort(ep_device *device, const uint64_t *keys, const uint32_t *values, uint64_t count, int bits,
                       uint64_t *sorted_keys, uint32_t *sorted_values) {
  return with_work_space(device, "a sort", [=](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, keys, sorted_keys, values, sorted_values,
                                           static_cast<uint32_t>(count), 0, bits, ep_stream_of(device));
  });
}
