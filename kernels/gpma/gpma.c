#include "kernels/gpma/gpma.h"

#include "kernels/gpma/rebalance.h"
#include "kernels/gpma/resize.h"
#include "kernels/gpma/segment_steps.h"

ep_status ep_gpma_init(ep_device *device, ep_gpma *gpma) {
  *gpma = (ep_gpma){.row_memory = EP_DEVICE_BUFFER,
                    .news = {.memory = EP_PINNED_MEMORY},
                    .respread_segments = EP_DEVICE_BUFFER,
                    .leaves_set_aside = 1 << 17};
  for (int k = 0; k < EP_GPMA_ARRAYS; k++) gpma->arrays[k] = EP_DEVICE_BUFFER;
  EP_TRY(ep_buffer_resize(device, &gpma->news, sizeof(ep_gpma_news)));
  EP_TRY(ep_buffer_resize(device, &gpma->respread_segments, sizeof(uint64_t)));
  EP_TRY(ep_fill(device, gpma->respread_segments.data, 0, sizeof(uint64_t)));
  EP_TRY(ep_add_leaves(device, gpma, 1));
  return ep_fill(device, gpma->view.counts, 0, 1);
}

void ep_gpma_free(ep_device *device, ep_gpma *gpma) {
  for (int k = 0; k < EP_GPMA_ARRAYS; k++) ep_buffer_free(device, &gpma->arrays[k]);
  ep_buffer_free(device, &gpma->row_memory);
  ep_buffer_free(device, &gpma->news);
  ep_buffer_free(device, &gpma->respread_segments);
}

ep_status ep_gpma_rewritten_leaves(ep_device *device, const ep_gpma *gpma, uint64_t *leaves) {
  uint64_t segments = 0;
  if (gpma->respread_segments.data) EP_TRY(ep_fetch(device, &segments, gpma->respread_segments.data, sizeof segments));
  *leaves = gpma->rewritten_leaves + segments * EP_SEGMENT_LEAVES;
  return EP_OK;
}

uint64_t ep_gpma_bytes(const ep_gpma *gpma) {
  uint64_t bytes = gpma->row_memory.bytes;
  for (int k = 0; k < EP_GPMA_ARRAYS; k++) bytes += gpma->arrays[k].bytes;
  return bytes;
}

ep_status ep_gpma_frame_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end) {
  const uint64_t count = ep_max(first, end) - first, old_first = gpma->view.first_row;
  const uint64_t low = ep_max(first, old_first), high = ep_min(end, old_first + gpma->view.row_count);
  ep_buffer old = gpma->row_memory;
  gpma->row_memory = EP_DEVICE_BUFFER;
  ep_status status = ep_buffer_resize(device, &gpma->row_memory, count * sizeof(ep_row_span));
  gpma->view.rows = gpma->row_memory.data;
  gpma->view.first_row = first;
  gpma->view.row_count = count;
  if (status == EP_OK) status = ep_fill(device, gpma->view.rows, 0xFF, count * sizeof(ep_row_span));
  if (status == EP_OK && low < high)
    status = ep_copy(device, gpma->view.rows + (low - first), (ep_row_span *)old.data + (low - old_first),
                     (high - low) * sizeof(ep_row_span));
  ep_buffer_free(device, &old);
  return status;
}

ep_status ep_gpma_cover_rows(ep_device *device, ep_gpma *gpma, uint64_t first, uint64_t end) {
  if (end <= first) return EP_OK;
  if (gpma->view.row_count == 0) gpma->view.first_row = first;
  const uint64_t old_end = gpma->view.first_row + gpma->view.row_count;
  if (first < gpma->view.first_row) return ep_gpma_frame_rows(device, gpma, first, ep_max(end, old_end));
  if (end <= old_end) return EP_OK;
  first = gpma->view.first_row;
  const uint64_t old = gpma->view.row_count * sizeof(ep_row_span), bytes = (end - first) * sizeof(ep_row_span);
  EP_TRY(ep_buffer_reserve(device, &gpma->row_memory, bytes, old));
  gpma->view.rows = gpma->row_memory.data;
  gpma->view.row_count = end - first;
  return ep_fill(device, (uint8_t *)gpma->row_memory.data + old, 0xFF, bytes - old);
}

ep_status ep_gpma_locate(ep_device *device, const ep_gpma *gpma, const uint64_t *keys, uint64_t count,
                         ep_gpma_places *places) {
  EP_TRY(EP_SCRATCH(device, places->places, count));
  EP_TRY(EP_SCRATCH(device, places->values, count));
  EP_TRY(EP_SCRATCH(device, places->found, count));
  return ep_run_gpma_locate(device, count,
                            &(ep_gpma_locate_args){gpma->view, keys, places->places, places->values, places->found});
}

static ep_status take_next_stamp(ep_device *device, ep_gpma *gpma) {
  ep_verdicts *verdicts = &gpma->verdicts;
  if (verdicts->stamp <= UINT8_MAX - 2 * EP_VERDICTS) {
    verdicts->stamp += EP_VERDICTS;
    return EP_OK;
  }
  verdicts->stamp = 0;
  return ep_fill(device, verdicts->by_segment, 0, ep_ceil_div(gpma->view.leaves, EP_SEGMENT_LEAVES));
}

