#include "kernels/gpma/rebalance.h"

#include "kernels/gpma/rebalance_steps.h"
#include "kernels/gpma/resize.h"

static ep_status choose_windows(ep_device *device, ep_window_plan *p) {
  const uint64_t changes = p->changes.most, segments = ep_ceil_div(p->array.leaves, EP_SEGMENT_LEAVES);
  ep_selection windows;
  EP_TRY(EP_SCRATCH(device, p->sums, segments + 1));
  EP_TRY(EP_FILLED(device, p->marks, 0, UINT64_C(2) << (ep_root_level(&p->array) - EP_SEGMENT_LEVEL)));
  EP_TRY(EP_SCRATCH(device, p->levels, changes));
  EP_TRY(EP_SCRATCH(device, p->opens_window, changes));
  EP_TRY(ep_run_count_segment(device, segments, p));
  EP_TRY(ep_run_count_change(device, changes, p));
  EP_TRY(ep_prefix_sum(device, p->sums, segments, NULL));
  EP_TRY(ep_run_mark_window(device, changes, p));
  EP_TRY(ep_run_choose_window(device, changes, p));
  EP_TRY(ep_select(device, p->opens_window, changes, &windows));
  p->windows = windows.count;
  p->window_change = windows.positions;
  EP_TRY(EP_SCRATCH(device, p->window_leaf, p->windows));
  EP_TRY(EP_SCRATCH(device, p->window_listed, p->windows + 1));
  EP_TRY(EP_SCRATCH(device, p->window_packed, p->windows + 1));
  EP_TRY(ep_run_size_window(device, p->windows, p));
  return ep_prefix_sum(device, p->window_listed, p->windows, &p->listed);
}

// The run is in scratch, and the lists that lead to it are not kept.
static ep_status merge(ep_device *device, ep_window_plan *p, uint64_t most_keys) {
  EP_TRY(EP_SCRATCH(device, p->packed_keys, most_keys));
  EP_TRY(EP_SCRATCH(device, p->packed_values, most_keys));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_SCRATCH(device, p->listed_leaf, p->listed));
  EP_TRY(EP_SCRATCH(device, p->listed_change, p->listed + 1));
  EP_TRY(EP_SCRATCH(device, p->listed_start, p->listed + 1));
  EP_TRY(ep_run_list_leaf(device, p->listed, p));
  EP_TRY(ep_prefix_sum(device, p->listed_start, p->listed, NULL));
  EP_TRY(ep_run_place_window(device, p->windows + 1, p));
  EP_TRY(ep_run_merge_leaf(device, p->listed, p));
  EP_TRY(ep_run_merge_change(device, p->changes.most, p));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status spread(ep_device *device, ep_gpma *gpma, ep_window_plan *p) {
  gpma->rewritten_leaves += p->listed;
  EP_TRY(EP_SCRATCH(device, p->listed_leaf, p->listed));
  EP_TRY(EP_SCRATCH(device, p->listed_start, p->listed + 1));
  EP_TRY(ep_run_share_out(device, p->listed, p));
  EP_TRY(ep_run_spread_leaf(device, p->listed, p));
  return ep_run_mend_window(device, p->listed, p);
}

static ep_status take_deferred(ep_device *device, const ep_gpma *gpma, ep_gpma_changes *changes) {
  const uint64_t count = changes->most;
  ep_deferral_args a = {.all = *changes, .verdicts = gpma->verdicts, .count = count};
  uint64_t tally;
  EP_TRY(EP_SCRATCH(device, a.tallies, count + 1));
  EP_TRY(ep_run_flag_deferred(device, count, &a));
  EP_TRY(ep_prefix_sum(device, a.tallies, count, &tally));
  if ((uint32_t)tally + (tally >> 32) == count) return EP_OK;
  EP_TRY(ep_make_changes(device, (uint32_t)tally + (tally >> 32), &a.deferred));
  *changes = a.deferred;
  return ep_run_take_deferred(device, count + 1, &a);
}

ep_status ep_rebalance(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, uint64_t keys) {
  ep_window_plan p = {.array = gpma->view, .changes = changes};
  if (ep_suits_root(&p.array, gpma->count)) EP_TRY(take_deferred(device, gpma, &p.changes)); // else all are
  if (!ep_suits_root(&p.array, keys)) return ep_resize(device, gpma, p.changes, keys);
  EP_TRY(choose_windows(device, &p));
  EP_TRY(merge(device, &p, ep_min(keys, p.listed * EP_LEAF_SLOTS)));
  return spread(device, gpma, &p);
}

ep_status ep_append(ep_device *device, ep_gpma *gpma, const uint64_t *keys, const uint32_t *values, uint64_t count) {
  uint8_t last_leaf;
  EP_TRY(ep_fetch(device, &last_leaf, gpma->view.counts + gpma->view.leaves - 1, sizeof last_leaf));
  const uint64_t first = gpma->view.leaves - 1, total = last_leaf + count;
  ep_window_plan p = {.windows = 1};
  EP_TRY(EP_SCRATCH(device, p.packed_keys, total));
  EP_TRY(EP_SCRATCH(device, p.packed_values, total));
  EP_TRY(ep_run_join_tail(device, total,
                          &(ep_tail_args){gpma->view, last_leaf, keys, values, p.packed_keys, p.packed_values}));
  EP_TRY(ep_add_leaves(device, gpma, first + (total <= EP_LEAF_SLOTS ? 1 : ep_leaves_for(total))));
  p.array = gpma->view;
  p.listed = p.array.leaves - first;
  EP_TRY(EP_UPLOAD(device, p.window_leaf, ((uint64_t[]){first, 0, p.listed, 0, total}), 5));
  p.window_listed = p.window_leaf + 1;
  p.window_packed = p.window_leaf + 3;
  return spread(device, gpma, &p);
}
