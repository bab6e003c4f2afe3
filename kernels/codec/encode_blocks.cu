// Encoding BP and VByte chunks, one thread a group. The largest block is a warp's groups.
#include "kernels/codec/block_steps.h"
#include "kernels/codec/encoder.cuh"

// Collective.
EP_INLINE ep_block_header survey_floats(const ep_codec_args &a) {
  const uint64_t *cells = static_cast<const uint64_t *>(a.values) + uint64_t{blockIdx.x} * EP_CHUNK_VALUES;
  const uint32_t count = ep_values_in_chunk(&a, blockIdx.x);
  uint32_t decimals = 0;
  double scale = 1;
  for (uint32_t k = threadIdx.x; k < count && a.layout.element == EP_F64; k += encoder_threads)
    ep_raise_decimals(cells[k] & ~EP_SIGN, &decimals, &scale);
  decimals = static_cast<uint32_t>(merge_ranges({0, decimals}).high);
  scale = ep_power_of_ten(static_cast<int>(decimals));
  ep_float_survey survey = {UINT64_MAX, UINT64_MAX, EP_ALL_WHOLE};
  for (uint32_t k = threadIdx.x; k < count; k += encoder_threads)
    ep_survey_float(a.layout.element, cells[k], decimals, scale, &survey);
  __syncthreads();
  const ep_code_range codes = merge_ranges({survey.low_code, survey.wholeness});
  __syncthreads();
  return ep_start_float_header(&a.layout, decimals, {merge_ranges({survey.low, 0}).low, codes.low, codes.high});
}

// A group of a chunk whose offsets are below 2^31. Its codes fit 32 bits, but for a negative gap, which has its sign
// extended.
struct near_group {
  const ep_codec_args &a;
  const ep_block_header h;
  uint32_t words[EP_GROUP], before;

  __device__ near_group(const ep_codec_args &arguments, const ep_block_header &header) : a(arguments), h(header) {
    const uint32_t *kept = reinterpret_cast<const uint32_t *>(workspace);
    take_low_words(words);
    before = threadIdx.x ? kept[swizzled_element<uint32_t>(threadIdx.x * EP_GROUP - 1)] : static_cast<uint32_t>(h.base);
  }

  static __device__ uint32_t sign_of(uint32_t gap) { return static_cast<uint32_t>(static_cast<int32_t>(gap) >> 31); }
  static __device__ uint32_t top_bit(uint32_t code) { return 31 - __clz(static_cast<int>(code | 1)); }

  template <bool with_lengths> __device__ void measure_as(uint32_t base, uint32_t count, ep_group_size *sizes) const {
    uint32_t any[EP_TRANSFORMS] = {}, units[EP_TRANSFORMS] = {}, double_units = 0;
#pragma unroll
    for (uint32_t k = 0; k < EP_GROUP; k++) {
      const uint32_t gap = words[k] - (k ? words[k - 1] : before);
      const uint32_t codes[] = {words[k] - base, gap, gap << 1 ^ sign_of(gap)};
#pragma unroll
      for (uint32_t t = 0; t < EP_TRANSFORMS; t++) {
        any[t] |= codes[t];
        if (with_lengths) units[t] += top_bit(codes[t]) / 8;
      }
      if (with_lengths) double_units += top_bit(gap) / 16 + (gap >> 31) * 2;
    }
    // Padding repeats the last value here, but its offsets are written as 0.
    if (with_lengths) units[EP_OFFSETS] -= (EP_GROUP - count) * (top_bit(words[EP_GROUP - 1] - base) / 8);
    if (count == 0) any[EP_OFFSETS] = 0;
#pragma unroll
    for (uint32_t t = 0; t < EP_TRANSFORMS; t++)
      sizes[t] = {t == EP_GAPS && any[t] >> 31 ? 64 : ep_bit_width(any[t]),
                  {EP_GROUP + units[t], EP_GROUP + double_units}};
  }

