// Counts, sums and extremes by one or two key columns. Dictionary columns are never decoded: their codes choose the
// slots.
#pragma once

#include "kernels/dictionary/dictionary.h"
#include "kernels/query/group_steps.h"

// On the host. It borrows its arrays.
typedef struct {
  uint32_t key_count, sum_count, watch_count;
  ep_kind key_kinds[EP_MOST_KEYS];
  const ep_kind *sum_kinds;
  const ep_watch *watches;
} ep_group_plan;

typedef struct {
  ep_group_plan plan;
  ep_stored_values keys[EP_MOST_KEYS]; // for their categories
  ep_dictionary values[EP_MOST_KEYS];  // codes for keys that have none
  ep_dictionary combinations;          // their slots, unless `dense`
  bool dense;                          // a slot for every combination of codes
  uint64_t slots, copies;
  ep_buffer totals, watched;
  struct ep_watched_strings {
    ep_dictionary kept; // unless they have codes
    uint8_t *bytes;
  } * strings; // per watch, on the host
} ep_groups;

// A group's totals: its count, then each sum as in ep_stats.
static inline uint64_t ep_total_words(uint32_t sum_count) {
  return 1 + 2 * (uint64_t)sum_count;
}

// Groups, in scratch. The lists are on the host and their columns on the device. Strings stay with the groups.
typedef struct {
  ep_row_keys keys;
  uint64_t **totals; // an array for each word
  ep_column *extremes;
  uint64_t **absences; // like the extremes, per watch
  uint64_t count;
} ep_group_table;

// The keys need hold no rows, but their categories must stay where they are. Free it even if this fails.
ep_status ep_groups_init(ep_device *device, ep_groups *groups, const ep_group_plan *plan, const ep_stored_values *keys);
void ep_groups_free(ep_device *device, ep_groups *groups);
// Adds the rows whose op is EP_INSERT. `columns` are the keys, the sums and then the watched. Nulls and NaN add nothing
// to a sum.
ep_status ep_groups_add(ep_device *device, ep_groups *groups, const ep_stored_values *columns, const uint8_t *ops,
                        uint64_t count);
// Adds other groups of the same plan, to groups whose keys have no codes.
ep_status ep_groups_merge(ep_device *device, ep_groups *groups, const ep_group_table *table);
// The groups that have rows. -0 comes as 0, so a float key may come twice. Nothing may be added afterwards.
ep_status ep_groups_finish(ep_device *device, ep_groups *groups, ep_group_table *table);
