// The codecs' steps with AVX2.
#include "kernels/codec/avx2.h"
#include "kernels/codec/block_steps.h"
#include "kernels/codec/portable_steps.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"

#ifdef __x86_64__

enum { RUN = 512 }; // values that are unpacked before they are stored

EP_AVX2 static void unpack_with_avx2(ep_codec_args a, uint64_t c) {
  const ep_chunk chunk = a.encoded.chunks[c];
  const uint8_t *bytes = a.encoded.bytes + chunk.offset;
  if (chunk.bits == ep_element_bits(a.layout.element) || chunk.bits > EP_WIDEST_VECTOR_CODE) {
    ep_step_unpack_chunk(&a, c);
    return;
  }
  const bool floats = a.layout.element == EP_F64;
  const double scale = ep_power_of_ten((int)a.layout.decimals);
  ep_compare_checksum(&a, &chunk, ep_chunk_checksum(bytes, chunk.size));
  for (uint32_t k = 0; k < a.layout.chunk_values; k += RUN) {
    const uint32_t count = (uint32_t)ep_min(RUN, a.layout.chunk_values - k);
    uint64_t codes[RUN];
    ep_unpack_codes(bytes + EP_CHUNK_HEADER + (size_t)k / 8 * chunk.bits, chunk.bits, true, count, codes);
    if (floats)
      for (uint32_t j = 0; j < count; j++) codes[j] = ep_float_of_code(codes[j], chunk.bits, scale);
    ep_put_run(&a, c, k, count, floats ? 0 : chunk.minimum, codes);
  }
}

#define DEFINE_WITH_AVX2(name, item)                                                                                   \
  EP_AVX2 static void loop_##name(uint64_t first, uint64_t end, const void *arguments) {                               \
    const ep_codec_args a = *(const ep_codec_args *)arguments;                                                         \
    for (uint64_t c = first; c < end; c++) (item);                                                                     \
  }                                                                                                                    \
  static ep_status run_##name(ep_device *device, uint64_t count, const void *arguments) {                              \
    if (!ep_has_avx2()) return ep_cpu_run_items(device, ep_number_of_##name, count, arguments);                        \
    ep_share_items(device, count, loop_##name, arguments);                                                             \
    return EP_OK;                                                                                                      \
  }
DEFINE_WITH_AVX2(pack_chunk, ep_step_pack_chunk(&a, c))
DEFINE_WITH_AVX2(encode_blocks, ep_step_encode_blocks(&a, c))
DEFINE_WITH_AVX2(unpack_chunk, unpack_with_avx2(a, c))

const ep_tuned_step ep_cpu_codec_steps[] = {{&ep_number_of_pack_chunk, run_pack_chunk},
                                            {&ep_number_of_encode_blocks, run_encode_blocks},
                                            {&ep_number_of_unpack_chunk, run_unpack_chunk},
                                            {NULL, NULL}};

#else

const ep_tuned_step ep_cpu_codec_steps[] = {{NULL, NULL}};

#endif
