// A snapshot's edges, vertices or history as a table with their original ids, or its edges as a matrix.
#pragma once

#include "io/export/matrix.h"
#include "io/export/table_format.h"
#include "src/job/output.h"
#include "src/query/scan.h"

typedef enum { EP_EDGE_TABLE, EP_VERTEX_TABLE, EP_HISTORY_TABLE, EP_TRACE_TABLE } ep_table;

typedef struct {
  const char *folder, *path; // a NULL path is stdout
  const char *value;         // a matrix's column, or "none"
  ep_table table;
  ep_file_kind kind;
  ep_filter filter;
  ep_formulas formulas;
} ep_export_options;

ep_status ep_export(ep_job *job, const ep_export_options *options);

// Not collective. How a stored column is written.
ep_output_column ep_describe_output(const ep_manifest *manifest, uint32_t column);
// Not collective. Opens an output, unless it would replace a list of ids, or a file that the
// snapshot has or lists.
ep_status ep_open_export(ep_scan *scan, const char *path, bool needs_name, ep_output *output);
// For a planned scan. ds2i takes both outputs; discard them even if this fails.
ep_status ep_export_matrix(ep_scan *scan, const ep_export_options *options, ep_output outputs[2]);
