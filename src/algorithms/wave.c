#include "src/algorithms/wave.h"

#include "src/exchange/route.h"

ep_status ep_prepare_wave(ep_device *device, uint64_t vertices, ep_wave *w) {
  EP_TRY(EP_FILLED(device, w->values, 0, vertices));
  EP_TRY(EP_FILLED(device, w->rounds, 0, vertices));
  EP_TRY(EP_SCRATCH(device, w->frontier.vertices, vertices));
  for (int queue = 0; queue < EP_QUEUES; queue++) EP_TRY(EP_SCRATCH(device, w->queues[queue], vertices));
  return EP_FILLED(device, w->lengths, 0, (uint64_t)EP_QUEUES);
}

static ep_status exchange_news(ep_comm *comm, const ep_neighbours *neighbours, ep_wave *w) {
  ep_route route;
  ep_message message;
  uint64_t count;
  EP_TRY(ep_fetch(comm->device, &count, w->lengths + EP_FOREIGN_QUEUE, sizeof count));
  EP_TRY(EP_SCRATCH(comm->device, w->addressees, count));
  EP_TRY(EP_SCRATCH(comm->device, w->news, count));
  EP_TRY(ep_run_take_news(comm->device, count, w));
  EP_TRY(ep_plan_route_by_range(comm, w->addressees, count, neighbours->bounds.data, &route));
  EP_TRY(ep_start_message(comm->device, 2, &message));
  EP_ADD_ARRAY(&message, w->addressees, 64);
  EP_ADD_ARRAY(&message, w->news, 64);
  EP_TRY(ep_send_message(&route, &message));
  return ep_run_hear_news(comm->device, route.arrived, w);
}

// Makes the queue the frontier. `most` is the longest of any rank.
static ep_status start_round(const ep_graph_view *graph, ep_wave *w, uint64_t *most) {
  ep_device *device = graph->comm->device;
  uint32_t *spent = (uint32_t *)w->frontier.vertices;
  w->frontier.vertices = w->queues[EP_OWN_QUEUE];
  w->queues[EP_OWN_QUEUE] = spent;
  EP_TRY(ep_fetch(device, most, w->lengths + EP_OWN_QUEUE, sizeof *most));
  w->frontier.count = *most;
  EP_TRY(ep_fill(device, w->lengths, 0, EP_QUEUES * sizeof *w->lengths));
  if (++w->round == 0) EP_TRY(ep_fill(device, w->rounds, 0, graph->vertices * sizeof *w->rounds));
  w->round += !w->round;
  if (graph->may_stop) EP_TRY(ep_stop_together(graph->comm));
  return ep_reduce(graph->comm, most, 1, EP_REDUCE_MAX);
}

ep_status ep_run_wave(const ep_graph_view *graph, const ep_neighbours *neighbours, ep_wave *w) {
  ep_device *device = graph->comm->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  w->frontier.lists = neighbours->lists;
  for (uint64_t most, strips;; ep_rewind_scratch(device, mark)) {
    EP_TRY(start_round(graph, w, &most));
    if (!most) return EP_OK;
    EP_TRY(ep_cut_strips(device, &w->frontier, &strips));
    EP_TRY(ep_run_spread_strip(device, strips, w));
    if (graph->comm->size > 1) EP_TRY(exchange_news(graph->comm, neighbours, w));
  }
}
