// What algorithms leave in a snapshot: vertex columns, the figures that sum them up, and a history of those figures.
#pragma once

#include "io/hdf5/small_values.h"
#include "io/schema/format.h"

typedef enum { EP_DEGREE, EP_WCC, EP_PAGERANK, EP_BFS, EP_SSSP, EP_ALGORITHMS } ep_algorithm;
extern const char *const ep_algorithm_names[];

typedef enum {
  EP_OUT_DEGREES,
  EP_IN_DEGREES,
  EP_LABELS,
  EP_RANKS,
  EP_DEPTHS,
  EP_DISTANCES,
  EP_VERTEX_COLUMNS
} ep_vertex_column;

typedef struct {
  const char *name, *group;
  ep_algorithm algorithm;
  ep_kind kind;
} ep_vertex_column_spec;
extern const ep_vertex_column_spec ep_vertex_columns[EP_VERTEX_COLUMNS];

enum { EP_TOP_VERTICES = 5 };
typedef enum {
  EP_FIGURE_EVENTS,
  EP_FIGURE_VERTICES,
  EP_FIGURE_EDGES,
  EP_FIGURE_WATERMARK,
  EP_FIGURE_SECONDS,
  EP_FIGURE_OUT_DEGREE,
  EP_FIGURE_IN_DEGREE,
  EP_FIGURE_COMPONENTS,
  EP_FIGURE_LARGEST,
  EP_FIGURE_ITERATIONS,
  EP_FIGURE_RESIDUAL,
  EP_FIGURE_TOP, // a vertex and its rank, for each place
  EP_FIGURE_BFS_ROOT = EP_FIGURE_TOP + 2 * EP_TOP_VERTICES,
  EP_FIGURE_BFS_REACHED,
  EP_FIGURE_BFS_DEPTH,
  EP_FIGURE_SSSP_ROOT,
  EP_FIGURE_SSSP_REACHED,
  EP_FIGURE_SSSP_DISTANCE,
  EP_FIGURES
} ep_figure;

typedef struct {
  const char *name;
  ep_algorithm algorithm; // EP_ALGORITHMS for the graph's own
  enum { EP_A_COUNT, EP_A_REAL, EP_A_VERTEX, EP_A_TIME } is;
} ep_figure_spec;
extern const ep_figure_spec ep_figure_specs[EP_FIGURES];

// One row of the history, as cells. A figure that is absent is -1, NaN, or the time whose order key is 0.
typedef struct {
  uint64_t cells[EP_FIGURES];
} ep_figures;

// `time` is the type of the graph's watermark.
ep_type ep_figure_type(ep_figure figure, ep_type time);
uint64_t ep_absent_figure(ep_figure figure, ep_type time);
ep_figures ep_no_figures(ep_type time);

// A snapshot's vertex columns. Each algorithm's parameters are those of its last run.
typedef struct {
  bool has[EP_ALGORITHMS];
  const char *roots[EP_ALGORITHMS], *weight; // the root's id
  double damping, tolerance;                 // the tolerance is NaN after a fixed number of iterations
  ep_figures figures;
} ep_results;

// Writes or reads the attributes of the vertex columns.
void ep_visit_results(ep_fields *f, ep_results *results);
// An algorithm's parameters and figures, in words.
void ep_put_result(FILE *out, const ep_results *results, ep_algorithm algorithm);
