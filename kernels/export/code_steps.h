// Steps that give a batch's distinct values their numbers, for a file's dictionary.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_CODE_STEPS(X) X(number_leader, ep_numbering_args) X(take_leaders_number, ep_numbering_args)

typedef struct {
  const uint8_t *ops;
  const uint32_t *leading, *leaders; // as ep_find_leaders gives them
  uint32_t *codes;
} ep_numbering_args;

EP_INLINE void ep_step_number_leader(const ep_numbering_args *a, uint64_t code) {
  a->codes[a->leading[code]] = (uint32_t)code;
}

EP_INLINE void ep_step_take_leaders_number(const ep_numbering_args *a, uint64_t i) {
  if (a->ops[i] == EP_SKIP)
    a->codes[i] = 0;
  else if (a->leaders[i] != i)
    a->codes[i] = a->codes[a->leaders[i]];
}

EP_CODE_STEPS(EP_DECLARE_STEP)
