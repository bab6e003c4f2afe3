#include "kernels/gpma/resize.h"

#include "kernels/gpma/resize_steps.h"

uint64_t ep_leaves_for(uint64_t keys) {
  return ep_max(1, (keys * EP_FRESH_LEAVES + EP_FRESH_KEYS / 2) / EP_FRESH_KEYS);
}

ep_status ep_add_leaves(ep_device *device, ep_gpma *gpma, uint64_t leaves) {
  ep_gpma_view *g = &gpma->view;
  const uint64_t bytes_per_leaf[] = {EP_LEAF_SLOTS * sizeof *g->keys, EP_LEAF_SLOTS * sizeof *g->values,
                                     sizeof *g->fences, sizeof *g->counts + sizeof *gpma->verdicts.by_segment};
  for (int k = 0; k < EP_GPMA_ARRAYS; k++)
    EP_TRY(ep_buffer_reserve(device, &gpma->arrays[k], leaves * bytes_per_leaf[k], g->leaves * bytes_per_leaf[k]));
  g->leaves = leaves;
  g->keys = gpma->arrays[0].data;
  g->values = gpma->arrays[1].data;
  g->fences = gpma->arrays[2].data;
  g->counts = gpma->arrays[3].data;
  gpma->verdicts = (ep_verdicts){g->counts + leaves, UINT8_MAX}; // the last stamp, so that the next batch clears them
  return EP_OK;
}

static ep_status fill_leaves(ep_device *device, ep_resize_args a, uint64_t first, uint64_t end) {
  a.first_leaf = first;
  return a.keys ? ep_run_fill_leaf(device, end - first, &a) : ep_fill(device, a.array.counts, 0, 1);
}

static ep_status shrink(ep_device *device, ep_gpma *gpma, ep_resize_args a) {
  ep_gpma old = *gpma;
  for (int k = 0; k < EP_GPMA_ARRAYS; k++) gpma->arrays[k] = EP_DEVICE_BUFFER;
  gpma->view.leaves = 0;
  ep_status status = ep_add_leaves(device, gpma, ep_leaves_for(a.keys));
  a.array = gpma->view;
  if (status == EP_OK) status = fill_leaves(device, a, 0, a.array.leaves);
  for (int k = 0; k < EP_GPMA_ARRAYS; k++) ep_buffer_free(device, &old.arrays[k]);
  return status;
}

// In place, since a second array would take more memory, and at times long to allocate. Each round fills the leaves
// above those still to be read, which frees more of those. The last few are set aside in scratch, and so are all the
// rest if rounds gain little, as where the array's front is sparse.
static ep_status grow(ep_device *device, ep_gpma *gpma, ep_resize_args a) {
  EP_TRY(ep_add_leaves(device, gpma, ep_leaves_for(a.keys)));
  EP_TRY(EP_SCRATCH(device, a.unread, 1));
  a.array = gpma->view;
  a.old.keys = a.array.keys;
  a.old.values = a.array.values;
  uint64_t unfilled = a.array.leaves, unread = a.old.leaves;
  while (unread > gpma->leaves_set_aside && unfilled > unread + unread / 16) {
    EP_TRY(fill_leaves(device, a, unread, unfilled));
    a.first_leaf = unfilled = unread;
    EP_TRY(ep_run_count_unread(device, 1, &a));
    EP_TRY(ep_fetch(device, &unread, a.unread, sizeof unread));
  }
  EP_TRY(EP_UPLOAD(device, a.old.keys, a.array.keys, unread * EP_LEAF_SLOTS));
  EP_TRY(EP_UPLOAD(device, a.old.values, a.array.values, unread * EP_LEAF_SLOTS));
  return fill_leaves(device, a, 0, unfilled);
}

ep_status ep_resize(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, uint64_t keys) {
  ep_resize_args a = {.old = gpma->view, .changes = changes, .keys = keys};
  EP_TRY(ep_sum_bytes(device, a.old.counts, a.old.leaves, &a.old_starts, NULL));
  EP_TRY(EP_SCRATCH(device, a.change_ranks, changes.most));
  EP_TRY(ep_run_rank_change(device, changes.most, &a));
  const uint64_t milestones = keys ? ep_ceil_div(ep_leaves_for(keys), EP_MILESTONE_LEAVES) : 0;
  EP_TRY(EP_SCRATCH(device, a.milestones, milestones));
  EP_TRY(ep_run_set_milestone(device, milestones, &a));
  gpma->rebuilds++;
  gpma->rewritten_leaves += ep_leaves_for(keys);
  return ep_leaves_for(keys) > a.old.leaves ? grow(device, gpma, a) : shrink(device, gpma, a);
}