  __device__ void measure(ep_group_size *sizes) const {
    const uint32_t base = static_cast<uint32_t>(h.base),
                   count = ep_values_in_group(ep_values_in_chunk(&a, blockIdx.x), threadIdx.x);
    if (a.layout.codec.kind == EP_BP)
      measure_as<false>(base, count, sizes);
    else
      measure_as<true>(base, count, sizes);
  }

  // From here on the words are the codes.
  __device__ void transform() {
    if (h.transform == EP_OFFSETS) return subtract_base(a, h.base, words);
#pragma unroll
    for (uint32_t &word : words) {
      word -= before;
      before += word;
    }
    if (h.transform == EP_GAPS) return;
#pragma unroll
    for (uint32_t &gap : words) gap = gap << 1 ^ sign_of(gap);
  }

  __device__ uint8_t *place(const ep_chunk &) const {
    return reinterpret_cast<uint8_t *>(workspace);
  }

  // Narrow codes are joined first, so that the writer runs less often.
  template <unsigned joined> __device__ void pack_joined(uint32_t width, ep_bp_writer w) const {
#pragma unroll
    for (uint32_t k = 0; k < EP_GROUP; k += joined) {
      uint32_t bits = words[k + joined - 1];
#pragma unroll
      for (uint32_t j = joined - 1; j > 0; j--) bits = bits * (1U << width) + words[k + j - 1];
      ep_put_bp_bits(&w, bits, joined * width);
    }
  }

  __device__ void pack_bp(uint32_t width, uint32_t widest_in_warp, uint8_t *bytes) const {
    ep_bp_writer w = {reinterpret_cast<uint32_t *>(bytes), 0, 0};
    if (widest_in_warp <= 8) return pack_joined<4>(width, w);
    if (widest_in_warp <= 16) return pack_joined<2>(width, w);
    if (width <= 32) return pack_joined<1>(width, w);
#pragma unroll
    for (const uint32_t gap : words) *w.words++ = gap, *w.words++ = sign_of(gap);
  }

  template <typename Unit> __device__ uint64_t pack_units(Unit *out) const {
    constexpr uint32_t bits = 8 * sizeof(Unit);
    uint64_t lengths = 0;
#pragma unroll
    for (uint32_t k = 0; k < EP_GROUP; k++) {
      const uint64_t code = bits == 8 ? words[k] : uint64_t{sign_of(words[k])} << 32 | words[k];
      const uint32_t extra = code >> 32 ? 3 : top_bit(words[k]) / bits;
      lengths |= uint64_t{extra} << 2 * k;
#pragma unroll
      for (uint32_t u = 0; u < 4; u++)
        if (u <= extra) out[u] = static_cast<Unit>(code >> u * bits);
      out += extra + 1;
    }
    return lengths;
  }

  __device__ void pack_vbyte(uint32_t unit, uint8_t *control, uint8_t *bytes) const {
    const uint64_t lengths = unit == 1 ? pack_units(bytes) : pack_units(reinterpret_cast<uint16_t *>(bytes));
    memcpy(control, &lengths, sizeof lengths);
  }
};

// A group of any other chunk. It is too large for registers, so each pass reads its values again.
struct far_group {
  const ep_codec_args &a;
  const ep_block_header h;

  __device__ far_group(const ep_codec_args &arguments, const ep_block_header &header) : a(arguments), h(header) {}

  // Gives `visit` each offset and the one before it. Those of padding are both 0.
  template <typename Visit> __device__ void for_each(Visit visit) const {
    const uint64_t first = uint64_t{blockIdx.x} * EP_CHUNK_VALUES + threadIdx.x * EP_GROUP;
    const uint32_t count = ep_values_in_group(ep_values_in_chunk(&a, blockIdx.x), threadIdx.x);
    const double scale = ep_power_of_ten(h.decimals);
    const auto offset_at = [&](uint64_t i) {
      return ep_block_offset(a.layout.element, &h, ep_codec_value(&a, i), scale);
    };
    uint64_t before = threadIdx.x && count ? offset_at(first - 1) : 0;
#pragma unroll 2
    for (uint32_t k = 0; k < EP_GROUP; k++) {
      const uint64_t offset = k < count ? offset_at(first + k) : 0;
      visit(offset, k < count ? before : 0);
      before = offset;
    }
  }

