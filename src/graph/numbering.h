// Numbers keys by first appearance over all ranks. Each key lives on the rank that owns its range of hashes.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "src/comm/comm.h"

typedef struct {
  ep_dictionary keys;
  ep_buffer numbers; // by code
} ep_numbered_keys;

// A lone rank's codes are its numbers, and it needs no cache.
typedef struct {
  ep_numbered_keys owned;
  ep_numbered_keys cache; // those that this rank has asked for, so that it needn't ask again
  uint64_t total;
} ep_numbering;

// None of these is collective.
ep_numbering ep_numbering_make(void);
void ep_numbering_free(ep_device *device, ep_numbering *numbering);
void ep_numbered_keys_free(ep_device *device, ep_numbered_keys *keys);
uint64_t ep_numbered_keys_bytes(const ep_numbered_keys *keys);

// The ranks' batches count as one, in rank order. A key that is skipped, or only looked up and unknown, gets EP_NONE.
// The answers are cached in up to `cache_bytes`. A cache that is full starts afresh.
ep_status ep_number_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint64_t cache_bytes,
                         uint32_t **numbers);
// Gives rank r the keys numbered from starts[r], on the host, up to starts[r + 1], in order.
ep_status ep_collect_keys(ep_comm *comm, const ep_numbering *numbering, bool strings, const uint64_t *starts,
                          ep_column *keys);
