// The dictionary's steps with prefetching, so that the cache misses of a group of items overlap.
#include "kernels/cuckoo/prefetch.h"
#include "kernels/dictionary/dictionary_steps.h"

enum { GROUP = 128, AHEAD = 32 };

// The position of the key that holds a slot. For a free slot it is `otherwise`, which spares the caller a branch.
static inline uint64_t holder_of(const ep_distinct_args *a, uint64_t slot, uint64_t otherwise) {
  return a->claims[slot] == EP_NONE ? otherwise : ep_claim_position(a->claims[slot]);
}

static ep_status claim_keys(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  uint64_t slots[GROUP], positions[GROUP];
  for (uint64_t i = 0; i < count;) {
    uint32_t size = 0;
    for (; i < count && size < GROUP; i++) {
      if (a.ops[i] == EP_SKIP) continue;
      slots[size] = ep_claim_start(&a, i);
      __builtin_prefetch(&a.claims[slots[size]]);
      positions[size++] = i;
    }
    for (uint32_t k = 0; k < size; k++) __builtin_prefetch(&a.keys.cells[holder_of(&a, slots[k], positions[k])]);
    for (uint32_t k = 0; a.keys.bytes && k < size; k++)
      ep_prefetch_string(a.keys, holder_of(&a, slots[k], positions[k]));
    for (uint32_t k = 0; k < size; k++) ep_claim_from(&a, positions[k], slots[k]);
  }
  return EP_OK;
}

static ep_status find_leaders(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.ops[i + AHEAD] != EP_SKIP) __builtin_prefetch(&a.claims[a.leaders[i + AHEAD]]);
    ep_step_find_leader(&a, i);
  }
  return EP_OK;
}

static ep_status look_up_numbers(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_look_up_args a = *(const ep_look_up_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.codes[i + AHEAD] != EP_NONE) __builtin_prefetch(&a.numbers[a.codes[i + AHEAD]]);
    ep_step_look_up_number(&a, i);
  }
  return EP_OK;
}

const ep_tuned_step ep_cpu_dictionary_steps[] = {{&ep_number_of_claim_key, claim_keys},
                                                 {&ep_number_of_find_leader, find_leaders},
                                                 {&ep_number_of_look_up_number, look_up_numbers},
                                                 {NULL, NULL}};
