// Steps that order rows by their values, and deal them out by ranges of values.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_ROW_ORDER_STEPS(X)                                                                                          \
  X(take_order_key, ep_row_order_args)                                                                                 \
  X(take_null_key, ep_row_order_args)                                                                                  \
  X(find_first_difference, ep_tie_args)                                                                                \
  X(take_text_key, ep_tie_args) X(flag_tie, ep_tie_args) X(row_to_owner, ep_row_owner_args)

enum { EP_MOST_KEYS = 2 };

// A view. Rows go by the first column and then by the second, with NaN after the numbers and null last.
typedef struct {
  ep_column columns[EP_MOST_KEYS];
  ep_kind kinds[EP_MOST_KEYS];
  uint32_t count;
} ep_row_keys;

EP_INLINE int ep_compare_rows(const ep_row_keys *a, uint64_t i, const ep_row_keys *b, uint64_t j) {
  int order = 0;
  for (uint32_t k = 0; k < a->count && order == 0; k++) {
    const ep_column *left = &a->columns[k], *right = &b->columns[k];
    const bool left_null = left->nulls && left->nulls[i], right_null = right->nulls && right->nulls[j];
    order = left_null || right_null
                ? left_null - right_null
                : ep_compare_cells(a->kinds[k], left->cells[i], left->bytes, right->cells[j], right->bytes);
  }
  return order;
}

typedef struct {
  ep_column column;
  ep_kind kind;
  const uint32_t *rows;
  uint64_t *keys;
} ep_row_order_args;

EP_INLINE void ep_step_take_order_key(const ep_row_order_args *a, uint64_t i) {
  a->keys[i] = ep_number_key(a->kind, a->column.cells[a->rows[i]]);
}
EP_INLINE void ep_step_take_null_key(const ep_row_order_args *a, uint64_t i) {
  a->keys[i] = a->column.nulls[a->rows[i]];
}

// An item is a string that is still tied with others. Those of a tie lie side by side.
typedef struct {
  ep_column strings;
  const uint64_t *ties;    // each item's, counted from 1
  const uint32_t *leaders; // by tie, from 0: its first item
  uint32_t *depths;        // by tie: the first byte at which some string differs, or EP_NONE
  uint64_t *keys, count;
  uint8_t *stays, *leads;
} ep_tie_args;

enum { EP_TEXT_KEY_BYTES = 7 };

EP_INLINE void ep_step_find_first_difference(const ep_tie_args *a, uint64_t i) {
  const uint64_t tie = a->ties[i] - 1, own = a->strings.cells[i], other = a->strings.cells[a->leaders[tie]];
  const uint8_t *left = a->strings.bytes + ep_string_offset(own), *right = a->strings.bytes + ep_string_offset(other);
  const uint64_t shared = ep_min(ep_string_length(own), ep_string_length(other));
  uint32_t at = 0;
  while (at < shared && left[at] == right[at]) at++;
  if (at < ep_max(ep_string_length(own), ep_string_length(other))) ep_atomic_min32(&a->depths[tie], at);
}

// The bytes from there on, and then their number, or one more if the string goes on.
EP_INLINE void ep_step_take_text_key(const ep_tie_args *a, uint64_t i) {
  const uint64_t cell = a->strings.cells[i], depth = ep_min(a->depths[a->ties[i] - 1], ep_string_length(cell)),
                 rest = ep_string_length(cell) - depth;
  const uint64_t start = ep_string_cell(ep_string_offset(cell) + depth, ep_min(rest, EP_TEXT_KEY_BYTES));
  a->keys[i] = ep_order_key(EP_STRING, start, a->strings.bytes) | ep_min(rest, EP_TEXT_KEY_BYTES + 1);
}

EP_INLINE bool ep_is_tied_with_last(const ep_tie_args *a, uint64_t i) {
  return i > 0 && i < a->count && a->ties[i] == a->ties[i - 1] && a->keys[i] == a->keys[i - 1];
}

EP_INLINE void ep_step_flag_tie(const ep_tie_args *a, uint64_t i) {
  a->leads[i] = !ep_is_tied_with_last(a, i);
  a->stays[i] = (a->keys[i] & 0xFF) > EP_TEXT_KEY_BYTES && (!a->leads[i] || ep_is_tied_with_last(a, i + 1));
}

// The sorted sample's quantiles part the owners.
typedef struct {
  ep_row_keys rows, sample;
  uint64_t sample_count, owner_count;
  uint64_t *owners;
} ep_row_owner_args;

EP_INLINE void ep_step_row_to_owner(const ep_row_owner_args *a, uint64_t i) {
  uint64_t owner = 0;
  for (uint64_t count = a->owner_count; count > 1; count -= count / 2)
    if (ep_compare_rows(&a->sample, (owner + count / 2) * a->sample_count / a->owner_count, &a->rows, i) <= 0)
      owner += count / 2;
  a->owners[i] = owner;
}

EP_ROW_ORDER_STEPS(EP_DECLARE_STEP)
