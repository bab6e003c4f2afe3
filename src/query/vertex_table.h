// A snapshot's vertices as one table: `id`, the attributes, and then the results. Nothing here is collective.
#pragma once

#include "io/snapshot/snapshot.h"
#include "src/comm/comm.h"

// Only the columns count, and how times are read. An attribute gives way to a result of its name.
ep_status ep_list_vertex_columns(const ep_snapshot *snapshot, ep_schema *table);
// It has nulls, whatever the column.
ep_status ep_read_vertex_values(ep_snapshot *snapshot, uint32_t column, ep_range range, ep_column *values);
