// Steps that number the vertices with an edge from 0, in their order, so that algorithms see no others.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_ACTIVE_STEPS(X)                                                                                             \
  X(flag_active, ep_active_args)                                                                                       \
  X(renumber_slot, ep_active_args) X(renumber_row, ep_active_args) X(take_result, ep_result_args)

typedef struct {
  const uint64_t *degrees; // out, and then in
  uint64_t vertices;
  uint8_t *flags;
  const uint64_t *before; // by vertex, and one more: the active ones below it
  const uint32_t *active;
  ep_adjacency edges;
  uint64_t first_row; // of the new rows
  uint64_t *keys;
  ep_row_span *rows;
} ep_active_args;

EP_INLINE void ep_step_flag_active(const ep_active_args *a, uint64_t vertex) {
  a->flags[vertex] = a->degrees[vertex] || a->degrees[a->vertices + vertex];
}

EP_INLINE void ep_step_renumber_slot(const ep_active_args *a, uint64_t slot) {
  if (slot >= ep_leaf_end(&a->edges, slot)) return;
  const uint64_t key = a->edges.keys[slot];
  a->keys[slot] = ep_edge_key(a->before[ep_edge_src(key)], a->before[ep_edge_dst(key)]);
}

EP_INLINE void ep_step_renumber_row(const ep_active_args *a, uint64_t row) {
  a->rows[row] = ep_row_slots(&a->edges, a->active[a->first_row + row]);
}

// Takes a result's values for some vertices.
typedef struct {
  const void *values;
  bool is_narrow, holds_vertices;
  const uint32_t *active; // the vertices that it has values for; NULL for all
  uint64_t active_count;
  const uint32_t *wanted; // NULL for those from `first` on
  uint64_t first;
  ep_column out;
} ep_result_args;

EP_INLINE void ep_step_take_result(const ep_result_args *a, uint64_t i) {
  const uint64_t vertex = a->wanted ? a->wanted[i] : a->first + i;
  uint64_t at = a->active ? 0 : vertex;
  for (uint64_t count = a->active_count; a->active && count > 1; count -= count / 2)
    if (a->active[at + count / 2] <= vertex) at += count / 2;
  a->out.nulls[i] = a->active && (!a->active_count || a->active[at] != vertex);
  uint64_t cell = a->out.nulls[i] ? 0
                  : a->is_narrow  ? ((const uint32_t *)a->values)[at]
                                  : ((const uint64_t *)a->values)[at];
  if (a->is_narrow && cell == EP_NONE) cell = UINT64_MAX;
  a->out.cells[i] = a->holds_vertices && a->active && !a->out.nulls[i] && cell != UINT64_MAX ? a->active[cell] : cell;
}

EP_ACTIVE_STEPS(EP_DECLARE_STEP)
