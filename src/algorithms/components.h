// From each rank's forest of its own edges to the components of the whole graph.
#pragma once

#include "kernels/algorithms/component_steps.h"
#include "src/comm/comm.h"

// Collective. Points every vertex at its component's lowest number, and counts the `members`, in scratch.
ep_status ep_finish_forest(ep_comm *comm, ep_forest_args *forest);
