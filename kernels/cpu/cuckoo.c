#include "kernels/cpu/operations.h"

const ep_tuned_step ep_cpu_cuckoo_steps[] = {{0, NULL}};
