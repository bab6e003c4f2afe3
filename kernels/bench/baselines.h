// Other libraries' ways to do our work, for benchmarks to run beside ours. Only a GPU has them.
#pragma once

#include "kernels/runtime/device.h"

// y = A^T x, on a square CSR of doubles.
typedef struct {
  uint64_t rows, entries;
  const uint32_t *indptr, *indices;
  const uint64_t *values, *x;
  uint64_t *y;
} ep_product;

// An unsorted batch of pairs into a sorted array of them.
typedef struct {
  const uint64_t *stored_keys, *batch_keys;
  const uint32_t *stored_values, *batch_values;
  uint64_t stored, batch;
  uint64_t *keys;
  uint32_t *values;
} ep_merging;

typedef struct ep_baselines {
  // Plans the product with cuSPARSE, and sets *plan to NULL if that isn't installed. Its work space is scratch.
  ep_status (*plan_product)(ep_device *device, const ep_product *product, void **plan);
  ep_status (*multiply)(ep_device *device, void *plan);
  void (*drop_product)(void *plan);
  ep_status (*sort_and_merge)(ep_device *device, const ep_merging *merging); // NULL if CUB is too old
} ep_baselines;

extern const ep_baselines ep_cuda_baselines;
