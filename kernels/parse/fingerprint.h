// What an input is known by: the text of its fields, row after row. Delimiters, quoting, line ends and the order of
// the columns don't count. Snapshots store these hashes, so they must never change.
#pragma once

#include "kernels/parse/field.h"

EP_INLINE uint64_t ep_stir(uint64_t x) {
  return x * EP_PRIME_1 ^ ep_multiply_high(x, EP_PRIME_1);
}

// Of what the field stands for, with every line end as an LF.
EP_OUTLINE uint64_t ep_hash_escaped_field(ep_field field, uint64_t state) {
  const ep_text text = field.text;
  uint64_t word = 0, length = 0;
  for (uint32_t k = 0; k < text.length;) {
    const uint8_t c = ep_take_byte(field, &k);
    k += c == '\r' && k < text.length && text.at[k] == '\n';
    word |= (uint64_t)(c == '\r' ? '\n' : c) << 8 * (length++ % 8);
    if (length % 8 && k < text.length) continue;
    state = ep_stir(state ^ word);
    word = 0;
  }
  return ep_stir(state);
}

// A row's hash is the sum of its fields'. It may load up to seven bytes past the field.
EP_INLINE uint64_t ep_hash_field(ep_field field, uint64_t seed) {
  uint64_t state = seed, returns = 0;
  if (field.text.length == 0) return 0;
  for (uint32_t k = 0; k < field.text.length; k += 8) {
    const uint64_t word = ep_load64(field.text.at + k) & ep_low_bits(8 * (uint64_t)(field.text.length - k));
    if (field.quoted) returns |= ep_equal_bytes(word, '\r');
    state = ep_stir(state ^ word);
  }
  return returns || ep_is_escaped(field) ? ep_hash_escaped_field(field, seed) : ep_stir(state);
}

#define EP_SIXTEEN_DIGITS UINT64_C(10000000000000000)

// As of the field that has its digits, without writing them. It is above 0, and has at most sixteen.
EP_INLINE uint64_t ep_hash_digits(uint64_t number, uint64_t seed) {
  const uint64_t high = ep_split_8_digits((uint32_t)(number / 100000000)),
                 low = ep_split_8_digits((uint32_t)(number % 100000000)), zeros = ep_lowest_bit(high ? high : low) & 56,
                 last = (low | EP_EACH_BYTE('0')) >> zeros;
  if (high)
    seed = ep_stir(seed ^ ((high | EP_EACH_BYTE('0')) >> zeros | (low | EP_EACH_BYTE('0')) << 8 << (56 - zeros)));
  return ep_stir(ep_stir(seed ^ last));
}

// A fingerprint is the sum of each row's hash times this, so those of two stretches of rows give that of both.
EP_INLINE uint64_t ep_weight_of_row(uint64_t row) {
  uint64_t weight = 1;
  for (uint64_t power = EP_PRIME_5; row; row >>= 1, power *= power)
    if (row & 1) weight *= power;
  return weight;
}
