// The vertices of the live graph that a file of ids names.
#pragma once

#include "src/algorithms/algorithm.h"
#include "src/graph/graph.h"

// Collective. Gives a flag for each vertex, in scratch. Until the `end`, some ids may be yet to come.
ep_status ep_flag_listed_vertices(ep_graph *graph, const char *flag, ep_argument argument, bool end, uint8_t **flags);
