// Decoding BP and VByte chunks, with the checksum, the scan of VByte's lengths and the prefix sum of gaps fused in.
// A thread decodes a run of 16 values in its registers, so the scans cost little for each. A warp's runs then pass
// through shared memory, so that its writes coalesce.
#include "kernels/codec/chunk.cuh"

constexpr unsigned threads = 256, warps = threads / warp_lanes;
constexpr unsigned run_values = 16, warp_values = run_values * warp_lanes;

// The 32 bits from any bit of the payload on.
EP_INLINE uint32_t window_at(const uint32_t *payload, uint32_t bit) {
  return __funnelshift_r(__ldg(payload + bit / 32), __ldg(payload + bit / 32 + 1), bit);
}
EP_INLINE uint32_t low_bits(uint32_t count) {
  return __funnelshift_lc(UINT32_MAX, 0, count);
}

// Code k has width_of(k) bits, and any `per_window` of them have at most 32 together.
template <unsigned per_window, typename Width_of>
EP_INLINE void read_codes(const uint32_t *payload, uint32_t bit, Width_of width_of, uint32_t (&codes)[run_values]) {
  uint32_t window = 0;
#pragma unroll
  for (uint32_t k = 0; k < run_values; k++) {
    window = k % per_window ? window >> width_of(k - 1) : window_at(payload, bit);
    codes[k] = window & low_bits(width_of(k));
    bit += width_of(k);
  }
}

// Collective in a warp, which takes one branch for all its runs.
template <typename Width_of>
EP_INLINE void read_run(const uint32_t *payload, uint32_t bit, uint32_t widest, Width_of width_of,
                        uint32_t (&codes)[run_values]) {
  widest = __reduce_max_sync(all_lanes, widest);
  if (widest <= 8)
    read_codes<4>(payload, bit, width_of, codes);
  else if (widest <= 16)
    read_codes<2>(payload, bit, width_of, codes);
  else
    read_codes<1>(payload, bit, width_of, codes);
}

template <typename Width_of>
EP_INLINE void read_run(const uint32_t *payload, uint32_t bit, uint32_t, Width_of width_of,
                        uint64_t (&codes)[run_values]) {
#pragma unroll
  for (uint32_t k = 0; k < run_values; k++) {
    codes[k] = (uint64_t{window_at(payload, bit + 32)} << 32 | window_at(payload, bit)) & ep_low_bits(width_of(k));
    bit += width_of(k);
  }
}

EP_INLINE uint32_t units_of_run(uint32_t control) {
  return run_values + __popc(control) + __popc(control & 0xAAAAAAAA);
}

// Collective in a warp whose first run exists. A run past the chunk's end reads the payload's start instead.
template <typename Code>
EP_INLINE void read_blocks(const ep_block_header &h, const uint8_t *chunk, uint32_t k, Code (&codes)[run_values]) {
  const auto *payload = reinterpret_cast<const uint32_t *>(chunk + ep_payload_offset(&h));
  const bool exists = k < h.count;
  const uint32_t block = min(k, h.count - 1U) >> h.block_shift, start = ep_block_start(&h, chunk, block),
                 place = k - (block << h.block_shift);
  if (h.codec == EP_BP) {
    const uint32_t width = exists ? ep_block_start(&h, chunk, block + 1) - start : 0;
    return read_run(
        payload, (start << h.block_shift) + place * width, width, [=](uint32_t) { return width; }, codes);
  }
  const uint32_t control = exists ? window_at(payload, 8 * start + 2 * place) : 0, units = units_of_run(control);
  const uint32_t lane = threadIdx.x % warp_lanes, runs_per_block = 2 * ep_groups_per_block(&h);
  uint32_t before = warp_inclusive_sum(units) - units;
  before -= __shfl_sync(all_lanes, before, lane & ~(runs_per_block - 1));
  if (runs_per_block > warp_lanes && k & warp_values) // the block started in the warp before
    before += __reduce_add_sync(all_lanes, units_of_run(window_at(payload, 8 * start + 32 * lane)));
  const uint32_t unit_bits = sizeof(Code) == 4 ? 8 : 8 * ep_length_unit(&h);
  read_run(
      payload, exists ? 8 * start + 64 * ep_groups_in_block(&h, block) + before * unit_bits : 0,
      control & 0xAAAAAAAA ? 32
      : control            ? 16
                           : 8,
      [=](uint32_t j) { return (control >> 2 * j & 3) * unit_bits + unit_bits; }, codes);
}

template <unsigned transform> EP_INLINE uint64_t difference(uint32_t code) {
  if (transform != EP_SIGNED_GAPS) return code;
  return static_cast<uint64_t>(int64_t{static_cast<int32_t>(code >> 1 ^ (0 - (code & 1)))});
}
template <unsigned transform> EP_INLINE uint64_t difference(uint64_t code) {
  return transform == EP_SIGNED_GAPS ? code >> 1 ^ (0 - (code & 1)) : code;
}

template <typename Cell> struct decoder_memory {
  static constexpr unsigned per_unit = sizeof(uint4) / sizeof(Cell);
  uint4 runs[warps][warp_values / per_unit];
  uint64_t sums[2][warps]; // rounds alternate, so that one barrier a round is enough
};

// Collective. Gives the element before this thread's run, and moves `last` on to the end of the round.
EP_INLINE uint64_t scan_runs(uint64_t sum, uint64_t (&of_warps)[warps], uint64_t &last) {
  const uint64_t in_warp = warp_inclusive_sum(sum);
  if (threadIdx.x % warp_lanes == warp_lanes - 1) of_warps[threadIdx.x / warp_lanes] = in_warp;
  __syncthreads();
  uint64_t before_warp = 0;
#pragma unroll
  for (uint32_t w = 0; w < warps; w++) {
    if (w == threadIdx.x / warp_lanes) before_warp = last;
    last += of_warps[w];
  }
  return before_warp + in_warp - sum;
}

