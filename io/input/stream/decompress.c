// Sources that turn another's bytes into text: gzip, zstd and iconv.
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "io/input/stream/source.h"
#include "kernels/runtime/portable.h"

enum { BUFFER_BYTES = 1 << 18 };

typedef struct filter filter;
struct filter {
  ep_source base;
  ep_source *under;
  // Moves what it can from `in` to `out`, and says whether the input may end here.
  ep_status (*convert)(filter *f, ep_error *error);
  // Gives what is still held back, once the input has ended.
  ep_status (*finish)(filter *f, ep_error *error);
  bool may_end, has_ended, is_in_padding;
  uint8_t in[BUFFER_BYTES], out[BUFFER_BYTES];
  size_t in_at, in_size, out_at, out_size;
  uint64_t lines;
  z_stream gzip;
  ZSTD_DCtx *zstd;
  iconv_t decoder;
  const char *encoding;
};

// Tapes and block devices pad a compressed file with zeros. Zeros in its middle stand where data was lost.
static ep_status skip_padding(filter *f, ep_error *error) {
  for (; f->in_at < f->in_size && f->in[f->in_at] == 0; f->in_at++) f->is_in_padding = true;
  if (!f->is_in_padding || f->in_at == f->in_size) return EP_OK;
  return EP_FAIL(error, "%s is damaged: its compressed data is followed by zeros, and then by more; copy it again",
                 f->base.name);
}

static ep_status read_filtered(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  filter *f = (filter *)source;
  while (f->out_at == f->out_size && !f->has_ended) {
    const size_t before = f->in_at;
    f->out_at = f->out_size = 0;
    if (!f->encoding && f->may_end) EP_TRY(skip_padding(f, error));
    if (f->in_at < f->in_size || !f->may_end) EP_TRY(f->convert(f, error));
    if (f->out_size || f->in_at != before) continue;
    uint64_t more;
    memmove(f->in, f->in + f->in_at, f->in_size -= f->in_at);
    f->in_at = 0;
    EP_TRY(f->under->read(f->under, f->in + f->in_size, BUFFER_BYTES - f->in_size, &more, error));
    f->in_size += more;
    if (more) continue;
    if (f->in_size || !f->may_end)
      return EP_FAIL(error, "%s is cut off: it ends in the middle of its data; copy it again, or let its writer finish",
                     source->name);
    f->has_ended = true;
    if (f->finish) EP_TRY(f->finish(f, error));
  }
  *got = ep_min(room, f->out_size - f->out_at);
  memcpy(to, f->out + f->out_at, *got);
  f->out_at += *got;
  return EP_OK;
}

static void release(filter *f) {
  (void)inflateEnd(&f->gzip);
  ZSTD_freeDCtx(f->zstd);
  if (f->encoding) (void)iconv_close(f->decoder);
  free(f);
}

static void close_filter(ep_source *source) {
  filter *f = (filter *)source;
  f->under->close(f->under);
  release(f);
}

static ep_status new_filter(ep_source *under, ep_status (*convert)(filter *, ep_error *), filter **f, ep_error *error) {
  ep_source *source;
  EP_TRY(ep_source_new((ep_source){read_filtered, close_filter, under->name}, sizeof **f, &source, error));
  *f = (filter *)source;
  (*f)->under = under;
  (*f)->convert = convert;
  (*f)->may_end = true;
  return EP_OK;
}

static ep_status stack_if(bool ready, filter *f, ep_source **source, ep_error *error) {
  if (ready)
    *source = &f->base;
  else
    release(f);
  return ready ? EP_OK : EP_FAIL(error, "out of host memory while opening %s; ask for more memory", (*source)->name);
}

static ep_status convert_gzip(filter *f, ep_error *error) {
  z_stream *z = &f->gzip;
  z->next_in = f->in + f->in_at;
  z->avail_in = (uInt)(f->in_size - f->in_at);
  z->next_out = f->out;
  z->avail_out = BUFFER_BYTES;
  int result = inflate(z, Z_NO_FLUSH);
  f->in_at = f->in_size - z->avail_in;
  f->out_size = BUFFER_BYTES - z->avail_out;
  f->may_end = result == Z_STREAM_END;
  if (f->may_end) result = inflateReset(z); // another member may follow
  if (result == Z_OK || result == Z_BUF_ERROR) return EP_OK;
  return EP_FAIL(error, "%s is a damaged gzip file (%s); copy it again", f->base.name,
                 z->msg ? z->msg : zError(result));
}

ep_status ep_stack_gzip(ep_source **source, ep_error *error) {
  filter *f;
  EP_TRY(new_filter(*source, convert_gzip, &f, error));
  return stack_if(inflateInit2(&f->gzip, 16 + MAX_WBITS) == Z_OK, f, source, error);
}

static ep_status convert_zstd(filter *f, ep_error *error) {
  ZSTD_inBuffer in = {f->in, f->in_size, f->in_at};
  ZSTD_outBuffer out = {f->out, BUFFER_BYTES, 0};
  const size_t result = ZSTD_decompressStream(f->zstd, &out, &in);
  if (ZSTD_isError(result))
    return EP_FAIL(error, "%s is a damaged zstd file (%s); copy it again", f->base.name, ZSTD_getErrorName(result));
  f->in_at = in.pos;
  f->out_size = out.pos;
  f->may_end = result == 0;
  return EP_OK;
}

ep_status ep_stack_zstd(ep_source **source, ep_error *error) {
  filter *f;
  EP_TRY(new_filter(*source, convert_zstd, &f, error));
  f->zstd = ZSTD_createDCtx();
  // Files made with `zstd --long` need the largest window.
  return stack_if(f->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(f->zstd, ZSTD_d_windowLogMax, 31)), f, source, error);
}

static ep_status convert_encoding(filter *f, ep_error *error) {
  char *in = (char *)f->in + f->in_at, *out = (char *)f->out;
  size_t in_left = f->in_size - f->in_at, out_left = BUFFER_BYTES;
  const bool invalid = iconv(f->decoder, &in, &in_left, &out, &out_left) == (size_t)-1 && errno == EILSEQ;
  f->in_at = f->in_size - in_left;
  f->out_size = BUFFER_BYTES - out_left;
  for (size_t k = 0; k < f->out_size; k++) f->lines += f->out[k] == '\n';
  if (invalid)
    return EP_FAIL(error, "%s, line %llu: the text is not %s; check --encoding", f->base.name, f->lines + 1ULL,
                   f->encoding);
  return EP_OK;
}

// Some encodings hold a letter back, in case an accent follows.
static ep_status finish_encoding(filter *f, ep_error *error) {
  char *out = (char *)f->out;
  size_t out_left = BUFFER_BYTES;
  if (iconv(f->decoder, NULL, NULL, &out, &out_left) == (size_t)-1)
    return EP_FAIL(error, "%s, at its end: the text is not %s; check --encoding", f->base.name, f->encoding);
  f->out_size = BUFFER_BYTES - out_left;
  return EP_OK;
}

ep_status ep_stack_decoder(ep_source **source, const char *encoding, ep_error *error) {
  filter *f;
  EP_TRY(new_filter(*source, convert_encoding, &f, error));
  f->decoder = iconv_open("UTF-8", encoding);
  if ((intptr_t)f->decoder == -1) {
    release(f);
    return EP_MISUSE(error, "--encoding %s is not known; `iconv -l` lists the names", encoding);
  }
  f->encoding = encoding;
  f->finish = finish_encoding;
  *source = &f->base;
  return EP_OK;
}
