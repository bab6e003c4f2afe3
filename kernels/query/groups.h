// Counts and sums by one or two key columns. Dictionary columns are never decoded: their codes choose the slots.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "kernels/query/steps.h"

enum { EP_MOST_KEYS = 2 };

typedef struct {
  uint32_t key_count, sum_count;
  const ep_kind *sum_kinds;
  ep_stored_values keys[EP_MOST_KEYS]; // for their categories
  ep_dictionary values[EP_MOST_KEYS];  // codes for keys that have none
  ep_dictionary combinations;          // their slots, unless `dense`
  bool dense;                          // a slot for every combination of codes
  uint64_t slots, copies;
  ep_buffer totals;
} ep_groups;

// A group's totals: its count, then each sum as in ep_stats.
static inline uint64_t ep_total_words(uint32_t sum_count) {
  return 1 + 2 * (uint64_t)sum_count;
}

// The keys need hold no rows, but their categories must stay where they are. Free it even if this fails.
ep_status ep_groups_init(ep_device *device, ep_groups *groups, const ep_stored_values *keys, uint32_t key_count,
                         const ep_kind *sum_kinds, uint32_t sum_count);
void ep_groups_free(ep_device *device, ep_groups *groups);
// Adds the rows whose op is EP_INSERT. Nulls and NaN add nothing to a sum.
ep_status ep_groups_add(ep_device *device, ep_groups *groups, const ep_stored_values *keys,
                        const ep_stored_values *sums, const uint8_t *ops, uint64_t count);

// On the host.
typedef struct {
  ep_column keys[EP_MOST_KEYS];
  uint64_t *totals;
  uint64_t count;
} ep_group_table;

// The groups that have rows. Nothing may be added afterwards.
ep_status ep_groups_finish(ep_device *device, ep_groups *groups, ep_group_table *table);
