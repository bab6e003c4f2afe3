// Packing and unpacking portable chunks.
#include "kernels/codec/block_steps.h"
#include "kernels/codec/encoder.cuh"
#include "kernels/codec/portable_steps.h"

EP_INLINE ep_code_range survey_floats(const ep_codec_args &a, double scale) {
  const uint64_t *cells = static_cast<const uint64_t *>(a.values) + uint64_t{blockIdx.x} * EP_CHUNK_VALUES;
  const uint32_t count = a.layout.element == EP_F64 ? ep_values_in_chunk(&a, blockIdx.x) : 0;
  uint64_t high = 0;
#pragma unroll 4
  for (uint32_t k = threadIdx.x; k < count; k += encoder_threads) high = ep_max(high, ep_float_height(cells[k], scale));
  return merge_ranges({0, high});
}

static __global__ void __launch_bounds__(encoder_threads, 2)
    pack_chunk_kernel(const __grid_constant__ ep_codec_args a) {
  __shared__ uint64_t offset;
  const double scale = ep_power_of_ten(static_cast<int>(a.layout.decimals));
  ep_chunk chunk;
  ep_choose_width(&a.layout, a.layout.element < EP_F32 ? load_integers(a) : survey_floats(a, scale), &chunk);
  if (threadIdx.x == 0) offset = ep_take_room(&a, chunk.size);
  const auto groups = static_cast<uint32_t>(ep_ceil_div(a.layout.chunk_values, EP_GROUP));
  const bool packs = chunk.bits && threadIdx.x < groups;
  ep_payload_writer w;
  if (ep_holds_offsets(a.layout.element, &chunk) && chunk.bits <= 32) {
    uint32_t codes[EP_GROUP];
    take_low_words(codes);
    subtract_base(a, chunk.minimum, codes);
    __syncthreads();
    w = ep_start_payload(&chunk, reinterpret_cast<uint8_t *>(workspace), threadIdx.x);
    if (packs) {
#pragma unroll
      for (uint32_t k = 0; k < EP_GROUP; k++) ep_put_payload_bits(&w, codes[k], chunk.bits);
    }
  } else {
    __syncthreads();
    chunk.offset = offset;
    w = ep_start_payload(&chunk, packing_place(a, chunk), threadIdx.x);
    if (packs) ep_pack_portable_group(&a, blockIdx.x, &chunk, threadIdx.x, scale, &w);
  }
  // A group's last byte goes into the next group's first word.
  __syncthreads();
  if (threadIdx.x + 1 == groups)
    ep_finish_payload(&chunk, &w);
  else if (packs && !chunk.bare)
    *reinterpret_cast<uint8_t *>(w.words + w.at) = static_cast<uint8_t>(w.pending);
  chunk.offset = offset;
  seal_chunk(a, chunk);
}

constexpr unsigned unpacker_threads = 256;

// Neighbouring threads take neighbouring elements, so their writes coalesce wherever the range starts.
template <typename Cell_of> EP_INLINE void put_cells(const ep_codec_args &a, Cell_of cell_of) {
  const uint64_t start = uint64_t{blockIdx.x} * EP_CHUNK_VALUES;
  const auto begin = static_cast<uint32_t>(blockIdx.x ? 0 : a.skipped),
             end = static_cast<uint32_t>(ep_min(EP_CHUNK_VALUES, a.skipped + a.count - start));
  const auto put = [&](auto *values, auto convert) {
    values += start - a.skipped;
#pragma unroll 8
    for (uint32_t k = begin + threadIdx.x; k < end; k += unpacker_threads) values[k] = convert(cell_of(k));
  };
  if (a.narrow)
    put(static_cast<uint32_t *>(a.values), [](uint64_t cell) { return ep_narrow_cell(cell); });
  else if (a.layout.element == EP_U8)
    put(static_cast<uint8_t *>(a.values), [](uint64_t cell) { return static_cast<uint8_t>(cell); });
  else
    put(static_cast<uint64_t *>(a.values), [](uint64_t cell) { return cell; });
}

static __global__ void __launch_bounds__(unpacker_threads)
    unpack_chunk_kernel(const __grid_constant__ ep_codec_args a) {
  const ep_chunk chunk = a.encoded.chunks[blockIdx.x];
  const uint8_t *bytes = a.encoded.bytes + chunk.offset;
  check_chunk<unpacker_threads>(a, chunk);
  if (ep_holds_offsets(a.layout.element, &chunk) && chunk.bits <= 32) {
    put_cells(a, [&](uint32_t k) {
      const uint32_t bit = 8 * EP_CHUNK_HEADER + k * chunk.bits;
      const uint32_t *words = reinterpret_cast<const uint32_t *>(bytes) + bit / 32;
      const uint32_t window =
          __funnelshift_l(__byte_perm(__ldg(words + 1), 0, 0x0123), __byte_perm(__ldg(words), 0, 0x0123), bit);
      return chunk.minimum + __funnelshift_lc(window, 0, chunk.bits);
    });
  } else {
    const double scale = ep_power_of_ten(static_cast<int>(a.layout.decimals));
    put_cells(a, [&](uint32_t k) { return ep_unpack_cell(a.layout.element, &chunk, bytes, k, scale); });
  }
}

static ep_status pack_chunks(ep_device *device, uint64_t count, const void *arguments) {
  return launch_encoder(device, pack_chunk_kernel, count, arguments);
}

static ep_status unpack_chunks(ep_device *device, uint64_t count, const void *arguments) {
  unpack_chunk_kernel<<<static_cast<unsigned>(count), unpacker_threads, 0, ep_stream_of(device)>>>(
      *static_cast<const ep_codec_args *>(arguments));
  return ep_cuda_check(device->error, cudaGetLastError(), "unpacking chunks");
}

extern const ep_tuned_step ep_cuda_codec_steps[] = {{&ep_number_of_pack_chunk, pack_chunks},
                                                    {&ep_number_of_unpack_chunk, unpack_chunks},
                                                    {&ep_number_of_encode_blocks, ep_cuda_encode_blocks},
                                                    {nullptr, nullptr}};
