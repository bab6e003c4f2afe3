// How far long work has come: a bar on a terminal, an occasional line anywhere else. Only rank 0 prints.
#pragma once

#include "src/job/job.h"

typedef struct {
  const ep_job *job;
  const char *doing, *unit;
  double started, shown;
} ep_progress;

ep_progress ep_start_progress(const ep_job *job, const char *doing, const char *unit);
// `count` is in the unit. `done` and `total` are in any one measure; a total of 0 is unknown.
void ep_show_progress(ep_progress *progress, uint64_t count, uint64_t done, uint64_t total);
