// The ids that a file lists, as for --only-src.
#pragma once

#include "src/query/ids.h"

// Their numbers, ascending, on the host. Line ends part the ids, and so do blanks, unless the whole line is one.
ep_status ep_find_listed_ids(ep_job *job, const ep_id_table *table, const char *path, uint64_t **numbers,
                             uint64_t *count);
