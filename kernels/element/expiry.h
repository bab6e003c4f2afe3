// Times, and when they have expired. A time is compared by its order key, and a watermark of 0 is none yet.
#pragma once

#include "kernels/element/cell.h"

typedef struct {
  uint32_t column; // of the times
  ep_type type;
  uint64_t span; // for floats a double's bits, else a count of the type's steps
} ep_lifetime;

EP_INLINE bool ep_has_time(ep_kind kind, ep_column times, uint64_t i) {
  return !times.nulls[i] && !(ep_is_float(kind) && (times.cells[i] & ~EP_SIGN) >= EP_INFINITY);
}

// As a time, -0 is 0.
EP_INLINE uint64_t ep_time_key(ep_kind kind, uint64_t cell) {
  return ep_number_key(kind, ep_is_float(kind) && cell == EP_SIGN ? 0 : cell);
}

// The key of the oldest time that is still alive. The watermark's own always is, however floats round.
EP_INLINE uint64_t ep_horizon(const ep_lifetime *life, uint64_t watermark) {
  const ep_kind kind = life->type.kind;
  if (!ep_is_float(kind) || watermark == 0) return watermark >= life->span ? watermark - life->span + 1 : 0;
  const double cutoff = ep_as_double(ep_cell_of_order_key(kind, watermark)) - ep_as_double(life->span);
  return ep_min(ep_time_key(kind, ep_as_bits(cutoff)) + 1, watermark);
}

// How far one watermark lies after another, in spans.
EP_INLINE double ep_spans_between(const ep_lifetime *life, uint64_t from, uint64_t to) {
  const ep_kind kind = life->type.kind;
  if (!ep_is_float(kind)) return (double)(to - from) / (double)life->span;
  return (ep_as_double(ep_cell_of_order_key(kind, to)) - ep_as_double(ep_cell_of_order_key(kind, from))) /
         ep_as_double(life->span);
}

// An element of a running maximum, which forgets what came before an element that `restarts`.
typedef struct __attribute__((aligned(16))) {
  uint64_t key, restarts;
} ep_running_max;

EP_INLINE ep_running_max ep_run_on(ep_running_max before, ep_running_max next) {
  const ep_running_max joined = {ep_max(before.key, next.key), before.restarts};
  return next.restarts ? next : joined;
}
