// Every step as a loop.
#include "kernels/backends/all_steps.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"
#include "kernels/values/xxh64.h"

// The arguments are copied so that the compiler knows that no store changes them.
#define DEFINE_LOOP(name, type)                                                                                        \
  __attribute__((flatten)) static void loop_##name(uint64_t first, uint64_t end, const void *arguments) {              \
    const type copy = *(const type *)arguments;                                                                        \
    for (uint64_t i = first; i < end; i++) ep_step_##name(&copy, i);                                                   \
  }
EP_ALL_STEPS(DEFINE_LOOP)

#define LIST_LOOP(name, type) loop_##name,
static ep_item_loop *const loops[] = {EP_ALL_STEPS(LIST_LOOP)};

// A GPU runs a step's items in any order. Odd multiples and shifted XORs each permute the numbers below a power of two.
static void run_shuffled(ep_device *device, int step, uint64_t count, const void *arguments) {
  const uint64_t bits = ep_bit_width(count), mask = ep_low_bits(bits), key = ep_hash_word(device->shuffling++, 0);
  for (uint64_t k = 0; k <= mask; k++) {
    uint64_t item = (k + (key >> 32)) * (key | 1) & mask;
    item = (item ^ item >> (bits / 2 + 1)) * (key >> 16 | 1) & mask;
    if (item < count) loops[step](item, item + 1, arguments);
  }
}

ep_status ep_cpu_run_items(ep_device *device, int step, uint64_t count, const void *arguments) {
  if (device->shuffling)
    run_shuffled(device, step, count, arguments);
  else
    ep_share_items(device, count, loops[step], arguments);
  return EP_OK;
}

ep_status ep_cpu_run_step(ep_device *device, int step, uint64_t count, const void *arguments) {
  extern const ep_tuned_step ep_cpu_codec_steps[], ep_cpu_cuckoo_steps[], ep_cpu_dictionary_steps[],
      ep_cpu_gpma_steps[], ep_cpu_json_steps[], ep_cpu_message_steps[], ep_cpu_parquet_steps[], ep_cpu_parse_steps[],
      ep_cpu_query_steps[], ep_cpu_store_steps[];
  static const ep_tuned_step *const lists[] = {ep_cpu_codec_steps,
                                               ep_cpu_cuckoo_steps,
                                               ep_cpu_dictionary_steps,
                                               ep_cpu_gpma_steps,
                                               ep_cpu_json_steps,
                                               ep_cpu_message_steps,
                                               ep_cpu_parquet_steps,
                                               ep_cpu_parse_steps,
                                               ep_cpu_query_steps,
                                               ep_cpu_store_steps,
                                               NULL};
  const ep_tuned_step *tuned = device->shuffling ? NULL : ep_find_tuned_step(lists, step);
  return tuned ? tuned->run(device, count, arguments) : ep_cpu_run_items(device, step, count, arguments);
}
