#include "kernels/store/expiry.h"

#include "kernels/store/expiry_steps.h"

ep_status ep_raise_watermark(ep_device *device, const ep_rows *rows, const ep_lifetime *life, uint64_t *watermark) {
  ep_time_args a = {.life = *life, .times = rows->columns[life->column], .ops = rows->ops, .rows = rows->count};
  EP_TRY(EP_UPLOAD(device, a.findings, watermark, 1));
  EP_TRY(ep_run_find_newest_time(device, ep_lane_count(a.rows), &a));
  return ep_fetch(device, watermark, &a.findings[EP_NEWEST_TIME], sizeof *watermark);
}

ep_status ep_times_to_judge(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life,
                            ep_time_args *a) {
  *a = (ep_time_args){
      .ops = parsed->rows.ops, .rows = parsed->rows.count, .faults = parsed->faults, .faulty = parsed->faulty};
  if (!life) return EP_OK;
  a->life = *life;
  return ep_column_by_row(device, parsed, life->column, &a->times);
}

ep_status ep_scan_times(ep_device *device, ep_time_args *a, uint64_t *newest) {
  *newest = 0;
  if (!a->running) EP_TRY(EP_SCRATCH(device, a->running, a->rows));
  if (a->rows == 0) return EP_OK;
  EP_TRY(ep_run_offer_row_time(device, a->rows, a));
  EP_TRY(device->backend->running_max(device, a->running, a->rows));
  return ep_fetch(device, newest, &a->running[a->rows - 1].key, sizeof *newest);
}

ep_status ep_find_far_rows(ep_device *device, ep_time_args *a, uint64_t *found) {
  EP_TRY(EP_FILLED(device, a->findings, 0, (uint64_t)EP_TIME_FINDINGS));
  EP_TRY(ep_run_find_far_row(device, a->rows, a));
  return ep_fetch(device, found, &a->findings[EP_FAR_ROWS], sizeof *found);
}

// Whether a row is too far depends on which rows before it were, so this rare case goes row by row on the host.
ep_status ep_reject_far_rows(ep_device *device, ep_time_args *a, uint64_t *watermark) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_running_max *own;
  uint8_t *far;
  EP_TRY(ep_run_offer_row_time(device, a->rows, a));
  EP_TRY(EP_DOWNLOAD(device, own, a->running, a->rows));
  EP_TRY(EP_HOST_SCRATCH(device, far, a->rows));
  for (uint64_t row = 0; row < a->rows; row++) {
    far[row] = ep_leaps_too_far(&a->life, *watermark, own[row].key);
    if (!far[row]) *watermark = ep_max(*watermark, own[row].key);
  }
  EP_TRY(EP_UPLOAD(device, a->leaps, far, a->rows));
  EP_TRY(ep_run_reject_far_row(device, a->rows, a));
  EP_TRY(ep_wait(device));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_judge_times(ep_device *device, ep_time_args *a, uint64_t *dropped, ep_selection *leaps) {
  EP_TRY(EP_SCRATCH(device, a->watermarks, a->rows));
  EP_TRY(EP_FILLED(device, a->findings, 0, (uint64_t)EP_TIME_FINDINGS));
  EP_TRY(EP_SCRATCH(device, a->leaps, a->rows));
  EP_TRY(ep_run_judge_time(device, a->rows, a));
  EP_TRY(ep_fetch(device, dropped, &a->findings[EP_DROPPED_ROWS], sizeof *dropped));
  return ep_select(device, a->leaps, a->rows, leaps);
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
