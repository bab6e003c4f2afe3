// Which vertices a subgraph's edges may join. Every rank has a flag for each vertex, and reads only its own edges.
#pragma once

#include "src/graph/graph.h"
#include "src/query/scan.h"

typedef enum { EP_OUTWARDS, EP_INWARDS, EP_BOTH_WAYS } ep_direction;

// Each applies to the edges that the one before has left.
typedef struct {
  ep_names where, around;
  uint64_t hops;
  ep_direction direction;
  bool takes_largest;
} ep_member_rules;

// Collective. Sets the `among` of a planned scan, in scratch. The graph has the snapshot's vertices.
ep_status ep_choose_members(const ep_member_rules *rules, ep_graph *graph, ep_scan *scan);
