// What a back end provides. Everything else in kernels/ is written once, on top of this table.
#pragma once

#include <stddef.h>

#include "kernels/runtime/memory.h"

typedef struct {
  uint8_t bytes[64];
} ep_memory_handle;

typedef struct {
  const char *name;
  // `ordinal` is taken modulo the visible devices. May run on another thread than the calls that follow.
  ep_status (*open)(ep_device *device, int ordinal);
  // Gives a copy of an open device a stream of its own. Close it even if this fails.
  ep_status (*add_stream)(ep_device *device);
  // Makes the device current on the calling thread.
  ep_status (*adopt)(ep_device *device);
  void (*close)(ep_device *device);
  // Sets *data to NULL if the memory is exhausted.
  ep_status (*allocate)(ep_device *device, ep_memory memory, uint64_t bytes, void **data);
  // Grows device memory without a copy, though it may move, or starts such memory in an empty buffer. If it can't, the
  // buffer stays as it is.
  ep_status (*stretch)(ep_device *device, ep_buffer *buffer, uint64_t bytes);
  void (*release)(ep_device *device, const ep_buffer *buffer);
  // On a GPU, for the other processes of the node to read a plain allocation. Unmapping waits for the device.
  ep_status (*share)(ep_device *device, void *data, ep_memory_handle *handle);
  ep_status (*map)(ep_device *device, const ep_memory_handle *handle, void **data);
  void (*unmap)(ep_device *device, void *data);

  // These run in order, perhaps after they return.
  ep_status (*copy)(ep_device *device, void *to, const void *from, uint64_t bytes);
  ep_status (*fill)(ep_device *device, void *to, uint8_t byte, uint64_t bytes);
  ep_status (*run_step)(ep_device *device, int step, uint64_t count, const void *arguments);
  // In place, exclusive.
  ep_status (*prefix_sum)(ep_device *device, uint64_t *values, uint64_t count);
  // In place, exclusive, with ep_compose_transitions.
  ep_status (*prefix_transitions)(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states);
  // In place, inclusive, with ep_run_on, on an array of ep_running_max.
  ep_status (*running_max)(ep_device *device, void *elements, uint64_t count);
  // The positions of the flags that are set, ascending, and how many they are, both in device memory.
  ep_status (*select)(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions, uint64_t *found);
  // As ep_sort.
  ep_status (*sort)(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                    uint64_t *sorted, uint32_t *order);
  // Takes an ep_codec_args whose chunks are BP or VByte blocks, and checks their checksums.
  ep_status (*decode_blocks)(ep_device *device, const void *arguments);
  ep_status (*wait)(ep_device *device);
  // A copy of some bytes to the host, and a wait.
  ep_status (*fetch)(ep_device *device, void *host, const void *from, uint64_t bytes);
  // Waits only until a step has raised this flag in pinned memory, with ep_raise_flag.
  ep_status (*await_flag)(ep_device *device, const uint64_t *flag);

  // A finished copy, beside the ordered work and from any thread.
  ep_status (*copy_aside)(const ep_device *device, void *to, const void *from, uint64_t bytes, ep_error *error);
  // Opens a named range for a profiler, or with NULL closes the last.
  void (*trace)(const char *name);

  const struct ep_baselines *baselines; // may be NULL
} ep_backend;

// A back end's own code for a step, which gives the same results as the step's items would. A list ends with a NULL
// `run`.
typedef struct {
  const int *step; // its number
  ep_status (*run)(ep_device *device, uint64_t count, const void *arguments);
} ep_tuned_step;

static inline const ep_tuned_step *ep_find_tuned_step(const ep_tuned_step *const *lists, int step) {
  for (; *lists; lists++)
    for (const ep_tuned_step *tuned = *lists; tuned->run; tuned++)
      if (*tuned->step == step) return tuned;
  return NULL;
}

extern const ep_backend ep_cpu_backend;
extern const ep_backend ep_cuda_backend;
