// The ids that a file lists, as for --only-src and --only-dst.
#pragma once

#include "src/exchange/dealt_column.h"
#include "src/job/job.h"

// Their numbers, ascending, on the host.
ep_status ep_find_listed_ids(ep_job *job, const ep_dealt_column *table, const char *flag, const char *path,
                             uint64_t **numbers, uint64_t *count);
