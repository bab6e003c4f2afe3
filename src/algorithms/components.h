// From each rank's forest of its own edges to the components of the whole graph.
#pragma once

#include <stdio.h>

#include "kernels/algorithms/component_steps.h"
#include "src/comm/comm.h"

// Collective. Points every vertex at its component's lowest number, and counts the `members`, in scratch.
ep_status ep_finish_forest(ep_comm *comm, ep_forest_args *forest);

// The rest is not collective. The two figures, on the host, are the number of groups and the size of the largest.
ep_status ep_count_trees(ep_device *device, ep_forest_args *finished, uint64_t *figures);
// Gives each vertex the smallest one with its label. `names` may be `labels`.
ep_status ep_name_by_smallest(ep_device *device, const uint32_t *labels, uint64_t vertices, uint32_t *names,
                              uint64_t *figures);
void ep_describe_groups(FILE *out, const char *noun, const uint64_t *figures);
