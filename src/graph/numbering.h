// Numbers keys by first appearance over all ranks. Each key lives on the rank that owns its range of hashes.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "src/comm/comm.h"

typedef struct {
  ep_dictionary owned;
  ep_buffer numbers; // by code; a lone rank needs none, since its codes are the numbers
  uint64_t total;
} ep_numbering;

// Neither is collective.
ep_numbering ep_numbering_make(void);
void ep_numbering_free(ep_device *device, ep_numbering *numbering);

// The ranks' batches count as one, in rank order. A key that is skipped, or only looked up and unknown, gets EP_NONE.
ep_status ep_number_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers);
// Gives rank r the keys numbered from starts[r], on the host, up to starts[r + 1], in order.
ep_status ep_collect_keys(ep_comm *comm, const ep_numbering *numbering, bool strings, const uint64_t *starts,
                          ep_column *keys);
