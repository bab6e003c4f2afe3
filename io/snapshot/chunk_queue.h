// Brings an encoder's chunks to the host, with their hashes, in batches. A thread makes the next batch while the
// caller writes this one, so the file system alone sets the pace.
#pragma once

#include "kernels/codec/codec.h"

uint64_t ep_chunk_hash(const uint8_t *bytes, const ep_chunk *chunk);

// Runs on the calling thread, in the order of the batches, and must not use the device. False stops the queue.
typedef bool ep_batch_taker(void *context, uint64_t first_chunk, const ep_encoded *batch);

// The batches pass through `staging`, which is pinned.
ep_status ep_queue_chunks(ep_device *device, const ep_encoder *encoder, ep_buffer *staging, uint64_t *hashes,
                          ep_batch_taker *take, void *context);
