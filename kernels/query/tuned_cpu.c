// Sums by group take one thread. Several would fight over the groups, and round floats differently from run to run.
#include "kernels/query/group_steps.h"

#define DEFINE_LONE_LOOP(name, type)                                                                                   \
  static ep_status loop_##name(ep_device *device, uint64_t count, const void *arguments) {                             \
    (void)device;                                                                                                      \
    const type a = *(const type *)arguments;                                                                           \
    for (uint64_t i = 0; i < count; i++) ep_step_##name(&a, i);                                                        \
    return EP_OK;                                                                                                      \
  }
DEFINE_LONE_LOOP(add_to_slot, ep_sum_args)
DEFINE_LONE_LOOP(merge_copies, ep_sum_args)
DEFINE_LONE_LOOP(add_subtotal, ep_subtotal_args)

const ep_tuned_step ep_cpu_query_steps[] = {{&ep_number_of_add_to_slot, loop_add_to_slot},
                                            {&ep_number_of_merge_copies, loop_merge_copies},
                                            {&ep_number_of_add_subtotal, loop_add_subtotal},
                                            {NULL, NULL}};
