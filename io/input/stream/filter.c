#include "io/input/stream/filter.h"

#include <stdlib.h>

#include "kernels/runtime/portable.h"

enum { READ_BYTES = 1 << 18 };

ep_status ep_top_up_filter(ep_filter_source *f, uint64_t bytes, ep_error *error) {
  const uint64_t unused = ep_unused_bytes(f);
  if (unused >= bytes || f->is_drained) return EP_OK;
  if (unused) memmove(f->in.data, f->in.data + f->at, unused);
  f->at = 0;
  const uint64_t room = ep_max(bytes, unused + READ_BYTES);
  if (!ep_resize_bytes(&f->in, room)) return EP_OUT_OF_HOST_MEMORY(error);
  for (f->in.size = unused; f->in.size < bytes && !f->is_drained;) {
    uint64_t got;
    EP_TRY(f->under->read(f->under, f->in.data + f->in.size, room - f->in.size, &got, error));
    f->in.size += got;
    f->is_drained = got == 0;
  }
  return EP_OK;
}

static ep_status read_filtered(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_filter_source *f = (ep_filter_source *)source;
  EP_TRY(ep_top_up_filter(f, !f->in.data, error));
  for (*got = 0;;) {
    const uint64_t unused = ep_unused_bytes(f);
    const bool was_drained = f->is_drained, might_end = f->may_end;
    EP_TRY(f->convert(f, to, room, got, error));
    if (*got) return EP_OK;
    if (unused != ep_unused_bytes(f) || was_drained != f->is_drained || might_end != f->may_end) continue;
    if (f->is_drained) break;
    EP_TRY(ep_top_up_filter(f, unused + 1, error));
  }
  if (!ep_unused_bytes(f) && f->may_end) return EP_OK;
  return EP_FAIL(error, "%s is cut off: it ends in the middle of its data; copy it again, or let its writer finish",
                 source->name);
}

static void close_filter(ep_source *source) {
  ep_filter_source *f = (ep_filter_source *)source;
  f->under->close(f->under);
  f->release(f);
  ep_free_bytes(&f->in);
  free(f);
}

ep_status ep_stack_filter(ep_source **source, uint64_t size,
                          ep_status (*convert)(ep_filter_source *, uint8_t *, uint64_t, uint64_t *, ep_error *),
                          void (*release)(ep_filter_source *), ep_error *error) {
  ep_source *made;
  EP_TRY(ep_source_new((ep_source){read_filtered, close_filter, (*source)->name}, size, &made, error));
  *(ep_filter_source *)made = (ep_filter_source){*made, *source, convert, release, .may_end = true};
  *source = made;
  return EP_OK;
}
