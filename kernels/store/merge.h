// Merging a sorted batch into the values of its edges, in all columns.
#pragma once

#include "kernels/store/conflicts.h"
#include "kernels/values/times.h"

// Fewer than 2^31 events, in input order. No op is EP_SKIP.
typedef struct {
  uint64_t *keys;
  uint8_t *ops;
  uint64_t *serials;  // if edges have ids
  ep_column *columns; // a host array
  uint64_t count;
  uint64_t vertices;    // no src or dst is as high; 0 if that is not known
  uint64_t *watermarks; // each event's; NULL if nothing expires
  ep_lifetime life;
  ep_scrutiny *scrutiny; // on the host; NULL if no event can conflict
} ep_events;

// Each run has its state and its record. It first looks for conflicts. The last two arrays are on the host.
ep_status ep_merge_events(ep_device *device, ep_runs *runs, const ep_events *events, const ep_merge_rule *rules,
                          ep_stored_column *columns, uint32_t column_count);
