// What a snapshot holds, from its index. Its totals count an undirected edge once.
#pragma once

#include "src/job/job.h"

ep_status ep_print_info(ep_job *job, const char *folder, bool as_json);
