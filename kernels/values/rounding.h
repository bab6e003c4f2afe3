// A decimal number to the nearest float32 or float64, ties to even, in exact integer arithmetic.
#pragma once

#include "kernels/values/cell.h"

// bits * 2^exponent, and a little more if `inexact`.
typedef struct {
  uint64_t bits;
  int exponent;
  bool inexact;
} ep_binary;

// The cell of the nearest float of this kind. `x.bits` is not 0, and has at least 55 bits if inexact.
EP_INLINE uint64_t ep_round_binary(ep_binary x, ep_kind kind) {
  const bool single = kind == EP_FLOAT32;
  const int precision = single ? 24 : 53, least_exponent = single ? -149 : -1074;
  const int padding = 64 - (int)ep_bit_width(x.bits), exponent = x.exponent - padding;
  const uint64_t bits = x.bits << (padding & 63);
  const int dropped = exponent + 64 - precision < least_exponent ? least_exponent - exponent : 64 - precision;
  if (dropped > 64) return 0;
  uint64_t kept = dropped == 64 ? 0 : bits >> dropped;
  const uint64_t rest = bits & ep_low_bits((uint64_t)dropped), half = UINT64_C(1) << (dropped - 1);
  kept += rest > half || (rest == half && (x.inexact || kept & 1));
  // Adding the significand, hidden bit included, carries into the exponent field just as it should.
  const uint64_t field = (uint64_t)(exponent + dropped - least_exponent), infinite_field = single ? 255 : 2047;
  if (field >= infinite_field) return EP_INFINITY;
  const uint64_t packed = ep_min((field << (precision - 1)) + kept, infinite_field << (precision - 1));
  if (!single) return packed;
  const uint32_t narrow = (uint32_t)packed;
  float value;
  memcpy(&value, &narrow, sizeof value);
  return ep_as_bits((double)value);
}

enum { EP_SHORT_EXPONENT = 27 }; // 5^27 is the last power of five below 2^63

// digits * 10^exponent, for digits > 0 and |exponent| <= EP_SHORT_EXPONENT.
EP_OUTLINE ep_binary ep_short_to_binary(uint64_t digits, int exponent) {
  uint64_t power = 1;
  for (int k = exponent < 0 ? -exponent : exponent; k > 0; k--) power *= 5;
  ep_binary x;
  if (exponent >= 0) {
    const ep_u128 product = (ep_u128)digits * power;
    const uint32_t excess = ep_bit_width((uint64_t)(product >> 64));
    x.bits = (uint64_t)(product >> excess);
    x.exponent = exponent + (int)excess;
    x.inexact = ((uint64_t)product & ep_low_bits(excess)) != 0;
  } else {
    const int shift = 63 + (int)ep_bit_width(power) - (int)ep_bit_width(digits);
    const ep_u128 dividend = (ep_u128)digits << shift;
    x.bits = (uint64_t)(dividend / power);
    x.exponent = exponent - shift;
    x.inexact = (ep_u128)x.bits * power != dividend;
  }
  return x;
}

// A tie between two doubles has at most 768 digits, so later digits only tell whether there is a little more.
enum { EP_DECISIVE_DIGITS = 770, EP_BIG_LIMBS = 84 };
#define EP_FIVE_TO_13 UINT32_C(1220703125)

typedef struct {
  uint32_t limbs[EP_BIG_LIMBS];
  int used;
} ep_big;

EP_INLINE void ep_big_multiply_add(ep_big *x, uint32_t factor, uint64_t carry) {
  for (int k = 0; k < x->used; k++) {
    carry += (uint64_t)x->limbs[k] * factor;
    x->limbs[k] = (uint32_t)carry;
    carry >>= 32;
  }
  if (carry) x->limbs[x->used++] = (uint32_t)carry;
}

EP_INLINE int ep_big_width(const ep_big *x) {
  return x->used ? 32 * (x->used - 1) + (int)ep_bit_width(x->limbs[x->used - 1]) : 0;
}

// Subtracts y if x is at least y, and says whether it was.
EP_INLINE bool ep_big_take(ep_big *x, const ep_big *y) {
  if (x->used < y->used) return false;
  if (x->used == y->used) {
    int k = x->used - 1;
    while (k > 0 && x->limbs[k] == y->limbs[k]) k--;
    if (x->limbs[k] < y->limbs[k]) return false;
  }
  uint64_t borrow = 0;
  for (int k = 0; k < x->used; k++) {
    const uint64_t difference = (uint64_t)x->limbs[k] - (k < y->used ? y->limbs[k] : 0) - borrow;
    x->limbs[k] = (uint32_t)difference;
    borrow = difference >> 63;
  }
  while (x->used && !x->limbs[x->used - 1]) x->used--;
  return true;
}

// The digits in `text`, whatever stands between them, as 0.DIGITS * 10^magnitude. Not all are 0; leading zeros
// don't count; -324 <= magnitude <= 310.
EP_OUTLINE ep_binary ep_long_to_binary(const uint8_t *text, uint32_t length, int magnitude) {
  ep_big top, bottom;
  top.used = 0;
  bottom.used = 1;
  bottom.limbs[0] = 1;
  ep_binary x = {0, 0, false};
  int digits = 0;
  for (uint32_t at = 0; at < length; at++) {
    const uint32_t digit = (uint32_t)text[at] - '0';
    if (digit > 9 || (digit == 0 && digits == 0)) continue;
    if (digits == EP_DECISIVE_DIGITS) {
      x.inexact |= digit != 0;
    } else {
      ep_big_multiply_add(&top, 10, digit);
      digits++;
    }
  }
  const int exponent = magnitude - digits;
  for (int left = exponent < 0 ? -exponent : exponent; left > 0; left -= left >= 13 ? 13 : 1)
    ep_big_multiply_add(exponent < 0 ? &bottom : &top, left >= 13 ? EP_FIVE_TO_13 : 5, 0);
  const int gap = ep_big_width(&top) - ep_big_width(&bottom);
  for (int left = gap < 0 ? -gap : gap; left > 0; left -= 31)
    ep_big_multiply_add(gap < 0 ? &top : &bottom, UINT32_C(1) << (left < 31 ? left : 31), 0);
  for (int k = 0; k < 60; k++) {
    x.bits = x.bits << 1 | ep_big_take(&top, &bottom);
    ep_big_multiply_add(&top, 2, 0);
  }
  x.exponent = exponent + gap - 59;
  x.inexact |= top.used != 0;
  return x;
}
