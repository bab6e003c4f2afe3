// Reading all of a snapshot, and working out again everything that it states.
#pragma once

#include "io/snapshot/manifest.h"
#include "src/job/job.h"

// Collective.
ep_status ep_verify(ep_job *job, const char *folder, ep_manifest *manifest);
