// Folding values onto their records, with prefetching.
#include "kernels/runtime/crew.h"
#include "kernels/store/fold_steps.h"

enum { AHEAD = 16 };

static void fold_choices(uint64_t first, uint64_t end, const void *arguments) {
  const ep_fold_args a = *(const ep_fold_args *)arguments;
  for (uint64_t i = first; i < end; i++) {
    if (i + AHEAD < end && a.runs.states[i + AHEAD] & EP_ENDS_ALIVE) {
      const uint32_t event = a.runs.order[i + AHEAD], record = a.runs.records[i + AHEAD];
      __builtin_prefetch(a.values.cells + event);
      __builtin_prefetch(a.values.nulls + event);
      __builtin_prefetch(a.store.nulls + record, 1);
      if (a.kind != EP_STRING) __builtin_prefetch(a.store.cells + record, 1);
    }
    ep_step_fold_choice(&a, i);
  }
}
EP_DEFINE_SHARED(fold_choices)

const ep_tuned_step ep_cpu_store_steps[] = {{&ep_number_of_fold_choice, share_fold_choices}, {NULL, NULL}};
