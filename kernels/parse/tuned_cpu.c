#include "kernels/parse/parse_steps.h"
#include "kernels/parse/row_steps.h"
#include "kernels/runtime/cpu.h"

// In order, where lanes would take the tiles by strides.
static ep_status fingerprint_tiles(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)device, (void)lanes;
  const ep_tiles *t = arguments;
  for (uint64_t tile = 0; tile * EP_TILE_BYTES < t->owned; tile++) *t->fingerprint += ep_hash_tile(t, tile);
  return EP_OK;
}

// A step, compiled once more for the usual syntax, whose constants drop many branches.
#define DEFINE_PLAIN_LOOP(name, type)                                                                                  \
  __attribute__((flatten)) static ep_status loop_##name(ep_device *device, uint64_t count, const void *arguments) {    \
    type a = *(const type *)arguments;                                                                                 \
    if (!ep_is_plain_syntax(&a.syntax)) return ep_cpu_run_items(device, ep_number_of_##name, count, arguments);        \
    a.syntax = ep_plain_syntax(a.syntax.delimiter);                                                                    \
    for (uint64_t i = 0; i < count; i++) ep_step_##name(&a, i);                                                        \
    return EP_OK;                                                                                                      \
  }
DEFINE_PLAIN_LOOP(summarize_tile, ep_tiles)
DEFINE_PLAIN_LOOP(mark_rows, ep_tiles)
DEFINE_PLAIN_LOOP(parse_row, ep_parse_args)

const ep_tuned_step ep_cpu_parse_steps[] = {{&ep_number_of_fingerprint_tiles, fingerprint_tiles},
                                            {&ep_number_of_summarize_tile, loop_summarize_tile},
                                            {&ep_number_of_mark_rows, loop_mark_rows},
                                            {&ep_number_of_parse_row, loop_parse_row},
                                            {NULL, NULL}};
