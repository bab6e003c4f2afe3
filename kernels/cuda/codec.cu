#include "kernels/cuda/operations.cuh"

const ep_tuned_step ep_cuda_codec_steps[] = {{0, nullptr}};
