// The fewest decimal digits that read back as the same float32 or float64, in exact integer arithmetic.
#pragma once

#include "kernels/values/rounding.h"

// digits / 10^decimals.
typedef struct {
  uint64_t digits;
  int decimals;
} ep_shortest;

typedef struct {
  uint64_t whole;
  bool is_exact;
} ep_floor;

// Returns the remainder.
EP_INLINE uint64_t ep_big_divide(ep_big *x, uint32_t divisor) {
  uint64_t rest = 0;
  for (int k = x->used - 1; k >= 0; k--) {
    rest = rest << 32 | x->limbs[k];
    x->limbs[k] = (uint32_t)(rest / divisor);
    rest %= divisor;
  }
  while (x->used && !x->limbs[x->used - 1]) x->used--;
  return rest;
}

EP_OUTLINE ep_floor ep_scale_far(uint64_t x, int fives, int twos) {
  ep_big big;
  uint64_t rest = 0;
  big.limbs[0] = (uint32_t)x;
  big.limbs[1] = (uint32_t)(x >> 32);
  big.used = 2;
  for (; fives > 0; fives -= fives >= 13 ? 13 : 1) ep_big_multiply_add(&big, fives >= 13 ? EP_FIVE_TO_13 : 5, 0);
  for (; twos > 0; twos -= twos >= 31 ? 31 : twos) ep_big_multiply_add(&big, 1U << (twos >= 31 ? 31 : twos), 0);
  for (; fives < 0; fives += fives <= -13 ? 13 : 1) rest |= ep_big_divide(&big, fives <= -13 ? EP_FIVE_TO_13 : 5);
  for (; twos < 0; twos += twos <= -31 ? 31 : -twos) rest |= ep_big_divide(&big, 1U << (twos <= -31 ? 31 : -twos));
  const ep_floor result = {(uint64_t)big.limbs[1] << 32 | big.limbs[0], rest == 0};
  return result;
}

// x * 2^exponent * 10^decimals, which is below 2^64.
EP_INLINE ep_floor ep_scale_float(uint64_t x, int exponent, int decimals) {
  const int twos = exponent + decimals;
  if (decimals < 0 || decimals > EP_SHORT_EXPONENT) return ep_scale_far(x, decimals, twos);
  uint64_t power = 1;
  for (int k = 0; k < decimals; k++) power *= 5;
  const ep_u128 product = (ep_u128)x * power, whole = twos < 0 ? product >> -twos : product << twos;
  const ep_floor result = {(uint64_t)whole, twos >= 0 || whole << -twos == product};
  return result;
}

// `size` is the cell of a finite float above 0. Of several as short, it gives the nearest.
EP_OUTLINE ep_shortest ep_find_shortest(ep_kind kind, uint64_t size) {
  const bool single = kind == EP_FLOAT32;
  const int field = (int)(size >> 52), least = single ? -149 : -1074, stored = field ? field - 1075 : -1074;
  const int exponent = !single ? stored : stored + 29 > least ? stored + 29 : least;
  const uint64_t m = ((size & ep_low_bits(52)) | (uint64_t)(field != 0) << 52) >> (exponent - stored);
  // The floats below a power of two lie twice as close. The scale puts 100 to 1,000 units between neighbours.
  const bool is_at_step = m == UINT64_C(1) << (single ? 23 : 52) && exponent > least, takes_ties = m % 2 == 0;
  ep_shortest s = {0, 2 - (exponent * 315653 >> 20)};
  const ep_floor below = ep_scale_float(4 * m - 2 + is_at_step, exponent - 2, s.decimals),
                 middle = ep_scale_float(4 * m, exponent - 2, s.decimals),
                 above = ep_scale_float(4 * m + 2, exponent - 2, s.decimals);
  uint64_t low = below.whole + !(below.is_exact && takes_ties), high = above.whole - (above.is_exact && !takes_ties);
  uint64_t dropped = 0;
  bool has_more = !middle.is_exact;
  for (s.digits = middle.whole; (low + 9) / 10 <= high / 10; s.decimals--) {
    low = (low + 9) / 10;
    high /= 10;
    has_more |= dropped != 0;
    dropped = s.digits % 10;
    s.digits /= 10;
  }
  s.digits = ep_clamp(s.digits + (dropped > 5 || (dropped == 5 && (has_more || s.digits % 2))), low, high);
  return s;
}
