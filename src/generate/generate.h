// Synthetic logs, made and formatted on the device. Any rank count writes the same file.
#pragma once

#include "io/export/table_format.h"
#include "kernels/bench/log_steps.h"
#include "src/job/job.h"

typedef struct {
  ep_log_shape shape;
  const char *output; // NULL is stdout
} ep_generate_options;

ep_status ep_generate(ep_job *job, const ep_generate_options *options);
// Not collective. The rows of the first events as CSV, without a header. Free the text even if this fails.
ep_status ep_draw_log_text(ep_device *device, const ep_log_shape *shape, uint64_t events, ep_encoded_round *text);
