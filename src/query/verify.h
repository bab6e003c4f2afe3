// Reading all of a snapshot, and working out again everything that it states.
#pragma once

#include "src/job/job.h"

ep_status ep_verify(ep_job *job, const char *folder);
