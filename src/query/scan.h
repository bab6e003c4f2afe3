// Going through a snapshot's edges in order, past the shards and row groups that can't hold any that are asked for.
// In each round every rank takes one window, in rank order.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/exchange/dealt_column.h"
#include "src/job/progress.h"

typedef struct {
  ep_names where;
  const char *lists[2]; // of the ids of src and of dst, or NULL
} ep_filter;

extern const char *const ep_list_flags[2];

static inline bool ep_has_lists(const ep_filter *filter) {
  return filter->lists[EP_SRC] || filter->lists[EP_DST];
}

// Its owner sets the members down to `among`.
typedef struct {
  ep_job *job;
  ep_filter filter;
  ep_snapshot snapshot;
  bool both_directions; // of an undirected edge are wanted; else only that from its lower number
  const uint8_t *among; // on the device, by vertex: whether it may be an end; or NULL

  ep_dealt_column ids;
  ep_condition *conditions;
  uint64_t condition_count;
  ep_vertex_list ends[2];
  ep_range *windows; // on the host
  uint64_t window_count, rounds;
  ep_progress progress;
} ep_scan;

typedef struct {
  ep_range range;
  uint64_t *keys;  // if they were needed
  uint8_t *ops;    // EP_INSERT for an edge that is wanted, else EP_SKIP
  uint8_t *wanted; // the same as a flag
} ep_scanned_window;

// For a scan whose snapshot is open. It loads the ids if `needs_ids`, and says how much it will skip.
ep_status ep_plan_scan(ep_scan *scan, bool needs_ids, uint64_t window);
// Not collective.
ep_status ep_scan_window(ep_scan *scan, uint64_t round, bool needs_keys, ep_scanned_window *window);
// Not collective. The same, with the keys of the wanted edges alone.
ep_status ep_scan_wanted(ep_scan *scan, uint64_t round, ep_scanned_window *window, ep_selection *wanted);
// Not collective. A column's values for the edges that are wanted.
ep_status ep_read_wanted(ep_scan *scan, const ep_scanned_window *window, uint32_t column, ep_selection wanted,
                         ep_column *values);
