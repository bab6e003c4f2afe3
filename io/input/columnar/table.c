#include "io/input/columnar/table.h"

ep_status ep_read_rendered(ep_source *source, uint8_t *to, uint64_t room, uint64_t *got, ep_error *error) {
  ep_rendered *rendered = (ep_rendered *)source;
  ep_draft *draft = &rendered->draft;
  if (rendered->at == draft->size) {
    ep_draft_discard(draft);
    rendered->at = 0;
    EP_TRY(ep_draft_open(draft, error));
    EP_TRY(rendered->render(rendered, draft->out, error));
    if (fflush(draft->out) != 0 || ferror(draft->out))
      return EP_FAIL(error, "out of host memory while reading %s; ask for more memory", source->name);
  }
  *got = ep_min(room, draft->size - rendered->at);
  memcpy(to, draft->text + rendered->at, *got);
  rendered->at += *got;
  return EP_OK;
}
