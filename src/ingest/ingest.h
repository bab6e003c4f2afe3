// The main job: inputs, and perhaps an earlier snapshot, to a new snapshot.
#pragma once

#include "io/schema/options.h"
#include "kernels/codec/codec.h"
#include "src/analysis/analysis.h"

typedef struct {
  ep_names inputs;
  ep_input_options reading;
  const char *output, *from, *vertices, *report;
  bool force, reapply, dry_run, skip_bad_rows, single_file, has_codec;
  bool resume, checkpoints;
  double checkpoint_seconds;
  bool only_analyzes; // and so leaves a single file single
  ep_analysis_options analysis;
  ep_codec codec;
  uint64_t batch, max_errors; // UINT64_MAX for no limit
} ep_ingest_options;

ep_status ep_ingest(ep_job *job, const ep_ingest_options *options);