// Most batches are done once the segments have taken their changes, which the host need not wait for.
ep_status ep_gpma_apply(ep_device *device, ep_gpma *gpma, ep_gpma_changes changes, ep_gpma_totals *totals) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_gpma_news *news = gpma->news.data;
  *news = (ep_gpma_news){.has_come = changes.most == 0};
  EP_TRY(take_next_stamp(device, gpma));
  const ep_segment_args a = {gpma->view,
                             changes,
                             gpma->count,
                             ep_least_keys(&gpma->view),
                             ep_most_keys(&gpma->view),
                             gpma->verdicts,
                             news,
                             gpma->respread_segments.data};
  EP_TRY(ep_run_gpma_judge_segment(device, changes.most, &a));
  EP_TRY(ep_run_gpma_update_segment(device, changes.most, &a));
  EP_TRY(ep_run_gpma_mend_segment(device, changes.most, &a));
  EP_TRY(device->backend->await_flag(device, &news->has_come));
  *totals = news->totals;
  gpma->count += 2 * totals->inserts - totals->changes;

  const uint64_t appended = totals->appended, within = totals->changes - appended;
  if (totals->deferred) {
    changes.most = within;
    EP_TRY(ep_rebalance(device, gpma, changes, gpma->count - appended));
    ep_rewind_scratch(device, mark);
  }
  if (appended) EP_TRY(ep_append(device, gpma, changes.keys + within, changes.values + within, appended));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_gpma_append(ep_device *device, ep_gpma *gpma, const uint64_t *keys, const uint32_t *values,
                         uint64_t count) {
  gpma->count += count;
  return ep_append(device, gpma, keys, values, count);
}

ep_status ep_gpma_pack(ep_device *device, const ep_gpma *gpma, uint64_t *keys, uint32_t *values, bool renumber) {
  ep_gpma_pack_args a = {.array = gpma->view, .keys = keys, .values = values, .renumber = renumber};
  EP_TRY(ep_sum_bytes(device, a.array.counts, a.array.leaves, &a.starts, NULL));
  return ep_run_gpma_pack(device, a.array.leaves * EP_LEAF_SLOTS, &a);
}

ep_status ep_make_entries(ep_device *device, uint64_t count, ep_gpma_entries *entries) {
  EP_TRY(EP_SCRATCH(device, entries->keys, count));
  EP_TRY(EP_SCRATCH(device, entries->places, count));
  return EP_SCRATCH(device, entries->values.positions, entries->values.count = count);
}

static ep_status make_room_to_pack(ep_device *device, uint64_t count, ep_gpma_entries *entries, ep_gpma_pack_args *a) {
  EP_TRY(ep_make_entries(device, count, entries));
  a->keys = entries->keys;
  a->places = entries->places;
  a->values = entries->values.positions;
  return EP_OK;
}

// Packs whole leaves, and then leaves out the ends of the first and the last.
ep_status ep_gpma_list(ep_device *device, const ep_gpma *gpma, uint64_t low, uint64_t high, uint64_t most,
                       ep_gpma_entries *entries) {
  uint64_t ends[] = {low, high}, count;
  ep_gpma_locate_args search = {.array = gpma->view};
  EP_TRY(EP_UPLOAD(device, search.places, ends, 2));
  search.keys = search.places;
  EP_TRY(ep_run_gpma_place_before(device, 2, &search));
  EP_TRY(ep_fetch(device, ends, search.places, sizeof ends));
  ep_gpma_pack_args a = {.array = gpma->view, .first_leaf = ep_min(ep_leaf_of(ends[0]), gpma->view.leaves)};
  const uint64_t spanned = ep_min(ep_leaf_of(ends[1]) + 1, a.array.leaves) - a.first_leaf,
                 leaves = ep_min(spanned, most / EP_LEAF_SLOTS + 2);
  EP_TRY(ep_sum_bytes(device, a.array.counts + a.first_leaf, leaves, &a.starts, &count));
  EP_TRY(make_room_to_pack(device, count, entries, &a));
  if (leaves == spanned && ends[1] != EP_PAST_THE_END) {
    EP_TRY(ep_fetch(device, &count, a.starts + leaves - 1, sizeof count));
    count += ep_rank_in_leaf(ends[1]);
  }
  const uint64_t skipped = leaves ? ep_rank_in_leaf(ends[0]) : 0;
  *entries = (ep_gpma_entries){a.keys + skipped, a.places + skipped, {a.values + skipped, count - skipped}};
  return ep_run_gpma_pack(device, leaves * EP_LEAF_SLOTS, &a);
}

ep_status ep_gpma_pick(ep_device *device, const ep_gpma *gpma, ep_selection ranks, ep_gpma_entries *entries) {
  ep_gpma_pack_args a = {.array = gpma->view, .ranks = ranks.positions};
  EP_TRY(make_room_to_pack(device, ranks.count, entries, &a));
  EP_TRY(ep_sum_bytes(device, a.array.counts, a.array.leaves, &a.starts, NULL));
  return ep_run_gpma_pick(device, ranks.count, &a);
}

ep_adjacency ep_gpma_adjacency(const ep_gpma *gpma) {
  const ep_gpma_view *g = &gpma->view;
  return (ep_adjacency){.slots = g->leaves * EP_LEAF_SLOTS,
                        .first_row = g->first_row,
                        .row_count = gpma->view.row_count,
                        .keys = g->keys,
                        .leaf_counts = g->counts,
                        .records = g->values,
                        .rows = g->rows};
}
