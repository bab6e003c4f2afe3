// Stack-like memory. Rewinding keeps the blocks, so a job in its steady state allocates nothing.
#pragma once

#include <stdbool.h>

#include "kernels/runtime/error.h"

typedef enum { EP_HOST_MEMORY, EP_PINNED_MEMORY, EP_DEVICE_MEMORY } ep_memory;

typedef struct ep_device ep_device;
typedef struct ep_block ep_block;

typedef struct {
  ep_block *block;
  uint64_t used;
} ep_arena_mark;

typedef struct {
  ep_device *device;
  ep_memory memory;
  bool exact; // a block for each request, so that sanitizers see overruns
  ep_block *first;
  ep_arena_mark top;
  uint64_t bytes;
} ep_arena;

// `pointer` is the address of a pointer of any type. It is never set to NULL, even for 0 bytes.
ep_status ep_arena_take(ep_arena *arena, void *pointer, uint64_t bytes);
void ep_arena_rewind(ep_arena *arena, ep_arena_mark mark);
// Gives back the blocks that are not in use.
void ep_arena_trim(ep_arena *arena);
void ep_arena_free(ep_arena *arena);
