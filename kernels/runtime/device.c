#include "kernels/runtime/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

static ep_status open_cuda(ep_device *device, int ordinal) {
#ifdef EP_WITH_CUDA
  device->backend = &ep_cuda_backend;
  return device->backend->open(device, ordinal);
#else
  (void)ordinal;
  device->is_absent = true;
  return EP_FAIL(device->error, "this build has no CUDA back end");
#endif
}

ep_status ep_device_open(ep_device *device, ep_backend_choice choice, int ordinal, ep_error *error) {
#ifdef __SANITIZE_ADDRESS__
  const bool exact = true;
#else
  const bool exact = ep_tunable("EDGEPACK_EXACT_SCRATCH", 0);
#endif
  *device = (ep_device){.error = error,
                        .hash_mask = ep_low_bits(ep_tunable("EDGEPACK_HASH_BITS", 64)),
                        .failing_allocation = ep_tunable("EDGEPACK_FAIL_ALLOCATION", 0),
                        .most_bytes = ep_tunable("EDGEPACK_MEMORY_BYTES", UINT64_MAX),
                        .shuffling = ep_tunable("EDGEPACK_SHUFFLE", 0),
                        .most_items = ep_tunable("EDGEPACK_SCAN_ITEMS", 1 << 30),
                        .scratch = {.device = device, .memory = EP_DEVICE_MEMORY, .exact = exact},
                        .host_scratch = {.device = device, .exact = exact},
                        .lasting = {.device = device, .exact = exact}};
  if (choice != EP_BACKEND_CPU && open_cuda(device, ordinal) == EP_OK) return EP_OK;
  const ep_error reason = *error;
  device->backend = &ep_cpu_backend;
  if (choice == EP_BACKEND_CUDA)
    return EP_FAIL(error, "cannot use --backend cuda: %s; run where there is a GPU, or use --backend cpu",
                   reason.message);
  if (choice == EP_BACKEND_AUTO && !device->is_absent)
    return EP_FAIL(error, "%s; check the GPU with nvidia-smi, or pass --backend cpu to do without it", reason.message);
  EP_TRY(device->backend->open(device, ordinal));
  if (choice == EP_BACKEND_AUTO) snprintf(device->description, sizeof device->description, "%.300s", reason.message);
  return EP_OK;
}

ep_status ep_device_open_beside(const ep_device *device, ep_device *side, ep_error *error) {
  *side = *device;
  side->error = error;
  side->stream = side->upload_ring = NULL;
  side->crew = NULL;
  side->held_bytes = side->peak_bytes = side->allocations = side->failing_allocation = 0;
  side->lasting = side->host_scratch = side->scratch = (ep_arena){.device = side, .exact = device->scratch.exact};
  side->scratch.memory = EP_DEVICE_MEMORY;
  EP_TRY(side->backend->adopt(side));
  return side->backend->add_stream(side);
}

void ep_device_close(ep_device *device) {
  if (!device->backend) return;
  ep_arena_free(&device->scratch);
  ep_arena_free(&device->host_scratch);
  device->backend->close(device);
  ep_arena_free(&device->lasting);
  device->backend = NULL;
}

// Takes from an arena, and gives the address both to the caller's typed pointer and as `memory`.
static ep_status take(ep_arena *arena, void *pointer, uint64_t bytes, void **memory) {
  EP_TRY(ep_arena_take(arena, memory, bytes));
  memcpy(pointer, memory, sizeof *memory);
  return EP_OK;
}

ep_status ep_lasting_zeros(ep_device *device, void *pointer, uint64_t bytes) {
  void *memory;
  EP_TRY(take(&device->lasting, pointer, bytes, &memory));
  memset(memory, 0, bytes);
  return EP_OK;
}

ep_status ep_lasting_text(ep_device *device, const char **text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *room;
  EP_TRY(EP_LASTING(device, room, size));
  va_start(arguments, format);
  vsnprintf(room, size, format, arguments);
  va_end(arguments);
  *text = room;
  return EP_OK;
}

ep_scratch_mark ep_mark_scratch(const ep_device *device) {
  return (ep_scratch_mark){device->scratch.top, device->host_scratch.top};
}

void ep_rewind_scratch(ep_device *device, ep_scratch_mark mark) {
  ep_arena_rewind(&device->scratch, mark.device);
  ep_arena_rewind(&device->host_scratch, mark.host);
}

ep_status ep_copy(ep_device *device, void *to, const void *from, uint64_t bytes) {
  return bytes ? device->backend->copy(device, to, from, bytes) : EP_OK;
}

ep_status ep_fill(ep_device *device, void *to, uint8_t byte, uint64_t bytes) {
  return bytes ? device->backend->fill(device, to, byte, bytes) : EP_OK;
}

ep_status ep_wait(ep_device *device) {
  return device->backend->wait(device);
}

ep_status ep_fetch(ep_device *device, void *host, const void *from, uint64_t bytes) {
  return bytes ? device->backend->fetch(device, host, from, bytes) : ep_wait(device);
}

ep_status ep_upload(ep_device *device, void *pointer, const void *host, uint64_t bytes) {
  void *memory;
  EP_TRY(take(&device->scratch, pointer, bytes, &memory));
  return ep_copy(device, memory, host, bytes);
}

ep_status ep_download(ep_device *device, void *pointer, const void *from, uint64_t bytes) {
  void *memory;
  EP_TRY(take(&device->host_scratch, pointer, bytes, &memory));
  return ep_fetch(device, memory, from, bytes);
}

ep_status ep_filled(ep_device *device, void *pointer, uint8_t byte, uint64_t bytes) {
  void *memory;
  EP_TRY(take(&device->scratch, pointer, bytes, &memory));
  return ep_fill(device, memory, byte, bytes);
}
