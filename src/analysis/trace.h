// The results of every step under --trace, for the vertices that had an edge. Each rank keeps a share of each step's
// rows in host memory, and they are put in order when they are written.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/analysis/analysis.h"
#include "src/snapshot/writer.h"

enum { EP_TRACE_STEP, EP_TRACE_VERTEX, EP_TRACE_RESULTS };
enum { EP_MOST_TRACE_COLUMNS = EP_TRACE_RESULTS + EP_MOST_ALGORITHMS * EP_MOST_RESULT_COLUMNS };

typedef struct {
  const char *name;
  ep_kind kind;
  ep_path group;
  bool exists;
} ep_trace_column;

// All zero is empty. It owns its buffers.
typedef struct {
  ep_buffer places; // of its rows, among all
  ep_buffer cells[EP_MOST_TRACE_COLUMNS], nulls[EP_MOST_TRACE_COLUMNS];
  bool has[EP_MOST_TRACE_COLUMNS];
  uint64_t rows, total;
} ep_trace;

// None but the last is collective.
// Describes column `c` of all that a trace could have, and whether the snapshot has it. False past the last.
bool ep_describe_trace_column(const ep_manifest *manifest, size_t c, ep_trace_column *column);
void ep_trace_free(ep_device *device, ep_trace *trace);
// Replaces the rows by this rank's share of the snapshot's.
ep_status ep_load_trace(const ep_comm *comm, ep_snapshot *snapshot, ep_trace *trace);
// As ep_read_plain, and it checks that the vertices exist.
ep_status ep_read_trace(ep_snapshot *snapshot, size_t c, uint64_t first, uint64_t count, ep_column *values);
// Adds the analysis's last run.
ep_status ep_extend_trace(ep_trace *trace, const ep_analysis *analysis, uint64_t step);
ep_status ep_write_trace(ep_writer *writer, const ep_trace *trace);