  __device__ void measure(ep_group_size *sizes) const {
#pragma unroll
    for (uint32_t t = 0; t < EP_TRANSFORMS; t++) sizes[t] = {0, {EP_GROUP, EP_GROUP}};
    for_each([&](uint64_t offset, uint64_t before) {
#pragma unroll
      for (uint32_t t = 0; t < EP_TRANSFORMS; t++) {
        const uint64_t code = ep_block_code(t, offset, before);
        sizes[t].width = max(sizes[t].width, ep_bit_width(code));
        sizes[t].units[0] += ep_extra_units(code, 1);
        sizes[t].units[1] += ep_extra_units(code, 2);
      }
    });
  }

  __device__ void transform() {}
  __device__ uint8_t *place(const ep_chunk &chunk) const {
    return packing_place(a, chunk);
  }

  __device__ void pack_bp(uint32_t width, uint32_t, uint8_t *bytes) const {
    ep_bp_writer w = {reinterpret_cast<uint32_t *>(bytes), 0, 0};
    for_each([&](uint64_t offset, uint64_t before) {
      ep_put_bp_code(&w, ep_block_code(h.transform, offset, before), width);
    });
  }

  __device__ void pack_vbyte(uint32_t unit, uint8_t *control, uint8_t *bytes) const {
    uint64_t lengths = 0;
    for_each([&](uint64_t offset, uint64_t before) {
      const uint64_t code = ep_block_code(h.transform, offset, before);
      const uint32_t extra = ep_extra_units(code, unit);
      lengths = lengths >> 2 | uint64_t{extra} << 62;
      for (uint32_t b = 0; b < (extra + 1) * unit; b++) *bytes++ = static_cast<uint8_t>(code >> 8 * b);
    });
    memcpy(control, &lengths, sizeof lengths);
  }
};

struct chunk_plan {
  ep_payload_size of_warps[encoder_warps][EP_TRANSFORMS], of_chunk[EP_TRANSFORMS];
  ep_chunk chunk;
};

// Collective in a warp. Groups that the chunk doesn't have are `absent`; their widths are 0.
EP_INLINE void add_up_warp(ep_group_size size, bool absent, ep_payload_size *sum) {
  const bool first = threadIdx.x % warp_lanes == 0;
  uint32_t width = size.width;
#pragma unroll
  for (uint32_t s = 0; s < EP_BLOCK_SIZES; s++) {
    if (s) width = max(width, __shfl_xor_sync(all_lanes, width, 1 << s >> 1));
    const uint32_t words = __reduce_add_sync(all_lanes, absent ? 0 : width);
    if (first) sum->words[s] = words;
  }
  const uint32_t units = __reduce_add_sync(all_lanes, absent ? 0 : size.units[0] | size.units[1] << 16);
  if (first) sum->units[0] = units & 0xFFFF, sum->units[1] = units >> 16, sum->wide = width > 32;
}

// Collective in the first warp, where a lane adds up one counter.
EP_INLINE void choose_form(const ep_codec_args &a, ep_block_header h, chunk_plan &plan) {
  constexpr uint32_t counters = sizeof plan.of_chunk / sizeof(uint32_t);
  static_assert(counters <= warp_lanes);
  if (threadIdx.x < counters) {
    uint32_t sum = 0;
#pragma unroll
    for (uint32_t w = 0; w < encoder_warps; w++)
      sum += reinterpret_cast<const uint32_t *>(plan.of_warps[w])[threadIdx.x];
    reinterpret_cast<uint32_t *>(plan.of_chunk)[threadIdx.x] = sum;
  }
  __syncwarp();
  if (threadIdx.x != 0) return;
  const uint32_t size = ep_choose_blocks(a.layout.codec, plan.of_chunk, &h);
  plan.chunk = {ep_take_room(&a, size), size, 0, 0, 0, h};
}

