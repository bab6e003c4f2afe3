// Finding the events of a batch that come out of order, or that change what their edge holds.
#pragma once

#include "kernels/store/fold.h"

// An event, or UINT64_MAX for none, and the column that it would change or its edge's newer time.
typedef struct {
  uint64_t event, detail;
} ep_conflict;

#define EP_NO_CONFLICT ((ep_conflict){UINT64_MAX, 0})

// What to look for, and the first events that were found, which start as EP_NO_CONFLICT.
// Whether they stop the job is not for the store to say.
typedef struct {
  enum { EP_IGNORES_TIMES, EP_FINDS_STALE, EP_PREFERS_NEWEST } times;
  uint32_t time_column; // UINT32_MAX if there is none
  bool times_ascend;    // from all that are stored on
  bool finds_replacements;
  ep_conflict stale, replacement;
} ep_scrutiny;

// A batch, before it is folded. The arrays are on the host, with an element for each column.
typedef struct {
  ep_runs *runs;
  const ep_merge_rule *rules;
  const ep_column *values;
  ep_stored_column *columns;
  uint32_t column_count;
} ep_unfolded_batch;

// Also marks the columns that a repeat changes, and for EP_PREFERS_NEWEST fills runs->newest. If edges expire, it needs
// runs->reborn.
ep_status ep_find_conflicts(ep_device *device, const ep_unfolded_batch *batch, ep_scrutiny *scrutiny);
// `first` is an event above its sorted position, or all ones, and then `stale` stays as it is.
ep_status ep_fetch_stale_event(ep_device *device, const uint64_t *first, const uint64_t *newer_times,
                               ep_conflict *stale);
