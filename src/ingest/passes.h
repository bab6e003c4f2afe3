// Going through the inputs: once, and again from the top if a late value changes what earlier rows meant.
#pragma once

#include "src/checkpoint/checkpoint.h"

// Collective. It starts from the checkpoint if the checkpointer says so, and else from `earlier`. If a pipe shows that
// the run only repeats the one that wrote that snapshot, the graph is of no use.
ep_status ep_replay_inputs(ep_replay *replay, ep_checkpointer *checkpointer, ep_snapshot *earlier,
                           bool *repeats_earlier);
