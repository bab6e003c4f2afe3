// A snapshot's edges, vertices or history as CSV with their original ids, or its edges as a matrix.
#pragma once

#include "io/matrix.h"
#include "src/output.h"
#include "src/scan.h"

typedef enum { EP_EDGE_TABLE, EP_VERTEX_TABLE, EP_HISTORY_TABLE } ep_table;

typedef struct {
  const char *folder, *path; // a NULL path is stdout
  const char *value;         // a matrix's column, or "none"
  ep_table table;
  ep_format format;
  ep_filter filter;
  bool for_spreadsheet;
} ep_export_options;

ep_status ep_export(ep_job *job, const ep_export_options *options);

// For a planned scan. ds2i takes both outputs; discard them even if this fails.
ep_status ep_export_matrix(ep_scan *scan, const ep_export_options *options, ep_output outputs[2]);
