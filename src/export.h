// A snapshot's edges or vertices as CSV, with their original ids.
#pragma once

#include "src/job.h"

typedef enum { EP_EDGE_TABLE, EP_VERTEX_TABLE } ep_table;

// NULL is stdout.
ep_status ep_export(ep_job *job, const char *folder, ep_table table, const char *path);
