#include "kernels/gpma.h"

#include "kernels/run.h"

// Per thousand: midway between the root's bounds by ratio, so growing and shrinking are equally far off.
enum { REBUILT_DENSITY = 600 };

static ep_status make_leaves(ep_device *device, ep_gpma *gpma, uint64_t count) {
  ep_gpma_view *g = &gpma->view;
  g->leaves = ep_max(1, (count * 1000 / REBUILT_DENSITY + EP_LEAF_SLOTS / 2) / EP_LEAF_SLOTS);
  g->height = ep_bit_width(g->leaves - 1);
  const uint64_t slots = g->leaves * EP_LEAF_SLOTS, nodes = UINT64_C(2) << g->height;
  const uint64_t index_bytes = g->leaves * sizeof *g->fences + nodes * (sizeof *g->counts + sizeof *g->marks);
  EP_TRY(ep_buffer_resize(device, &gpma->memory, slots * (sizeof *g->keys + sizeof *g->values) + index_bytes, 0));
  g->keys = gpma->memory.data;
  g->values = (uint32_t *)(g->keys + slots);
  g->fences = g->keys + slots + slots / 2;
  g->counts = g->fences + g->leaves;
  g->marks = (uint8_t *)(g->counts + nodes);
  return ep_fill(device, g->fences, 0, index_bytes);
}

ep_status ep_gpma_init(ep_device *device, ep_gpma *gpma) {
  *gpma = (ep_gpma){.memory = EP_DEVICE_BUFFER, .row_memory = EP_DEVICE_BUFFER};
  return make_leaves(device, gpma, 0);
}

void ep_gpma_free(ep_device *device, ep_gpma *gpma) {
  ep_buffer_free(device, &gpma->memory);
  ep_buffer_free(device, &gpma->row_memory);
}

ep_status ep_gpma_frame_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end) {
  const uint64_t count = ep_max(first, end) - first, old_first = gpma->view.first_row;
  const uint64_t low = ep_max(first, old_first), high = ep_min(end, old_first + gpma->row_count);
  ep_buffer old = gpma->row_memory;
  gpma->row_memory = EP_DEVICE_BUFFER;
  ep_status status = ep_buffer_resize(device, &gpma->row_memory, count * sizeof(ep_row_span), 0);
  gpma->view.rows = gpma->row_memory.data;
  gpma->view.first_row = first;
  gpma->row_count = count;
  if (status == EP_OK) status = ep_fill(device, gpma->view.rows, 0xFF, count * sizeof(ep_row_span));
  if (status == EP_OK && low < high)
    status = ep_copy(device, gpma->view.rows + (low - first), (ep_row_span *)old.data + (low - old_first),
                     (high - low) * sizeof(ep_row_span));
  ep_buffer_free(device, &old);
  return status;
}

ep_status ep_gpma_cover_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end) {
  if (end <= first) return EP_OK;
  if (gpma->row_count == 0) gpma->view.first_row = first;
  const uint64_t old_end = gpma->view.first_row + gpma->row_count;
  if (first < gpma->view.first_row) return ep_gpma_frame_rows(device, gpma, first, ep_max(end, old_end));
  if (end <= old_end) return EP_OK;
  first = gpma->view.first_row;
  const uint64_t old = gpma->row_count * sizeof(ep_row_span), bytes = (end - first) * sizeof(ep_row_span);
  EP_TRY(ep_buffer_reserve(device, &gpma->row_memory, bytes, old));
  gpma->view.rows = gpma->row_memory.data;
  gpma->row_count = end - first;
  return ep_fill(device, (uint8_t *)gpma->row_memory.data + old, 0xFF, bytes - old);
}

ep_status ep_gpma_locate(ep_device *device, const ep_gpma *gpma, const uint64_t *keys, uint64_t count,
                         ep_gpma_places *places) {
  EP_TRY(EP_SCRATCH(device, places->slots, count));
  EP_TRY(EP_SCRATCH(device, places->values, count));
  EP_TRY(EP_SCRATCH(device, places->found, count));
  return ep_run_gpma_locate(device, count,
                            &(ep_gpma_locate_args){gpma->view, keys, places->slots, places->values, places->found});
}

