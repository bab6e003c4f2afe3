// Watermarks of rows, and the edges that expire and return within a batch.
#pragma once

#include "kernels/parse/parse.h"
#include "kernels/store/expiry_steps.h"

// Raises `watermark`, on the host, to the newest time of the rows. Only the lifetime's column and type count.
ep_status ep_raise_watermark(ep_device *device, const ep_rows *rows, const ep_lifetime *life, uint64_t *watermark);

// For the calls that follow. The caller adds `earlier`, `drops_late` and the fields.
ep_status ep_times_to_judge(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life,
                            ep_time_args *times);

// A slice's times are scanned first, so that ranks can share their newest ones.
ep_status ep_scan_times(ep_device *device, ep_time_args *times, uint64_t *newest);
// Whether some row lies too far past the watermark before it.
ep_status ep_find_far_rows(ep_device *device, ep_time_args *times, uint64_t *found);
// Makes faults of those rows, and moves `watermark`, on the host, past the others. Scan again afterwards.
ep_status ep_reject_far_rows(ep_device *device, ep_time_args *times, uint64_t *watermark);
// Skips the rows that are late or lack a time, makes faults of those that aren't dropped, and fills `watermarks`.
// The leaps are the rows that expire all before them.
ep_status ep_judge_times(ep_device *device, ep_time_args *times, uint64_t *dropped, ep_selection *leaps);

// Fills a->runs.reborn, and moves a->runs.new_life up to each run's last rebirth.
ep_status ep_find_rebirths(ep_device *device, ep_rebirth_args *a);
