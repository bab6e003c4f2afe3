// The live graph over all ranks: vertex numbers, and each rank's range of edge keys.
#pragma once

#include "io/schema/schema.h"
#include "kernels/parse/parse.h"
#include "kernels/store/store.h"
#include "src/graph/numbering.h"
#include "src/job/job.h"

typedef struct {
  ep_job *job;
  const ep_schema *schema;
  ep_numbering numbering; // unused if ids are indices
  uint64_t vertices;
  ep_store store;                       // made when the schema has settled
  uint64_t *bounds;                     // each rank's first key, on the host; NULL until there is a store
  uint64_t batches, moves, moved_edges; // the last are this rank's
  uint64_t events_owed;                 // before the last move of the bounds is paid off

  uint64_t watermark;       // an order key of the time column
  uint64_t swept_watermark; // no edge that had expired by then is stored
  uint64_t unswept_events;  // this rank's, since

  const char **null_words; // per column, what all its loaded nulls say if it turns out to be text; or NULL
} ep_graph;

typedef enum { EP_AS_GIVEN, EP_MIRRORED, EP_MIRRORED_NEGATED } ep_mirroring;

// How a batch is to be applied, and what was found in it.
typedef struct {
  ep_mirroring mirroring;
  bool is_in_order; // each event has a time, and none is older than any before it
  bool finds_stale, finds_replacements;
  uint64_t most_arrivals; // of events, on one rank

  uint64_t excess_arrivals; // if a rank would get more, how many; no edge has changed then
  enum { EP_NO_CONFLICTING_ROW, EP_STALE_ROW, EP_REPLACING_ROW } found; // the first such
  uint64_t row;                                                         // on the rank that has it, else UINT64_MAX
  uint64_t detail; // its edge's newer time, or the column that it would replace
} ep_batch;

// None of these is collective.
ep_graph ep_graph_make(ep_job *job, const ep_schema *schema);
void ep_graph_free(ep_graph *graph);
// Of device memory.
uint64_t ep_graph_bytes(const ep_graph *graph);

// One batch: the ranks' rows, in rank order.
ep_status ep_graph_apply(ep_graph *graph, const ep_rows *rows, ep_batch *batch);
// Only numbers each row's src.
ep_status ep_graph_add_vertices(ep_graph *graph, const ep_rows *rows);

// Not collective. Turns loaded nulls back into their words, in the columns that have turned out to be text.
ep_status ep_graph_restore_words(ep_graph *graph);

// Readies the graph for reading: there is a store, even if no event has come, and it holds no expired edge.
ep_status ep_graph_settle(ep_graph *graph, uint64_t *edges);
// Fails if an integer sum has overflowed; until the `end`, only in a column whose type can no longer widen.
ep_status ep_graph_check_sums(ep_graph *graph, bool end);
