#include "io/input/parquet/uploads.h"

#include "kernels/runtime/portable.h"

// Windows that stay half empty must waste only a part of the buffer.
enum { WORD = sizeof(uint64_t), WINDOWS_PER_THREAD = 8 };

void ep_start_uploads(ep_uploads *u, const ep_device *device, const ep_buffer *buffer, uint64_t spare, uint8_t *staging,
                      int threads) {
  const uint64_t room = buffer->bytes - spare, share = room / WINDOWS_PER_THREAD / (uint64_t)threads / WORD * WORD;
  *u = (ep_uploads){
      device, buffer->data, staging, room, device->is_gpu ? ep_min(share, EP_UPLOAD_WINDOW_BYTES) : 0, .used = WORD};
}

static uint8_t *staging_of(const ep_uploads *u, int thread) {
  return u->staging + (uint64_t)thread * EP_UPLOAD_WINDOW_BYTES;
}

static ep_status send(const ep_uploads *u, uint64_t offset, const void *from, uint64_t size, ep_error *error) {
  return size && offset + size <= u->room
             ? u->device->backend->copy_aside(u->device, u->bytes + offset, from, size, error)
             : EP_OK;
}

static ep_status flush(ep_uploads *u, int thread, ep_error *error) {
  const struct ep_upload_window window = u->windows[thread];
  u->windows[thread] = (struct ep_upload_window){0};
  return window.filled ? send(u, window.start, staging_of(u, thread), window.filled, error) : EP_OK;
}

ep_status ep_put_upload(ep_uploads *u, int thread, const void *data, uint64_t size, uint64_t *offset, ep_error *error) {
  struct ep_upload_window *window = &u->windows[thread];
  const uint64_t padded = ep_ceil_div(size, WORD) * WORD + WORD;
  const bool is_small = padded <= u->window_bytes / 4;
  if (!is_small || window->filled + padded > u->window_bytes) EP_TRY(flush(u, thread, error));
  if (is_small) {
    if (!window->start) window->start = atomic_fetch_add(&u->used, u->window_bytes);
    *offset = window->start + window->filled;
    if (size) memcpy(staging_of(u, thread) + window->filled, data, size);
    window->filled += padded;
    return EP_OK;
  }
  *offset = atomic_fetch_add(&u->used, padded);
  if (!u->device->is_gpu) return send(u, *offset, data, size, error);
  for (uint64_t at = 0, piece; (piece = ep_min(size - at, EP_UPLOAD_WINDOW_BYTES)); at += piece)
    EP_TRY(send(u, *offset + at, memcpy(staging_of(u, thread), (const uint8_t *)data + at, piece), piece, error));
  return EP_OK;
}

ep_status ep_finish_uploads(ep_uploads *u, ep_error *error) {
  for (int thread = 0; thread < EP_MOST_THREADS; thread++) EP_TRY(flush(u, thread, error));
  return EP_OK;
}
