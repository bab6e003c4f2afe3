#include "kernels/expiry.h"

#include "kernels/run.h"

static ep_time_args times_of(const ep_rows *rows, const ep_lifetime *life) {
  return (ep_time_args){.life = *life, .times = rows->columns[life->column], .ops = rows->ops, .rows = rows->count};
}

ep_status ep_raise_watermark(ep_device *device, const ep_rows *rows, const ep_lifetime *life, uint64_t *watermark) {
  ep_time_args a = times_of(rows, life);
  EP_TRY(EP_UPLOAD(device, a.findings, watermark, 1));
  EP_TRY(ep_run_find_newest_time(device, ep_lane_count(a.rows), &a));
  return ep_fetch(device, watermark, &a.findings[EP_NEWEST_TIME], sizeof *watermark);
}

ep_status ep_scan_times(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life, ep_time_args *a,
                        uint64_t *newest) {
  *a = times_of(&parsed->rows, life);
  *newest = 0;
  EP_TRY(EP_SCRATCH(device, a->running, a->rows));
  if (a->rows == 0) return EP_OK;
  EP_TRY(ep_run_offer_row_time(device, a->rows, a));
  EP_TRY(device->backend->running_max(device, a->running, a->rows));
  return ep_fetch(device, newest, &a->running[a->rows - 1].key, sizeof *newest);
}

ep_status ep_judge_times(ep_device *device, ep_time_args *a, ep_parsed_slice *parsed, ep_time_verdict *verdict) {
  uint64_t findings[EP_TIME_FINDINGS];
  a->faults = parsed->faults;
  a->faulty = parsed->faulty;
  uint64_t *before;
  EP_TRY(EP_SCRATCH(device, before, a->rows + 1));
  EP_TRY(ep_copy(device, before, &a->earlier, sizeof *before));
  a->watermarks = before + 1;
  EP_TRY(EP_FILLED(device, a->findings, 0, (uint64_t)EP_TIME_FINDINGS));
  EP_TRY(EP_SCRATCH(device, a->leaps, a->rows));
  EP_TRY(ep_run_judge_time(device, a->rows, a));
  EP_TRY(ep_fetch(device, findings, a->findings, sizeof findings));
  parsed->rows.watermarks = a->watermarks;
  ep_selection leaps;
  EP_TRY(ep_select(device, a->leaps, a->rows, &leaps));
  *verdict = (ep_time_verdict){.dropped = findings[EP_DROPPED_ROWS], .leap_count = leaps.count};
  EP_TRY(EP_GATHER(device, verdict->leaps_from, before, leaps));
  EP_TRY(EP_GATHER(device, verdict->leaps_to, a->watermarks, leaps));
  EP_TRY(EP_DOWNLOAD(device, verdict->leaps_from, verdict->leaps_from, leaps.count));
  EP_TRY(EP_DOWNLOAD(device, verdict->leaps_to, verdict->leaps_to, leaps.count));
  return EP_DOWNLOAD(device, verdict->leap_rows, leaps.positions, leaps.count);
}

ep_status ep_find_rebirths(ep_device *device, ep_rebirth_args *a) {
  EP_TRY(EP_SCRATCH(device, a->runs.reborn, a->runs.events));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_SCRATCH(device, a->running, a->runs.events));
  EP_TRY(ep_run_offer_event_time(device, a->runs.events, a));
  EP_TRY(device->backend->running_max(device, a->running, a->runs.events));
  EP_TRY(ep_run_note_rebirth(device, a->runs.events, a));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}
