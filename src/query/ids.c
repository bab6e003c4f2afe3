#include "src/query/ids.h"

#include "kernels/query/csr_steps.h"
#include "src/exchange/route.h"

ep_status ep_load_id_table(ep_comm *comm, ep_snapshot *snapshot, ep_id_table *table) {
  EP_TRY(EP_HOST_SCRATCH(comm->device, table->starts, (uint64_t)comm->size + 1));
  for (int r = 0; r <= comm->size; r++) table->starts[r] = ep_even_start(comm, snapshot->manifest.vertices, r);
  return ep_read_ids(snapshot, table->starts[comm->rank], table->starts[comm->rank + 1] - table->starts[comm->rank],
                     &table->mine);
}

ep_status ep_look_up_ids(ep_comm *comm, const ep_id_table *table, uint64_t *keys, uint64_t count, ep_column *ids) {
  ep_number_args a = {.first = table->starts[comm->rank]};
  ep_route route;
  uint64_t *numbers;
  EP_TRY(EP_SCRATCH(comm->device, numbers, 2 * count));
  EP_TRY(ep_run_split_key(comm->device, count,
                          &(ep_csr_args){.keys = keys, .srcs = numbers, .dsts = numbers + count, .stride = 1}));
  EP_TRY(ep_plan_route_by_range(comm, numbers, 2 * count, table->starts, &route));
  EP_TRY(EP_SEND(&route, numbers, 0));
  a.wide = numbers;
  EP_TRY(EP_SCRATCH(comm->device, a.narrow, route.arrived));
  EP_TRY(ep_run_narrow_number(comm->device, route.arrived, &a));
  EP_TRY(ep_gather_column(comm->device, table->mine, (ep_selection){a.narrow, route.arrived}, ids));
  return ep_reply_column(&route, ids);
}
