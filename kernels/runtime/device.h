// One rank's processor and memory.
//
// Work is ordered on one stream; only ep_fetch and ep_wait block. Pointers are to device memory unless a comment
// says host. A function that returns arrays leaves them in scratch memory, which lasts until a caller rewinds it.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/runtime/backend.h"

typedef enum { EP_BACKEND_AUTO, EP_BACKEND_CUDA, EP_BACKEND_CPU } ep_backend_choice;

struct ep_device {
  const ep_backend *backend;
  ep_error *error;
  char description[384];
  bool is_gpu;
  bool is_absent; // opening found no GPU at all, rather than one that fails
  int ordinal, visible;
  char address[16];                  // a GPU's, on the bus
  uint64_t identity;                 // the same for all who share the GPU
  uint32_t processors, shared_bytes; // a GPU's, and the most that a block can have
  bool chains_kernels;               // see chain.cuh
  void *stream, *upload_ring;
  struct ep_crew *crew; // of the CPU; NULL is one thread
  uint64_t free_bytes;  // when it was opened
  uint64_t hash_mask;   // tests weaken the hash of keys with it

  ep_arena scratch, host_scratch;
  ep_arena lasting; // host memory, until the device is closed
  uint64_t held_bytes, peak_bytes, allocations;
  uint64_t failing_allocation, most_bytes, shuffling, most_items; // for tests
};

// EP_BACKEND_AUTO takes the CPU only if there is no GPU, and the description then says so. The device must not move
// afterwards.
ep_status ep_device_open(ep_device *device, ep_backend_choice choice, int ordinal, ep_error *error);
// The same processor for another thread, with its own stream, scratch and count of memory. Close it even if this fails.
ep_status ep_device_open_beside(const ep_device *device, ep_device *side, ep_error *error);
void ep_device_close(ep_device *device);

// Each points `pointer` at room for `count` elements.
#define EP_SCRATCH(device, pointer, count) ep_arena_take(&(device)->scratch, &(pointer), (count) * sizeof *(pointer))
#define EP_HOST_SCRATCH(device, pointer, count)                                                                        \
  ep_arena_take(&(device)->host_scratch, &(pointer), (count) * sizeof *(pointer))
#define EP_LASTING(device, pointer, count) ep_lasting_zeros(device, &(pointer), (count) * sizeof *(pointer))
ep_status ep_lasting_zeros(ep_device *device, void *pointer, uint64_t bytes);
__attribute__((format(printf, 3, 4))) ep_status ep_lasting_text(ep_device *device, const char **text,
                                                                const char *format, ...);

typedef struct {
  ep_arena_mark device, host;
} ep_scratch_mark;

ep_scratch_mark ep_mark_scratch(const ep_device *device);
void ep_rewind_scratch(ep_device *device, ep_scratch_mark mark);

// Between any two kinds of memory. Other host memory may change at once, but pinned memory only after the next wait.
ep_status ep_copy(ep_device *device, void *to, const void *from, uint64_t bytes);
ep_status ep_fill(ep_device *device, void *to, uint8_t byte, uint64_t bytes);
ep_status ep_wait(ep_device *device);
ep_status ep_fetch(ep_device *device, void *host, const void *from, uint64_t bytes);

// Each points `pointer` at a new copy in scratch: on the device, on the host, and on the device filled with `byte`.
#define EP_UPLOAD(device, pointer, host, count) ep_upload(device, &(pointer), host, (count) * sizeof *(pointer))
#define EP_DOWNLOAD(device, pointer, from, count) ep_download(device, &(pointer), from, (count) * sizeof *(pointer))
#define EP_FILLED(device, pointer, byte, count) ep_filled(device, &(pointer), byte, (count) * sizeof *(pointer))
ep_status ep_upload(ep_device *device, void *pointer, const void *host, uint64_t bytes);
ep_status ep_download(ep_device *device, void *pointer, const void *from, uint64_t bytes);
ep_status ep_filled(ep_device *device, void *pointer, uint8_t byte, uint64_t bytes);

#ifdef __cplusplus
}
#endif
