// Giving the live graph a snapshot's vertices.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/graph/graph.h"

// Collective. A graph without vertices gets the same numbers, erased ones too. Any other numbers the new ids in their
// order. `targets` has the graph's column for each of the snapshot's attributes, or EP_NONE; NULL gives each its own
// place. The graph's types may be wider. A null leaves a value as it is.
ep_status ep_load_vertices(ep_graph *graph, ep_snapshot *snapshot, const uint32_t *targets);
