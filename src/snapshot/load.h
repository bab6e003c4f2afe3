// Opening a snapshot on all ranks, and turning it back into a live graph.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/exchange/dealt_column.h"
#include "src/graph/graph.h"

// Also checks that every shard is there, and gives the size of all the files. Close it even if this fails.
ep_status ep_open_snapshot(ep_job *job, const char *folder, ep_snapshot *snapshot, uint64_t *bytes);
// Not collective. This rank's share of the ids, in scratch.
ep_status ep_load_id_table(const ep_comm *comm, ep_snapshot *snapshot, ep_dealt_column *table);
// The graph is empty, and its schema is the snapshot's, perhaps with wider types.
ep_status ep_load_graph(ep_graph *graph, ep_snapshot *snapshot);
// Not collective. The snapshot's watermark and its last input's oldest time, in the schema's type.
ep_status ep_inherit_times(const ep_manifest *earlier, const ep_schema *schema, uint64_t *watermark, uint64_t *oldest,
                           ep_error *error);
// Not collective. The same for the times in a copy of its inputs.
ep_status ep_inherit_periods(const ep_manifest *earlier, const ep_schema *schema, ep_applied_inputs *inputs,
                             ep_error *error);
