// Steps that filter edges and add them up by group.
#pragma once

#include "kernels/dictionary/map_steps.h"
#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_QUERY_STEPS(X)                                                                                              \
  X(test_condition, ep_test_args)                                                                                      \
  X(test_src, ep_src_args) X(find_slot, ep_slot_args) X(add_to_slot, ep_sum_args) X(merge_copies, ep_sum_args)

// How a stored value can stand to a condition's value.
enum { EP_IS_LESS = 1, EP_IS_EQUAL = 2, EP_IS_GREATER = 4, EP_IS_NAN = 8, EP_IS_NULL = 16 };

typedef struct {
  uint32_t column, accepted;
  ep_kind kind;
  // The order keys, plus 1, that equal the value. There may be none, and they may lie beyond all keys.
  ep_u128 first_equal, last_equal;
  const uint8_t *text; // a string's value
  uint32_t length;
} ep_condition;

// A column as it is stored: values, or codes into its categories, with null as the code after the last.
typedef struct {
  ep_column values;
  bool coded;
  ep_map_view codes;
  uint64_t category_count;
} ep_stored_values;

// False for a null.
EP_INLINE bool ep_stored_cell(const ep_stored_values *v, uint64_t i, uint64_t *cell) {
  if (v->coded) i = ep_map_get(v->codes, i);
  if (v->coded ? i >= v->category_count : v->values.nulls[i]) return false;
  *cell = v->values.cells[i];
  return true;
}

typedef struct {
  ep_condition condition;
  ep_stored_values column;
  uint8_t *ops; // EP_INSERT while an edge is wanted, then EP_SKIP
} ep_test_args;

EP_INLINE uint32_t ep_stand_to(const ep_condition *c, uint64_t cell, const uint8_t *bytes) {
  if (ep_is_nan(c->kind, cell)) return EP_IS_NAN;
  if (c->kind == EP_STRING) {
    const int order = ep_compare_strings(cell, bytes, ep_string_cell(0, c->length), c->text);
    return order < 0 ? EP_IS_LESS : order > 0 ? EP_IS_GREATER : EP_IS_EQUAL;
  }
  const ep_u128 key = (ep_u128)ep_order_key(c->kind, cell, bytes) + 1;
  return key < c->first_equal ? EP_IS_LESS : key > c->last_equal ? EP_IS_GREATER : EP_IS_EQUAL;
}

EP_INLINE void ep_step_test_condition(const ep_test_args *a, uint64_t i) {
  uint64_t cell;
  const uint32_t standing = ep_stored_cell(&a->column, i, &cell)
                                ? ep_stand_to(&a->condition, cell, a->column.values.bytes)
                                : (uint32_t)EP_IS_NULL;
  if (!(standing & a->condition.accepted)) a->ops[i] = EP_SKIP;
}

typedef struct {
  const uint64_t *keys;
  bool one_direction;
  const uint64_t *sources; // ascending; NULL for all
  uint64_t source_count;
  uint8_t *ops, *wanted;
} ep_src_args;

// The last test, which also gives the verdict as a flag.
EP_INLINE void ep_step_test_src(const ep_src_args *a, uint64_t i) {
  const uint64_t key = a->keys ? a->keys[i] : 0, src = ep_edge_src(key);
  if (a->one_direction && src > ep_edge_dst(key)) a->ops[i] = EP_SKIP;
  if (a->sources && a->sources[ep_last_at_most(a->sources, a->source_count, src)] != src) a->ops[i] = EP_SKIP;
  a->wanted[i] = a->ops[i] == EP_INSERT;
}

typedef struct {
  ep_map_view codes;
  const uint8_t *nulls; // may be NULL
  uint32_t null_code;
  uint64_t radix;
  uint64_t *slots;
} ep_slot_args;

EP_INLINE void ep_step_find_slot(const ep_slot_args *a, uint64_t i) {
  a->slots[i] = a->slots[i] * a->radix + (a->nulls && a->nulls[i] ? a->null_code : ep_map_get(a->codes, i));
}

enum { EP_SUMS_AT_ONCE = 8 };

// A slot is a count, then two words for each sum. Few slots are kept in many copies, so that atomics don't queue up.
// Each pass of sums picks its own copy for an edge, so a copy may hold a sum and no count.
typedef struct {
  ep_map_view slots; // per edge
  const uint8_t *ops;
  uint64_t *totals;
  uint64_t slot_words, copies, copy_words;
  uint32_t first_sum, sum_count;
  ep_kind kinds[EP_SUMS_AT_ONCE];
  ep_stored_values columns[EP_SUMS_AT_ONCE];
} ep_sum_args;

EP_INLINE void ep_add_to_sum(ep_kind kind, uint64_t *sum, uint64_t low, uint64_t high) {
  if (ep_is_float(kind)) {
    ep_atomic_add_double(sum, ep_as_double(low));
    return;
  }
  high += ep_atomic_add(sum, low) + low < low;
  if (high) ep_add_up(sum + 1, high);
}

EP_INLINE void ep_step_add_to_slot(const ep_sum_args *a, uint64_t i) {
  if (a->ops[i] != EP_INSERT) return;
  const uint64_t copy = (i + a->first_sum) & (a->copies - 1);
  uint64_t *slot = a->totals + copy * a->copy_words + ep_map_get(a->slots, i) * a->slot_words, cell;
  if (a->first_sum == 0) ep_add_up(slot, 1);
  for (uint64_t k = 0; k < a->sum_count; k++) {
    if (!ep_stored_cell(&a->columns[k], i, &cell) || ep_is_nan(a->kinds[k], cell)) continue;
    ep_add_to_sum(a->kinds[k], slot + 1 + 2 * (a->first_sum + k), cell,
                  a->kinds[k] != EP_UINT64 && cell & EP_SIGN ? UINT64_MAX : 0);
  }
}

// One item a slot of each copy but the first, which takes them all.
EP_INLINE void ep_step_merge_copies(const ep_sum_args *a, uint64_t i) {
  const uint64_t *slot = a->totals + a->copy_words + i * a->slot_words;
  uint64_t *into = a->totals + i * a->slot_words % a->copy_words;
  if (a->first_sum == 0 && slot[0]) ep_add_up(into, slot[0]);
  for (uint64_t k = 0, word = 1 + 2 * (uint64_t)a->first_sum; k < a->sum_count; k++, word += 2)
    if (slot[word] | slot[word + 1]) ep_add_to_sum(a->kinds[k], into + word, slot[word], slot[word + 1]);
}

EP_QUERY_STEPS(EP_DECLARE_STEP)
