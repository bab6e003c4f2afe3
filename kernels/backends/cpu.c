// The CPU back end: one thread a rank, with host memory as the device's.
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernels/parse/quoting.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/device.h"
#include "kernels/runtime/tunable.h"
#include "kernels/values/times.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static ep_status open_cpu(ep_device *device, int ordinal) {
  (void)ordinal;
  device->visible = 1;
  const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  device->free_bytes = ep_min(physical, ep_tunable("SLURM_MEM_PER_NODE", UINT32_MAX) << 20);
  return EP_OK;
}

static ep_status do_nothing(ep_device *device) {
  (void)device;
  return EP_OK;
}

static void close_cpu(ep_device *device) {
  (void)device;
}

static ep_status allocate(ep_device *device, ep_memory memory, uint64_t bytes, void **data) {
  (void)device;
  // Huge pages spare the TLB on random access. The advice may be declined.
  const bool huge = memory == EP_DEVICE_MEMORY && bytes >= 2 * (uint64_t)HUGE_PAGE;
  if (posix_memalign(data, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
    *data = NULL;
  else if (huge)
    (void)madvise(*data, bytes, MADV_HUGEPAGE);
  return EP_OK;
}

// It fails only for a range that is empty or isn't one.
static void unmap(void *data, uint64_t bytes) {
  (void)munmap(data, bytes);
}

// Addresses that start at a huge page, or MAP_FAILED. Elsewhere, moving memory would split its huge pages.
static void *map_aligned(uint64_t bytes) {
  uint8_t *range = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return range;
  const uint64_t skipped = HUGE_PAGE - (uintptr_t)range % HUGE_PAGE;
  unmap(range, skipped);
  unmap(range + skipped + bytes, HUGE_PAGE - skipped);
  return range + skipped;
}

static ep_status stretch(ep_device *device, ep_buffer *buffer, uint64_t bytes) {
  (void)device;
  bytes = ep_ceil_div(bytes, HUGE_PAGE) * HUGE_PAGE;
  void *data = map_aligned(bytes);
  if (data == MAP_FAILED) return EP_OK;
  // UCX, which MPIs load, replaces mremap with a function that drops the new address. MPI never sees this memory.
  if (buffer->data &&
      syscall(SYS_mremap, buffer->data, buffer->bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, data) == -1) {
    unmap(data, bytes);
    return EP_OK;
  }
  (void)madvise(data, bytes, MADV_HUGEPAGE);
  *buffer = (ep_buffer){data, bytes, UINT64_MAX, buffer->memory};
  return EP_OK;
}

static void release(ep_device *device, const ep_buffer *buffer) {
  (void)device;
  if (buffer->most_stretched)
    unmap(buffer->data, buffer->bytes);
  else
    free(buffer->data);
}

static ep_status copy_aside(const ep_device *device, void *to, const void *from, uint64_t bytes, ep_error *error) {
  (void)device, (void)error;
  memcpy(to, from, bytes);
  return EP_OK;
}

static ep_status copy(ep_device *device, void *to, const void *from, uint64_t bytes) {
  return copy_aside(device, to, from, bytes, device->error);
}

static ep_status fill(ep_device *device, void *to, uint8_t byte, uint64_t bytes) {
  (void)device;
  memset(to, byte, bytes);
  return EP_OK;
}

static ep_status prefix_sum(ep_device *device, uint64_t *values, uint64_t count) {
  (void)device;
  uint64_t total = 0;
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t value = values[i];
    values[i] = total;
    total += value;
  }
  return EP_OK;
}

static ep_status prefix_transitions(ep_device *device, uint64_t *transitions, uint64_t count, uint32_t states) {
  (void)device;
  uint64_t total = EP_NO_TRANSITION;
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t transition = transitions[i];
    transitions[i] = total;
    total = ep_compose_transitions(total, transition, states);
  }
  return EP_OK;
}

static ep_status running_max(ep_device *device, void *elements, uint64_t count) {
  (void)device;
  ep_running_max *running = elements;
  for (uint64_t i = 1; i < count; i++) running[i] = ep_run_on(running[i - 1], running[i]);
  return EP_OK;
}

static ep_status select_flagged(ep_device *device, const uint8_t *flags, uint64_t count, uint32_t *positions,
                                uint64_t *found) {
  (void)device;
  uint64_t kept = 0;
  for (uint64_t i = 0; i < count; i++) {
    positions[kept] = (uint32_t)i;
    kept += flags[i] != 0;
  }
  *found = kept;
  return EP_OK;
}

static void trace(const char *name) {
  (void)name;
}

const ep_backend ep_cpu_backend = {.name = "cpu",
                                   .open = open_cpu,
                                   .add_stream = do_nothing,
                                   .adopt = do_nothing,
                                   .close = close_cpu,
                                   .allocate = allocate,
                                   .stretch = stretch,
                                   .release = release,
                                   .copy = copy,
                                   .fill = fill,
                                   .run_step = ep_cpu_run_step,
                                   .prefix_sum = prefix_sum,
                                   .prefix_transitions = prefix_transitions,
                                   .running_max = running_max,
                                   .select = select_flagged,
                                   .sort = ep_cpu_sort,
                                   .decode_blocks = ep_cpu_decode_blocks,
                                   .wait = do_nothing,
                                   .copy_aside = copy_aside,
                                   .trace = trace};
