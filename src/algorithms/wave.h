// Running a wave over lists of neighbours. A round costs what its frontier does.
#pragma once

#include "kernels/algorithms/wave_steps.h"
#include "src/algorithms/neighbours.h"

// Not collective. Gives it its arrays, in scratch, with all values 0.
ep_status ep_prepare_wave(ep_device *device, uint64_t vertices, ep_wave *wave);
// From the vertices that the caller has pushed on their owners' queues, until it dies down. Only the values of a rank's
// own rows are then current.
ep_status ep_run_wave(const ep_graph_view *graph, const ep_neighbours *neighbours, ep_wave *wave);