static ep_status take_root_as_window(ep_device *device, ep_gpma_plan *p, uint64_t keys) {
  const uint8_t level = (uint8_t)p->array.height;
  const uint64_t listed[] = {0, p->array.leaves}, packed[] = {0, keys};
  p->windows = 1;
  p->listed = p->array.leaves;
  EP_TRY(EP_UPLOAD(device, p->levels, &level, 1));
  EP_TRY(EP_FILLED(device, p->window_change, 0, 1));
  EP_TRY(EP_FILLED(device, p->window_leaf, 0, 1));
  EP_TRY(EP_UPLOAD(device, p->window_packed, packed, 2));
  return EP_UPLOAD(device, p->window_listed, listed, 2);
}

static ep_status choose_windows(ep_device *device, ep_gpma_plan *p) {
  const uint64_t changes = p->changes.count;
  ep_selection windows;
  EP_TRY(EP_SCRATCH(device, p->levels, changes));
  EP_TRY(EP_SCRATCH(device, p->opens_window, changes));
  EP_TRY(ep_run_gpma_mark_window(device, changes, p));
  EP_TRY(ep_run_gpma_choose_window(device, changes, p));
  EP_TRY(ep_select(device, p->opens_window, changes, &windows));
  p->windows = windows.count;
  p->window_change = windows.positions;
  EP_TRY(EP_SCRATCH(device, p->window_leaf, p->windows));
  EP_TRY(EP_SCRATCH(device, p->window_listed, p->windows + 1));
  EP_TRY(EP_SCRATCH(device, p->window_packed, p->windows + 1));
  EP_TRY(ep_run_gpma_size_window(device, p->windows, p));
  return ep_prefix_sum(device, p->window_listed, p->windows, &p->listed);
}

static ep_status make_leaf_list(ep_device *device, ep_gpma_plan *p) {
  EP_TRY(EP_SCRATCH(device, p->listed_leaf, p->listed));
  EP_TRY(EP_FILLED(device, p->listed_window, 0, p->listed));
  return EP_SCRATCH(device, p->listed_start, p->listed + 1);
}

static ep_status merge(ep_device *device, ep_gpma_plan *p, uint64_t gained) {
  uint64_t stored;
  EP_TRY(make_leaf_list(device, p));
  EP_TRY(EP_SCRATCH(device, p->listed_change, p->listed + 1));
  EP_TRY(ep_run_gpma_list_leaf(device, p->listed, p));
  EP_TRY(ep_prefix_sum(device, p->listed_start, p->listed, &stored));
  EP_TRY(ep_run_gpma_place_window(device, p->windows + 1, p));
  EP_TRY(EP_SCRATCH(device, p->packed_keys, stored + gained));
  EP_TRY(EP_SCRATCH(device, p->packed_values, stored + gained));
  EP_TRY(ep_run_gpma_merge_stored(device, p->listed * EP_LEAF_SLOTS, p));
  return ep_run_gpma_merge_insert(device, p->changes.count, p);
}

