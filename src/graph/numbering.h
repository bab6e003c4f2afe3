// Numbers keys by first appearance over all ranks. Each key lives on the rank that owns its range of hashes.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "src/comm/comm.h"

typedef struct {
  ep_dictionary keys;
  ep_buffer numbers; // by code
} ep_numbered_keys;

// A lone rank needs no cache, and its codes are its numbers until some number has no key.
typedef struct {
  ep_numbered_keys owned;
  ep_numbered_keys cache; // those that this rank has asked for, so that it needn't ask again
  uint64_t total;
  bool has_gaps;
} ep_numbering;

// None of these is collective.
ep_numbering ep_numbering_make(void);
void ep_numbering_free(ep_device *device, ep_numbering *numbering);
void ep_numbered_keys_free(ep_device *device, ep_numbered_keys *keys);
uint64_t ep_numbered_keys_bytes(const ep_numbered_keys *keys);

static inline bool ep_lists_numbers(const ep_comm *comm, const ep_numbering *numbering) {
  return comm->size > 1 || numbering->has_gaps;
}
// From here on the caller may change the numbers of the owned keys, and drop keys.
ep_status ep_allow_gaps(const ep_comm *comm, ep_numbering *numbering);
// Gives the place for the numbers of `added` keys after the first `known`.
ep_status ep_make_number_room(ep_device *device, ep_numbered_keys *keys, uint64_t known, uint64_t added,
                              uint32_t **numbers);
ep_status ep_check_number_limit(uint64_t total, ep_error *error);

// The ranks' batches count as one, in rank order. A key that is skipped, or only looked up and unknown, gets EP_NONE.
// The answers are cached in up to `cache_bytes`. A cache that is full starts afresh.
ep_status ep_number_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint64_t cache_bytes,
                         uint32_t **numbers);
// Deals out the keys that are numbered from `first` on, in order. A gap is a null.
ep_status ep_collect_keys(ep_comm *comm, const ep_numbering *numbering, bool strings, uint64_t first, ep_column *keys);
