// Which algorithms' results a new snapshot has, and writing them.
#pragma once

#include "src/analysis/analysis.h"
#include "src/analysis/history.h"

typedef struct {
  const ep_analysis *analysis; // NULL if none of its columns is to be written
  ep_snapshot *earlier;        // has the other columns that the manifest lists
  const ep_history *history;
} ep_result_sources;

// Runs the algorithms for the last time. `results` comes with those that are still true, and gains theirs.
ep_status ep_finish_analysis(ep_analysis *analysis, ep_results *results);
ep_status ep_write_results(ep_writer *writer, const ep_result_sources *sources);
// The figures of the algorithms that ran, a line each. `lines` is in host scratch.
ep_status ep_describe_results(const ep_analysis *analysis, const ep_results *results, char **lines);
