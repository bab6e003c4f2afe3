#include "io/input/text/slicer.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/signals.h"

// A piece stays in cache between its read and its copy, and pinning memory is slow, so pieces are small.
enum { PIECE_BYTES = 2 << 20, OVERLAP = EP_MAX_LINE_BYTES + 1, SEQUENTIAL_SLICE_BYTES = 32 << 20 };

static ep_status read_pieces(ep_slicer *s, ep_error *error) {
  const uint64_t reader = (uint64_t)s->next_reader++;
  for (uint64_t at; (at = s->next_piece++ * PIECE_BYTES) < s->ahead.size && !s->failed;) {
    const uint64_t size = ep_min(PIECE_BYTES, s->ahead.size - at);
    uint8_t *place = s->ahead.text + at,
            *landing = s->device->is_gpu ? (uint8_t *)s->input->buffers->staging.data + reader * PIECE_BYTES : place;
    EP_TRY(ep_read_at(s->descriptor, s->plan.name, landing, size, s->data_offset + s->ahead.offset + at, error));
    if (landing != place) EP_TRY(s->device->backend->copy_aside(s->device, place, landing, size, error));
  }
  return EP_OK;
}

static uint64_t block_end(const ep_slicer *s, uint64_t slices) {
  return ep_min(s->position + slices * s->slice_bytes, s->position < s->plan.border ? s->plan.border : UINT64_MAX);
}

static ep_status read_in_sequence(ep_slicer *s, ep_error *error) {
  uint8_t *carried = s->input->buffers->carried.data;
  const uint64_t most = block_end(s, 1) - s->position, wanted = most + OVERLAP;
  uint64_t got = 0;
  if (s->input->facts.head_size == EP_HEAD_BYTES && s->carried_size < wanted)
    EP_TRY(ep_source_fill(s->input->text, carried + s->carried_size, wanted - s->carried_size, &got, error));
  s->carried_size += got;
  s->produced += got;
  const uint64_t whole = ep_whole_lines(carried, s->carried_size);
  if (whole) s->input->whole_lines = s->position + whole;
  s->position += s->ahead.owned = ep_min(most, s->carried_size);
  s->ahead.size = ep_min(wanted, s->carried_size);
  s->ahead_is_last = s->ahead.owned == s->carried_size;
  EP_TRY(s->device->backend->copy_aside(s->device, s->ahead.text, carried, s->ahead.size, error));
  memmove(carried, carried + s->ahead.owned, s->carried_size -= s->ahead.owned);
  return EP_OK;
}

static void *reader_main(void *slicer) {
  ep_slicer *s = slicer;
  // mpirun pins a rank to one core, too little to feed a GPU. A job's cgroup still confines the readers.
  if (s->device->is_gpu) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < s->plan.threads) {
      memset(&cores, 0xFF, sizeof cores);
      (void)sched_setaffinity(0, sizeof cores, &cores);
    }
  }
  ep_error error;
  const ep_status status = s->input->facts.sliceable ? read_pieces(s, &error) : read_in_sequence(s, &error);
  if (status != EP_OK && !atomic_exchange(&s->failed, true)) s->error = error;
  return NULL;
}

static ep_status read_ahead(ep_slicer *s) {
  ep_buffer *text = &s->input->buffers->text[s->block % 2];
  uint64_t readers = 1, room = ep_min(s->slice_bytes + OVERLAP,
                                      s->input->facts.head_size == EP_HEAD_BYTES ? UINT64_MAX : s->carried_size);
  s->ahead = (ep_slice){.offset = s->position};
  if (s->input->facts.sliceable) {
    const uint64_t data = s->input->facts.size - s->data_offset,
                   end = ep_min(data, block_end(s, (uint64_t)s->plan.ranks));
    s->ahead.offset = ep_min(end, s->position + (uint64_t)s->plan.rank * s->slice_bytes);
    s->ahead.owned = ep_min(s->slice_bytes, end - s->ahead.offset);
    s->ahead.size = room = s->ahead.owned ? ep_min(s->ahead.owned + OVERLAP, data - s->ahead.offset) : 0;
    s->ahead_is_last = end == data;
    s->position = end;
    readers = ep_min((uint64_t)s->plan.threads, ep_ceil_div(room, PIECE_BYTES));
    if (s->device->is_gpu) EP_TRY(ep_buffer_reserve(s->device, &s->input->buffers->staging, readers * PIECE_BYTES, 0));
  }
  s->block++;
  EP_TRY(ep_wait(s->device)); // kernels may still be reading this buffer
  EP_TRY(ep_buffer_reserve(s->device, text, ep_text_room(room), 0));
  s->ahead.text = text->data;
  s->next_piece = 0;
  s->next_reader = 0;
  for (; (uint64_t)s->running < readers; s->running++) {
    const int failure = pthread_create(&s->threads[s->running], NULL, reader_main, s);
    if (failure)
      return EP_FAIL(s->device->error, "cannot start a thread to read %s: %s; raise the limit on processes",
                     s->plan.name, strerror(failure));
  }
  return EP_OK;
}

