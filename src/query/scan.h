// Going through a snapshot's edges in order, past the shards and row groups that can't hold any that are asked for.
// In each round every rank takes one window, in rank order.
#pragma once

#include "src/job/progress.h"
#include "src/query/ids.h"

typedef struct {
  ep_names where;
  const char *only_src;
} ep_filter;

typedef struct {
  uint64_t first, count;
} ep_range;

typedef struct {
  ep_job *job;
  ep_snapshot snapshot;
  bool both_directions; // of an undirected edge are wanted; else only that from its lower number
  ep_id_table ids;
  ep_condition *conditions;
  uint64_t condition_count;
  const uint64_t *sources; // NULL for all
  uint64_t source_count;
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
ep_status ep_plan_scan(ep_scan *scan, const ep_filter *filter, bool needs_ids, uint64_t window);
// Not collective.
ep_status ep_scan_window(ep_scan *scan, uint64_t round, bool needs_keys, ep_scanned_window *window);
// Not collective. A column's values for the edges that are wanted.
ep_status ep_read_wanted(ep_scan *scan, const ep_scanned_window *window, uint32_t column, ep_selection wanted,
                         ep_column *values);
