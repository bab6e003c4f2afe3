// Several bytes of text at a time. In a word, the first is the lowest.
#pragma once

#include "kernels/runtime/portable.h"

#if defined __SSE2__ && !defined __CUDACC__
#include <emmintrin.h>
#define EP_WITH_SSE2
#endif

#define EP_EACH_BYTE(c) (UINT64_C(0x0101010101010101) * (c))

// The top bit of each byte that is `c`.
EP_INLINE uint64_t ep_equal_bytes(uint64_t word, uint8_t c) {
  const uint64_t x = word ^ EP_EACH_BYTE(c), low = EP_EACH_BYTE(0x7F);
  return ~(((x & low) + low) | x | low);
}

#ifdef EP_WITH_SSE2
EP_INLINE __m128i ep_equal_16(const uint8_t *bytes, uint8_t c) {
  return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)bytes), _mm_set1_epi8((char)c));
}
#endif

// Bit k is set if byte k of the 64 is `c`.
EP_INLINE uint64_t ep_match_64_bytes(const uint8_t *bytes, uint8_t c) {
  uint64_t matches = 0;
#ifdef EP_WITH_SSE2
  for (uint64_t k = 0; k < 64; k += 16) matches |= (uint64_t)_mm_movemask_epi8(ep_equal_16(bytes + k, c)) << k;
#else
  for (uint64_t k = 0; k < 64; k += 8)
    matches |= ((ep_equal_bytes(ep_load64(bytes + k), c) >> 7) * UINT64_C(0x0102040810204080) >> 56) << k;
#endif
  return matches;
}

// The first of the next EP_SEARCHED_BYTES that is one of four, or that number.
#ifdef EP_WITH_SSE2
enum { EP_SEARCHED_BYTES = 16 };
EP_INLINE uint32_t ep_find_any(const uint8_t *bytes, uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  const __m128i found = _mm_or_si128(_mm_or_si128(ep_equal_16(bytes, a), ep_equal_16(bytes, b)),
                                     _mm_or_si128(ep_equal_16(bytes, c), ep_equal_16(bytes, d)));
  return ep_lowest_bit((uint32_t)_mm_movemask_epi8(found) | 1U << EP_SEARCHED_BYTES);
}
#else
enum { EP_SEARCHED_BYTES = 8 };
EP_INLINE uint32_t ep_find_any(const uint8_t *bytes, uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  const uint64_t word = ep_load64(bytes);
  const uint64_t found = ep_equal_bytes(word, a) | ep_equal_bytes(word, b) | ep_equal_bytes(word, c) |
                         (d == c ? 0 : ep_equal_bytes(word, d));
  return found ? ep_lowest_bit(found) / 8 : (uint32_t)EP_SEARCHED_BYTES;
}
#endif

// The digits of a number below 10^8, each as its value.
EP_INLINE uint64_t ep_split_8_digits(uint32_t number) {
  uint64_t word = number / 10000 | (uint64_t)(number % 10000) << 32,
           upper = word * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
  word = upper | (word - upper * 100) << 16;
  upper = word * 103 >> 10 & UINT64_C(0x000F000F000F000F);
  return upper | (word - upper * 10) << 8;
}

// The top bit of the first byte that is no digit, and perhaps of later ones.
EP_INLINE uint64_t ep_non_digits(uint64_t word) {
  word ^= EP_EACH_BYTE('0');
  return (word | (word + EP_EACH_BYTE(0x80 - 10))) & EP_EACH_BYTE(0x80);
}

// False unless all eight are digits.
EP_INLINE bool ep_parse_8_digits(uint64_t word, uint64_t *value) {
  if (ep_non_digits(word)) return false;
  word ^= EP_EACH_BYTE('0');
  word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
  word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
  *value = (uint32_t)word * 10000 + (uint32_t)(word >> 32);
  return true;
}