bool ep_slicer_wait(ep_slicer *s) {
  while (s->running) (void)pthread_join(s->threads[--s->running], NULL);
  return !s->failed;
}

static ep_status check_size(const ep_slicer *s) {
  struct stat facts;
  if (fstat(s->descriptor, &facts) != 0)
    return EP_FAIL(s->device->error, "cannot read %s: %s", s->plan.name, strerror(errno));
  return (uint64_t)facts.st_size >= s->input->facts.size && s->data_offset <= s->input->facts.size
             ? EP_OK
             : ep_input_changed(s->plan.name, s->device->error);
}

ep_status ep_slicer_start(ep_slicer *s, ep_input *input, const ep_split_plan *plan) {
  const uint64_t data_offset = plan->dialect->data_offset, most_bytes = plan->most_bytes;
  const uint8_t *head = input->buffers->head.data;
  const char *name = plan->name;
  *s = (ep_slicer){.device = input->device,
                   .input = input,
                   .plan = *plan,
                   .descriptor = -1,
                   .data_offset = data_offset,
                   .position = plan->starts_at_border ? plan->border : 0,
                   .ahead_is_last = true};
  const uint64_t wanted =
      input->facts.sliceable ? ep_ceil_div(input->facts.size, (uint64_t)s->plan.ranks) : SEQUENTIAL_SLICE_BYTES;
  s->slice_bytes = ep_ceil_div(ep_max(1, ep_min(wanted, most_bytes)), EP_TILE_BYTES) * EP_TILE_BYTES;
  if (input->facts.sliceable) {
    s->descriptor = open(name, O_RDONLY | O_CLOEXEC);
    if (s->descriptor < 0)
      return EP_FAIL(s->device->error, "rank %d cannot open %s: %s; every node must see the input", s->plan.rank, name,
                     strerror(errno));
    EP_TRY(check_size(s));
  } else {
    if (s->plan.rank != 0) return EP_OK;
    EP_TRY(
        ep_buffer_reserve(s->device, &s->input->buffers->carried, ep_max(EP_HEAD_BYTES, s->slice_bytes + OVERLAP), 0));
    s->produced = s->carried_size = input->facts.head_size - data_offset;
    memcpy(s->input->buffers->carried.data, head + data_offset, s->carried_size);
  }
  return read_ahead(s);
}

ep_status ep_slicer_next(ep_slicer *s, ep_slice *slice, bool *last) {
  ep_slicer_wait(s);
  *slice = (ep_slice){0};
  *last = false;
  if (ep_stop_requested()) return EP_OK; // the signal may have ended a pipe's writer too
  if (s->failed) return EP_FAIL(s->device->error, "%s", s->error.message);
  *slice = s->ahead;
  slice->owned = ep_min(slice->owned, s->input->end - ep_min(s->input->end, slice->offset));
  slice->size = slice->owned ? ep_min(slice->size, s->input->end - slice->offset) : 0;
  *last = s->ahead_is_last || s->position >= s->input->end;
  if (!*last) return read_ahead(s);
  s->ahead = (ep_slice){0};
  return EP_OK;
}

void ep_slicer_stop(ep_slicer *s) {
  s->failed = true;
  if (s->input->file) s->input->file->cancelled = true;
  ep_slicer_wait(s);
  if (s->descriptor >= 0) (void)close(s->descriptor);
}
