// Applying the rows of a vertex table to the live graph.
#pragma once

#include "src/graph/graph.h"

// Collective. The ranks' rows count as one batch, and none is skipped. Their columns are the attributes, without cells
// for one that the table lacks.
ep_status ep_apply_vertex_rows(ep_graph *graph, const ep_rows *rows, bool has_deletes);
