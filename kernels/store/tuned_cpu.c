// Folding values onto their records, with prefetching.
#include "kernels/store/fold_steps.h"

enum { AHEAD = 16 };

static ep_status fold_choices(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_fold_args a = *(const ep_fold_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.runs.states[i + AHEAD] & EP_ENDS_ALIVE) {
      const uint32_t event = a.runs.order[i + AHEAD], record = a.runs.records[i + AHEAD];
      __builtin_prefetch(a.values.cells + event);
      __builtin_prefetch(a.values.nulls + event);
      __builtin_prefetch(a.store.nulls + record, 1);
      if (a.kind != EP_STRING) __builtin_prefetch(a.store.cells + record, 1);
    }
    ep_step_fold_choice(&a, i);
  }
  return EP_OK;
}

const ep_tuned_step ep_cpu_store_steps[] = {{&ep_number_of_fold_choice, fold_choices}, {NULL, NULL}};
