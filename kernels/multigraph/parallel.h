// Changing a store in which a pair may have any number of edges. Each rule is EP_LAST, or EP_COUNT.
#pragma once

#include "kernels/store/store.h"

// Every insert is an edge, and a delete removes all of its pair. The only conflict is a delete that is older than one.
ep_status ep_store_apply_parallel(ep_device *device, ep_store *store, const ep_events *events,
                                  const ep_merge_rule *rules);

// For a store with serials. Each event sets or removes the edge with its key and serial, and no two have the same.
ep_status ep_store_put(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules);
// The records of edges that it has.
ep_status ep_store_find(ep_device *device, const ep_store *store, const ep_events *edges, ep_selection *records);

// Where a walk through sorted keys stands. It starts as zeros.
typedef struct {
  uint64_t key, repeats;
} ep_repeat_walk;

// For each of the next keys, how many equal ones have come before it.
ep_status ep_number_repeats(ep_device *device, const uint64_t *keys, uint64_t count, ep_repeat_walk *walk,
                            uint64_t **numbers);
// What the digest has in place of each: the key itself for a pair's first edge.
ep_status ep_tell_repeats_apart(ep_device *device, const uint64_t *keys, uint64_t count, ep_repeat_walk *walk,
                                uint64_t **names);
