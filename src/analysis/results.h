// Between the algorithms' runs and a snapshot's vertex columns.
#pragma once

#include "src/analysis/history.h"
#include "src/analysis/trace.h"

typedef struct {
  const ep_analysis *analysis; // NULL if none of its columns is to be written
  ep_snapshot *earlier;        // has the other columns that the manifest lists
  const ep_history *history;
  const ep_trace *trace;
} ep_result_sources;

// Not collective. Says whether the results have the algorithm's, and gives what they record of its run.
bool ep_recall_outcome(const ep_results *results, const ep_algorithm *algorithm, ep_outcome *outcome);

// The rest is collective. Runs the algorithms for the last time, and lists their results among those `still_true`.
ep_status ep_finish_analysis(ep_analysis *analysis, const ep_results *still_true, ep_results *results);
// Takes an ep_result_sources, as ep_further_arrays does.
ep_status ep_write_results(ep_writer *writer, const void *sources);
// The figures of the algorithms that ran, a line each. `lines` is in host scratch.
ep_status ep_describe_results(const ep_analysis *analysis, char **lines);
// Not collective. One line, as the algorithm's `describe` has it.
void ep_describe_outcome(FILE *out, const ep_algorithm *algorithm, const ep_outcome *outcome, const ep_excerpt *names);
