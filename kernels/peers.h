// Other libraries' ways to do our work, for benchmarks to run beside ours. Only a GPU has them.
#pragma once

#include "kernels/device.h"

// y = A^T x, on a square CSR of doubles.
typedef struct {
  uint64_t rows, entries;
  const uint32_t *indptr, *indices;
  const uint64_t *values, *x;
  uint64_t *y;
} ep_product;

typedef struct ep_peers {
  // Plans the product with cuSPARSE, and sets *plan to NULL if that isn't installed. Its work space is scratch.
  ep_status (*plan_product)(ep_device *device, const ep_product *product, void **plan);
  ep_status (*multiply)(ep_device *device, void *plan);
  void (*drop_product)(void *plan);
} ep_peers;

extern const ep_peers ep_cuda_peers;
