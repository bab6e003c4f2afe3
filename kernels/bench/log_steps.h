// The events of `generate`, as columns. Each follows from the seed and its position alone.
#pragma once

#include "kernels/bench/synthetic.h"
#include "kernels/runtime/step.h"

#define EP_LOG_STEPS(X) X(draw_row, ep_log_args) X(spell_uuid, ep_uuid_args)

typedef enum { EP_UNIFORM, EP_RMAT, EP_PAYMENTS } ep_log_kind;

typedef struct {
  ep_log_kind kind;
  uint64_t events, scale, seed; // 2^scale possible vertices
  uint64_t delete_percent;
  bool uuids, edge_ids;
} ep_log_shape;

enum { EP_LOG_OP, EP_LOG_SRC, EP_LOG_DST, EP_LOG_TIME, EP_LOG_AMOUNT, EP_LOG_KIND, EP_LOG_ID, EP_LOG_COLUMNS };
enum { EP_LOG_OPS = 2, EP_LOG_KINDS = 5, EP_UUID_BYTES = 36 };

typedef struct {
  ep_log_shape shape;
  uint64_t first;
  const uint64_t *words; // the cells of the ops, and then of the kinds
  uint64_t *cells[EP_LOG_COLUMNS];
} ep_log_args;

// The streams of chance.
enum {
  EP_PICK_EDGE,
  EP_PICK_OP,
  EP_PICK_AMOUNT,
  EP_PICK_KIND,
  EP_PICK_SRC,
  EP_PICK_DST,
  EP_PICK_NAME,
  EP_PICK_QUADRANT,
  EP_PICK_MOVE = EP_PICK_QUADRANT + 32
};
enum { EP_MOVE_PERCENT = 5 };

EP_INLINE uint64_t ep_pick_end(const ep_log_shape *s, uint64_t stream, uint64_t edge) {
  const double x = ep_fraction(ep_draw(s->seed, stream, edge));
  const uint64_t vertex = (uint64_t)((s->kind == EP_PAYMENTS ? x * x * x : x) * (double)(UINT64_C(1) << s->scale));
  return s->kind == EP_PAYMENTS ? ep_draw(s->seed, EP_PICK_NAME, vertex) >> 24 : vertex;
}

// Payments fall on fewer edges than there are events, so many are updates. Other logs delete edges that they inserted.
EP_INLINE void ep_step_draw_row(const ep_log_args *a, uint64_t row) {
  const ep_log_shape *s = &a->shape;
  const uint64_t i = a->first + row, pick = ep_draw(s->seed, EP_PICK_EDGE, i);
  const bool deletes = ep_draw(s->seed, EP_PICK_OP, i) % 100 < s->delete_percent,
             moves = s->edge_ids && ep_draw(s->seed, EP_PICK_MOVE, i) % 100 < EP_MOVE_PERCENT;
  const uint64_t edge = s->kind == EP_PAYMENTS ? pick % (s->events - s->events / 5)
                        : deletes || moves     ? pick % (i + 1)
                                               : i,
                 pair = moves ? i : edge,
                 key = s->kind == EP_RMAT ? ep_rmat_key(s->seed, EP_PICK_QUADRANT, s->scale, pair) : 0;
  a->cells[EP_LOG_OP][row] = a->words[deletes];
  a->cells[EP_LOG_SRC][row] = s->kind == EP_RMAT ? ep_edge_src(key) : ep_pick_end(s, EP_PICK_SRC, pair);
  a->cells[EP_LOG_DST][row] = s->kind == EP_RMAT ? ep_edge_dst(key) : ep_pick_end(s, EP_PICK_DST, pair);
  a->cells[EP_LOG_TIME][row] = 1700000000 + i / 100;
  a->cells[EP_LOG_AMOUNT][row] = ep_draw(s->seed, EP_PICK_AMOUNT, i) % 100000;
  a->cells[EP_LOG_KIND][row] = a->words[EP_LOG_OPS + ep_draw(s->seed, EP_PICK_KIND, i) % EP_LOG_KINDS];
  a->cells[EP_LOG_ID][row] = edge;
}

// Its numbers become strings.
typedef struct {
  ep_column ids;
} ep_uuid_args;

EP_INLINE void ep_step_spell_uuid(const ep_uuid_args *a, uint64_t row) {
  const uint64_t halves[] = {ep_hash_word(a->ids.cells[row], 0), ep_hash_word(a->ids.cells[row], 1)};
  uint8_t *out = a->ids.bytes + row * EP_UUID_BYTES;
  for (int digit = 0; digit < 32; digit++) {
    const uint64_t value = halves[digit / 16] >> 4 * (digit % 16) & 15;
    if (digit == 8 || digit == 12 || digit == 16 || digit == 20) *out++ = '-';
    *out++ = (uint8_t)(value < 10 ? '0' + value : 'a' + value - 10);
  }
  a->ids.cells[row] = ep_string_cell(row * EP_UUID_BYTES, EP_UUID_BYTES);
}

EP_LOG_STEPS(EP_DECLARE_STEP)
