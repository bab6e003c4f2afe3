// A packed memory array (Sha, Li, He and Tan's GPMA): sorted `src << 32 | dst` keys with 32-bit values, in leaves
// with gaps, under density bounds for each size of window.
#pragma once

#include "kernels/gpma/state.h"

ep_status ep_gpma_init(ep_device *device, ep_gpma *gpma);
void ep_gpma_free(ep_device *device, ep_gpma *gpma);
uint64_t ep_gpma_bytes(const ep_gpma *gpma);
// By all spreading so far.
ep_status ep_gpma_rewritten_leaves(ep_device *device, const ep_gpma *gpma, uint64_t *leaves);

// Makes room in the row offsets for every src in [first, end).
ep_status ep_gpma_cover_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end);

// Leaves room for exactly those. No key may have another src.
ep_status ep_gpma_frame_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end);

typedef struct {
  uint64_t *places;
  uint32_t *values;
  uint8_t *found;
} ep_gpma_places;

ep_status ep_gpma_locate(ep_device *device, const ep_gpma *gpma, const uint64_t *keys, uint64_t count,
                         ep_gpma_places *places);
// Gives the totals on the host, perhaps while the device still moves keys.
ep_status ep_gpma_apply(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, ep_gpma_totals *totals);

// Adds ascending keys, of which none is less than a stored one.
ep_status ep_gpma_append(ep_device *device, ep_gpma *gpma, const uint64_t *keys, const uint32_t *values,
                         uint64_t count);

// Copies out the keys, unless `keys` is NULL, and the values, in order. Renumbering then makes each value its key's
// rank.
ep_status ep_gpma_pack(ep_device *device, const ep_gpma *gpma, uint64_t *keys, uint32_t *values, bool renumber);

// Stored keys, in scratch. Their places are right until the array changes.
typedef struct {
  uint64_t *keys, *places;
  ep_selection values;
} ep_gpma_entries;

ep_status ep_make_entries(ep_device *device, uint64_t count, ep_gpma_entries *entries);
// The first in [low, high): all of them, or about `most`.
ep_status ep_gpma_list(ep_device *device, const ep_gpma *gpma, uint64_t low, uint64_t high, uint64_t most,
                       ep_gpma_entries *entries);
// Those that have these ranks in the order.
ep_status ep_gpma_pick(ep_device *device, const ep_gpma *gpma, ep_selection ranks, ep_gpma_entries *entries);

// Valid until the array changes.
ep_adjacency ep_gpma_adjacency(const ep_gpma *gpma);
