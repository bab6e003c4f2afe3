// Vertices that have lost their ids. Their numbers stay.
#pragma once

#include "src/graph/graph.h"

// Both are collective, and take this rank's part of the numbers. The first only lists them; the second also removes
// their attributes and their edges.
ep_status ep_list_erased(ep_graph *graph, ep_selection numbers);
ep_status ep_erase_vertices(ep_graph *graph, ep_selection numbers);
// Not collective. A flag for each vertex, in scratch: 0 if it has been erased.
ep_status ep_flag_present_vertices(const ep_graph *graph, uint8_t **present);
