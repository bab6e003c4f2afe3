// Steps on plain arrays and on columns of strings.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_ARRAY_STEPS(X)                                                                                              \
  X(gather, ep_move_args)                                                                                              \
  X(scatter, ep_move_args)                                                                                             \
  X(widen_byte, ep_move_args)                                                                                          \
  X(skip_null, ep_move_args)                                                                                           \
  X(count_up, ep_count_up_args)                                                                                        \
  X(repeat_word, ep_word_args)                                                                                         \
  X(add_base, ep_count_up_args)                                                                                        \
  X(find_bounds, ep_bounds_args)                                                                                       \
  X(measure_strings, ep_strings_args) X(copy_strings, ep_strings_args) X(point_at_strings, ep_strings_args)

typedef struct {
  const void *from;
  void *to;
  const uint32_t *positions;
  uint32_t width; // 1, 4 or 8 bytes
} ep_move_args;

EP_INLINE void ep_move_element(const ep_move_args *a, uint64_t from, uint64_t to) {
  if (a->width == 8)
    ((uint64_t *)a->to)[to] = ((const uint64_t *)a->from)[from];
  else if (a->width == 4)
    ((uint32_t *)a->to)[to] = ((const uint32_t *)a->from)[from];
  else
    ((uint8_t *)a->to)[to] = ((const uint8_t *)a->from)[from];
}

EP_INLINE void ep_step_gather(const ep_move_args *a, uint64_t i) {
  ep_move_element(a, a->positions[i], i);
}
EP_INLINE void ep_step_scatter(const ep_move_args *a, uint64_t i) {
  ep_move_element(a, i, a->positions[i]);
}

EP_INLINE void ep_step_widen_byte(const ep_move_args *a, uint64_t i) {
  ((uint64_t *)a->to)[i] = ((const uint8_t *)a->from)[i];
}

EP_INLINE void ep_step_skip_null(const ep_move_args *a, uint64_t i) {
  ((uint8_t *)a->to)[i] = ((const uint8_t *)a->from)[i] ? EP_SKIP : EP_INSERT;
}

typedef struct {
  uint32_t *narrow; // either this or `wide`
  uint64_t *wide;
  uint64_t first;
} ep_count_up_args;

EP_INLINE void ep_step_count_up(const ep_count_up_args *a, uint64_t i) {
  if (a->narrow)
    a->narrow[i] = (uint32_t)(a->first + i);
  else
    a->wide[i] = a->first + i;
}

EP_INLINE void ep_step_add_base(const ep_count_up_args *a, uint64_t i) {
  a->wide[i] += a->first;
}

typedef struct {
  const uint64_t *sorted;
  uint64_t count, first, stride, base;
  uint64_t *bounds;
} ep_bounds_args;

EP_INLINE void ep_step_find_bounds(const ep_bounds_args *a, uint64_t i) {
  a->bounds[i] = a->base + ep_lower_bound(a->sorted, 0, a->count, a->first + i * a->stride);
}

typedef struct {
  ep_column strings;
  uint64_t *offsets; // one more than the strings
  uint8_t *packed;
  uint64_t base; // added to offsets; wraps round to subtract
} ep_strings_args;

EP_INLINE void ep_step_measure_strings(const ep_strings_args *a, uint64_t i) {
  a->offsets[i] = ep_string_length(a->strings.cells[i]);
}

EP_INLINE void ep_step_copy_strings(const ep_strings_args *a, uint64_t i) {
  const uint64_t cell = a->strings.cells[i];
  const uint8_t *from = a->strings.bytes + ep_string_offset(cell);
  uint8_t *to = a->packed + a->offsets[i];
  for (uint32_t k = 0; k < ep_string_length(cell); k++) to[k] = from[k];
}

EP_INLINE void ep_step_point_at_strings(const ep_strings_args *a, uint64_t i) {
  a->strings.cells[i] = ep_string_cell(a->offsets[i] + a->base, a->offsets[i + 1] - a->offsets[i]);
}

typedef struct {
  uint64_t *words, word;
} ep_word_args;

EP_INLINE void ep_step_repeat_word(const ep_word_args *a, uint64_t i) {
  a->words[i] = a->word;
}

EP_ARRAY_STEPS(EP_DECLARE_STEP)
