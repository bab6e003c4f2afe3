// The cuckoo table's look-ups, and its inserts of ordered batches.
#include "kernels/cuckoo/steps.h"
#include "kernels/runtime/cuda.cuh"

constexpr unsigned threads_per_block = 128;
constexpr unsigned parts = sizeof(ep_bucket) / sizeof(uint4);

// A spare part keeps the lanes' buckets in different banks.
using staged_bucket = uint4[parts + 1];

// A thread that read its own bucket would send four requests for it. Here neighbours read a part each, in one request,
// and pass them on through shared memory. Lanes that want no bucket pass EP_NONE.
static __device__ __forceinline__ ep_bucket read_together(const ep_bucket *buckets, uint32_t wanted,
                                                          staged_bucket *staged) {
  const unsigned part = threadIdx.x % parts, group = threadIdx.x - part;
  uint4 read[parts] = {};
#pragma unroll
  for (unsigned k = 0; k < parts; k++) {
    const uint32_t index = __shfl_sync(all_lanes, wanted, k, parts);
    if (index != EP_NONE) read[k] = __ldg(reinterpret_cast<const uint4 *>(buckets + index) + part);
  }
#pragma unroll
  for (unsigned k = 0; k < parts; k++) staged[group + k][part] = read[k];
  __syncwarp();
#pragma unroll
  for (unsigned k = 0; k < parts; k++) read[k] = staged[threadIdx.x][k];
  __syncwarp();
  ep_bucket bucket;
  memcpy(&bucket, read, sizeof bucket);
  return bucket;
}

// Integers have a kernel of their own, which needs fewer registers.
template <bool strings>
static __global__ void __launch_bounds__(threads_per_block)
    find_kernel(const __grid_constant__ ep_cuckoo_query_args a, uint64_t count) {
  __shared__ staged_bucket staged[threads_per_block];
  const uint64_t i = uint64_t{blockIdx.x} * threads_per_block + threadIdx.x;
  const uint8_t *bytes = strings ? a.queries.bytes : nullptr;
  bool searching = i < count && !ep_cuckoo_skips(&a, i);
  const uint64_t cell = searching ? a.queries.cells[i] : 0, hash = ep_cuckoo_hash(&a.table, cell, bytes);
  uint32_t entry = EP_NONE;
  for (uint32_t function = 0; function < a.table.functions && __any_sync(all_lanes, searching); function++) {
    const uint32_t index = searching ? static_cast<uint32_t>(ep_cuckoo_bucket(&a.table, hash, function)) : EP_NONE;
    const ep_bucket bucket = read_together(a.table.buckets, index, staged);
    if (!searching) continue;
    entry = ep_bucket_match(&bucket, hash);
    searching = entry == EP_NONE && ep_may_lie_beyond(&bucket, hash);
  }
  if (entry != EP_NONE && !ep_cuckoo_is_key(&a.table, entry, cell, bytes))
    ep_step_cuckoo_find(&a, i); // another string has this hash
  else if (i < count)
    a.entries[i] = entry;
}

static unsigned blocks_for(uint64_t threads) {
  return static_cast<unsigned>((threads + threads_per_block - 1) / threads_per_block);
}

static ep_status find(ep_device *device, uint64_t count, const void *arguments) {
  const auto &a = *static_cast<const ep_cuckoo_query_args *>(arguments);
  if (a.table.bucket_count > EP_NONE) return ep_cuda_run_items(device, ep_number_of_cuckoo_find, count, arguments);
  const auto kernel = a.queries.bytes ? find_kernel<true> : find_kernel<false>;
  kernel<<<blocks_for(count), threads_per_block, 0, ep_stream_of(device)>>>(a, count);
  return ep_cuda_check(device->error, cudaGetLastError(), "cuckoo_find");
}

// Ordered newcomers come in bins, one for each value of the ordering bits. A block takes a few bins, and fills their
// stretch of the table, a tile, in shared memory.
constexpr uint64_t bins = 1 << EP_ORDERING_BITS;
constexpr unsigned tile_buckets = 512, tile_threads = 256;
constexpr uint8_t outside_tile = 2; // in `turned_away`

struct tiling {
  uint64_t bins_per_tile, tiles;
  uint64_t *starts; // each tile's first newcomer, and the end
};

