// Every step as a loop.
#include "kernels/cpu/operations.h"
#include "kernels/steps/all.h"

// The arguments are copied so that the compiler knows that no store changes them.
#define DEFINE_LOOP(name, type)                                                                                        \
  __attribute__((flatten)) static void loop_##name(uint64_t count, const void *arguments) {                            \
    const type copy = *(const type *)arguments;                                                                        \
    for (uint64_t i = 0; i < count; i++) ep_step_##name(&copy, i);                                                     \
  }
EP_ALL_STEPS(DEFINE_LOOP)

#define LIST_LOOP(name, type) loop_##name,
static void (*const loops[])(uint64_t, const void *) = {EP_ALL_STEPS(LIST_LOOP)};

ep_status ep_cpu_run_items(ep_device *device, int step, uint64_t count, const void *arguments) {
  (void)device;
  loops[step](count, arguments);
  return EP_OK;
}

ep_status ep_cpu_run_step(ep_device *device, int step, uint64_t count, const void *arguments) {
  static const ep_tuned_step *const lists[] = {ep_cpu_batch_steps, ep_cpu_codec_steps, ep_cpu_cuckoo_steps, NULL};
  const ep_tuned_step *tuned = ep_find_tuned_step(lists, step);
  return tuned ? tuned->run(device, count, arguments) : ep_cpu_run_items(device, step, count, arguments);
}
