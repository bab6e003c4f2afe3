// Decoding BP and VByte chunks, with the scan of VByte's lengths and the prefix sum of gaps fused in.
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/operations.cuh"
#include "kernels/steps/codec.h"

// One thread block walks one chunk, with neighbouring threads on neighbouring values so that its writes coalesce.
constexpr unsigned threads_per_chunk = 512;

static __global__ void __launch_bounds__(threads_per_chunk)
    decode_blocks_kernel(const __grid_constant__ ep_codec_args a) {
  using scan = cub::BlockScan<uint64_t, threads_per_chunk, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage length_space, gap_space;
  const ep_block_header h = a.chunks[blockIdx.x].header;
  const uint8_t *chunk = a.bytes + a.chunks[blockIdx.x].offset;
  uint64_t lengths_so_far = 0, gaps_so_far = 0, total;
  for (uint32_t k = threadIdx.x; k - threadIdx.x < h.count; k += threads_per_chunk) {
    uint64_t code = 0;
    if (h.codec == EP_VBYTE) {
      const uint32_t length = k < h.count ? ep_vbyte_length(&h, chunk, k) : 0;
      uint64_t before;
      scan(length_space).ExclusiveSum(length, before, total);
      code = ep_vbyte_code(&h, chunk, k, static_cast<uint32_t>(lengths_so_far + before), length);
      lengths_so_far += total;
    } else if (k < h.count) {
      code = ep_bp_code(&h, chunk, k);
    }
    uint64_t offset = ep_code_to_difference(&h, code);
    if (h.transform != EP_OFFSETS) {
      scan(gap_space).InclusiveSum(offset, offset, total);
      offset += gaps_so_far;
      gaps_so_far += total;
    }
    if (k < h.count) ep_put_decoded(&a, blockIdx.x, k, ep_block_element(&h, offset));
    __syncthreads();
  }
}

ep_status ep_cuda_decode_blocks(ep_device *device, const void *arguments) {
  const ep_codec_args &a = *static_cast<const ep_codec_args *>(arguments);
  decode_blocks_kernel<<<static_cast<unsigned>(a.chunk_count), threads_per_chunk, 0, ep_stream_of(device)>>>(a);
  return ep_cuda_check(device->error, cudaGetLastError(), "decoding blocks");
}
