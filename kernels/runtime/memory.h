// The two ways to hold memory: an arena, which is rewound, and a buffer, which its owner frees.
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

// Rewinding keeps the blocks, so a job in its steady state allocates nothing.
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

// All zero is an empty host buffer; see EP_DEVICE_BUFFER.
typedef struct {
  void *data;
  uint64_t bytes;
  uint64_t most_stretched; // how far it can grow without a copy; 0 for a plain allocation
  ep_memory memory;
} ep_buffer;

#define EP_DEVICE_BUFFER ((ep_buffer){.memory = EP_DEVICE_MEMORY})

// Resizing drops the contents.
ep_status ep_buffer_resize(ep_device *device, ep_buffer *buffer, uint64_t bytes);
// Reserving keeps the first `kept` bytes. It only grows, and leaves room to grow further.
ep_status ep_buffer_reserve(ep_device *device, ep_buffer *buffer, uint64_t bytes, uint64_t kept);
// Takes `bytes`, and `slack` more if memory allows, and keeps the first `kept`.
ep_status ep_buffer_resize_loosely(ep_device *device, ep_buffer *buffer, uint64_t bytes, uint64_t slack, uint64_t kept);
// Puts `bytes` more after the first `kept`.
ep_status ep_buffer_append(ep_device *device, ep_buffer *buffer, uint64_t kept, const void *from, uint64_t bytes);
void ep_buffer_free(ep_device *device, ep_buffer *buffer);
