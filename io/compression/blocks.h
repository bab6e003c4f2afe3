// Compressing and decompressing whole blocks in memory, by the usual libraries.
#pragma once

#include "io/system/bytes.h"

typedef enum { EP_UNCOMPRESSED, EP_GZIP, EP_ZSTD, EP_SNAPPY, EP_LZ4, EP_BROTLI } ep_compression;

// What one thread keeps from block to block. All zero to begin with.
typedef struct {
  struct ZSTD_CCtx_s *zstd_writer;
  struct ZSTD_DCtx_s *zstd_reader;
  ep_bytes gzip_state;
} ep_compressor;

void ep_free_compressor(ep_compressor *compressor);

// Writes no more than `room`. Gives the size, or UINT64_MAX if the block is damaged or longer. Both are below 2 GiB.
uint64_t ep_decompress(ep_compressor *compressor, ep_compression compression, const uint8_t *from, uint64_t size,
                       uint8_t *to, uint64_t room);
// Appends a zstd frame, or bgzip's blocks. No bytes give one empty block, as bgzip ends a file.
ep_status ep_compress(ep_compressor *compressor, ep_compression compression, const uint8_t *from, uint64_t size,
                      ep_bytes *to, ep_error *error);
// The length of the bgzip block whose header starts the bytes, or 0.
uint64_t ep_measure_bgzip_block(const uint8_t *bytes, uint64_t size);

uint32_t ep_crc32(const uint8_t *bytes, uint64_t size);
