// Making a kept version the current snapshot again.
#pragma once

#include "src/job/job.h"

// Collective. Number 0 stands for the one before the current.
ep_status ep_roll_back(ep_job *job, const char *folder, uint64_t number);
