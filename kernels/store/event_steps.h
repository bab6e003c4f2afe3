// Steps that turn rows, each with two ids and an op, into keyed events.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_EVENT_STEPS(X)                                                                                              \
  X(flag_row, ep_row_args)                                                                                             \
  X(gather_id, ep_row_args)                                                                                            \
  X(spread_op, ep_row_args)                                                                                            \
  X(take_index, ep_row_args)                                                                                           \
  X(flag_event, ep_row_args)                                                                                           \
  X(join_part, ep_join_args)                                                                                           \
  X(count_down, ep_row_args)                                                                                           \
  X(make_event, ep_row_args) X(negate_mirrored, ep_negate_args) X(key_to_owner, ep_key_owner_args)

typedef struct {
  const uint8_t *ops;
  const uint64_t *ids; // src and dst of each row
  uint64_t rows;
  bool only_src;
  bool by_id;         // a delete has no ends
  bool orders_ends;   // the lower comes first
  uint8_t *id_ops;    // per id
  uint32_t *numbers;  // per id
  uint64_t *vertices; // the highest inserted index, plus 1

  // Row r is candidate r, or candidates 2r and 2r + 1 if it is mirrored.
  uint32_t mirror;
  uint64_t vertex_count;
  uint8_t *wanted;
  const uint32_t *candidates;
  uint64_t *keys;
  uint32_t *event_rows;
} ep_row_args;

EP_INLINE void ep_step_flag_row(const ep_row_args *a, uint64_t row) {
  a->wanted[row] = a->ops[row] != EP_SKIP;
}
EP_INLINE void ep_step_gather_id(const ep_row_args *a, uint64_t i) {
  a->keys[i] = a->ids[2 * (uint64_t)a->candidates[i / 2] + i % 2];
}

EP_INLINE void ep_step_spread_op(const ep_row_args *a, uint64_t i) {
  a->id_ops[i] = (a->only_src && i % 2) || (a->by_id && a->ops[i / 2] == EP_DELETE) ? (uint8_t)EP_SKIP : a->ops[i / 2];
}

EP_INLINE void ep_step_take_index(const ep_row_args *a, uint64_t lane) {
  uint64_t vertices = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, 2 * a->rows); i += EP_LANES) {
    a->numbers[i] = a->ops[i / 2] == EP_SKIP ? EP_NONE : (uint32_t)a->ids[i];
    if (a->ops[i / 2] == EP_INSERT) vertices = ep_max(vertices, a->ids[i] + 1);
  }
  ep_atomic_max(a->vertices, vertices);
}

// An id that is no vertex's is in a skipped row, or in a delete of an edge that can't exist.
EP_INLINE void ep_step_flag_event(const ep_row_args *a, uint64_t i) {
  const uint32_t src = a->numbers[2 * (i >> a->mirror)], dst = a->numbers[2 * (i >> a->mirror) + 1];
  a->wanted[i] = a->by_id || (src < a->vertex_count && dst < a->vertex_count && !(i & a->mirror && src == dst));
}

EP_INLINE void ep_step_make_event(const ep_row_args *a, uint64_t i) {
  const uint64_t row = a->candidates[i] >> a->mirror, flipped = a->orders_ends
                                                                    ? a->numbers[2 * row] > a->numbers[2 * row + 1]
                                                                    : a->candidates[i] & a->mirror;
  a->keys[i] = a->by_id && a->ops[row] == EP_DELETE
                   ? 0
                   : ep_edge_key(a->numbers[2 * row + flipped], a->numbers[2 * row + 1 - flipped]);
  a->event_rows[i] = (uint32_t)row;
}

EP_INLINE void ep_step_count_down(const ep_row_args *a, uint64_t i) {
  a->event_rows[i] = (uint32_t)(a->rows - 1 - i);
}

typedef struct {
  const uint32_t *candidates;
  ep_column values;
  ep_kind kind;
  uint64_t *overflowed;
} ep_negate_args;

EP_INLINE void ep_step_negate_mirrored(const ep_negate_args *a, uint64_t i) {
  if (!(a->candidates[i] & 1) || a->values.nulls[i]) return;
  const uint64_t cell = a->values.cells[i];
  if (ep_is_float(a->kind)) {
    a->values.cells[i] = cell == EP_NAN ? cell : cell ^ EP_SIGN;
    return;
  }
  a->values.cells[i] = 0 - cell;
  if (a->kind == EP_UINT64 ? cell != 0 : cell == EP_SIGN || !ep_integer_fits(a->kind, (int64_t)(0 - cell)))
    *a->overflowed = 1;
}

typedef struct {
  const uint64_t *keys;
  const uint64_t *bounds; // each owner's first key
  uint64_t owner_count;
  uint64_t *owners;
} ep_key_owner_args;

EP_INLINE void ep_step_key_to_owner(const ep_key_owner_args *a, uint64_t i) {
  a->owners[i] = ep_last_at_most(a->bounds, a->owner_count, a->keys[i]);
}

// Its strings are packed: its cells are then their offsets, and one more.
typedef struct {
  uint64_t first, first_byte; // in the joined column
  ep_column values;
} ep_column_part;

typedef struct {
  const ep_column_part *parts;
  uint64_t part_count;
  ep_column joined; // it may lack any array
} ep_join_args;

EP_INLINE void ep_step_join_part(const ep_join_args *a, uint64_t i) {
  const ep_column_part *part = a->parts;
  for (uint64_t count = a->part_count; count > 1; count -= count / 2)
    if (part[count / 2].first <= i) part += count / 2;
  const uint64_t k = i - part->first, *cells = part->values.cells;
  if (a->joined.nulls) a->joined.nulls[i] = part->values.nulls[k];
  if (!a->joined.cells) return;
  a->joined.cells[i] =
      a->joined.bytes ? ep_string_cell(part->first_byte + cells[k], cells[k + 1] - cells[k]) : cells[k];
  if (!a->joined.bytes) return;
  for (uint64_t at = cells[k]; at < cells[k + 1]; at++) a->joined.bytes[part->first_byte + at] = part->values.bytes[at];
}

EP_EVENT_STEPS(EP_DECLARE_STEP)
