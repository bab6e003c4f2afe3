// What the user has asked of an ingest. It borrows its strings.
#pragma once

#include "io/schema/options.h"
#include "io/system/access.h"
#include "kernels/codec/codec.h"
#include "src/analysis/analysis.h"

typedef struct {
  ep_names inputs;
  ep_input_options reading;
  const char *output, *from, *vertices, *report;
  bool force, reapply, dry_run, skip_bad_rows, single_file, has_codec;
  bool append, applies_changed;
  bool has_kept_versions, expects_events, limits_shrinking;
  uint64_t kept_versions, expected_events;
  double most_shrinking; // in percent
  bool resume, checkpoints;
  double checkpoint_seconds;
  bool only_analyzes; // and so leaves a single file single
  ep_analysis_options analysis;
  ep_codec codec;
  uint64_t batch, max_errors; // UINT64_MAX for no limit
} ep_ingest_options;

static inline bool ep_continues_in_place(const ep_ingest_options *o) {
  return o->from && ep_same_file(o->from, o->output);
}
