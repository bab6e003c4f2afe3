// The dictionary's steps with prefetching, so that the cache misses of a group of items overlap.
#include "kernels/cuckoo/prefetch.h"
#include "kernels/dictionary/dictionary_steps.h"
#include "kernels/runtime/crew.h"

enum { GROUP = 128, AHEAD = 32 };

// The position of the key that holds a slot. For a free slot it is `otherwise`, which spares the caller a branch.
static inline uint64_t holder_of(const ep_distinct_args *a, uint64_t slot, uint64_t otherwise) {
  const uint32_t claim = EP_PEEK(&a->claims[slot]);
  return claim == EP_NONE ? otherwise : ep_claim_position(claim);
}

static void claim_keys(uint64_t first, uint64_t end, const void *arguments) {
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  uint64_t slots[GROUP], positions[GROUP];
  for (uint64_t i = first; i < end;) {
    uint32_t size = 0;
    for (; i < end && size < GROUP; i++) {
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
}
EP_DEFINE_SHARED(claim_keys)

static void find_leaders(uint64_t first, uint64_t end, const void *arguments) {
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  for (uint64_t i = first; i < end; i++) {
    if (i + AHEAD < end && a.ops[i + AHEAD] != EP_SKIP) __builtin_prefetch(&a.claims[a.leaders[i + AHEAD]]);
    ep_step_find_leader(&a, i);
  }
}
EP_DEFINE_SHARED(find_leaders)

static void look_up_numbers(uint64_t first, uint64_t end, const void *arguments) {
  const ep_look_up_args a = *(const ep_look_up_args *)arguments;
  for (uint64_t i = first; i < end; i++) {
    if (i + AHEAD < end && a.codes[i + AHEAD] != EP_NONE) __builtin_prefetch(&a.numbers[a.codes[i + AHEAD]]);
    ep_step_look_up_number(&a, i);
  }
}
EP_DEFINE_SHARED(look_up_numbers)

const ep_tuned_step ep_cpu_dictionary_steps[] = {{&ep_number_of_claim_key, share_claim_keys},
                                                 {&ep_number_of_find_leader, share_find_leaders},
                                                 {&ep_number_of_look_up_number, share_look_up_numbers},
                                                 {NULL, NULL}};
