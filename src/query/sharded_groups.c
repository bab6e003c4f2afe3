#include "src/query/sharded_groups.h"

#include "src/exchange/value_route.h"

ep_status ep_start_groups(ep_comm *comm, const ep_group_plan *plan, const ep_stored_values *keys,
                          uint64_t most_subtotals, ep_sharded_groups *g) {
  static const ep_stored_values plain[EP_MOST_KEYS];
  *g = (ep_sharded_groups){.comm = comm, .most_subtotals = most_subtotals};
  EP_TRY(ep_groups_init(comm->device, &g->mine, plan, keys));
  return ep_groups_init(comm->device, &g->owned, plan, plain);
}

void ep_free_groups(ep_sharded_groups *g) {
  if (!g->comm) return;
  ep_groups_free(g->comm->device, &g->mine);
  ep_groups_free(g->comm->device, &g->owned);
}

static ep_status send_groups(ep_route *route, const ep_group_plan *plan, ep_group_table *t) {
  const uint32_t words = (uint32_t)ep_total_words(plan->sum_count);
  ep_message message;
  EP_TRY(ep_start_message(route->comm->device, 2 * EP_MOST_KEYS + words + 3 * plan->watch_count, &message));
  ep_add_row_keys(&message, &t->keys);
  for (uint32_t word = 0; word < words; word++) EP_ADD_ARRAY(&message, t->totals[word], 0);
  for (uint32_t w = 0; w < plan->watch_count; w++) {
    ep_add_column(&message, &t->extremes[w], false);
    EP_ADD_ARRAY(&message, t->absences[w], 0);
  }
  EP_TRY(ep_send_message(route, &message));
  t->count = route->arrived;
  return EP_OK;
}

static ep_status hand_over(ep_sharded_groups *g) {
  ep_device *device = g->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_groups old = g->mine;
  ep_group_table table;
  ep_route route;
  EP_TRY(ep_groups_finish(device, &g->mine, &table));
  ep_row_owner_args a = {.rows = table.keys, .owner_count = (uint64_t)g->comm->size};
  EP_TRY(EP_SCRATCH(device, a.owners, table.count));
  EP_TRY(ep_run_group_to_owner(device, table.count, &a));
  EP_TRY(ep_plan_route(g->comm, a.owners, table.count, &route));
  EP_TRY(send_groups(&route, &old.plan, &table));
  EP_TRY(ep_groups_merge(device, &g->owned, &table));
  EP_TRY(ep_wait(device));
  ep_rewind_scratch(device, mark);
  ep_groups_free(device, &g->mine);
  return ep_groups_init(device, &g->mine, &old.plan, old.keys);
}

ep_status ep_add_to_groups(ep_sharded_groups *g, const ep_stored_values *columns, const uint8_t *ops, uint64_t count) {
  EP_TRY(ep_groups_add(g->comm->device, &g->mine, columns, ops, count));
  if (g->comm->size == 1) return EP_OK;
  uint64_t most = g->mine.combinations.count;
  EP_TRY(ep_reduce(g->comm, &most, 1, EP_REDUCE_MAX));
  return most > g->most_subtotals ? hand_over(g) : EP_OK;
}

ep_status ep_finish_groups(ep_sharded_groups *g, ep_group_table *table) {
  bool may_repeat = g->comm->size > 1;
  for (uint32_t k = 0; k < g->mine.plan.key_count; k++) may_repeat |= ep_is_float(g->mine.plan.key_kinds[k]);
  if (may_repeat) EP_TRY(hand_over(g));
  return ep_groups_finish(g->comm->device, may_repeat ? &g->owned : &g->mine, table);
}

ep_status ep_sort_groups(const ep_sharded_groups *g, ep_group_table *t) {
  ep_device *device = g->comm->device;
  const ep_group_plan *plan = &g->mine.plan;
  ep_route route;
  ep_selection order;
  EP_TRY(ep_plan_route_by_value(g->comm, &t->keys, t->count, &route));
  EP_TRY(send_groups(&route, plan, t));
  EP_TRY(ep_order_rows(device, &t->keys, t->count, &order));
  EP_TRY(ep_gather_row_keys(device, &t->keys, order));
  for (uint64_t word = 0; word < ep_total_words(plan->sum_count); word++)
    EP_TRY(EP_GATHER(device, t->totals[word], t->totals[word], order));
  for (uint32_t w = 0; w < plan->watch_count; w++) {
    EP_TRY(ep_gather_column(device, t->extremes[w], order, &t->extremes[w]));
    EP_TRY(EP_GATHER(device, t->absences[w], t->absences[w], order));
  }
  return EP_OK;
}
