// Counting triangles. Each rank's lists visit all others in turn, and close the arcs that lead to them.
#pragma once

#include "src/algorithms/neighbours.h"

// Fills `sums` with the triangles through each vertex. If `degrees` are asked for too, it gives each vertex's distinct
// neighbours there, and a triangle counts once for each direction of the edge that is opposite the vertex.
ep_status ep_sum_triangles(const ep_graph_view *graph, ep_neighbours *neighbours, uint64_t *sums, uint64_t *degrees);
