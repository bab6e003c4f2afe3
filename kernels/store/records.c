#include "kernels/store/records.h"

#include "kernels/array/steps.h"
#include "kernels/dictionary/map_steps.h"

// Waste below these is not worth a pass.
enum { SPARE_RECORDS = 1024, SPARE_STRING_BYTES = 1 << 16 };
// So few add up the tallies before them sooner than a scan starts.
enum { FEW_GROUPS = 512 };

static uint64_t queued_records(const ep_store *store) {
  return store->records - store->gpma.count;
}

// Gives the queue, with room for `more` at its end. It moves to the front when it reaches the buffer's end.
static ep_status extend_queue(ep_device *device, ep_store *store, uint64_t more, uint32_t **queue) {
  const uint64_t bytes = queued_records(store) * sizeof **queue, needed = bytes + more * sizeof **queue;
  if (!store->free_records.data || store->first_free * sizeof **queue + needed > store->free_records.bytes) {
    uint8_t *kept = NULL;
    if (bytes) EP_TRY(EP_UPLOAD(device, kept, (uint32_t *)store->free_records.data + store->first_free, bytes));
    EP_TRY(ep_buffer_reserve(device, &store->free_records, needed + bytes, 0));
    EP_TRY(ep_copy(device, store->free_records.data, kept, bytes));
    store->first_free = 0;
  }
  *queue = (uint32_t *)store->free_records.data + store->first_free;
  return EP_OK;
}

ep_status ep_prepare_meeting(ep_device *device, const ep_store *store, const ep_runs *runs, ep_meeting_args *a) {
  *a = (ep_meeting_args){.runs = *runs, .array = store->gpma.view};
  EP_TRY(EP_SCRATCH(device, a->runs.states, runs->events));
  EP_TRY(EP_SCRATCH(device, a->runs.records, runs->events));
  EP_TRY(EP_SCRATCH(device, a->places, runs->events));
  return EP_SCRATCH(device, a->tallies, ep_ceil_div(runs->events, EP_GROUP_EVENTS) + 1);
}

static ep_status make_room(ep_device *device, ep_store *store, const ep_merge_rule *rules, uint64_t records) {
  if (records > EP_NONE)
    return EP_FAIL(device->error, "more than 4,294,967,295 edges on one rank, which is the limit; use more ranks");
  for (uint32_t c = 0; c < store->column_count; c++)
    EP_TRY(ep_make_column_room(device, &store->columns[c], rules[c].kind, store->records,
                               ep_max(records, store->columns[c].codes.count)));
  return store->has_serials ? ep_buffer_reserve(device, &store->serials, records * 8, store->records * 8) : EP_OK;
}

// Makes room as if every event made an edge. Only near the limit is it worth waiting to see how many do.
ep_status ep_list_changes(ep_device *device, ep_store *store, const ep_merge_rule *rules, ep_meeting_args *a) {
  const uint64_t count = a->runs.events, groups = ep_ceil_div(count, EP_GROUP_EVENTS),
                 births = store->birth_count * sizeof *a->births;
  uint64_t born = count;
  const bool is_near_limit = store->gpma.count + count > EP_NONE;
  a->are_summed = groups > FEW_GROUPS || is_near_limit;
  if (a->are_summed) EP_TRY(device->backend->prefix_sum(device, a->tallies, groups + 1));
  if (is_near_limit) EP_TRY(ep_fetch(device, &born, a->tallies + groups, sizeof born));
  EP_TRY(make_room(device, store, rules, ep_max(store->records, store->gpma.count + (uint32_t)born)));
  if (store->keeps_births) {
    EP_TRY(ep_buffer_reserve(device, &store->births, births + count * sizeof *a->births, births));
    a->births = (uint64_t *)store->births.data + store->birth_count;
  }
  a->queued = queued_records(store);
  a->first_unused = store->records;
  EP_TRY(extend_queue(device, store, ep_min(count, store->gpma.count), &a->queue));
  EP_TRY(ep_make_changes(device, count, &a->changes));
  EP_TRY(EP_SCRATCH(device, a->changes.totals, 1));
  return ep_run_list_group(device, groups + 1, a);
}

ep_status ep_commit_changes(ep_device *device, ep_store *store, const ep_meeting_args *a) {
  ep_gpma_totals totals;
  EP_TRY(ep_gpma_apply(device, &store->gpma, a->changes, &totals));
  const uint64_t reused = ep_min(a->queued, totals.inserts);
  store->first_free += reused;
  store->records += totals.inserts - reused;
  store->keeps_births &= totals.changes == totals.inserts;
  if (store->keeps_births) store->birth_count += totals.inserts;
  return EP_OK;
}

static ep_status keep_records(ep_device *device, ep_buffer *buffer, uint32_t width, ep_selection live) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  void *kept;
  EP_TRY(ep_gather(device, &kept, buffer->data, width, live));
  EP_TRY(ep_buffer_resize(device, buffer, live.count * width));
  EP_TRY(ep_copy(device, buffer->data, kept, live.count * width));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status compact_records(ep_device *device, ep_store *store) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_selection live = {.count = store->gpma.count};
  EP_TRY(EP_SCRATCH(device, live.positions, live.count));
  EP_TRY(ep_gpma_pack(device, &store->gpma, NULL, live.positions, true));
  for (uint32_t c = 0; c < store->column_count; c++) {
    ep_stored_column *column = &store->columns[c];
    if (column->cells.data)
      EP_TRY(keep_records(device, &column->cells, 8, live));
    else
      EP_TRY(ep_map_assign(device, &column->codes, column->strings.count, ep_view_map(&column->codes), live, NULL, NULL,
                           0));
    EP_TRY(keep_records(device, &store->columns[c].nulls, 1, live));
  }
  if (store->has_serials) EP_TRY(keep_records(device, &store->serials, 8, live));
  ep_buffer_free(device, &store->free_records);
  store->first_free = 0;
  store->records = live.count;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static uint64_t footprint(const ep_dictionary *strings) {
  return strings->size + 16 * strings->count;
}

