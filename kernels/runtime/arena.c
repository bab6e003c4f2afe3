#include <stdlib.h>

#include "kernels/runtime/device.h"
#include "kernels/runtime/portable.h"

enum { ALIGNMENT = 256, SMALLEST_BLOCK = 1 << 20, MOST_SLACK = 1 << 30 };

struct ep_block {
  ep_block *next;
  ep_buffer buffer;
};

static void drop_block(ep_arena *arena, ep_block **link) {
  ep_block *block = *link;
  *link = block->next;
  arena->bytes -= block->buffer.bytes;
  ep_buffer_free(arena->device, &block->buffer);
  free(block);
}

static ep_status add_block(ep_arena *arena, ep_block **link, uint64_t bytes) {
  // The slack lets a slightly larger batch fit the same block.
  const uint64_t slack =
      ep_min(ep_max(bytes + bytes / 8, ep_max(SMALLEST_BLOCK, arena->bytes / 2)) - bytes, MOST_SLACK);
  ep_buffer buffer = {.memory = arena->memory};
  EP_TRY(ep_buffer_resize_loosely(arena->device, &buffer, bytes, arena->exact ? 0 : slack, 0));
  ep_block *block = malloc(sizeof *block);
  if (!block) {
    ep_buffer_free(arena->device, &buffer);
    return EP_OUT_OF_HOST_MEMORY(arena->device->error);
  }
  *block = (ep_block){.next = *link, .buffer = buffer};
  *link = block;
  arena->bytes += buffer.bytes;
  return EP_OK;
}

static ep_block **link_after_top(ep_arena *arena) {
  return arena->top.block ? &arena->top.block->next : &arena->first;
}

ep_status ep_arena_take(ep_arena *arena, void *pointer, uint64_t bytes) {
  uint64_t start = ep_ceil_div(arena->top.used, ALIGNMENT) * ALIGNMENT;
  if (arena->exact || !arena->top.block || start + bytes > arena->top.block->buffer.bytes) {
    ep_block **link = link_after_top(arena);
    while (*link && (*link)->buffer.bytes < bytes) drop_block(arena, link);
    if (!*link) EP_TRY(add_block(arena, link, bytes));
    arena->top.block = *link;
    start = 0;
  }
  arena->top.used = start + bytes;
  const uint8_t *memory = (uint8_t *)arena->top.block->buffer.data + start;
  memcpy(pointer, &memory, sizeof memory);
  return EP_OK;
}

void ep_arena_trim(ep_arena *arena) {
  ep_block **link = link_after_top(arena);
  while (*link) drop_block(arena, link);
}

void ep_arena_rewind(ep_arena *arena, ep_arena_mark mark) {
  arena->top = mark;
  if (arena->exact) ep_arena_trim(arena);
}

void ep_arena_free(ep_arena *arena) {
  arena->top = (ep_arena_mark){0};
  ep_arena_trim(arena);
}
