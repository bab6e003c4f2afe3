// The stage that owns the live graph, its analysis and its history. It cuts events into batches: at --batch, at each
// --every step, and where memory is short.
#pragma once

#include "src/analysis/history.h"
#include "src/analysis/trace.h"
#include "src/graph/update.h"
#include "src/replay/options.h"

// It must not move once it has started.
typedef struct {
  ep_graph graph;
  ep_analysis analysis;
  ep_history history;
  ep_trace trace;
  uint64_t most_events; // in a batch
  uint64_t events;      // that the graph has taken, in all runs
} ep_updater;

// This rank's events, which follow those of the ranks before it. None is skipped.
typedef struct {
  ep_rows rows;
  ep_survey survey;    // of all ranks' events
  const char *negated; // the column whose mirrored values are, if any are
  bool negates_mirrors, has_ops;
  bool finds_stale, stops_at_stale; // an event that is older than its edge
} ep_event_rows;

// The first event that came out of order, or a later one that would replace a value, as in an ep_batch; or one that
// comes after too many steps, which `detail` counts.
typedef struct {
  int found;
  uint64_t event; // among this rank's, or UINT64_MAX if it is another's
  uint64_t detail;
} ep_first_conflict;

// Collective. Applies the events, or some of them if there is a conflict that stops the job.
ep_status ep_apply_events(ep_updater *updater, const ep_event_rows *events, ep_first_conflict *conflict);

// The rest is not collective. The first starts with an empty graph; the updater must be all zero, or freed.
void ep_updater_start(ep_updater *updater, ep_job *job, const ep_schema *schema, const ep_schema *attributes,
                      const ep_ingest_options *options);
void ep_updater_free(ep_updater *updater);
// The most that applying so many events takes on a rank.
uint64_t ep_batch_memory(const ep_updater *updater, uint64_t events);
