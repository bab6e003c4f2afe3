// The two snapshots of a comparison. Each rank holds its own windows of their edges, as keys and hashes.
#pragma once

#include "src/query/scan.h"

enum { EP_EARLIER, EP_LATER };

typedef struct {
  ep_scan scan;          // whose ids are strings if either side's are
  uint32_t *columns;     // its number for each of the later side's
  uint64_t first, count; // among this rank's edges
} ep_side;

// It owns its snapshots and its buffers. Those have the earlier side's edges first, in the order of the scans.
typedef struct {
  ep_job *job;
  ep_side sides[2];
  ep_buffer keys, hashes, verdicts;
  ep_buffer places; // of parallel edges alone
  uint64_t count;
} ep_comparison;

// Neither is collective.
ep_comparison ep_comparison_make(ep_job *job);
void ep_comparison_free(ep_comparison *comparison);

// Fails unless they have the same columns and kind of edges.
ep_status ep_open_sides(ep_comparison *comparison, const char *const folders[2]);
// Fills all but the verdicts.
ep_status ep_read_sides(ep_comparison *comparison);

// Neither is collective. The type of one of the later side's columns, as it suits both; and a side's values in that.
ep_type ep_common_type(const ep_comparison *comparison, uint32_t column);
ep_status ep_read_common(ep_comparison *comparison, int side, const ep_scanned_window *window, uint32_t column,
                         ep_selection wanted, ep_column *values);
