// Steps between sorted keys and the snapshot's arrays. Those that read a snapshot count what can't be right.
#pragma once

#include "kernels/query/steps.h"
#include "kernels/runtime/step.h"

#define EP_CSR_STEPS(X)                                                                                                \
  X(split_key, ep_csr_args)                                                                                            \
  X(join_key, ep_csr_args)                                                                                             \
  X(count_descents, ep_order_args)                                                                                     \
  X(blank_nulls, ep_blank_args)                                                                                        \
  X(flag_loop, ep_loop_args)                                                                                           \
  X(check_code, ep_code_args)                                                                                          \
  X(null_code_to_file, ep_code_args)                                                                                   \
  X(flag_code_range, ep_code_range_args)                                                                               \
  X(decode_stored, ep_decode_args) X(widen_number, ep_number_args) X(narrow_number, ep_number_args)

typedef struct {
  uint64_t *keys, *srcs, *dsts; // `srcs` may be NULL
  const uint64_t *indptr;       // from first_row on
  const uint32_t *indices;
  uint64_t first_row, rows, first_edge, vertices;

  uint64_t *faults;
} ep_csr_args;

EP_INLINE void ep_step_split_key(const ep_csr_args *a, uint64_t i) {
  if (a->srcs) a->srcs[i] = ep_edge_src(a->keys[i]);
  a->dsts[i] = ep_edge_dst(a->keys[i]);
}

EP_INLINE void ep_step_join_key(const ep_csr_args *a, uint64_t i) {
  const uint64_t src = a->first_row + ep_last_at_most(a->indptr, a->rows, a->first_edge + i);
  if (src >= a->vertices || a->indices[i] >= a->vertices) *a->faults = 1;
  a->keys[i] = ep_edge_key(src, a->indices[i]);
}

typedef struct {
  ep_column values;
  ep_kind kind;
  bool strictly;
  uint64_t largest_rise;
  uint64_t *faults;
} ep_order_args;

// Item i compares elements i and i + 1.
EP_INLINE void ep_step_count_descents(const ep_order_args *a, uint64_t i) {
  const ep_column *v = &a->values;
  const int order = ep_compare_cells(a->kind, v->cells[i], v->bytes, v->cells[i + 1], v->bytes);
  if (order > 0 || (order == 0 && a->strictly) || (a->largest_rise && v->cells[i + 1] - v->cells[i] > a->largest_rise))
    *a->faults = 1;
}

typedef struct {
  ep_column values;
  uint64_t cell;
} ep_blank_args;

EP_INLINE void ep_step_blank_nulls(const ep_blank_args *a, uint64_t i) {
  if (a->values.nulls[i]) a->values.cells[i] = a->cell;
}

typedef struct {
  const uint64_t *keys;
  uint8_t *flags;
} ep_loop_args;

EP_INLINE void ep_step_flag_loop(const ep_loop_args *a, uint64_t i) {
  a->flags[i] = ep_edge_src(a->keys[i]) == ep_edge_dst(a->keys[i]);
}

// Null is -1 in a file, and the code after the last in memory.
typedef struct {
  uint64_t *codes;
  uint64_t category_count;
  uint64_t *faults;
} ep_code_args;

EP_INLINE void ep_step_check_code(const ep_code_args *a, uint64_t i) {
  if (a->codes[i] >= a->category_count && a->codes[i] != UINT64_MAX) *a->faults = 1;
  a->codes[i] = ep_min(a->codes[i], a->category_count);
}

EP_INLINE void ep_step_null_code_to_file(const ep_code_args *a, uint64_t i) {
  if (a->codes[i] == a->category_count) a->codes[i] = UINT64_MAX;
}

typedef struct {
  ep_map_view codes;
  uint64_t first, count;
  uint8_t *flags;
  uint32_t *places; // in the range
} ep_code_range_args;

EP_INLINE void ep_step_flag_code_range(const ep_code_range_args *a, uint64_t i) {
  const uint64_t place = ep_map_get(a->codes, i) - a->first;
  a->flags[i] = place < a->count;
  a->places[i] = (uint32_t)place;
}

typedef struct {
  ep_stored_values stored;
  ep_column out;
} ep_decode_args;

EP_INLINE void ep_step_decode_stored(const ep_decode_args *a, uint64_t i) {
  a->out.cells[i] = 0;
  a->out.nulls[i] = !ep_stored_cell(&a->stored, i, &a->out.cells[i]);
}

typedef struct {
  uint32_t *narrow;
  uint64_t *wide;
  uint64_t first; // the wide number that narrow 0 stands for
} ep_number_args;

EP_INLINE void ep_step_widen_number(const ep_number_args *a, uint64_t i) {
  a->wide[i] = a->first + a->narrow[i];
}
EP_INLINE void ep_step_narrow_number(const ep_number_args *a, uint64_t i) {
  a->narrow[i] = (uint32_t)(a->wide[i] - a->first);
}

EP_CSR_STEPS(EP_DECLARE_STEP)
