// Reading the inputs again, from the top. Both calls are collective.
#pragma once

#include "src/replay/replay.h"

// For an input that has been read to its end. Fails if it has changed meanwhile, and asks for a restart if its last row
// turns out to have been half written. The last input asks that of all, since by then their writers have had most time.
ep_status ep_check_input_held_still(ep_replay *replay);
// Widens the types for the current input and the files after it, so that one more restart does for them all.
ep_status ep_scout_types(ep_replay *replay);
