// The edges that one snapshot has added, removed and changed since another, by their original ids.
#pragma once

#include "io/export/table_format.h"
#include "src/job/job.h"

typedef struct {
  const char *folders[2]; // the earlier, and the later
  const char *path;       // of the log, or NULL for none
  ep_file_kind kind;
  ep_formulas formulas;
  bool as_json;
} ep_diff_options;

ep_status ep_diff(ep_job *job, const ep_diff_options *options);
