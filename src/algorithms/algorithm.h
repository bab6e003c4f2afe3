// The seam for algorithms. Each is one file that defines an ep_algorithm, and one row in table.c. The flags, the help,
// the snapshot's columns, the history, `info` and `bench` all follow from that definition.
//
// Each rank reads its own edges, and all hold the same arrays by vertex.
#pragma once

#include "io/schema/format.h"
#include "kernels/array/array.h"
#include "kernels/gpma/adjacency.h"
#include "src/comm/comm.h"

enum { EP_MOST_PARAMETERS = 6, EP_MOST_RESULT_COLUMNS = 2, EP_MOST_FIGURES = 16 };

// A flag. Algorithms that name the same one are all given its value.
typedef struct {
  const char *name, *meaning;
  enum { EP_TAKES_COUNT, EP_TAKES_REAL, EP_TAKES_VERTEX, EP_TAKES_WEIGHTS, EP_TAKES_VERTICES } takes;
  bool is_required;
  bool takes_infinity;       // as a weight
  bool is_figure_too;        // so `info` needn't show it twice
  double least, most, usual; // a `usual` of NaN leaves a real NaN, and a count UINT64_MAX
} ep_parameter;

typedef struct {
  const char *text; // as it was given, or NULL
  uint64_t cell;    // a count, a real's bits, or a vertex's number, which is EP_NONE until that vertex comes
  ep_text list;     // what a file of ids holds, once it has been read
} ep_argument;

typedef struct {
  const char *name;
  ep_kind kind;
  enum { EP_WIDE_VALUES, EP_NARROW_VALUES, EP_VERTEX_NUMBERS } holds; // the last two in 32 bits, with EP_NONE for -1
} ep_result_column;

// A number that sums up a run. An absent one is UINT64_MAX or NaN.
typedef struct {
  const char *name; // a vertex's ends in _root, or in _top and a digit, which is how the Python reader knows it
  enum { EP_A_COUNT, EP_A_REAL, EP_A_VERTEX, EP_A_TIME, EP_A_TIMESTAMP } is;
  bool is_detail; // `info` leaves it out
} ep_figure;

// All that a snapshot records of a run besides its columns, in the order of the algorithm's lists.
typedef struct {
  ep_argument arguments[EP_MOST_PARAMETERS];
  uint64_t figures[EP_MOST_FIGURES];
  uint64_t active; // the vertices that took part under --active, or else UINT64_MAX. The caller sets it
} ep_outcome;

// It owns nothing.
typedef struct {
  ep_comm *comm;
  ep_adjacency edges;
  uint64_t vertices;
  bool may_stop;          // on a signal, between rounds
  const uint64_t *bounds; // each rank's first key, on the host; a lone rank needs none
  bool is_undirected;
} ep_graph_view;

// This rank's edges that have been added since the last run, in device memory.
typedef struct {
  const uint64_t *keys;
  uint64_t count;
} ep_additions;

// One run. The caller owns all of it.
typedef struct {
  ep_graph_view graph;
  const ep_argument *arguments;
  double *weights; // on the device, by slot, if a parameter names them; none is negative or NaN. It may overwrite them
  const uint8_t *listed;                 // on the device, by vertex, if a parameter names a file of ids
  void *columns[EP_MOST_RESULT_COLUMNS]; // on the device, with room for every vertex
  uint64_t known;                        // so many vertices still have their values of the last run
  bool is_unchanged;                     // no batch has come since that run, and `outcome` is still its own
  const ep_additions *additions;         // NULL unless the algorithm asks for them, and no edge has died on any rank
  ep_outcome *outcome;                   // its arguments start as a copy
} ep_pass;

// Each list ends at a NULL name, or when it is full.
typedef struct {
  const char *name;
  ep_parameter parameters[EP_MOST_PARAMETERS];
  ep_result_column columns[EP_MOST_RESULT_COLUMNS];
  ep_figure figures[EP_MOST_FIGURES];
  bool uses_additions;
  // Refuses arguments that don't go together. It may be NULL.
  ep_status (*check)(const ep_argument *arguments, ep_error *error);
  // Collective. Fills the columns and the figures, with the same bits on every rank. Scratch is rewound afterwards.
  ep_status (*run)(const ep_pass *pass);
  // One line, without its end. `names` has the id of each figure that is a vertex, or is NULL.
  void (*describe)(FILE *out, const ep_outcome *outcome, const ep_excerpt *names);
} ep_algorithm;

#define EP_EACH_OF(k, list) for (size_t k = 0; (k) < sizeof(list) / sizeof *(list) && (list)[k].name; (k)++)

#define EP_ROOT_PARAMETER                                                                                              \
  { "root", "the id of a vertex to start from", EP_TAKES_VERTEX, .is_required = true }

#define EP_WEIGHT_PARAMETER                                                                                            \
  { "weight", "a column of edge weights", .takes = EP_TAKES_WEIGHTS }

static inline uint64_t ep_width_of(const ep_result_column *column) {
  return column->holds != EP_WIDE_VALUES ? sizeof(uint32_t) : sizeof(uint64_t);
}
// What a parameter is if it isn't given.
static inline ep_argument ep_usual_argument(const ep_parameter *p) {
  if (p->takes == EP_TAKES_REAL) return (ep_argument){.cell = ep_float_cell(p->usual)};
  return (ep_argument){.cell = p->takes == EP_TAKES_COUNT && p->usual >= 0 ? (uint64_t)p->usual : UINT64_MAX};
}
