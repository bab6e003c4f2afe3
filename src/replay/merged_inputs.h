// A snapshot that is an input has inputs of its own, which count as applied too. Nothing here is collective.
#pragma once

#include "src/replay/replay_state.h"

// Once the reader has opened it: fails if some of them would add up twice.
ep_status ep_refuse_shared_inputs(const ep_replay *replay);
// Once it has been read.
ep_status ep_adopt_inputs(ep_replay *replay);
