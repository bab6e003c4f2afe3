// The figures of every --every step, over all runs. Each is an array of its own under /history.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/analysis/analysis.h"
#include "src/snapshot/writer.h"

// One figure at each step. Where it is absent it is -1, NaN, or the time whose order key is 0.
typedef struct {
  const ep_figure *figure;
  bool exists;     // every step has it, or some step has
  ep_buffer cells; // on the host
} ep_series;

// All zero is empty. It owns its series' cells.
typedef struct {
  ep_series series[EP_MAX_HISTORY_COLUMNS]; // the graph's own figures, then each algorithm's
  uint64_t series_count, steps;
  ep_type time; // of the watermarks
} ep_history;

// None but the last is collective.
void ep_history_free(ep_device *device, ep_history *history);
// Replaces the steps by the snapshot's.
ep_status ep_load_history(ep_snapshot *snapshot, ep_history *history);
// Converts the watermarks to the type that the schema's time column has now.
ep_status ep_retype_history(ep_device *device, const ep_schema *schema, ep_history *history);
// Adds a step with the analysis's last run, which came after so many events. `time` is NULL unless it is a step in
// time.
ep_status ep_extend_history(ep_history *history, const ep_analysis *analysis, uint64_t events, const uint64_t *time);

// `time` is the type of the graph's watermark.
ep_type ep_figure_type(const ep_figure *figure, ep_type time);
uint64_t ep_absent_figure(const ep_figure *figure, ep_type time);
static inline uint64_t *ep_series_cells(const ep_series *series) {
  return series->cells.data;
}

ep_status ep_write_history(ep_writer *writer, const ep_history *history);
