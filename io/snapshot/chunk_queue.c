#include "io/snapshot/chunk_queue.h"

#include <pthread.h>
#include <xxhash.h>

enum { SLOTS = 3 };

typedef struct {
  ep_device device; // a copy, for an error of its own; encoding takes no memory
  ep_error error;
  const ep_encoder *encoder;
  uint8_t *slots;
  uint64_t *hashes, batches;

  pthread_mutex_t lock; // for the rest
  pthread_cond_t changed;
  uint64_t made, taken;
  bool failed, stopped;
} queue;

uint64_t ep_chunk_hash(const uint8_t *bytes, const ep_chunk *chunk) {
  return XXH3_64bits_withSeed(bytes + chunk->offset, chunk->size + EP_CHUNK_CHECKSUM, chunk->bare);
}

static ep_encoded slot_of(const queue *f, uint64_t batch) {
  const ep_encoder *e = f->encoder;
  ep_chunk *chunks = (ep_chunk *)(f->slots + batch % SLOTS * EP_CHUNK_BATCH_BYTES);
  return (ep_encoded){.chunks = chunks,
                      .count = ep_min(e->room.count, e->chunk_count - batch * e->room.count),
                      .bytes = (uint8_t *)(chunks + e->room.count)};
}

// The device is encoding this batch already, and encodes the next while this one is hashed.
static ep_status make_batch(queue *f, uint64_t batch) {
  const ep_encoded slot = slot_of(f, batch), *room = &f->encoder->room;
  const uint64_t first = batch * room->count;
  uint64_t size = 0;
  EP_TRY(ep_fetch(&f->device, slot.chunks, room->chunks, slot.count * sizeof *slot.chunks));
  for (uint64_t k = 0; k < slot.count; k++) size += ep_chunk_room(slot.chunks[k].size);
  EP_TRY(ep_fetch(&f->device, slot.bytes, room->bytes, size));
  if (batch + 1 < f->batches) EP_TRY(ep_encode_batch(&f->device, f->encoder, first + room->count));
  for (uint64_t k = 0; k < slot.count; k++) f->hashes[first + k] = ep_chunk_hash(slot.bytes, &slot.chunks[k]);
  return EP_OK;
}

static void *make_batches(void *context) {
  queue *f = context;
  bool failed = f->device.backend->adopt(&f->device) != EP_OK;
  for (uint64_t batch = 0, going = true; going; batch++) {
    failed = failed || make_batch(f, batch) != EP_OK;
    pthread_mutex_lock(&f->lock);
    f->failed = failed;
    f->made += !failed;
    pthread_cond_signal(&f->changed);
    while (f->made == f->taken + SLOTS && !f->stopped) pthread_cond_wait(&f->changed, &f->lock);
    going = !failed && !f->stopped && f->made < f->batches;
    pthread_mutex_unlock(&f->lock);
  }
  return NULL;
}

static bool wait_for_batch(queue *f, uint64_t batch) {
  pthread_mutex_lock(&f->lock);
  while (f->made == batch && !f->failed) pthread_cond_wait(&f->changed, &f->lock);
  const bool made = f->made > batch;
  pthread_mutex_unlock(&f->lock);
  return made;
}

static void release_batch(queue *f, bool stopping) {
  pthread_mutex_lock(&f->lock);
  f->taken++;
  f->stopped = stopping;
  pthread_cond_signal(&f->changed);
  pthread_mutex_unlock(&f->lock);
}

ep_status ep_queue_chunks(ep_device *device, const ep_encoder *encoder, ep_buffer *staging, uint64_t *hashes,
                          ep_batch_taker *take, void *context) {
  if (encoder->chunk_count == 0) return EP_OK;
  const uint64_t batches = ep_ceil_div(encoder->chunk_count, encoder->room.count);
  // Pinning is slow, so a large array takes at once all that any other will need.
  const uint64_t room =
      batches > 1 ? (uint64_t)SLOTS * EP_CHUNK_BATCH_BYTES : ep_batch_bytes(&encoder->layout, encoder->chunk_count);
  EP_TRY(ep_buffer_reserve(device, staging, room, 0));
  EP_TRY(ep_encode_batch(device, encoder, 0));
  queue f = {.device = *device,
             .encoder = encoder,
             .slots = staging->data,
             .batches = batches,
             .lock = PTHREAD_MUTEX_INITIALIZER,
             .changed = PTHREAD_COND_INITIALIZER};
  f.hashes = hashes;
  f.device.error = &f.error;
  pthread_t thread;
  const bool beside = batches > 1 && pthread_create(&thread, NULL, make_batches, &f) == 0;
  for (uint64_t batch = 0; batch < batches && !f.stopped; batch++) {
    if (!beside) f.failed = make_batch(&f, batch) != EP_OK;
    if (beside ? !wait_for_batch(&f, batch) : f.failed) break;
    const ep_encoded slot = slot_of(&f, batch);
    release_batch(&f, !take(context, batch * encoder->room.count, &slot));
  }
  if (beside) (void)pthread_join(thread, NULL);
  return f.failed ? EP_FAIL(device->error, "%s", f.error.message) : EP_OK;
}
