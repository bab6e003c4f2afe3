// Sums by group take one thread. Several would fight over the groups, and round floats differently from run to run.
#include "kernels/query/steps.h"

#define DEFINE_LONE_LOOP(name)                                                                                         \
  static ep_status loop_##name(ep_device *device, uint64_t count, const void *arguments) {                             \
    (void)device;                                                                                                      \
    const ep_sum_args a = *(const ep_sum_args *)arguments;                                                             \
    for (uint64_t i = 0; i < count; i++) ep_step_##name(&a, i);                                                        \
    return EP_OK;                                                                                                      \
  }
DEFINE_LONE_LOOP(add_to_slot)
DEFINE_LONE_LOOP(merge_copies)

const ep_tuned_step ep_cpu_query_steps[] = {
    {&ep_number_of_add_to_slot, loop_add_to_slot}, {&ep_number_of_merge_copies, loop_merge_copies}, {NULL, NULL}};
