// What the neighbours of some rows weigh, by their labels.
#pragma once

#include "kernels/algorithms/tally_steps.h"
#include "src/algorithms/neighbours.h"

// Not collective. The caller has set the rows, the labels and the weighing. The rest is in scratch, with no choice yet.
ep_status ep_tally_labels(ep_device *device, ep_label_tally *tally);
