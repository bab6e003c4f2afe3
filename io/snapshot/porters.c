#include "io/snapshot/porters.h"

#include <errno.h>
#include <xxhash.h>

#include "io/system/positioned.h"

// A file takes its writes one at a time, so further writers would only wait.
enum { STRETCH_BYTES = 1 << 20, SPANS_AT_ONCE = 256, WRITERS_PER_FILE = 2 };

// A task: the chunks that start in one stretch of a cargo's buffer. They fill [low, high) of it, which is at `host`.
typedef struct {
  const ep_cargo *cargo;
  uint64_t stretch, low, high;
  uint64_t first, end; // no chunk outside these is one of them
  uint8_t *host;
} load;

static bool is_in(const load *l, uint64_t k) {
  return l->cargo->chunks[k].offset / STRETCH_BYTES == l->stretch;
}

static struct iovec span_of(const load *l, uint64_t k) {
  const ep_chunk *chunk = &l->cargo->chunks[k];
  return (struct iovec){l->host + (chunk->offset - l->low), chunk->size + EP_CHUNK_CHECKSUM};
}

static uint64_t hash_of(const load *l, uint64_t k) {
  const struct iovec span = span_of(l, k);
  return XXH3_64bits_withSeed(span.iov_base, span.iov_len, l->cargo->chunks[k].bare);
}

// Neighbouring tasks have different files.
static load take_load(const ep_porters *p, uint64_t task, int thread) {
  load l = {&p->cargoes[task % p->cargo_count], task / p->cargo_count, .low = UINT64_MAX, .first = UINT64_MAX};
  for (uint64_t k = 0; k < l.cargo->count; k++) {
    if (!is_in(&l, k)) continue;
    const ep_chunk *chunk = &l.cargo->chunks[k];
    l.low = ep_min(l.low, chunk->offset);
    l.high = ep_max(l.high, chunk->offset + chunk->size + EP_CHUNK_CHECKSUM);
    l.first = ep_min(l.first, k);
    l.end = k + 1;
  }
  if (l.end)
    l.host = p->device->is_gpu ? (uint8_t *)p->staging.data + (uint64_t)thread * p->slot_bytes : l.cargo->bytes + l.low;
  return l;
}

static ep_status refuse_chunk(const ep_cargo *cargo, const char *how, ep_error *error) {
  ep_h5 file = {.path = cargo->h5->path, .error = error};
  ep_h5_damaged(&file, cargo->path, how);
  return file.status;
}

// Chunks that follow each other in the file take one call.
static ep_status move_bytes(const load *l, bool is_writing, ep_error *error) {
  const ep_cargo *c = l->cargo;
  for (uint64_t k = l->first; k < l->end;) {
    struct iovec spans[SPANS_AT_ONCE];
    const uint64_t address = c->addresses[k];
    uint64_t size = 0;
    int count = 0;
    for (; k < l->end && is_in(l, k) && c->addresses[k] == address + size && count < SPANS_AT_ONCE; k++)
      size += (spans[count++] = span_of(l, k)).iov_len;
    if (is_writing && !ep_write_spans(c->h5->descriptor, spans, count, address))
      return ep_cannot_write_h5(c->h5->path, strerror(errno), error);
    const int64_t got = is_writing ? (int64_t)size : ep_read_spans(c->h5->descriptor, spans, count, address);
    if (got != (int64_t)size) return refuse_chunk(c, got < 0 ? strerror(errno) : "the file ends within a chunk", error);
    while (k < l->end && !is_in(l, k)) k++;
  }
  return EP_OK;
}

static ep_status write_load(void *context, uint64_t task, int thread, ep_error *error) {
  const ep_device *device = ((const ep_porters *)context)->device;
  const load l = take_load(context, task, thread);
  if (l.end && device->is_gpu)
    EP_TRY(device->backend->copy_aside(device, l.host, l.cargo->bytes + l.low, l.high - l.low, error));
  for (uint64_t k = l.first; k < l.end; k++)
    if (is_in(&l, k)) l.cargo->hashes[k] = hash_of(&l, k);
  return move_bytes(&l, true, error);
}

static ep_status read_load(void *context, uint64_t task, int thread, ep_error *error) {
  const ep_device *device = ((const ep_porters *)context)->device;
  const load l = take_load(context, task, thread);
  const ep_cargo *c = l.cargo;
  EP_TRY(move_bytes(&l, false, error));
  for (uint64_t k = l.first; k < l.end; k++)
    if (hash_of(&l, k) != c->hashes[k] || !ep_read_chunk_header(c->layout, span_of(&l, k).iov_base, &c->chunks[k]))
      return refuse_chunk(c, "a chunk doesn't match its hash", error);
  return l.end && device->is_gpu ? device->backend->copy_aside(device, c->bytes + l.low, l.host, l.high - l.low, error)
                                 : EP_OK;
}

static ep_status start(ep_porters *p, const ep_cargo *cargoes, uint64_t count, uint64_t most_threads, ep_task task) {
  ep_device *device = p->device;
  uint64_t size = 0, largest = 0;
  EP_TRY(ep_wait_for_porters(p, EP_OK));
  for (const ep_cargo *c = cargoes; c < cargoes + count; c++) {
    size = ep_max(size, c->size);
    largest = ep_max(largest, ep_chunk_room(ep_largest_chunk(c->layout)));
  }
  const uint64_t stretches = ep_ceil_div(size, STRETCH_BYTES),
                 threads = stretches > 1 ? ep_min((uint64_t)p->threads, most_threads) : 1;
  p->cargoes = cargoes;
  p->cargo_count = count;
  p->slot_bytes = stretches > 1 ? STRETCH_BYTES + largest : size;
  if (device->is_gpu) EP_TRY(ep_buffer_reserve(device, &p->staging, threads * p->slot_bytes, 0));
  if (stretches <= 1) return ep_run_tasks(1, stretches * count, task, p, device->error);
  ep_team_start(&p->team, (int)threads, stretches * count, task, p);
  return EP_OK;
}

ep_status ep_start_writing_chunks(ep_porters *p, const ep_cargo *cargoes, uint64_t count) {
  return start(p, cargoes, count, count * WRITERS_PER_FILE + 1, write_load);
}

ep_status ep_start_reading_chunks(ep_porters *p, const ep_cargo *cargo) {
  return start(p, cargo, 1, EP_MOST_THREADS, read_load);
}

ep_status ep_wait_for_porters(ep_porters *p, ep_status status) {
  if (status == EP_OK) return ep_team_wait(&p->team, p->device->error);
  ep_team_cancel(&p->team);
  return status;
}

ep_porters ep_porters_make(ep_device *device, int threads) {
  return (ep_porters){.device = device, .threads = threads, .staging.memory = EP_PINNED_MEMORY};
}

void ep_porters_free(ep_porters *p) {
  ep_team_cancel(&p->team);
  if (p->device) ep_buffer_free(p->device, &p->staging);
}
