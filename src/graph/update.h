// Changing the live graph, a batch at a time. All of this is collective.
#pragma once

#include "src/graph/graph.h"

typedef enum { EP_AS_GIVEN, EP_MIRRORED, EP_MIRRORED_NEGATED } ep_mirroring;

// How a batch is to be applied, and what was found in it.
typedef struct {
  ep_mirroring mirroring;
  const char *negated; // the column that EP_MIRRORED_NEGATED is for, with those that fold it
  bool is_in_order;    // each event has a time, and none is older than any before it
  bool finds_stale, finds_replacements;
  const uint64_t *newest; // of its times, as an order key, if that is known
  uint64_t most_arrivals; // of events, on one rank

  uint64_t excess_arrivals; // if a rank would get more, how many; no edge has changed then
  enum { EP_NO_CONFLICTING_ROW, EP_STALE_ROW, EP_REPLACING_ROW, EP_DISTANT_ROW } found; // the first such
  uint64_t row;    // on the rank that has it, else UINT64_MAX
  uint64_t detail; // its edge's newer time, or the column that it would replace
} ep_batch;

// One batch: the ranks' rows, in rank order.
ep_status ep_graph_apply(ep_graph *graph, const ep_rows *rows, ep_batch *batch);
// For ids that are indices: makes each row's src a vertex.
ep_status ep_graph_add_indices(ep_graph *graph, const ep_rows *rows);

// Readies the graph for reading: there is a store, even if no event has come, and it holds no expired edge.
ep_status ep_graph_settle(ep_graph *graph, uint64_t *edges);
// Settles it, drops the strings that no edge has, and lists the edges. The graph stays the same graph.
ep_status ep_graph_pack(ep_graph *graph, ep_packed_edges *packed);
