#include "kernels/runtime/device.h"
#include "kernels/runtime/portable.h"

// Device memory comes in pages of 2 MiB, which would waste much of a smaller buffer.
enum { LEAST_STRETCHED = 8 << 20 };

static const ep_backend *source_of(const ep_device *device, const ep_buffer *buffer) {
  return buffer->memory == EP_HOST_MEMORY ? &ep_cpu_backend : device->backend;
}

// The buffer is empty, or stretches. It stays as it is if memory is short.
static ep_status try_to_allocate(ep_device *device, ep_buffer *buffer, uint64_t bytes, bool stretches) {
  bytes = ep_ceil_div(ep_max(bytes, 1), 8) * 8;
  if (device->allocations == device->failing_allocation ||
      (buffer->memory == EP_DEVICE_MEMORY && device->held_bytes - buffer->bytes + bytes > device->most_bytes))
    return EP_OK;
  if (stretches) EP_TRY(device->backend->stretch(device, buffer, bytes));
  if (buffer->data) return EP_OK;
  EP_TRY(source_of(device, buffer)->allocate(device, buffer->memory, bytes, &buffer->data));
  buffer->bytes = buffer->data ? bytes : 0;
  return EP_OK;
}

// Before it gives up, it does without the slack and without the scratch that isn't in use.
static ep_status allocate(ep_device *device, ep_buffer *buffer, uint64_t bytes, uint64_t slack, bool stretches) {
  const bool on_device = buffer->memory == EP_DEVICE_MEMORY;
  const uint64_t had = buffer->bytes;
  device->allocations++;
  EP_TRY(try_to_allocate(device, buffer, bytes + slack, stretches));
  if (buffer->bytes == had) {
    ep_arena_trim(&device->scratch);
    EP_TRY(try_to_allocate(device, buffer, bytes, stretches));
  }
  if (buffer->bytes == had) {
    ep_describe(
        device->error,
        "out of %s memory: %.1f MiB more were needed, with %.1f MiB in use; use more ranks, or a smaller --batch",
        on_device && device->is_gpu ? "GPU" : "host", (double)(bytes - had) / (1 << 20),
        (double)device->held_bytes / (1 << 20));
    if (on_device) device->error->wanted_bytes = device->held_bytes + bytes - had;
    return EP_FAILED;
  }
  if (on_device) device->held_bytes += buffer->bytes - had;
  device->peak_bytes = ep_max(device->peak_bytes, device->held_bytes);
  return EP_OK;
}

// A large buffer that grows is copied once, into memory that stretches.
static bool should_stretch(const ep_device *device, const ep_buffer *buffer, uint64_t bytes, uint64_t kept) {
  return kept && bytes > buffer->bytes && bytes >= LEAST_STRETCHED && buffer->memory == EP_DEVICE_MEMORY &&
         !device->scratch.exact;
}

ep_status ep_buffer_resize_loosely(ep_device *device, ep_buffer *buffer, uint64_t bytes, uint64_t slack,
                                   uint64_t kept) {
  const bool stretches = should_stretch(device, buffer, bytes, kept);
  if (stretches && bytes + slack <= buffer->most_stretched) return allocate(device, buffer, bytes, slack, true);
  if (kept == 0) ep_buffer_free(device, buffer);
  ep_buffer resized = {.memory = buffer->memory};
  EP_TRY(allocate(device, &resized, bytes, slack, stretches));
  ep_status status = ep_copy(device, resized.data, buffer->data, kept);
  if (status == EP_OK && kept) status = ep_wait(device);
  ep_buffer_free(device, buffer);
  *buffer = resized;
  return status;
}

ep_status ep_buffer_resize(ep_device *device, ep_buffer *buffer, uint64_t bytes) {
  return ep_buffer_resize_loosely(device, buffer, bytes, 0, 0);
}

ep_status ep_buffer_reserve(ep_device *device, ep_buffer *buffer, uint64_t bytes, uint64_t kept) {
  if (buffer->data && bytes <= buffer->bytes) return EP_OK;
  // Stretching copies nothing, so it can afford small steps.
  const uint64_t step = should_stretch(device, buffer, bytes, kept) ? buffer->bytes / 16 : buffer->bytes / 2;
  return ep_buffer_resize_loosely(device, buffer, bytes, ep_max(bytes, buffer->bytes + step) - bytes, kept);
}

void ep_buffer_free(ep_device *device, ep_buffer *buffer) {
  if (!buffer->data) return;
  source_of(device, buffer)->release(device, buffer);
  if (buffer->memory == EP_DEVICE_MEMORY) device->held_bytes -= buffer->bytes;
  *buffer = (ep_buffer){.memory = buffer->memory};
}

ep_status ep_buffer_append(ep_device *device, ep_buffer *buffer, uint64_t kept, const void *from, uint64_t bytes) {
  if (bytes == 0) return EP_OK;
  EP_TRY(ep_buffer_reserve(device, buffer, kept + bytes, kept));
  return ep_copy(device, (uint8_t *)buffer->data + kept, from, bytes);
}
