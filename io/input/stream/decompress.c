#include "io/input/stream/decompress.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "io/input/stream/filter.h"
#include "io/input/stream/frames.h"
#include "kernels/runtime/portable.h"

// ISA-L must see a member's header whole.
enum { LONGEST_GZIP_HEADER = 1 << 17, MOST_AT_ONCE = 1 << 30 };

typedef struct {
  ep_filter_source filter;
  ep_frame_batch frames;
  bool is_in_padding, has_begun;
  bool is_bgzip, awaits_end; // of the last member; bgzip ends with an empty one
  ZSTD_DCtx *zstd;
  struct inflate_state gzip;
} decompressor;

ep_compression ep_compression_of(const uint8_t *magic, uint64_t size) {
  if (size >= 2 && memcmp(magic, "\x1F\x8B", 2) == 0) return EP_GZIP;
  const bool is_skippable_frame = size >= 4 && (magic[0] & 0xF0) == 0x50 && memcmp(magic + 1, "\x2A\x4D\x18", 3) == 0;
  return is_skippable_frame || (size >= 4 && memcmp(magic, "\x28\xB5\x2F\xFD", 4) == 0) ? EP_ZSTD : EP_UNCOMPRESSED;
}

// Tapes and block devices pad a compressed file with zeros. Zeros in its middle stand where data was lost.
static ep_status skip_padding(decompressor *d, ep_error *error) {
  ep_filter_source *f = &d->filter;
  for (; ep_unused_bytes(f) && f->in.data[f->at] == 0; f->at++) d->is_in_padding = true;
  if (!d->is_in_padding || !ep_unused_bytes(f)) return EP_OK;
  return EP_FAIL(error, "%s is damaged: its compressed data is followed by zeros, and then by more; copy it again",
                 f->base.name);
}

static ep_status inflate(decompressor *d, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_filter_source *f = &d->filter;
  struct inflate_state *z = &d->gzip;
  int result = ISAL_DECOMP_OK;
  if (f->may_end) {
    EP_TRY(ep_top_up_filter(f, LONGEST_GZIP_HEADER, error));
    isal_inflate_init(z);
    z->crc_flag = ISAL_GZIP;
    d->is_bgzip = ep_measure_bgzip_block(f->in.data + f->at, ep_unused_bytes(f));
    if (ep_unused_bytes(f) >= 2 && ep_compression_of(f->in.data + f->at, 2) != EP_GZIP) result = ISAL_INVALID_WRAPPER;
  }
  z->next_in = f->in.data + f->at;
  z->avail_in = (uint32_t)ep_unused_bytes(f);
  z->next_out = to;
  z->avail_out = (uint32_t)room;
  if (result == ISAL_DECOMP_OK) result = isal_inflate(z);
  f->at = f->in.size - z->avail_in;
  *got = room - z->avail_out;
  f->may_end = z->block_state == ISAL_BLOCK_FINISH;
  d->awaits_end = d->is_bgzip && z->total_out;
  if (result == ISAL_DECOMP_OK || result == ISAL_END_INPUT) return EP_OK;
  return EP_FAIL(error, "%s is a damaged gzip file (%s); copy it again", f->base.name,
                 result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                 : result == ISAL_INVALID_WRAPPER  ? "something else follows its data"
                                                   : "its data makes no sense");
}

static ep_status decompress_zstd(decompressor *d, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_filter_source *f = &d->filter;
  ZSTD_inBuffer in = {f->in.data, f->in.size, f->at};
  ZSTD_outBuffer out = {to, room, 0};
  const size_t result = ZSTD_decompressStream(d->zstd, &out, &in);
  if (ZSTD_isError(result))
    return EP_FAIL(error, "%s is a damaged zstd file (%s); copy it again", f->base.name, ZSTD_getErrorName(result));
  f->at = in.pos;
  *got = out.pos;
  f->may_end = result == 0;
  return EP_OK;
}

// Most zstd files are one frame, so only a second shows that there may be many.
static ep_status try_frames(decompressor *d, uint64_t *used, ep_error *error) {
  ep_filter_source *f = &d->filter;
  const bool may_be_many = d->frames.compression == EP_ZSTD
                               ? d->has_begun
                               : ep_measure_bgzip_block(f->in.data + f->at, ep_unused_bytes(f)) > 0;
  *used = 0;
  if (d->frames.threads < 2 || d->frames.has_given_up || !may_be_many) return EP_OK;
  const uint64_t wanted = ep_frame_batch_bytes(&d->frames);
  if (ep_unused_bytes(f) < wanted / 2) EP_TRY(ep_top_up_filter(f, wanted, error));
  EP_TRY(ep_decompress_frames(&d->frames, f->in.data + f->at, ep_unused_bytes(f), used, error));
  f->at += *used;
  if (*used && !d->zstd) d->awaits_end = ((const ep_frame *)d->frames.frames.data)[d->frames.count - 1].text_size;
  return EP_OK;
}

static ep_status check_end(const decompressor *d, ep_error *error) {
  if (!d->awaits_end) return EP_OK;
  return EP_FAIL(error,
                 "%s is cut off: it lacks the block that ends a bgzip file; copy it again, or let its writer finish",
                 d->filter.base.name);
}

static ep_status convert(ep_filter_source *f, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  decompressor *d = (decompressor *)f;
  while (!(*got = ep_take_from_frames(&d->frames, to, room)) && f->may_end) {
    uint64_t used;
    EP_TRY(skip_padding(d, error));
    if (!ep_unused_bytes(f) && f->is_drained) return check_end(d, error);
    if (!ep_unused_bytes(f)) return ep_top_up_filter(f, 1, error);
    EP_TRY(try_frames(d, &used, error));
    if (!used) break;
  }
  if (*got) return EP_OK;
  d->has_begun = true;
  return (d->zstd ? decompress_zstd : inflate)(d, to, ep_min(room, MOST_AT_ONCE), got, error);
}

static void release(ep_filter_source *filter) {
  ep_free_frames(&((decompressor *)filter)->frames);
  ZSTD_freeDCtx(((decompressor *)filter)->zstd);
}

ep_status ep_stack_decompressor(ep_source **source, ep_compression compression, int threads, ep_error *error) {
  EP_TRY(ep_stack_filter(source, sizeof(decompressor), convert, release, error));
  decompressor *d = (decompressor *)*source;
  d->frames = (ep_frame_batch){.compression = compression, .threads = threads};
  if (compression != EP_ZSTD) return EP_OK;
  d->zstd = ZSTD_createDCtx();
  // Files made with `zstd --long` need the largest window.
  if (d->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(d->zstd, ZSTD_d_windowLogMax, 31))) return EP_OK;
  return EP_OUT_OF_HOST_MEMORY(error);
}
