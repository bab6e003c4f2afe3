// Watermarks of rows, and the edges that expire and return within a batch.
#pragma once

#include "kernels/parse.h"
#include "kernels/steps/expiry.h"

// Raises `watermark`, on the host, to the newest time of the rows. Only the lifetime's column and type count.
ep_status ep_raise_watermark(ep_device *device, const ep_rows *rows, const ep_lifetime *life, uint64_t *watermark);

// A slice's times are judged in two calls, between which ranks share their newest ones.
ep_status ep_scan_times(ep_device *device, const ep_parsed_slice *parsed, const ep_lifetime *life, ep_time_args *times,
                        uint64_t *newest);

typedef struct {
  uint64_t dropped;
  uint64_t leap_count;
  uint32_t *leap_rows; // on the host, as are the watermarks before and after each
  uint64_t *leaps_from, *leaps_to;
} ep_time_verdict;

// Takes `earlier`, `drops_late` and `field` from `times`. Skips the rows that are late or lack a time, makes faults of
// those that aren't dropped, and gives all rows their watermarks.
ep_status ep_judge_times(ep_device *device, ep_time_args *times, ep_parsed_slice *parsed, ep_time_verdict *verdict);

// Fills a->runs.reborn, and moves a->runs.new_life up to each run's last rebirth.
ep_status ep_find_rebirths(ep_device *device, ep_rebirth_args *a);
