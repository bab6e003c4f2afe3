// Each vertex's neighbours, for algorithms that need a row whole, or against the edges' direction. The ranks own runs
// of rows with about as many arcs each.
#pragma once

#include "kernels/algorithms/neighbour_steps.h"
#include "src/algorithms/algorithm.h"

// It owns its memory.
typedef struct {
  ep_lists lists;
  uint64_t vertices;
  ep_buffer memory;
  ep_buffer bounds; // on the host: each rank's first row as a key, and then the end
} ep_neighbours;

#define EP_NO_NEIGHBOURS ((ep_neighbours){.memory = EP_DEVICE_BUFFER})

// In scratch. Without weights that is NULL.
typedef struct {
  uint64_t *keys, *weights, count;
} ep_arcs;

// These three are not collective. The first keeps the order of the slots, and any loops.
ep_status ep_list_arcs(const ep_graph_view *graph, ep_arc_rules rules, ep_arcs *arcs);
// Sets `before`, in scratch, and gives the number of strips.
ep_status ep_cut_strips(ep_device *device, ep_strips *strips, uint64_t *total);
void ep_neighbours_free(ep_device *device, ep_neighbours *neighbours);

// Lends `work` empty lists, and frees them afterwards. It does nothing if the last run's results still hold.
ep_status ep_with_neighbours(const ep_pass *pass, ep_status (*work)(const ep_pass *, ep_neighbours *));
// Both replace the lists that there were. The second overwrites the arcs.
ep_status ep_find_neighbours(const ep_graph_view *graph, ep_arc_rules rules, ep_neighbours *neighbours);
ep_status ep_deal_arcs(ep_comm *comm, ep_arcs arcs, uint64_t vertices, bool drops_loops, ep_neighbours *neighbours);
// Gives every rank the whole of an array by vertex, from the owners of the rows.
ep_status ep_join_by_rows(ep_comm *comm, const ep_neighbours *neighbours, void *values, uint64_t width);
