// What must hold of a rank's graph between batches.
#pragma once

#include "src/graph/graph.h"

// Not collective. Reads the whole shard in a build with assertions, and does nothing in others.
ep_status ep_assert_invariants(const ep_graph *graph);