// The bytes of the codes in the warps before this one.
EP_INLINE uint32_t bytes_before_warp(const ep_block_header &h, const chunk_plan &plan) {
  const uint32_t lane = threadIdx.x % warp_lanes, unit = ep_length_unit(&h);
  const ep_payload_size &size = plan.of_warps[lane % encoder_warps][h.transform];
  const uint32_t bytes =
      h.codec == EP_BP ? 4 * size.words[h.block_shift - EP_LEAST_BLOCK_SHIFT] : unit * size.units[unit - 1];
  return __reduce_add_sync(all_lanes, lane < threadIdx.x / warp_lanes ? bytes : 0);
}

// Collective.
template <typename Group> EP_INLINE void pack_groups(const ep_codec_args &a, ep_block_header h, chunk_plan &plan) {
  const uint32_t g = threadIdx.x;
  const bool absent = g >= ep_group_count(&h);
  ep_group_size sizes[EP_TRANSFORMS];
  Group(a, h).measure(sizes);
#pragma unroll
  for (uint32_t t = 0; t < EP_TRANSFORMS; t++) add_up_warp(sizes[t], absent, &plan.of_warps[g / warp_lanes][t]);
  __syncthreads();
  if (g < warp_lanes) choose_form(a, h, plan);
  __syncthreads();

  h = plan.chunk.header;
  Group group(a, h); // read again, which costs less than the registers to keep it would
  group.transform();
  const ep_group_size size = h.transform == EP_OFFSETS ? sizes[0] : h.transform == EP_GAPS ? sizes[1] : sizes[2];
  const uint32_t per_block = ep_groups_per_block(&h), block = g >> (h.block_shift - EP_LEAST_BLOCK_SHIFT),
                 first = block * per_block, end = min(first + per_block, ep_group_count(&h));
  uint32_t width = size.width;
  for (uint32_t distance = 1; distance < per_block; distance *= 2)
    width = max(width, __shfl_xor_sync(all_lanes, width, distance));
  const uint32_t length = h.codec == EP_BP ? 4 * width : h.flags & EP_WIDE_LENGTHS ? 2 * size.units[1] : size.units[0];
  const uint32_t before = bytes_before_warp(h, plan) + warp_inclusive_sum(length) - length,
                 before_block = __shfl_sync(all_lanes, before, first % warp_lanes);
  const uint32_t widest_in_warp = __reduce_max_sync(all_lanes, width);
  __syncthreads();
  if (absent) return;
  uint8_t *bytes = group.place(plan.chunk), *payload = bytes + ep_payload_offset(&h);
  if (h.codec == EP_BP)
    group.pack_bp(width, widest_in_warp, payload + before);
  else
    group.pack_vbyte(ep_length_unit(&h), payload + before_block + 8 * g, payload + before + 8 * end);
  if (g == 0) ep_put_block_header(&h, bytes);
  if (g + 1 == end)
    ep_put_block_end(&h, bytes, block,
                     h.codec == EP_BP ? (before_block >> (h.block_shift - 3)) + width : before + length + 8 * end);
}

static __global__ void __launch_bounds__(encoder_threads, 2)
    encode_blocks_kernel(const __grid_constant__ ep_codec_args a) {
  __shared__ chunk_plan plan;
  ep_block_header h;
  bool near = false;
  if (a.layout.element >= EP_F32) {
    h = survey_floats(a);
  } else {
    const ep_code_range range = load_integers(a);
    h = ep_start_header(&a.layout, range.low ^ ep_order_flip(a.layout.element));
    near = (range.high - range.low) >> 31 == 0;
  }
  if (near)
    pack_groups<near_group>(a, h, plan);
  else
    pack_groups<far_group>(a, h, plan);
  seal_chunk(a, plan.chunk);
}

ep_status ep_cuda_encode_blocks(ep_device *device, uint64_t count, const void *arguments) {
  return launch_encoder(device, encode_blocks_kernel, count, arguments);
}