static __global__ void find_tile_starts(const uint64_t *hashes, uint64_t count, tiling t) {
  const uint64_t tile = uint64_t{blockIdx.x} * threads_per_block + threadIdx.x;
  if (tile > t.tiles) return;
  uint64_t low = 0, high = count;
  while (low < high) {
    const uint64_t middle = (low + high) / 2;
    if (hashes[middle] % bins < tile * t.bins_per_tile)
      low = middle + 1;
    else
      high = middle;
  }
  t.starts[tile] = low;
}

static __global__ void __launch_bounds__(tile_threads)
    fill_tiles(const __grid_constant__ ep_cuckoo_place_args a, tiling t) {
  __shared__ ep_bucket tile[tile_buckets];
  const uint64_t first = blockIdx.x * t.bins_per_tile * a.table.bucket_count / bins;
  const uint64_t next = ep_min((blockIdx.x + 1) * t.bins_per_tile, bins) * a.table.bucket_count / bins;
  const auto size = static_cast<unsigned>(ep_min(next - first, tile_buckets));
  const uint64_t begin = t.starts[blockIdx.x], end = t.starts[blockIdx.x + 1];
  uint4 *stored = reinterpret_cast<uint4 *>(a.table.buckets + first);
  uint4 *held = reinterpret_cast<uint4 *>(tile);
#pragma unroll 4
  for (unsigned k = threadIdx.x; k < size * parts; k += tile_threads) held[k] = stored[k];
  __syncthreads();
  for (uint64_t i = begin + threadIdx.x; i < end; i += tile_threads) {
    const uint64_t hash = a.newcomers.hashes[i], k = ep_cuckoo_bucket(&a.table, hash, 0) - first;
    const uint32_t entry = ep_newcomer_entry(&a, i);
    a.turned_away[i] =
        k < size ? !ep_cuckoo_claim_slot(&tile[k], ep_free_slots(tile[k].entries), hash, entry) : outside_tile;
  }
  __syncthreads();
  for (unsigned k = threadIdx.x; k < size * parts; k += tile_threads) stored[k] = held[k];
}

// A bin's last bucket may be the next tile's first, and a huge table's bins are longer than a tile. Such newcomers are
// few, or at least close together, so a thread takes the flags of eight.
static __global__ void place_outside_tiles(const __grid_constant__ ep_cuckoo_place_args a, uint64_t count) {
  const uint64_t first = (uint64_t{blockIdx.x} * threads_per_block + threadIdx.x) * 8;
  if (first >= count) return;
  uint64_t flags =
      ep_load64(a.turned_away + first) & ep_low_bits(8 * (count - first)) & outside_tile * (UINT64_MAX / 255);
  for (; flags; flags &= flags - 1) ep_step_cuckoo_place(&a, first + ep_lowest_bit(flags) / 8);
}

static ep_status place(ep_device *device, uint64_t count, const void *arguments) {
  const auto &a = *static_cast<const ep_cuckoo_place_args *>(arguments);
  if (!a.newcomers.ordered) return ep_cuda_run_items(device, ep_number_of_cuckoo_place, count, arguments);
  const cudaStream_t stream = ep_stream_of(device);
  tiling t;
  t.bins_per_tile = tile_buckets * bins / a.table.bucket_count;
  if (t.bins_per_tile == 0) t.bins_per_tile = 1;
  t.tiles = (bins + t.bins_per_tile - 1) / t.bins_per_tile;
  EP_TRY(EP_SCRATCH(device, t.starts, t.tiles + 1));
  find_tile_starts<<<blocks_for(t.tiles + 1), threads_per_block, 0, stream>>>(a.newcomers.hashes, count, t);
  EP_TRY(ep_cuda_check(device->error, cudaGetLastError(), "find_tile_starts"));
  fill_tiles<<<static_cast<unsigned>(t.tiles), tile_threads, 0, stream>>>(a, t);
  EP_TRY(ep_cuda_check(device->error, cudaGetLastError(), "fill_tiles"));
  place_outside_tiles<<<blocks_for((count + 7) / 8), threads_per_block, 0, stream>>>(a, count);
  return ep_cuda_check(device->error, cudaGetLastError(), "place_outside_tiles");
}

extern const ep_tuned_step ep_cuda_cuckoo_steps[] = {
    {&ep_number_of_cuckoo_find, find}, {&ep_number_of_cuckoo_place, place}, {nullptr, nullptr}};
