// Bytes on the host that grow. Unlike an ep_buffer they need no device, so any thread can keep some.
#pragma once

#include <stdbool.h>

#include "kernels/runtime/error.h"

// All zero is empty. Once memory has run out it takes nothing more, so a writer need only check at its end.
typedef struct {
  uint8_t *data;
  uint64_t size, room;
  bool has_failed;
} ep_bytes;

// Makes it longer by `more` bytes, after which a word can still be read or written. Returns them, or NULL.
void *ep_extend_bytes(ep_bytes *bytes, uint64_t more);
// The same, after emptying it.
void *ep_resize_bytes(ep_bytes *bytes, uint64_t size);
void ep_append_bytes(ep_bytes *bytes, const void *from, uint64_t size);
ep_status ep_check_bytes(const ep_bytes *bytes, ep_error *error);
void ep_free_bytes(ep_bytes *bytes);

// For bytes that hold an array of ep_bytes. It never shrinks, so the members keep their memory; new ones are empty.
ep_status ep_reserve_members(ep_bytes *array, uint64_t count, ep_error *error);
void ep_free_with_members(ep_bytes *array);
