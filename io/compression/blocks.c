#include "io/compression/blocks.h"

#include <brotli/decode.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "kernels/runtime/portable.h"

// A gzip header whose extra field holds the block's length less one.
static const uint8_t BGZIP_HEADER[] = {0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C', 2, 0};
enum { BGZIP_HEADER_BYTES = sizeof BGZIP_HEADER + 2, BGZIP_TEXT_BYTES = 0xFF00, BGZIP_BLOCK_BYTES = 1 << 16 };

void ep_free_compressor(ep_compressor *c) {
  ZSTD_freeCCtx(c->zstd_writer);
  ZSTD_freeDCtx(c->zstd_reader);
  ep_free_bytes(&c->gzip_state);
  *c = (ep_compressor){0};
}

uint32_t ep_crc32(const uint8_t *bytes, uint64_t size) {
  return crc32_gzip_refl(0, bytes, size);
}

// There may be several members.
static uint64_t inflate_members(const uint8_t *from, uint64_t size, uint8_t *to, uint64_t room) {
  struct inflate_state state;
  uint64_t used = 0, made = 0;
  while (used < size) {
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
    state.next_in = (uint8_t *)from + used;
    state.avail_in = (uint32_t)(size - used);
    state.next_out = to + made;
    state.avail_out = (uint32_t)(room - made);
    if (isal_inflate(&state) != ISAL_DECOMP_OK || state.block_state != ISAL_BLOCK_FINISH) return UINT64_MAX;
    used = size - state.avail_in;
    made = room - state.avail_out;
  }
  return made;
}

uint64_t ep_decompress(ep_compressor *c, ep_compression compression, const uint8_t *from, uint64_t size, uint8_t *to,
                       uint64_t room) {
  size_t made = room;
  switch (compression) {
  case EP_GZIP: return inflate_members(from, size, to, room);
  case EP_ZSTD:
    if (!c->zstd_reader) c->zstd_reader = ZSTD_createDCtx();
    made = c->zstd_reader ? ZSTD_decompressDCtx(c->zstd_reader, to, room, from, size)
                          : ZSTD_decompress(to, room, from, size);
    return ZSTD_isError(made) ? UINT64_MAX : made;
  case EP_SNAPPY:
    return snappy_uncompress((const char *)from, size, (char *)to, &made) == SNAPPY_OK ? made : UINT64_MAX;
  case EP_LZ4:
    made = (size_t)LZ4_decompress_safe((const char *)from, (char *)to, (int)size, (int)room);
    return made <= room ? made : UINT64_MAX;
  case EP_BROTLI:
    return BrotliDecoderDecompress(size, from, &made, to) == BROTLI_DECODER_RESULT_SUCCESS ? made : UINT64_MAX;
  default:
    if (size <= room) memcpy(to, from, size);
    return size <= room ? size : UINT64_MAX;
  }
}

uint64_t ep_measure_bgzip_block(const uint8_t *bytes, uint64_t size) {
  const uint64_t flags_end = 4, extra = 10;
  if (size < BGZIP_HEADER_BYTES || memcmp(bytes, BGZIP_HEADER, flags_end) != 0 ||
      memcmp(bytes + extra, BGZIP_HEADER + extra, sizeof BGZIP_HEADER - extra) != 0)
    return 0;
  const uint64_t length = (bytes[sizeof BGZIP_HEADER] | (uint64_t)bytes[sizeof BGZIP_HEADER + 1] << 8) + 1;
  return length > BGZIP_HEADER_BYTES + 2 * sizeof(uint32_t) ? length : 0;
}

static ep_status put_bgzip_block(ep_compressor *c, const uint8_t *from, uint64_t size, ep_bytes *to, ep_error *error) {
  static const uint8_t nothing[] = {3, 0, 0, 0, 0, 0, 0, 0, 0, 0}; // readers know the last block by its very bytes
  struct isal_zstream stream;
  uint8_t *block = ep_extend_bytes(to, BGZIP_BLOCK_BYTES);
  isal_deflate_stateless_init(&stream);
  stream.level_buf = ep_resize_bytes(&c->gzip_state, stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT);
  if (!block || !stream.level_buf) return EP_OUT_OF_HOST_MEMORY(error);
  stream.level = stream.end_of_stream = 1;
  stream.gzip_flag = IGZIP_GZIP_NO_HDR;
  stream.next_in = (uint8_t *)from;
  stream.avail_in = (uint32_t)size;
  stream.next_out = block + BGZIP_HEADER_BYTES;
  stream.avail_out = BGZIP_BLOCK_BYTES - BGZIP_HEADER_BYTES;
  if (!size) memcpy(stream.next_out, nothing, stream.total_out = sizeof nothing);
  if (size && isal_deflate_stateless(&stream) != COMP_OK)
    return EP_FAIL(error, "ISA-L failed to compress a block; write the file without compression");
  const uint16_t last = (uint16_t)(BGZIP_HEADER_BYTES + stream.total_out - 1);
  memcpy(block, BGZIP_HEADER, sizeof BGZIP_HEADER);
  memcpy(block + sizeof BGZIP_HEADER, &last, sizeof last);
  to->size -= BGZIP_BLOCK_BYTES - 1U - last;
  return EP_OK;
}

static ep_status put_zstd_frame(ep_compressor *c, const uint8_t *from, uint64_t size, ep_bytes *to, ep_error *error) {
  const uint64_t room = ZSTD_compressBound(size);
  uint8_t *frame = ep_extend_bytes(to, room);
  if (!c->zstd_writer) c->zstd_writer = ZSTD_createCCtx();
  if (!frame || !c->zstd_writer) return EP_OUT_OF_HOST_MEMORY(error);
  size_t result = ZSTD_CCtx_setParameter(c->zstd_writer, ZSTD_c_compressionLevel, 1);
  if (!ZSTD_isError(result)) result = ZSTD_CCtx_setParameter(c->zstd_writer, ZSTD_c_checksumFlag, 1);
  if (!ZSTD_isError(result)) result = ZSTD_compress2(c->zstd_writer, frame, room, from, size);
  if (ZSTD_isError(result)) return EP_FAIL(error, "zstd failed: %s; ask for more memory", ZSTD_getErrorName(result));
  to->size -= room - result;
  return EP_OK;
}

ep_status ep_compress(ep_compressor *c, ep_compression compression, const uint8_t *from, uint64_t size, ep_bytes *to,
                      ep_error *error) {
  if (compression == EP_ZSTD) return put_zstd_frame(c, from, size, to, error);
  for (uint64_t at = 0; at < ep_max(size, 1); at += BGZIP_TEXT_BYTES)
    EP_TRY(put_bgzip_block(c, from + at, ep_min(BGZIP_TEXT_BYTES, size - at), to, error));
  return EP_OK;
}
