// Text in another encoding as UTF-8.
#include <errno.h>
#include <iconv.h>

#include "io/input/stream/filter.h"
#include "kernels/runtime/portable.h"

// A reader may have room for only a part of a character, so they pass through `out`.
typedef struct {
  ep_filter_source filter;
  iconv_t decoder;
  const char *encoding; // NULL until the decoder is open
  char out[1 << 18];
  uint64_t out_at, out_size, lines;
} decoder;

static ep_status decode_more(decoder *d, ep_error *error) {
  ep_filter_source *f = &d->filter;
  char *in = (char *)f->in.data + f->at, *out = d->out;
  size_t in_left = ep_unused_bytes(f), out_left = sizeof d->out;
  // Some encodings hold a letter back, in case an accent follows.
  const bool is_over = !in_left && f->is_drained,
             invalid = iconv(d->decoder, is_over ? NULL : &in, &in_left, &out, &out_left) == (size_t)-1 &&
                       (is_over || errno == EILSEQ);
  f->at = f->in.size - in_left;
  d->out_at = 0;
  d->out_size = sizeof d->out - out_left;
  for (size_t k = 0; k < d->out_size; k++) d->lines += d->out[k] == '\n';
  if (!invalid) return EP_OK;
  if (is_over) return EP_FAIL(error, "%s, at its end: the text is not %s; check --encoding", f->base.name, d->encoding);
  return EP_FAIL(error, "%s, line %llu: the text is not %s; check --encoding", f->base.name, d->lines + 1ULL,
                 d->encoding);
}

static ep_status convert(ep_filter_source *filter, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  decoder *d = (decoder *)filter;
  if (d->out_at == d->out_size) EP_TRY(decode_more(d, error));
  *got = ep_min(room, d->out_size - d->out_at);
  memcpy(to, d->out + d->out_at, *got);
  d->out_at += *got;
  return EP_OK;
}

static void release(ep_filter_source *filter) {
  if (((decoder *)filter)->encoding) (void)iconv_close(((decoder *)filter)->decoder);
}

ep_status ep_stack_decoder(ep_source **source, const char *encoding, ep_error *error) {
  EP_TRY(ep_stack_filter(source, sizeof(decoder), convert, release, error));
  decoder *d = (decoder *)*source;
  d->decoder = iconv_open("UTF-8", encoding);
  if ((intptr_t)d->decoder == -1)
    return EP_MISUSE(error, "--encoding %s is not known; `iconv -l` lists the names", encoding);
  d->encoding = encoding;
  return EP_OK;
}
