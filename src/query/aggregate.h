// A table of a snapshot's edges by group: their count, and sums, extremes and means of their columns.
#pragma once

#include "io/export/table_format.h"
#include "io/schema/format.h"
#include "src/query/scan.h"

typedef enum { EP_SUM_OF, EP_MIN_OF, EP_MAX_OF, EP_MEAN_OF } ep_measure_kind;
// In that order, and ending with NULL.
extern const char *const ep_measure_names[];

typedef struct {
  ep_measure_kind kind;
  const char *column;
} ep_measure;

typedef struct {
  const char *folder;
  ep_names by;
  const ep_measure *measures;
  uint32_t measure_count;
  ep_filter filter;
  ep_formulas formulas;
  const char *path; // or NULL for stdout
  ep_file_kind kind;
} ep_aggregate_options;

ep_status ep_aggregate(ep_job *job, const ep_aggregate_options *options);