// Collective. Leaves the base plus each offset in shared memory.
template <unsigned transform, typename Cell, typename Code>
EP_INLINE void add_up_run(const Code (&codes)[run_values], uint32_t round, uint64_t &last,
                          decoder_memory<Cell> &memory) {
  constexpr unsigned per_unit = decoder_memory<Cell>::per_unit;
  uint64_t element = last;
  if (transform != EP_OFFSETS) {
    uint64_t sum = 0;
#pragma unroll
    for (const Code code : codes) sum += difference<transform>(code);
    element = scan_runs(sum, memory.sums[round % 2], last);
  }
#pragma unroll
  for (uint32_t u = 0; u < run_values / per_unit; u++) {
    Cell cells[per_unit];
#pragma unroll
    for (uint32_t j = 0; j < per_unit; j++) {
      element = (transform == EP_OFFSETS ? last : element) + difference<transform>(codes[u * per_unit + j]);
      cells[j] = sizeof(Cell) == 4 ? ep_narrow_cell(element) : static_cast<Cell>(element);
    }
    uint4 unit;
    memcpy(&unit, cells, sizeof unit);
    memory.runs[threadIdx.x / warp_lanes][swizzled(threadIdx.x % warp_lanes * (run_values / per_unit) + u)] = unit;
  }
}

// Collective in a warp, whose runs start at the chunk's element `first`.
template <typename Cell>
EP_INLINE void put_runs(const ep_codec_args &a, const ep_block_header &h, uint32_t first, const uint4 *runs) {
  const uint32_t lane = threadIdx.x % warp_lanes;
  const uint64_t place = ep_decoded_place(&a, blockIdx.x, first);
  Cell *out = static_cast<Cell *>(a.values) + place;
  const bool plain = ep_holds_cells(&h);
  if (plain && place < a.count && a.count - place >= warp_values &&
      reinterpret_cast<uintptr_t>(out) % sizeof(uint4) == 0) {
#pragma unroll
    for (uint32_t u = 0; u < warp_values * sizeof(Cell) / sizeof(uint4); u += warp_lanes)
      reinterpret_cast<uint4 *>(out)[u + lane] = runs[swizzled(u + lane)];
    return;
  }
#pragma unroll 1
  for (uint32_t k = lane; k < warp_values; k += warp_lanes) {
    const Cell element = reinterpret_cast<const Cell *>(runs)[swizzled_element<Cell>(k)];
    if (place + k >= a.count) continue;
    if (plain || sizeof(Cell) == 4)
      out[k] = element;
    else
      ep_put_value(&a, place + k, ep_bits_to_cell(a.layout.element, ep_block_element(&h, element - h.base)));
  }
}

template <typename Code, typename Cell>
EP_INLINE void decode_chunk(const ep_codec_args &a, const ep_block_header &h, const uint8_t *chunk,
                            decoder_memory<Cell> &memory) {
  uint64_t last = h.base;
  for (uint32_t round = 0; round * warps * warp_values < h.count; round++) {
    const uint32_t k = (round * threads + threadIdx.x) * run_values, first = k / warp_values * warp_values;
    Code codes[run_values] = {};
    if (first < h.count) read_blocks(h, chunk, k, codes);
    if (h.transform == EP_OFFSETS)
      add_up_run<EP_OFFSETS>(codes, round, last, memory);
    else if (h.transform == EP_GAPS)
      add_up_run<EP_GAPS>(codes, round, last, memory);
    else
      add_up_run<EP_SIGNED_GAPS>(codes, round, last, memory);
    __syncwarp();
    if (first < h.count) put_runs<Cell>(a, h, first, memory.runs[threadIdx.x / warp_lanes]);
    __syncwarp();
  }
}

// Collective.
EP_INLINE bool has_wide_codes(const ep_block_header &h, const uint8_t *chunk) {
  if (h.codec == EP_VBYTE) return h.flags & EP_WIDE_LENGTHS;
  bool wide = false;
  for (uint32_t block = threadIdx.x; block < ep_block_count(&h); block += threads)
    wide |= ep_block_start(&h, chunk, block + 1) - ep_block_start(&h, chunk, block) > 32;
  return __syncthreads_or(wide);
}

template <typename Cell>
static __global__ void __launch_bounds__(threads, 1024 / threads)
    decode_blocks_kernel(const __grid_constant__ ep_codec_args a) {
  __shared__ decoder_memory<Cell> memory;
  const ep_chunk chunk = a.encoded.chunks[blockIdx.x];
  const uint8_t *bytes = a.encoded.bytes + chunk.offset;
  check_chunk<threads>(a, chunk);
  if (has_wide_codes(chunk.header, bytes))
    decode_chunk<uint64_t>(a, chunk.header, bytes, memory);
  else
    decode_chunk<uint32_t>(a, chunk.header, bytes, memory);
}

ep_status ep_cuda_decode_blocks(ep_device *device, const void *arguments) {
  const ep_codec_args &a = *static_cast<const ep_codec_args *>(arguments);
  const auto kernel = a.narrow ? decode_blocks_kernel<uint32_t> : decode_blocks_kernel<uint64_t>;
  kernel<<<static_cast<unsigned>(a.encoded.count), threads, 0, ep_stream_of(device)>>>(a);
  return ep_cuda_check(device->error, cudaGetLastError(), "decoding blocks");
}
