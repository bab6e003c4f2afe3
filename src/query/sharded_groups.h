// Groups over all ranks. Each rank adds its own rows up, and hands its subtotals to the ranks that own their hashes
// before they grow many.
#pragma once

#include "kernels/query/groups.h"
#include "src/comm/comm.h"

// All zero to begin with.
typedef struct {
  ep_comm *comm;
  ep_groups mine, owned;
  uint64_t most_subtotals;
} ep_sharded_groups;

// Neither is collective. The first is as ep_groups_init.
ep_status ep_start_groups(ep_comm *comm, const ep_group_plan *plan, const ep_stored_values *keys,
                          uint64_t most_subtotals, ep_sharded_groups *groups);
void ep_free_groups(ep_sharded_groups *groups);

// As ep_groups_add.
ep_status ep_add_to_groups(ep_sharded_groups *groups, const ep_stored_values *columns, const uint8_t *ops,
                           uint64_t count);
// Gives each group to one rank.
ep_status ep_finish_groups(ep_sharded_groups *groups, ep_group_table *table);
// Leaves each rank with one stretch of the groups, in the order of their keys.
ep_status ep_sort_groups(const ep_sharded_groups *groups, ep_group_table *table);
