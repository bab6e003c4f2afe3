// Between one vertex's id and its number in the live graph.
#pragma once

#include "io/schema/format.h"
#include "src/graph/graph.h"

// EP_NONE if no vertex has the id.
ep_status ep_find_vertex(ep_graph *graph, const char *id, uint32_t *number);
// Fails in that case. `flag` has given the id.
ep_status ep_require_vertex(ep_graph *graph, const char *flag, const char *id, uint32_t *number);
// The start of the vertex's id, for a message.
ep_status ep_name_vertex(ep_graph *graph, uint32_t number, ep_excerpt *name);
