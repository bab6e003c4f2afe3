// Running the chosen algorithms on the live graph, again and again, each time from what the last run left.
#pragma once

#include "src/algorithms/table.h"
#include "src/analysis/active.h"
#include "src/graph/graph.h"

// Its arrays, and those below, are in the order of the table of algorithms.
typedef struct {
  bool runs[EP_MOST_ALGORITHMS];
  ep_argument arguments[EP_MOST_ALGORITHMS][EP_MOST_PARAMETERS];
  uint64_t every, every_micros; // events or time between the rows of the history; 0 for none
  bool only_active, traces;
} ep_analysis_options;

// It owns its columns, which are device memory.
typedef struct {
  const ep_analysis_options *options;
  ep_graph *graph;
  ep_buffer columns[EP_MOST_ALGORITHMS][EP_MOST_RESULT_COLUMNS];
  ep_outcome outcomes[EP_MOST_ALGORITHMS];
  ep_active_set active;      // at the last run, if an option needs it
  ep_active_set present;     // likewise, if some vertex has been erased
  uint64_t known, edges;     // the graph's vertices and edges at the last run
  uint64_t batches;          // that it had had by then
  uint64_t incremental_runs; // which were given additions
} ep_analysis;

enum { EP_MOST_ID_FILES = EP_MOST_ALGORITHMS * EP_MOST_PARAMETERS };

// None of these is collective.
// Gives the number of files that parameters name.
uint64_t ep_name_id_files(const ep_analysis_options *options, const char *paths[EP_MOST_ID_FILES]);
static inline bool ep_has_steps(const ep_analysis_options *options) {
  return options->every || options->every_micros;
}
bool ep_runs_any(const ep_analysis_options *options);
// Chains onto `hash` all that decides the results and the history.
uint64_t ep_hash_analysis(const ep_analysis_options *options, uint64_t hash);
ep_analysis ep_analysis_make(ep_graph *graph, const ep_analysis_options *options);
void ep_analysis_free(ep_analysis *analysis);
// Fails if the columns show that the options can't work.
ep_status ep_check_analysis(const ep_analysis_options *options, const ep_schema *schema, ep_error *error);
// A column of the last run, in scratch, for the `wanted` vertices: without positions, so many from `first` on.
ep_status ep_take_results(const ep_analysis *analysis, size_t algorithm, size_t column, uint64_t first,
                          ep_selection wanted, ep_column *values);

// Both are collective. The first reads the files that the options name.
ep_status ep_read_listed_ids(ep_comm *comm, ep_analysis_options *options);
// Until the `end` a root may be yet to come, and a signal has to wait.
ep_status ep_analyze(ep_analysis *analysis, bool end);
