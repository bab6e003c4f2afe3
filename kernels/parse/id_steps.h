// Steps on ids that are strings.
#pragma once

#include "kernels/parse/id_spelling.h"
#include "kernels/runtime/step.h"

#define EP_ID_STEPS(X)                                                                                                 \
  X(measure_prefixed_id, ep_prefix_args) X(prefix_id, ep_prefix_args) X(flag_float_id, ep_float_id_args)

typedef struct {
  ep_column ids; // src and dst of each row
  ep_text prefixes[2];
  uint64_t *offsets;
  uint8_t *bytes;
} ep_prefix_args;

EP_INLINE void ep_step_measure_prefixed_id(const ep_prefix_args *a, uint64_t i) {
  a->offsets[i] = a->prefixes[i % 2].length + ep_string_length(a->ids.cells[i]);
}

EP_INLINE void ep_step_prefix_id(const ep_prefix_args *a, uint64_t i) {
  const ep_text prefix = a->prefixes[i % 2];
  const uint64_t cell = a->ids.cells[i];
  uint8_t *out = a->bytes + a->offsets[i];
  for (uint32_t k = 0; k < prefix.length; k++) *out++ = prefix.at[k];
  for (uint32_t k = 0; k < ep_string_length(cell); k++) *out++ = a->ids.bytes[ep_string_offset(cell) + k];
  a->ids.cells[i] = ep_string_cell(a->offsets[i], prefix.length + ep_string_length(cell));
}

typedef struct {
  ep_column ids;
  ep_text prefix;
  uint8_t *flags;
} ep_float_id_args;

EP_INLINE void ep_step_flag_float_id(const ep_float_id_args *a, uint64_t i) {
  const uint8_t *id = a->ids.bytes + ep_string_offset(a->ids.cells[i]);
  const uint32_t length = ep_string_length(a->ids.cells[i]);
  uint32_t k = 0;
  while (k < a->prefix.length && k < length && id[k] == a->prefix.at[k]) k++;
  const ep_text rest = {id + k, length - k};
  uint64_t value;
  a->flags[i] = k == a->prefix.length && ep_spelling_of_id(rest, &value) == EP_FLOAT_ID;
}

EP_ID_STEPS(EP_DECLARE_STEP)
