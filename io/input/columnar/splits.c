#include "io/input/columnar/table.h"

ep_status ep_read_rendered(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_rendered *rendered = (ep_rendered *)source;
  ep_memstream *stream = &rendered->stream;
  if (rendered->at == stream->size) {
    ep_memstream_discard(stream);
    rendered->at = 0;
    EP_TRY(ep_memstream_open(stream, error));
    EP_TRY(rendered->render(rendered, stream->out, error));
    if (fflush(stream->out) != 0 || ferror(stream->out))
      return EP_FAIL(error, "out of host memory while reading %s; ask for more memory", source->name);
  }
  *got = ep_min(room, stream->size - rendered->at);
  memcpy(to, stream->text + rendered->at, *got);
  rendered->at += *got;
  return EP_OK;
}
