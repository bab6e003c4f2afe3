// Steps that make the benchmarks' inputs on the device.
#pragma once

#include "kernels/element/synthetic.h"
#include "kernels/steps/gpma.h"

#define EP_SYNTHETIC_STEPS(X) X(draw_cell, ep_draw_args) X(list_leaf_row, ep_leaf_row_args)

typedef enum {
  EP_RMAT_KEYS, // with scrambled vertices, as Graph500 has them
  EP_FRACTIONS, // doubles in [0, 1)
  EP_CONSTANT   // the seed itself
} ep_shape;

typedef struct {
  ep_shape shape;
  uint64_t seed, scale, first;
  uint64_t *cells;
} ep_draw_args;

EP_INLINE uint64_t ep_drawn_cell(const ep_draw_args *a, uint64_t position) {
  if (a->shape == EP_CONSTANT) return a->seed;
  if (a->shape == EP_FRACTIONS) return ep_as_bits(ep_fraction(ep_draw(a->seed, 0, position)));
  const uint64_t key = ep_rmat_key(a->seed, 1, a->scale, position);
  return ep_edge_key(ep_scramble(ep_edge_src(key), a->scale), ep_scramble(ep_edge_dst(key), a->scale));
}

EP_INLINE void ep_step_draw_cell(const ep_draw_args *a, uint64_t i) {
  a->cells[i] = ep_drawn_cell(a, a->first + i);
}

typedef struct {
  const uint64_t *keys;
  uint64_t count;
  uint32_t *leaf_rows;
} ep_leaf_row_args;

EP_INLINE void ep_step_list_leaf_row(const ep_leaf_row_args *a, uint64_t leaf) {
  a->leaf_rows[leaf] = ep_edge_src(a->keys[ep_min(leaf * EP_LEAF_SLOTS, a->count - 1)]);
}
