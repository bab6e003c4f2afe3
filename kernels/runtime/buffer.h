// Allocations that their owner frees.
#pragma once

#include "kernels/runtime/arena.h"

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
void ep_buffer_free(ep_device *device, ep_buffer *buffer);