ep_status ep_gpma_apply(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes) {
  if (changes.count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_gpma_plan p = {.array = gpma->view, .changes = changes};
  uint64_t gained; // wraps round for a loss
  EP_TRY(EP_SCRATCH(device, p.net, changes.count + 1));
  EP_TRY(ep_run_gpma_sign_change(device, changes.count, &p));
  EP_TRY(ep_prefix_sum(device, p.net, changes.count, &gained));
  EP_TRY(ep_run_gpma_recount(device, changes.count + 1, &p));
  const uint64_t count = gpma->count + gained;

  // With several changes a leaf, nearly every leaf would be rewritten anyway.
  const bool resize = !ep_gpma_within_bounds(&p.array, 0, p.array.height, count);
  const bool rebuild = resize || changes.count > 4 * p.array.leaves;
  EP_TRY(rebuild ? take_root_as_window(device, &p, count) : choose_windows(device, &p));
  EP_TRY(merge(device, &p, gained));
  if (resize) {
    EP_TRY(make_leaves(device, gpma, count));
    p.array = gpma->view;
    EP_TRY(take_root_as_window(device, &p, count));
    EP_TRY(make_leaf_list(device, &p));
  }
  EP_TRY(ep_run_gpma_share_out(device, p.listed, &p));
  EP_TRY(ep_run_gpma_spread(device, p.listed * EP_LEAF_SLOTS, &p));
  EP_TRY(ep_run_gpma_mend_rows(device, p.listed * EP_LEAF_SLOTS, &p));
  gpma->count = count;
  gpma->rebuilds += rebuild;
  gpma->rewritten_leaves += p.listed;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// `total`, on the host, may be NULL.
static ep_status plan_packing(ep_device *device, ep_gpma_pack_args *a, uint64_t leaves, uint64_t *total) {
  EP_TRY(EP_SCRATCH(device, a->starts, leaves + 1));
  EP_TRY(ep_copy(device, a->starts, a->array.counts + ep_gpma_node(&a->array, a->first_leaf, 0),
                 leaves * sizeof *a->starts));
  return ep_prefix_sum(device, a->starts, leaves, total);
}

ep_status ep_gpma_pack(ep_device *device, ep_gpma *gpma, uint64_t *keys, uint32_t *values, bool renumber) {
  ep_gpma_pack_args a = {.array = gpma->view, .keys = keys, .values = values, .renumber = renumber};
  EP_TRY(plan_packing(device, &a, a.array.leaves, NULL));
  return ep_run_gpma_pack(device, a.array.leaves * EP_LEAF_SLOTS, &a);
}

// Packs whole leaves, and then leaves out the ends of the first and the last.
ep_status ep_gpma_list(ep_device *device, const ep_gpma *gpma, uint64_t low, uint64_t high, uint64_t most,
                       uint64_t **keys, ep_selection *values) {
  uint64_t *ends, slots[2], count;
  ep_gpma_places places;
  EP_TRY(EP_UPLOAD(device, ends, ((uint64_t[]){low, high}), 2));
  EP_TRY(ep_gpma_locate(device, gpma, ends, 2, &places));
  EP_TRY(ep_fetch(device, slots, places.slots, sizeof slots));
  ep_gpma_pack_args a = {.array = gpma->view, .first_leaf = slots[0] / EP_LEAF_SLOTS};
  const uint64_t spanned = slots[1] / EP_LEAF_SLOTS + 1 - a.first_leaf,
                 leaves = ep_min(spanned, most / EP_LEAF_SLOTS + 2);
  EP_TRY(plan_packing(device, &a, leaves, &count));
  EP_TRY(EP_SCRATCH(device, a.keys, count));
  EP_TRY(EP_SCRATCH(device, a.values, count));
  if (leaves == spanned) {
    EP_TRY(ep_fetch(device, &count, a.starts + leaves - 1, sizeof count));
    count += slots[1] % EP_LEAF_SLOTS;
  }
  const uint64_t skipped = slots[0] % EP_LEAF_SLOTS;
  *keys = a.keys + skipped;
  *values = (ep_selection){a.values + skipped, count - skipped};
  return ep_run_gpma_pack(device, leaves * EP_LEAF_SLOTS, &a);
}

ep_status ep_gpma_pick(ep_device *device, const ep_gpma *gpma, ep_selection ranks, uint64_t *keys) {
  return ep_run_gpma_pick(device, ranks.count, &(ep_gpma_pick_args){gpma->view, ranks.positions, keys});
}

ep_adjacency ep_gpma_adjacency(const ep_gpma *gpma) {
  const ep_gpma_view *g = &gpma->view;
  return (ep_adjacency){.slots = g->leaves * EP_LEAF_SLOTS,
                        .first_row = g->first_row,
                        .row_count = gpma->row_count,
                        .keys = g->keys,
                        .leaf_counts = g->counts + ep_gpma_node(g, 0, 0),
                        .records = g->values,
                        .rows = g->rows};
}
