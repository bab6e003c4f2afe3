// A snapshot's edges, vertices or history as CSV with their original ids, or its edges as a matrix.
#pragma once

#include "io/export/matrix.h"
#include "src/job/output.h"
#include "src/query/scan.h"

typedef enum { EP_EDGE_TABLE, EP_VERTEX_TABLE, EP_HISTORY_TABLE } ep_table;

typedef struct {
  const char *folder, *path; // a NULL path is stdout
  const char *value;         // a matrix's column, or "none"
  ep_table table;
  ep_format format;
  ep_filter filter;
  ep_formulas formulas;
} ep_export_options;

ep_status ep_export(ep_job *job, const ep_export_options *options);

// Not collective. Opens an output, unless it would replace a file that the export reads or that the snapshot lists.
ep_status ep_open_export(ep_scan *scan, const ep_export_options *options, const char *path, ep_output *output);
// For a planned scan. ds2i takes both outputs; discard them even if this fails.
ep_status ep_export_matrix(ep_scan *scan, const ep_export_options *options, ep_output outputs[2]);
