#include "io/system/bytes.h"

#include <stdlib.h>

#include "kernels/runtime/portable.h"

enum { PADDING = 16 };

void *ep_extend_bytes(ep_bytes *b, uint64_t more) {
  if (!b->has_failed && b->size + more + PADDING > b->room) {
    const uint64_t room = ep_max(b->size + more + PADDING, b->room + b->room / 2);
    uint8_t *data = realloc(b->data, room);
    *b = data ? (ep_bytes){data, b->size, room, false} : (ep_bytes){b->data, b->size, b->room, true};
  }
  if (b->has_failed) return NULL;
  b->size += more;
  memset(b->data + b->size, 0, PADDING);
  return b->data + b->size - more;
}

void *ep_resize_bytes(ep_bytes *bytes, uint64_t size) {
  bytes->size = 0;
  return ep_extend_bytes(bytes, size);
}

void ep_append_bytes(ep_bytes *bytes, const void *from, uint64_t size) {
  void *to = ep_extend_bytes(bytes, size);
  if (to && size) memcpy(to, from, size);
}

ep_status ep_check_bytes(const ep_bytes *bytes, ep_error *error) {
  return bytes->has_failed ? EP_OUT_OF_HOST_MEMORY(error) : EP_OK;
}

void ep_free_bytes(ep_bytes *bytes) {
  free(bytes->data);
  *bytes = (ep_bytes){0};
}

ep_status ep_reserve_members(ep_bytes *array, uint64_t count, ep_error *error) {
  while (array->size < count * sizeof(ep_bytes) && !array->has_failed)
    ep_append_bytes(array, &(ep_bytes){0}, sizeof(ep_bytes));
  return ep_check_bytes(array, error);
}

void ep_free_with_members(ep_bytes *array) {
  for (uint64_t k = 0; k < array->size / sizeof(ep_bytes); k++) ep_free_bytes((ep_bytes *)array->data + k);
  ep_free_bytes(array);
}
