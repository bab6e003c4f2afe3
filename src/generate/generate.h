// Synthetic logs. Each event follows from the seed and its position alone, so any rank count writes the same file.
#pragma once

#include <stdio.h>

#include "src/job/job.h"

typedef enum { EP_UNIFORM, EP_RMAT, EP_PAYMENTS } ep_log_kind;

typedef struct {
  ep_log_kind kind;
  uint64_t events, scale, seed; // 2^scale possible vertices
  uint64_t delete_percent;
  bool uuids;
  const char *output; // NULL is stdout
} ep_generate_options;

ep_status ep_generate(ep_job *job, const ep_generate_options *options);
// Not collective. The row of event i.
void ep_put_event(const ep_generate_options *options, FILE *out, uint64_t i);
