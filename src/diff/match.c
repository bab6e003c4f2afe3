#include "src/diff/match.h"

#include "kernels/query/diff_steps.h"
#include "kernels/sort/rows.h"
#include "src/exchange/route.h"

enum { WINDOWS_PER_PASS = 4, MOST_PASSES = 16 };

// Orders the edges by key, and then by `second` if that isn't NULL. `order` says where each stood at first.
static ep_status sort_edges(ep_device *device, const uint64_t *second, ep_match_args *a, ep_selection *order) {
  const ep_row_keys keys = {
      {{.cells = (uint64_t *)a->keys}, {.cells = (uint64_t *)second}}, {EP_UINT64, EP_UINT64}, second ? 2 : 1};
  ep_selection moves;
  EP_TRY(ep_order_rows(device, &keys, a->count, &moves));
  EP_TRY(EP_GATHER(device, a->keys, a->keys, moves));
  EP_TRY(EP_GATHER(device, a->hashes, a->hashes, moves));
  if (a->places) EP_TRY(EP_GATHER(device, a->places, a->places, moves));
  if (!order->positions) {
    *order = moves;
    return EP_SCRATCH(device, a->verdicts, a->count);
  }
  EP_TRY(EP_GATHER(device, a->verdicts, a->verdicts, moves));
  return EP_GATHER(device, order->positions, order->positions, moves);
}

static ep_status judge(ep_device *device, ep_match_args a, uint8_t **verdicts) {
  ep_selection order = {0};
  EP_TRY(sort_edges(device, a.places, &a, &order));
  if (a.places) {
    EP_TRY(EP_FILLED(device, a.is_rewritten, 0, a.count));
    EP_TRY(ep_run_doubt_pair(device, a.count, &a));
    EP_TRY(ep_run_log_parallel_edge(device, a.count, &a));
    EP_TRY(sort_edges(device, a.hashes, &a, &order));
    EP_TRY(ep_run_count_parallel_edge(device, a.count, &a));
  } else {
    EP_TRY(ep_run_judge_edge(device, a.count, &a));
  }
  EP_TRY(EP_SCRATCH(device, *verdicts, a.count));
  return ep_scatter(device, *verdicts, a.verdicts, 1, order);
}

static ep_status match_share(ep_comparison *c, uint64_t pass, uint64_t passes) {
  ep_comm *comm = &c->job->comm;
  ep_device *device = comm->device;
  ep_deal_args deal = {c->keys.data, pass, passes, (uint64_t)comm->size, NULL, NULL};
  ep_match_args a = {0};
  ep_selection share;
  ep_route route;
  ep_message message;
  uint8_t *verdicts;
  EP_TRY(EP_SCRATCH(device, deal.flags, c->count));
  EP_TRY(ep_run_deal_edge(device, c->count, &deal));
  EP_TRY(ep_select(device, deal.flags, c->count, &share));
  EP_TRY(ep_start_message(device, 3, &message));
  EP_TRY(EP_GATHER(device, a.keys, c->keys.data, share));
  EP_TRY(EP_GATHER(device, a.hashes, c->hashes.data, share));
  EP_ADD_ARRAY(&message, a.keys, 0);
  EP_ADD_ARRAY(&message, a.hashes, 0);
  if (c->sides->scan.snapshot.manifest.schema.parallel) {
    EP_TRY(EP_GATHER(device, a.places, c->places.data, share));
    EP_ADD_ARRAY(&message, a.places, 0);
  }
  deal.keys = a.keys;
  deal.flags = NULL;
  EP_TRY(EP_SCRATCH(device, deal.owners, share.count));
  if (comm->size > 1) EP_TRY(ep_run_deal_edge(device, share.count, &deal));
  EP_TRY(ep_plan_route(comm, deal.owners, share.count, &route));
  EP_TRY(ep_send_message(&route, &message));
  a.count = route.arrived;
  EP_TRY(judge(device, a, &verdicts));
  EP_TRY(EP_REPLY(&route, verdicts, 3));
  return ep_scatter(device, c->verdicts.data, verdicts, 1, share);
}

ep_status ep_match_sides(ep_comparison *c) {
  ep_device *device = &c->job->device;
  uint64_t most = c->count;
  EP_TRY(ep_reduce(&c->job->comm, &most, 1, EP_REDUCE_MAX));
  if (most >= EP_NONE)
    return EP_FAIL(device->error,
                   "the two graphs have more than 2^32 edges for each rank, which is the limit; use more ranks");
  // Each pass goes through all keys, so there are never many.
  const uint64_t passes = ep_min(ep_ceil_div(most, WINDOWS_PER_PASS * ep_window(c->job, 2)), MOST_PASSES);
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(ep_buffer_resize(device, &c->verdicts, c->count));
  for (uint64_t pass = 0; pass < passes; pass++, ep_rewind_scratch(device, mark)) EP_TRY(match_share(c, pass, passes));
  return EP_OK;
}