ep_status ep_store_prune(ep_device *device, ep_store *store, uint32_t column) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_stored_column *stored = &store->columns[column];
  const ep_selection all = {.count = store->records};
  ep_column codes = {.nulls = stored->nulls.data};
  uint32_t *replacements;
  EP_TRY(ep_make_column_room(device, stored, EP_STRING, all.count, all.count));
  EP_TRY(ep_map_cells(device, ep_view_map(&stored->codes), all, &codes.cells));
  EP_TRY(ep_dictionary_prune(device, &stored->strings, codes, all.count, &replacements));
  if (replacements)
    EP_TRY(ep_map_assign(device, &stored->codes, stored->strings.count, ep_view_cells(codes.cells), all, replacements,
                         codes.nulls, 0));
  stored->pruned_bytes = footprint(&stored->strings);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// Each pass costs as much as the graph is large, and waits until batches have made that much waste.
ep_status ep_reclaim(ep_device *device, ep_store *store, const ep_merge_rule *rules) {
  const bool compact = store->records > 3 * store->gpma.count + SPARE_RECORDS;
  if (compact) EP_TRY(compact_records(device, store));
  for (uint32_t c = 0; c < store->column_count; c++) {
    const ep_stored_column *column = &store->columns[c];
    if (rules[c].kind == EP_STRING &&
        (compact || footprint(&column->strings) > 2 * column->pruned_bytes + store->records + SPARE_STRING_BYTES))
      EP_TRY(ep_store_prune(device, store, c));
  }
  return EP_OK;
}

// A null flag reads as "only look up".
static ep_status append_strings(ep_device *device, ep_stored_column *column, uint64_t first, ep_column values,
                                uint64_t count) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint32_t *codes;
  EP_TRY(EP_SCRATCH(device, codes, count));
  EP_TRY(ep_dictionary_encode(device, &column->strings,
                              (ep_key_batch){{.cells = values.cells, .bytes = values.bytes}, values.nulls, count},
                              codes, &(ep_selection){0}));
  EP_TRY(ep_map_reshape(device, &column->codes, column->strings.count, column->codes.count));
  EP_TRY(ep_run_copy_codes(device, count,
                           &(ep_map_args){.from = {(uint8_t *)codes, 32},
                                          .to = ep_view_map(&column->codes),
                                          .to_first = first,
                                          .nulls = values.nulls}));
  column->pruned_bytes = footprint(&column->strings);
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_append(ep_device *device, ep_store *store, const ep_events *edges, const ep_merge_rule *rules) {
  const uint64_t first = store->records, count = edges->count;
  ep_count_up_args records = {.first = first};
  if (count == 0) return EP_OK;
  EP_TRY(make_room(device, store, rules, first + count));
  for (uint32_t c = 0; c < store->column_count; c++) {
    ep_stored_column *column = &store->columns[c];
    EP_TRY(ep_copy(device, (uint8_t *)column->nulls.data + first, edges->columns[c].nulls, count));
    EP_TRY(rules[c].kind == EP_STRING
               ? append_strings(device, column, first, edges->columns[c], count)
               : ep_copy(device, (uint64_t *)column->cells.data + first, edges->columns[c].cells, count * 8));
  }
  if (store->has_serials) EP_TRY(ep_copy(device, (uint64_t *)store->serials.data + first, edges->serials, count * 8));
  store->records += count;
  store->keeps_births = false;
  EP_TRY(EP_SCRATCH(device, records.narrow, count));
  EP_TRY(ep_run_count_up(device, count, &records));
  return ep_gpma_append(device, &store->gpma, edges->keys, records.narrow, count);
}

ep_status ep_store_erase(ep_device *device, ep_store *store, ep_gpma_entries edges, const ep_merge_rule *rules) {
  const ep_selection records = edges.values;
  if (records.count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  uint32_t *queue;
  uint8_t *ones;
  EP_TRY(extend_queue(device, store, records.count, &queue));
  EP_TRY(ep_copy(device, queue + queued_records(store), records.positions, records.count * sizeof *queue));
  EP_TRY(EP_FILLED(device, ones, 1, records.count));
  for (uint32_t c = 0; c < store->column_count; c++) // so that their strings count as unused
    if (rules[c].kind == EP_STRING) EP_TRY(ep_scatter(device, store->columns[c].nulls.data, ones, 1, records));
  ep_gpma_changes changes = {edges.keys, edges.places, records.positions, NULL, records.count, NULL};
  ep_gpma_totals totals = {.changes = records.count};
  EP_TRY(EP_FILLED(device, changes.inserts_before, 0, records.count + 1));
  EP_TRY(EP_UPLOAD(device, changes.totals, &totals, 1));
  EP_TRY(ep_gpma_apply(device, &store->gpma, changes, &totals));
  ep_rewind_scratch(device, mark);
  return ep_reclaim(device, store, rules);
}
