// The live graph over all ranks: vertex numbers, and each rank's range of edge keys.
#pragma once

#include "io/schema/schema.h"
#include "kernels/multigraph/directory.h"
#include "kernels/parse/parse.h"
#include "src/graph/attributes.h"
#include "src/graph/numbering.h"
#include "src/job/job.h"

typedef struct {
  ep_job *job;
  const ep_schema *schema;
  ep_numbering numbering; // unused if ids are indices
  uint64_t vertices;
  ep_attributes attributes;
  ep_buffer erased; // the numbers without an id, on every rank
  uint64_t erased_count;
  ep_store store;                       // made when the schema has settled
  uint64_t *bounds;                     // each rank's first key, on the host; NULL until there is a store
  uint64_t batches, moves, moved_edges; // the last are this rank's
  uint64_t next_thinning;               // the batch in which this rank next looks for events that others override
  uint64_t events_owed;                 // before the last move of the bounds is paid off

  uint64_t watermark;       // an order key of the time column
  uint64_t step_watermark;  // as far as a step in time has moved it on, ahead of the next event
  uint64_t swept_watermark; // no edge that had expired by then is stored
  uint64_t unswept_events;  // this rank's, since

  ep_directory directory; // of the edge ids that this rank owns
  uint64_t next_serial;

  const char **null_words; // per column, what all its loaded nulls say if it turns out to be text; or NULL
} ep_graph;

// This rank's edges in order, in device scratch. They are right until the graph changes.
typedef struct {
  uint64_t *keys;
  ep_selection records;
  uint64_t total; // over all ranks
} ep_packed_edges;

// Edges expire by this.
static inline uint64_t ep_graph_now(const ep_graph *graph) {
  return ep_max(graph->watermark, graph->step_watermark);
}

// None of these is collective.
ep_graph ep_graph_make(ep_job *job, const ep_schema *schema, const ep_schema *attributes);
void ep_graph_free(ep_graph *graph);
// Of device memory.
uint64_t ep_graph_bytes(const ep_graph *graph);

// Not collective. Turns loaded nulls back into their words, in the columns that have turned out to be text.
ep_status ep_graph_restore_words(ep_graph *graph);

// Fails if an integer sum has overflowed; until the `end`, only in a column whose type can no longer widen.
ep_status ep_graph_check_sums(ep_graph *graph, bool end);
// Gives the last such column, counted from 1, or else 0.
ep_status ep_graph_find_overflow(ep_graph *graph, bool end, uint64_t *last);
