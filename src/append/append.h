// --append: which of a run's inputs have something new, and in which order that is applied.
#pragma once

#include "src/replay/replay.h"

// Collective. Leaves only those in the replay's list, which may then be empty, and notes in the earlier manifest where
// its inputs lie now. It fails if new rows can't be told from old ones, or would come out of turn.
ep_status ep_plan_append(ep_replay *replay, ep_manifest *earlier);
