// Running the chosen algorithms on the live graph, again and again, each time from what the last run left.
#pragma once

#include "io/snapshot/results.h"
#include "src/algorithms/algorithm.h"
#include "src/graph/graph.h"

typedef struct {
  bool runs[EP_ALGORITHMS];
  const char *root, *weight;
  ep_pagerank_rule pagerank;
  uint64_t every; // events between the rows of the history; 0 for none
} ep_analysis_options;

typedef struct {
  const ep_analysis_options *options;
  ep_graph *graph;
  ep_buffer columns[EP_VERTEX_COLUMNS]; // labels and depths are 32 bits wide
  uint64_t known;                       // vertices at the last run
  uint64_t batches;                     // that the graph had had by then
  ep_figures figures;                   // of that run
  uint64_t incremental_runs;            // of wcc
} ep_analysis;

// None of these is collective.
bool ep_runs_any(const ep_analysis_options *options);
ep_analysis ep_analysis_make(ep_graph *graph, const ep_analysis_options *options);
void ep_analysis_free(ep_analysis *analysis);
// Fails if the columns show that the options can't work.
ep_status ep_check_analysis(const ep_analysis_options *options, const ep_schema *schema, ep_error *error);
// Some cells of a column of the last run, in scratch.
ep_status ep_analysis_cells(const ep_analysis *analysis, ep_vertex_column column, uint64_t first, uint64_t count,
                            uint64_t **cells);

// Sets the graph's counts, and the figures of the algorithms that it runs. Until the `end` the root may be yet to come,
// and a signal has to wait.
ep_status ep_analyze(ep_analysis *analysis, bool end, ep_figures *figures);
