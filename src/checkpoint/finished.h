// Under --resume, telling that a run has been done already.
#pragma once

#include "src/checkpoint/checkpoint.h"

// Collective. Whether the output folder holds the snapshot that this very run would write. If so, its manifest is
// given, and a checkpoint that it left is removed.
ep_status ep_find_finished_run(const ep_checkpointer *checkpointer, ep_replay *replay, bool may_replace, bool *finished,
                               ep_manifest *manifest);
// Not collective. For the current input, once it has been read: whether the run only repeats the one that wrote the
// snapshot, as its pipe now shows.
bool ep_repeats_earlier_run(const ep_replay *replay);
