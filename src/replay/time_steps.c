#include "src/replay/time_steps.h"

#include "io/schema/span.h"
#include "kernels/store/expiry.h"
#include "src/exchange/exchange.h"

ep_status ep_find_time_cuts(const ep_graph *graph, uint64_t span, const ep_rows *rows, uint64_t first_event,
                            ep_time_cut **cuts, uint64_t *count) {
  ep_comm *comm = &graph->job->comm;
  ep_device *device = comm->device;
  ep_step_finding_args a = {.span = span, .first_event = first_event};
  ep_selection found;
  ep_lifetime life;
  uint64_t newest, *all;
  *count = 0;
  if (!ep_find_lifetime(graph->schema, &life)) return EP_OK;
  EP_TRY(ep_times_to_judge(device, &(ep_parsed_slice){.rows = *rows}, &life, &a.times));
  EP_TRY(ep_scan_times(device, &a.times, &newest));
  EP_TRY(EP_ALLGATHER(comm, all, &newest));
  a.times.earlier = graph->watermark;
  for (int r = 0; r < comm->rank; r++) a.times.earlier = ep_max(a.times.earlier, all[r]);
  EP_TRY(EP_SCRATCH(device, a.flags, rows->count));
  EP_TRY(ep_run_flag_time_cut(device, rows->count, &a));
  EP_TRY(ep_select(device, a.flags, rows->count, &found));
  a.rows = found.positions;
  EP_TRY(EP_SCRATCH(device, a.cuts, found.count));
  EP_TRY(ep_run_list_time_cut(device, found.count, &a));
  EP_TRY(EP_SHARE(comm, *cuts, a.cuts, found.count, count));
  return EP_DOWNLOAD(device, *cuts, *cuts, *count);
}

// The watermark is the one whose horizon is the first time that the step holds. It lies at or before the next event.
uint64_t ep_advance_to_step(ep_graph *graph, uint64_t span, int64_t step) {
  const int64_t time = EP_FIRST_MONDAY + step * (int64_t)span;
  ep_lifetime life;
  ep_span lifetime;
  if (!ep_find_lifetime(graph->schema, &life) || !ep_parse_span(graph->schema->expire, &lifetime))
    return (uint64_t)time;
  int64_t last = time - 1;
  if (life.type.kind == EP_DATE) { // whose span has been rounded up to days
    const int64_t part = (int64_t)(ep_count_micros(&lifetime) % EP_DAY_MICROS);
    last = ep_floor_div(last + (part ? EP_DAY_MICROS - part : 0), EP_DAY_MICROS);
  }
  graph->step_watermark = ep_time_key(life.type.kind, (uint64_t)last);
  return (uint64_t)time;
}
