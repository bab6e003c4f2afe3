// What an ingest refuses to replace or to ignore, before and after it reads its inputs. Nothing here is collective.
#pragma once

#include "src/replay/replay.h"

// For rank 0: the snapshot in the output folder, and the files that the job reads or that a snapshot lists.
ep_status ep_guard_files(const ep_replay *replay, const ep_folder *folder, ep_snapshot *earlier, bool may_replace);
// Once the last input is open.
ep_status ep_refuse_idle_options(const ep_replay *replay);
// Once all have been read.
ep_status ep_refuse_empty_inputs(const ep_replay *replay);
ep_status ep_refuse_idle_time_format(const ep_replay *replay);
// The report must not replace a file of ids that an algorithm takes.
ep_status ep_guard_id_files(ep_device *device, const ep_ingest_options *options);
