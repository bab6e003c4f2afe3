// What the CPU back end's AVX2 codecs share. Other processors run the plain steps.
#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include "kernels/codec/chunk.h"

// Flattening also compiles the shared code that such a function calls with vectors.
#define EP_AVX2 __attribute__((target("avx2,bmi2"), flatten))

static inline bool ep_has_avx2(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

// A code of this width lies within four bytes, wherever it starts.
enum { EP_WIDEST_VECTOR_CODE = 25 };

// Eight codes take `width` bytes, so one shuffle brings each to its lane all through a run. It rounds `count` up to
// that.
EP_AVX2 static inline void ep_unpack_codes(const uint8_t *bytes, uint32_t width, bool highest_bit_first, uint32_t count,
                                           uint64_t *codes) {
  const int w = (int)width, skew = 4 * w % 8;
  const __m256i starts = _mm256_setr_epi32(0, w, 2 * w, 3 * w, skew, skew + w, skew + 2 * w, skew + 3 * w);
  const __m256i shuffle =
      _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
                       _mm256_set1_epi32(highest_bit_first ? 0x00010203 : 0x03020100));
  const __m256i skews = _mm256_and_si256(starts, _mm256_set1_epi32(7));
  const __m256i shifts = highest_bit_first ? _mm256_sub_epi32(_mm256_set1_epi32(32 - w), skews) : skews;
  const __m256i mask = _mm256_set1_epi32((1 << w) - 1);
  for (uint32_t k = 0; k < count; k += 8, bytes += width) {
    const __m256i halves = _mm256_loadu2_m128i((const __m128i_u *)(bytes + width / 2), (const __m128i_u *)bytes);
    const __m256i eight = _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(halves, shuffle), shifts), mask);
    _mm256_storeu_si256((__m256i_u *)(codes + k), _mm256_cvtepu32_epi64(_mm256_castsi256_si128(eight)));
    _mm256_storeu_si256((__m256i_u *)(codes + k + 4), _mm256_cvtepu32_epi64(_mm256_extracti128_si256(eight, 1)));
  }
}

// A chunk's elements from `first` on, as far as they were asked for. Each cell is base + offsets[k].
EP_AVX2 static inline void ep_put_run(const ep_codec_args *a, uint64_t c, uint32_t first, uint32_t count, uint64_t base,
                                      const uint64_t *restrict offsets) {
  const uint64_t start = c * EP_CHUNK_VALUES + first, begin = ep_max(start, a->skipped),
                 end = ep_min(start + count, a->skipped + a->count);
  if (begin >= end) return;
  void *values = a->values;
  const uint64_t at = begin - a->skipped, wanted = end - begin;
  offsets += begin - start;
  if (a->narrow)
    for (uint64_t k = 0; k < wanted; k++) ((uint32_t *)values)[at + k] = ep_narrow_cell(base + offsets[k]);
  else if (a->layout.element == EP_U8)
    for (uint64_t k = 0; k < wanted; k++) ((uint8_t *)values)[at + k] = (uint8_t)(base + offsets[k]);
  else
    for (uint64_t k = 0; k < wanted; k++) ((uint64_t *)values)[at + k] = base + offsets[k];
}

#endif
