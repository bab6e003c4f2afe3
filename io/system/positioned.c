#include "io/system/positioned.h"

#include <errno.h>

static int64_t move_spans(int descriptor, struct iovec *spans, int count, uint64_t offset, bool writes) {
  for (uint64_t total = 0, moved = 0;; total += moved) {
    for (; count && moved >= spans->iov_len; count--) moved -= spans++->iov_len;
    if (count == 0) return (int64_t)total;
    *spans = (struct iovec){(uint8_t *)spans->iov_base + moved, spans->iov_len - moved};
    const ssize_t result = (writes ? pwritev : preadv)(descriptor, spans, count, (off_t)(offset + total));
    if (result < 0 && errno != EINTR) return -1;
    if (result == 0 && !writes) return (int64_t)total;
    moved = result < 0 ? 0 : (uint64_t)result;
  }
}

int64_t ep_read_spans(int descriptor, struct iovec *spans, int count, uint64_t offset) {
  return move_spans(descriptor, spans, count, offset, false);
}

bool ep_write_spans(int descriptor, struct iovec *spans, int count, uint64_t offset) {
  return move_spans(descriptor, spans, count, offset, true) >= 0;
}
