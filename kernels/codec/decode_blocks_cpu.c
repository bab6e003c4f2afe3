// Decoding BP and VByte chunks, with AVX2 where there is that.
#include "kernels/codec/avx2.h"
#include "kernels/codec/chunk.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"

#ifdef __x86_64__

enum { LARGEST_BLOCK = 1024 };

// For each control byte, the shuffle that brings its four codes to their lanes. A byte's top bit asks for a zero.
#define LENGTH(control, k) (((control) >> 2 * (k)&3U) + 1)
#define LANE(start, length) (((start)*0x01010101U + 0x03020100U) | (uint32_t)(UINT64_C(0x80808080) << 8 * (length)))
#define SHUFFLE(c)                                                                                                     \
  {                                                                                                                    \
    LANE(0, LENGTH(c, 0)), LANE(LENGTH(c, 0), LENGTH(c, 1)), LANE(LENGTH(c, 0) + LENGTH(c, 1), LENGTH(c, 2)),          \
        LANE(LENGTH(c, 0) + LENGTH(c, 1) + LENGTH(c, 2), LENGTH(c, 3))                                                 \
  }
#define FOUR(c) SHUFFLE(c), SHUFFLE((c) + 1), SHUFFLE((c) + 2), SHUFFLE((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)
#define SIXTY_FOUR(c) SIXTEEN(c), SIXTEEN((c) + 16), SIXTEEN((c) + 32), SIXTEEN((c) + 48)
static const uint32_t shuffles[256][4] = {SIXTY_FOUR(0U), SIXTY_FOUR(64U), SIXTY_FOUR(128U), SIXTY_FOUR(192U)};

EP_AVX2 static void read_vbyte_block(const ep_block_header *h, const uint8_t *control, uint32_t count,
                                     uint64_t *codes) {
  const uint8_t *bytes = control + count / 4;
  if (h->flags & EP_WIDE_LENGTHS) {
    for (uint32_t k = 0; k < count; k++) {
      const uint64_t length = UINT64_C(2) * LENGTH((uint32_t)control[k / 4], k % 4);
      codes[k] = ep_load64(bytes) & ep_low_bits(8 * length);
      bytes += length;
    }
    return;
  }
  for (uint32_t k = 0; k < count; k += 4, control++) {
    const __m128i four = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i_u *)bytes),
                                          _mm_loadu_si128((const __m128i_u *)shuffles[*control]));
    _mm256_storeu_si256((__m256i_u *)(codes + k), _mm256_cvtepu32_epi64(four));
    bytes += 4 + ep_popcount(*control | (*control & 0xAAU) << 8);
  }
}

EP_AVX2 static void read_block(const ep_block_header *h, const uint8_t *chunk, uint32_t block, uint32_t count,
                               uint64_t *codes) {
  const uint8_t *payload = chunk + ep_payload_offset(h);
  const uint32_t start = ep_block_start(h, chunk, block), width = ep_block_start(h, chunk, block + 1) - start;
  if (h->codec == EP_VBYTE)
    read_vbyte_block(h, payload + start, count, codes);
  else if (width <= EP_WIDEST_VECTOR_CODE)
    ep_unpack_codes(payload + (size_t)4 * start * ep_groups_per_block(h), width, false, count, codes);
  else
    for (uint32_t k = 0; k < count; k++) codes[k] = ep_bp_code(h, chunk, (block << h->block_shift) + k);
}

// Turns gaps into offsets. `offset` has the last one so far in each lane.
EP_AVX2 static __m256i add_up(const ep_block_header *h, uint64_t *codes, uint32_t count, __m256i offset) {
  const __m256i zero = _mm256_setzero_si256(), one = _mm256_set1_epi64x(1);
  for (uint32_t k = 0; k < count; k += 4) {
    __m256i sums = _mm256_loadu_si256((const __m256i_u *)(codes + k));
    if (h->transform == EP_SIGNED_GAPS)
      sums = _mm256_xor_si256(_mm256_srli_epi64(sums, 1), _mm256_sub_epi64(zero, _mm256_and_si256(sums, one)));
    sums = _mm256_add_epi64(sums, _mm256_slli_si256(sums, 8));
    sums = _mm256_add_epi64(sums, _mm256_blend_epi32(zero, _mm256_permute4x64_epi64(sums, 0x55), 0xF0));
    _mm256_storeu_si256((__m256i_u *)(codes + k), _mm256_add_epi64(sums, offset));
    offset = _mm256_add_epi64(offset, _mm256_permute4x64_epi64(sums, 0xFF));
  }
  return offset;
}

// Integers have a loop of their own, which can use vectors.
EP_AVX2 static void make_cells(ep_element element, ep_block_header h, uint64_t *offsets, uint32_t count) {
  const uint64_t mask = ep_low_bits(ep_element_bits(element)), sign = ep_element_is_signed(element) ? mask / 2 + 1 : 0;
  if (element < EP_F32)
    for (uint32_t k = 0; k < count; k++) offsets[k] = (((h.base + offsets[k]) & mask) ^ sign) - sign;
  else
    for (uint32_t k = 0; k < count; k++) offsets[k] = ep_bits_to_cell(element, ep_block_element(&h, offsets[k]));
}

EP_AVX2 static void decode_with_avx2(ep_codec_args a, uint64_t c) {
  const ep_chunk chunk = a.encoded.chunks[c];
  const ep_block_header *h = &chunk.header;
  const uint8_t *bytes = a.encoded.bytes + chunk.offset;
  const bool plain = ep_holds_cells(h);
  __m256i offset = _mm256_setzero_si256();
  ep_compare_checksum(&a, &chunk, ep_chunk_checksum(bytes, chunk.size));
  for (uint32_t block = 0; block < ep_block_count(h); block++) {
    const uint32_t count = ep_groups_in_block(h, block) * EP_GROUP;
    uint64_t codes[LARGEST_BLOCK];
    read_block(h, bytes, block, count, codes);
    if (h->transform != EP_OFFSETS) offset = add_up(h, codes, count, offset);
    if (!plain) make_cells(a.layout.element, *h, codes, count);
    ep_put_run(&a, c, block << h->block_shift, count, plain ? h->base : 0, codes);
  }
}

static void decode_chunks(uint64_t first, uint64_t end, const void *arguments) {
  for (uint64_t c = first; c < end; c++) decode_with_avx2(*(const ep_codec_args *)arguments, c);
}

#endif

static void decode_plainly(ep_codec_args a, uint64_t c, uint64_t *elements) {
  const ep_chunk chunk = a.encoded.chunks[c];
  const uint8_t *bytes = a.encoded.bytes + chunk.offset;
  ep_compare_checksum(&a, &chunk, ep_chunk_checksum(bytes, chunk.size));
  ep_decode_block_chunk(&chunk.header, bytes, elements);
  for (uint32_t k = 0; k < chunk.header.count; k++)
    if (ep_decoded_place(&a, c, k) < a.count)
      ep_put_value(&a, ep_decoded_place(&a, c, k), ep_bits_to_cell(a.layout.element, elements[k]));
}

ep_status ep_cpu_decode_blocks(ep_device *device, const void *arguments) {
  const ep_codec_args *a = arguments;
#ifdef __x86_64__
  if (ep_has_avx2()) {
    ep_share_items(device, a->encoded.count, decode_chunks, a);
    return EP_OK;
  }
#endif
  uint64_t *elements;
  EP_TRY(EP_SCRATCH(device, elements, (uint64_t)EP_MOST_BLOCK_VALUES));
  for (uint64_t c = 0; c < a->encoded.count; c++) decode_plainly(*a, c, elements);
  return EP_OK;
}
