// The main job: inputs, and perhaps an earlier snapshot, to a new snapshot.
#pragma once

#include "src/replay/options.h"

// Collective.
ep_status ep_ingest(ep_job *job, const ep_ingest_options *options);
