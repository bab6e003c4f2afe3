// Steps that make the benchmarks' inputs on the device.
#pragma once

#include "kernels/bench/log_steps.h"
#include "kernels/bench/synthetic.h"
#include "kernels/gpma/layout.h"
#include "kernels/runtime/step.h"

#define EP_SYNTHETIC_STEPS(X)                                                                                          \
  X(draw_cell, ep_draw_args) X(draw_event, ep_stream_args) X(list_leaf_row, ep_leaf_row_args)

typedef enum {
  EP_RMAT_KEYS, // those of `generate`, with scrambled vertices, as Graph500 has them
  EP_UNIFORM_KEYS,
  EP_ASCENDING_KEYS, // 32 a row
  EP_FRACTIONS,      // doubles in [0, 1)
  EP_CONSTANT        // the seed itself
} ep_shape;

typedef struct {
  ep_shape shape;
  uint64_t seed, scale, first;
  uint64_t *cells;
} ep_draw_args;

EP_INLINE uint64_t ep_drawn_cell(const ep_draw_args *a, uint64_t position) {
  if (a->shape == EP_CONSTANT) return a->seed;
  if (a->shape == EP_FRACTIONS) return ep_as_bits(ep_fraction(ep_draw(a->seed, 0, position)));
  if (a->shape == EP_UNIFORM_KEYS)
    return ep_draw(a->seed, 0, position) & ep_edge_key(ep_low_bits(a->scale), ep_low_bits(a->scale));
  if (a->shape == EP_ASCENDING_KEYS) return ep_edge_key(position / 32, position % 32);
  const uint64_t key = ep_rmat_key(a->seed, EP_PICK_QUADRANT, a->scale, position);
  return ep_edge_key(ep_scramble(ep_edge_src(key), a->scale), ep_scramble(ep_edge_dst(key), a->scale));
}

EP_INLINE void ep_step_draw_cell(const ep_draw_args *a, uint64_t i) {
  a->cells[i] = ep_drawn_cell(a, a->first + i);
}

// After `held` inserts: more of them; deletes of the oldest; or inserts by turns with deletes of any, or of the oldest.
typedef enum { EP_INSERTS, EP_DELETES, EP_MIXED, EP_SLIDING } ep_workload;

typedef struct {
  ep_shape shape;
  ep_workload workload;
  uint64_t scale, held, watched_one_in, first;
  uint64_t *keys, *values;
  uint8_t *ops, *watched;
} ep_stream_args;

EP_INLINE void ep_step_draw_event(const ep_stream_args *a, uint64_t i) {
  const uint64_t position = a->first + i, since = position - a->held;
  const bool later = position >= a->held, by_turns = later && a->workload >= EP_MIXED;
  const bool deletes = by_turns ? since % 2 : later && a->workload == EP_DELETES;
  uint64_t edge = by_turns ? a->held + since / 2 : position;
  if (deletes) edge = a->workload == EP_MIXED ? ep_draw(2, 0, position) % (edge + 1) : edge - a->held;
  const ep_draw_args draw = {a->shape, 1, a->scale, 0, NULL};
  a->keys[i] = ep_drawn_cell(&draw, edge);
  a->values[i] = position;
  a->ops[i] = deletes ? EP_DELETE : EP_INSERT;
  a->watched[i] = ep_draw(2, 1, a->keys[i]) % a->watched_one_in == 0;
}

typedef struct {
  const uint64_t *keys;
  uint64_t count;
  uint32_t *leaf_rows;
} ep_leaf_row_args;

EP_INLINE void ep_step_list_leaf_row(const ep_leaf_row_args *a, uint64_t leaf) {
  a->leaf_rows[leaf] = ep_edge_src(a->keys[ep_min(leaf * EP_LEAF_SLOTS, a->count - 1)]);
}

EP_SYNTHETIC_STEPS(EP_DECLARE_STEP)
