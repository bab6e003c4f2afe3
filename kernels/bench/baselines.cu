// The baselines. cuSPARSE is loaded on demand, so that no job pays for starting it and no cluster has to have it.
#include <cub/device/device_radix_sort.cuh>
#if __has_include(<cub/device/device_merge.cuh>)
#include <cub/device/device_merge.cuh>
#define EP_HAS_MERGE
#endif
#include <cusparse.h>
#include <dlfcn.h>

#include "kernels/runtime/cuda.cuh"

extern "C" {
#include "kernels/bench/baselines.h"
}

#define QUOTED(text) #text
#define LIBRARY(major) "libcusparse.so." QUOTED(major)
#define CUSPARSE(plan, function) reinterpret_cast<decltype(&function)>(dlsym((plan)->library, #function))

struct product_plan {
  void *library, *space;
  cusparseHandle_t handle;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
};

static const double one = 1, zero = 0;

static ep_status check(ep_device *device, cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return EP_OK;
  return EP_FAIL(device->error, "cuSPARSE failed with status %d; try a larger --shrink", static_cast<int>(status));
}

static ep_status plan_product(ep_device *device, const ep_product *product, void **result) {
  void *library = dlopen(LIBRARY(CUSPARSE_VER_MAJOR), RTLD_NOW);
  product_plan *p = nullptr;
  if (library) EP_TRY(EP_LASTING(device, p, 1));
  *result = p;
  if (!p) return EP_OK;
  p->library = library;
  const int64_t rows = static_cast<int64_t>(product->rows);
  size_t bytes = 0;
  EP_TRY(check(device, CUSPARSE(p, cusparseCreate)(&p->handle)));
  EP_TRY(check(device, CUSPARSE(p, cusparseSetStream)(p->handle, ep_stream_of(device))));
  EP_TRY(check(device, CUSPARSE(p, cusparseCreateCsr)(&p->matrix, rows, rows, static_cast<int64_t>(product->entries),
                                                      const_cast<uint32_t *>(product->indptr),
                                                      const_cast<uint32_t *>(product->indices),
                                                      const_cast<uint64_t *>(product->values), CUSPARSE_INDEX_32I,
                                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F)));
  EP_TRY(check(device, CUSPARSE(p, cusparseCreateDnVec)(&p->x, rows, const_cast<uint64_t *>(product->x), CUDA_R_64F)));
  EP_TRY(check(device, CUSPARSE(p, cusparseCreateDnVec)(&p->y, rows, product->y, CUDA_R_64F)));
  EP_TRY(
      check(device, CUSPARSE(p, cusparseSpMV_bufferSize)(p->handle, CUSPARSE_OPERATION_TRANSPOSE, &one, p->matrix, p->x,
                                                         &zero, p->y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes)));
  return ep_arena_take(&device->scratch, &p->space, bytes);
}

static ep_status multiply(ep_device *device, void *plan) {
  const product_plan *p = static_cast<product_plan *>(plan);
  return check(device, CUSPARSE(p, cusparseSpMV)(p->handle, CUSPARSE_OPERATION_TRANSPOSE, &one, p->matrix, p->x, &zero,
                                                 p->y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, p->space));
}

static void drop_product(void *plan) {
  const product_plan *p = static_cast<product_plan *>(plan);
  if (p->x) (void)CUSPARSE(p, cusparseDestroyDnVec)(p->x);
  if (p->y) (void)CUSPARSE(p, cusparseDestroyDnVec)(p->y);
  if (p->matrix) (void)CUSPARSE(p, cusparseDestroySpMat)(p->matrix);
  if (p->handle) (void)CUSPARSE(p, cusparseDestroy)(p->handle);
}

#ifdef EP_HAS_MERGE
static ep_status sort_and_merge(ep_device *device, const ep_merging *m) {
  const int stored = static_cast<int>(m->stored), batch = static_cast<int>(m->batch);
  const cudaStream_t stream = ep_stream_of(device);
  uint64_t *keys;
  uint32_t *values;
  EP_TRY(EP_SCRATCH(device, keys, m->batch));
  EP_TRY(EP_SCRATCH(device, values, m->batch));
  EP_TRY(ep_cuda_with_work_space(device, "a sort", [=](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, m->batch_keys, keys, m->batch_values, values, batch, 0, 64,
                                           stream);
  }));
  return ep_cuda_with_work_space(device, "a merge", [=](void *space, size_t &bytes) {
    return cub::DeviceMerge::MergePairs(space, bytes, m->stored_keys, m->stored_values, stored, keys, values, batch,
                                        m->keys, m->values, {}, stream);
  });
}
#else
constexpr auto sort_and_merge = nullptr;
#endif

extern "C" const ep_baselines ep_cuda_baselines = {plan_product, multiply, drop_product, sort_and_merge};
