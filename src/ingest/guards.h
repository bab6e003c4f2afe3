// --expect-events and --max-shrink. Nothing here is collective.
#pragma once

#include "src/replay/replay.h"

ep_status ep_guard_events(const ep_replay *replay);
// For an --append with nothing new, which may be the last run once more.
ep_status ep_guard_idle_run(const ep_replay *replay);
// Against the snapshot that the run continues, or else the one that it would replace.
ep_status ep_guard_edges(const ep_replay *replay, const ep_manifest *written);
