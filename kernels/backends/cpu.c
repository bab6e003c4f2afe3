// The CPU back end: a crew of threads, with host memory as the device's.
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernels/runtime/cpu.h"
#include "kernels/runtime/crew.h"
#include "kernels/runtime/portable.h"
#include "kernels/runtime/tunable.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, BYTES_LIKE_AN_ELEMENT = 16 };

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

typedef struct {
  uint8_t *to;
  const uint8_t *from;
  uint8_t byte;
} transfer;

static void transfer_part(uint64_t part, uint64_t first, uint64_t end, void *context) {
  const transfer *t = context;
  (void)part;
  if (t->from)
    memcpy(t->to + first, t->from + first, end - first);
  else
    memset(t->to + first, t->byte, end - first);
}

static ep_status share_transfer(const ep_device *device, uint64_t bytes, transfer t) {
  ep_share_parts(device, (ep_parts){bytes, ep_cut_into_parts(device, bytes / BYTES_LIKE_AN_ELEMENT).count},
                 transfer_part, &t);
  return EP_OK;
}

static ep_status copy(ep_device *device, void *to, const void *from, uint64_t bytes) {
  return share_transfer(device, bytes, (transfer){.to = to, .from = from});
}

static ep_status fill(ep_device *device, void *to, uint8_t byte, uint64_t bytes) {
  return share_transfer(device, bytes, (transfer){.to = to, .byte = byte});
}

static ep_status await_flag(ep_device *device, const uint64_t *flag) {
  (void)flag;
  return do_nothing(device);
}

static void trace(const char *name) {
  (void)name;
}

const ep_backend ep_cpu_backend = {.name = "cpu",
                                   .open = open_cpu,
                                   .add_stream = do_nothing,
                                   .adopt = do_nothing,
                                   .close = ep_dismiss_crew,
                                   .allocate = allocate,
                                   .stretch = stretch,
                                   .release = release,
                                   .copy = copy,
                                   .fill = fill,
                                   .run_step = ep_cpu_run_step,
                                   .prefix_sum = ep_cpu_prefix_sum,
                                   .prefix_transitions = ep_cpu_prefix_transitions,
                                   .running_max = ep_cpu_running_max,
                                   .select = ep_cpu_select,
                                   .sort = ep_cpu_sort,
                                   .decode_blocks = ep_cpu_decode_blocks,
                                   .wait = do_nothing,
                                   .fetch = copy,
                                   .await_flag = await_flag,
                                   .copy_aside = copy_aside,
                                   .trace = trace};
