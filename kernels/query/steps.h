// Steps that filter edges.
#pragma once

#include "kernels/dictionary/map_steps.h"
#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_QUERY_STEPS(X) X(test_condition, ep_test_args) X(test_ends, ep_ends_args)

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

// Vertex numbers, ascending.
typedef struct {
  const uint64_t *numbers; // NULL for all
  uint64_t count;
} ep_vertex_list;

EP_INLINE bool ep_lists_vertex(ep_vertex_list list, uint64_t vertex) {
  return !list.numbers || (list.count && list.numbers[ep_last_at_most(list.numbers, list.count, vertex)] == vertex);
}

typedef struct {
  const uint64_t *keys;
  bool one_direction;
  ep_vertex_list ends[2];
  const uint8_t *among; // by vertex, whether it may be an end; or NULL
  uint8_t *ops, *wanted;
} ep_ends_args;

// The last test, which also gives the verdict as a flag.
EP_INLINE void ep_step_test_ends(const ep_ends_args *a, uint64_t i) {
  const uint64_t key = a->keys ? a->keys[i] : 0, src = ep_edge_src(key), dst = ep_edge_dst(key);
  if ((a->one_direction && src > dst) || !ep_lists_vertex(a->ends[0], src) || !ep_lists_vertex(a->ends[1], dst) ||
      (a->among && !(a->among[src] && a->among[dst])))
    a->ops[i] = EP_SKIP;
  a->wanted[i] = a->ops[i] == EP_INSERT;
}

EP_QUERY_STEPS(EP_DECLARE_STEP)
