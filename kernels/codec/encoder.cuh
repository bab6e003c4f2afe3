// What the encoders share. They read a chunk of integers from device memory once: its low words stay in shared memory,
// which is all that they need if its values lie close together. A thread takes a group of 32 into its registers, and
// packs it into the same shared memory, from where the chunk leaves in whole words. Floats, and integers that lie far
// apart, are read from device memory again.
#pragma once

#include "kernels/codec/chunk.cuh"
#include "kernels/codec/portable_steps.h"

constexpr unsigned encoder_threads = EP_CHUNK_GROUPS, encoder_warps = encoder_threads / warp_lanes;
// Holds any chunk of 32-bit offsets. Larger chunks are packed in device memory.
constexpr unsigned workspace_bytes = 72 << 10;
extern __shared__ uint4 workspace[];

EP_INLINE uint64_t warp_max(uint64_t x) {
  const uint32_t high = __reduce_max_sync(all_lanes, static_cast<uint32_t>(x >> 32));
  return uint64_t{high} << 32 | __reduce_max_sync(all_lanes, x >> 32 == high ? static_cast<uint32_t>(x) : 0);
}

// Collective. Two calls need a barrier between them.
EP_INLINE ep_code_range merge_ranges(ep_code_range mine) {
  __shared__ ep_code_range of_warps[encoder_warps];
  const ep_code_range of_warp = {~warp_max(~mine.low), warp_max(mine.high)};
  if (threadIdx.x % warp_lanes == 0) of_warps[threadIdx.x / warp_lanes] = of_warp;
  __syncthreads();
  const ep_code_range part = of_warps[threadIdx.x % encoder_warps];
  return {~warp_max(~part.low), warp_max(part.high)};
}

// Padding repeats the last value, which leaves the range as it is and makes gaps of 0.
template <typename Element, bool whole> EP_INLINE ep_code_range keep_low_words(const ep_codec_args &a, uint32_t count) {
  constexpr unsigned at_once = 16;
  const Element *values = static_cast<const Element *>(a.values) + uint64_t{blockIdx.x} * EP_CHUNK_VALUES;
  uint32_t *kept = reinterpret_cast<uint32_t *>(workspace) + swizzled_element<uint32_t>(threadIdx.x);
  const uint64_t flip = ep_order_flip(a.layout.element);
  ep_code_range range = {UINT64_MAX, 0};
#pragma unroll 1
  for (uint32_t first = 0; first < EP_CHUNK_VALUES; first += at_once * encoder_threads) {
    Element loaded[at_once];
#pragma unroll
    for (uint32_t j = 0; j < at_once; j++) {
      const uint32_t k = first + threadIdx.x + j * encoder_threads;
      loaded[j] = whole ? (values + first + threadIdx.x)[j * encoder_threads] : values[min(k, count - 1)];
    }
#pragma unroll
    for (uint32_t j = 0; j < at_once; j++) {
      kept[first + j * encoder_threads] = static_cast<uint32_t>(loaded[j]);
      range = {ep_min(range.low, loaded[j] ^ flip), ep_max(range.high, loaded[j] ^ flip)};
    }
  }
  return range;
}

// Collective. Gives the range under ep_order_flip.
EP_INLINE ep_code_range load_integers(const ep_codec_args &a) {
  const uint32_t count = ep_values_in_chunk(&a, blockIdx.x);
  return merge_ranges(a.layout.element == EP_U8  ? keep_low_words<uint8_t, false>(a, count)
                      : count == EP_CHUNK_VALUES ? keep_low_words<uint64_t, true>(a, count)
                                                 : keep_low_words<uint64_t, false>(a, count));
}

// The low words of this thread's group.
EP_INLINE void take_low_words(uint32_t (&words)[EP_GROUP]) {
#pragma unroll
  for (uint32_t j = 0; j < EP_GROUP / 4; j++) {
    const uint4 four = workspace[swizzled(threadIdx.x * (EP_GROUP / 4) + j)];
    words[4 * j] = four.x, words[4 * j + 1] = four.y, words[4 * j + 2] = four.z, words[4 * j + 3] = four.w;
  }
}

// Turns them into offsets, and those of padding into 0.
EP_INLINE void subtract_base(const ep_codec_args &a, uint64_t base, uint32_t (&words)[EP_GROUP]) {
  const uint32_t count = ep_values_in_group(ep_values_in_chunk(&a, blockIdx.x), threadIdx.x);
#pragma unroll
  for (uint32_t k = 0; k < EP_GROUP; k++) words[k] = k < count ? words[k] - static_cast<uint32_t>(base) : 0;
}

// Where a chunk that has its offset is packed.
EP_INLINE uint8_t *packing_place(const ep_codec_args &a, const ep_chunk &chunk) {
  return ep_chunk_room(chunk.size) <= workspace_bytes ? reinterpret_cast<uint8_t *>(workspace)
                                                      : a.encoded.bytes + chunk.offset;
}

// Collective, once the chunk is packed: fills its room with it, its checksum and zeros.
EP_INLINE void seal_chunk(const ep_codec_args &a, const ep_chunk &chunk) {
  __syncthreads();
  const auto *packed = reinterpret_cast<const uint64_t *>(packing_place(a, chunk));
  uint8_t *bytes = a.encoded.bytes + chunk.offset;
  const auto size = static_cast<uint32_t>(chunk.size), room = static_cast<uint32_t>(ep_chunk_room(size));
  fletcher_sums sums;
  for (uint32_t w = threadIdx.x; 8 * w < room; w += encoder_threads)
    reinterpret_cast<uint64_t *>(bytes)[w] = 8 * w < size ? sums.add(packed[w], w, size) : 0;
  const uint32_t checksum = sums.finish<encoder_threads>();
  if (threadIdx.x != 0) return;
  ep_put_checksum(bytes, size, checksum);
  a.encoded.chunks[blockIdx.x] = chunk;
}

static inline ep_status launch_encoder(ep_device *device, void (*kernel)(ep_codec_args), uint64_t chunks,
                                       const void *arguments) {
  EP_TRY(ep_cuda_allow_shared(device, kernel, workspace_bytes));
  kernel<<<static_cast<unsigned>(chunks), encoder_threads, workspace_bytes, ep_stream_of(device)>>>(
      *static_cast<const ep_codec_args *>(arguments));
  return ep_cuda_check(device->error, cudaGetLastError(), "encoding chunks");
}
