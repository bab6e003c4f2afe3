// Some of the vertices, such as those that have an edge, and the graph as algorithms see it among those alone, numbered
// from 0.
#pragma once

#include "src/algorithms/algorithm.h"

// It owns its memory.
typedef struct {
  ep_buffer vertices; // ascending
  uint64_t count;
} ep_active_set;

// Collective. `before`, in scratch, has for each vertex and one more the active ones below it.
ep_status ep_find_active(const ep_graph_view *graph, ep_active_set *active, uint64_t **before);

// The rest is not collective. The same for the flagged vertices, among which must be the ends of all edges.
ep_status ep_take_flagged(ep_device *device, const uint8_t *flags, uint64_t vertices, ep_active_set *set,
                          uint64_t **before);
// The new view is in scratch, and has the same slots.
ep_status ep_narrow_to_active(const ep_active_set *active, const uint64_t *before, ep_graph_view *graph);
// Each replaces a vertex's number, unless it is EP_NONE or absent. The first gives EP_NONE if the vertex has no edge.
ep_status ep_number_among_active(ep_device *device, const uint64_t *before, uint64_t *vertex);
ep_status ep_number_among_all(ep_device *device, const ep_active_set *active, uint64_t *vertex);
