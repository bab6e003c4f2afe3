// Times, and when they have expired. A time is compared by its order key, and a watermark of 0 is none yet.
#pragma once

#include "kernels/values/cell.h"

typedef struct {
  uint32_t column; // of the times
  ep_type type;
  uint64_t span, longest_leap; // for floats a double's bits, else a count of the type's steps
} ep_lifetime;

EP_INLINE bool ep_is_finite(ep_kind kind, uint64_t cell) {
  return !ep_is_float(kind) || (cell & ~EP_SIGN) < EP_INFINITY;
}

EP_INLINE bool ep_has_time(ep_kind kind, ep_column times, uint64_t i) {
  return !times.nulls[i] && ep_is_finite(kind, times.cells[i]);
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

EP_INLINE bool ep_leaps_too_far(const ep_lifetime *life, uint64_t watermark, uint64_t time) {
  const ep_kind kind = life->type.kind;
  if (watermark == 0 || time <= watermark) return false;
  if (!ep_is_float(kind)) return time - watermark > life->longest_leap;
  return ep_as_double(ep_cell_of_order_key(kind, time)) - ep_as_double(ep_cell_of_order_key(kind, watermark)) >
         ep_as_double(life->longest_leap);
}

// An element of a running maximum, which forgets what came before an element that `restarts`.
typedef struct __attribute__((aligned(16))) {
  uint64_t key, restarts;
} ep_running_max;

EP_INLINE ep_running_max ep_run_on(ep_running_max before, ep_running_max next) {
  const ep_running_max joined = {ep_max(before.key, next.key), before.restarts};
  return next.restarts ? next : joined;
}
