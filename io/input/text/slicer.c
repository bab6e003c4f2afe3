#include "io/input/text/slicer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/signals.h"

// A piece stays in cache between its read and its copy, and pinning memory is slow, so pieces are small. A few readers
// fill the bus.
enum {
  PIECE_BYTES = 2 << 20,
  CPU_THREADS_PER_READER = 4,
  MOST_READERS = 12,
  OVERLAP = EP_MAX_LINE_BYTES + 1,
  SEQUENTIAL_SLICE_BYTES = 32 << 20
};

// Where the piece of the slice from `at` on is read to.
static uint8_t *landing_of(const ep_slicer *s, uint64_t at, int reader) {
  return s->device->is_gpu ? (uint8_t *)s->input->buffers->staging.data + (uint64_t)reader * PIECE_BYTES
                           : s->ahead.text + at;
}

static ep_status deliver(const ep_slicer *s, uint64_t at, const uint8_t *landing, uint64_t size, ep_error *error) {
  return s->device->is_gpu && size ? s->device->backend->copy_aside(s->device, s->ahead.text + at, landing, size, error)
                                   : EP_OK;
}

// A small file has been read already.
static bool is_all_in_head(const ep_slicer *s) {
  const ep_input_facts *facts = &s->input->facts;
  return facts->sliceable ? s->plan.ranks == 1 && facts->head_size == facts->size : facts->head_size < EP_HEAD_BYTES;
}

static ep_status read_piece(void *slicer, uint64_t piece, int reader, ep_error *error) {
  const ep_slicer *s = slicer;
  const uint64_t at = piece * PIECE_BYTES, size = ep_min(PIECE_BYTES, s->ahead.size - at),
                 offset = s->data_offset + s->ahead.offset + at;
  uint8_t *landing = landing_of(s, at, reader);
  if (is_all_in_head(s))
    memcpy(landing, (uint8_t *)s->input->buffers->head.data + offset, size);
  else
    EP_TRY(ep_read_at(s->descriptor, s->plan.name, landing, size, offset, error));
  return deliver(s, at, landing, size, error);
}

static uint64_t block_end(const ep_slicer *s, uint64_t slices) {
  return ep_min(s->position + slices * s->slice_bytes, s->position < s->plan.border ? s->plan.border : UINT64_MAX);
}

// What was read of the slice before its turn is carried: first the rest of the head, and then the last one's overlap.
static ep_status read_in_sequence(void *slicer, uint64_t task, int reader, ep_error *error) {
  (void)task;
  ep_slicer *s = slicer;
  uint8_t *carried = s->input->buffers->carried.data;
  const uint64_t most = block_end(s, 1) - s->position, had = s->carried_size;
  uint64_t at = 0;
  for (uint64_t size = 1; at < most + OVERLAP && size; at += size) {
    uint8_t *landing = landing_of(s, at, reader);
    size = ep_min(ep_min(PIECE_BYTES, (at < most ? most : most + OVERLAP) - at), at < had ? had - at : UINT64_MAX);
    if (at < had)
      memcpy(landing, carried + at, size);
    else if (is_all_in_head(s))
      size = 0;
    else
      EP_TRY(ep_source_fill(s->input->text, landing, size, &size, error));
    if (at >= had) s->produced += size;
    if (at >= most) memcpy(carried + at - most, landing, size);
    const uint64_t whole = ep_whole_lines(landing, size);
    if (whole) s->input->whole_lines = s->position + at + whole;
    EP_TRY(deliver(s, at, landing, size, error));
  }
  if (had > at) memmove(carried + OVERLAP, carried + at, had - at);
  s->position += s->ahead.owned = ep_min(most, at);
  s->ahead.size = at;
  s->carried_size = ep_max(had, at) - s->ahead.owned;
  s->ahead_is_last = s->carried_size == 0;
  return EP_OK;
}

static ep_status read_ahead(ep_slicer *s) {
  ep_device *device = s->device;
  ep_buffer *text = &s->input->buffers->text[s->block % 2];
  const bool sliceable = s->input->facts.sliceable;
  uint64_t pieces = 1, room = ep_min(s->slice_bytes + OVERLAP, is_all_in_head(s) ? s->carried_size : UINT64_MAX);
  s->ahead = (ep_slice){.offset = s->position};
  if (sliceable) {
    const uint64_t data = s->input->facts.size - s->data_offset,
                   end = ep_min(data, block_end(s, (uint64_t)s->plan.ranks));
    s->ahead.offset = ep_min(end, s->position + (uint64_t)s->plan.rank * s->slice_bytes);
    s->ahead.owned = ep_min(s->slice_bytes, end - s->ahead.offset);
    s->ahead.size = room = s->ahead.owned ? ep_min(s->ahead.owned + OVERLAP, data - s->ahead.offset) : 0;
    s->ahead_is_last = end == data;
    s->position = end;
    pieces = ep_ceil_div(room, PIECE_BYTES);
  }
  const uint64_t threads = (uint64_t)s->input->threads,
                 usual = ep_clamp(device->is_gpu ? threads - 1 : threads / CPU_THREADS_PER_READER, 1, MOST_READERS),
                 readers = is_all_in_head(s) ? 1 : ep_min(usual, pieces);
  if (device->is_gpu) EP_TRY(ep_buffer_reserve(device, &s->input->buffers->staging, readers * PIECE_BYTES, 0));
  s->block++;
  EP_TRY(ep_wait(device)); // kernels may still be reading this buffer
  EP_TRY(ep_buffer_reserve(device, text, ep_text_room(room), 0));
  s->ahead.text = text->data;
  // A small file is not worth a thread.
  const ep_task task = sliceable ? read_piece : read_in_sequence;
  if (is_all_in_head(s) && s->input->facts.head_size <= s->slice_bytes)
    return ep_run_tasks(1, pieces, task, s, device->error);
  ep_team_start(&s->readers, (int)readers, pieces, task, s);
  return EP_OK;
}

bool ep_slicer_wait(ep_slicer *s) {
  return ep_team_wait(&s->readers, &(ep_error){0}) == EP_OK && !s->readers.is_cancelled;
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
    EP_TRY(ep_buffer_reserve(s->device, &s->input->buffers->carried, EP_HEAD_BYTES, 0));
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
  EP_TRY(ep_team_wait(&s->readers, s->device->error));
  *slice = s->ahead;
  slice->owned = ep_min(slice->owned, s->input->end - ep_min(s->input->end, slice->offset));
  slice->size = slice->owned ? ep_min(slice->size, s->input->end - slice->offset) : 0;
  *last = s->ahead_is_last || s->position >= s->input->end;
  if (!*last) return read_ahead(s);
  s->ahead = (ep_slice){0};
  return EP_OK;
}

void ep_slicer_stop(ep_slicer *s) {
  if (s->input->file) s->input->file->cancelled = true;
  ep_team_cancel(&s->readers);
  if (s->descriptor >= 0) (void)close(s->descriptor);
}
