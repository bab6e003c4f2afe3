// Counts and sums of a snapshot's edges by group, as CSV.
#pragma once

#include "io/export/table_format.h"
#include "io/schema/format.h"
#include "src/query/scan.h"

typedef struct {
  const char *folder;
  ep_names by, sums;
  ep_filter filter;
  ep_formulas formulas;
  const char *path; // or NULL for stdout
  ep_file_kind kind;
} ep_aggregate_options;

ep_status ep_aggregate(ep_job *job, const ep_aggregate_options *options);
