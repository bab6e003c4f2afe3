// The figures of every --every step, over all runs. Each is an array of its own under /history.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/snapshot/writer.h"

typedef struct {
  ep_buffer rows; // of ep_figures, on the host
  uint64_t count;
  bool has[EP_ALGORITHMS];
  ep_type time; // of the watermarks
} ep_history;

// None of these is collective.
// Replaces the rows by the snapshot's.
ep_status ep_load_history(ep_snapshot *snapshot, ep_history *history);
// Converts the watermarks to the type that the schema's time column has now.
ep_status ep_retype_history(ep_device *device, const ep_schema *schema, ep_history *history);
ep_status ep_extend_history(ep_device *device, ep_history *history, const ep_figures *row,
                            const bool ran[EP_ALGORITHMS]);

static inline const ep_figures *ep_history_rows(const ep_history *history) {
  return history->rows.data;
}
static inline bool ep_history_has(const ep_history *history, ep_figure figure) {
  const ep_algorithm algorithm = ep_figure_specs[figure].algorithm;
  return algorithm == EP_ALGORITHMS || history->has[algorithm];
}

ep_status ep_write_history(ep_writer *writer, const ep_history *history);
