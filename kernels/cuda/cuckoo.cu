#include "kernels/cuda/operations.cuh"

const ep_tuned_step ep_cuda_cuckoo_steps[] = {{0, nullptr}};
