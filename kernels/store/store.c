#include "kernels/store/store.h"

#include "kernels/gpma/batch_steps.h"
#include "kernels/store/expiry.h"
#include "kernels/store/expiry_steps.h"

// Waste below these is not worth a pass.
enum { SPARE_RECORDS = 1024, SPARE_STRING_BYTES = 1 << 16 };

ep_status ep_store_init(ep_device *device, ep_store *store, uint32_t column_count) {
  *store = (ep_store){.free_records = EP_DEVICE_BUFFER, .births = EP_DEVICE_BUFFER};
  EP_TRY(EP_LASTING(device, store->columns, column_count));
  for (; store->column_count < column_count; store->column_count++)
    store->columns[store->column_count] = (ep_stored_column){
        .cells = EP_DEVICE_BUFFER, .nulls = EP_DEVICE_BUFFER, .codes = EP_EMPTY_MAP, .strings = ep_dictionary_make()};
  return ep_gpma_init(device, &store->gpma);
}

void ep_store_free(ep_device *device, ep_store *store) {
  for (uint32_t c = 0; c < store->column_count; c++) {
    ep_buffer_free(device, &store->columns[c].cells);
    ep_buffer_free(device, &store->columns[c].nulls);
    ep_buffer_free(device, &store->columns[c].codes.memory);
    ep_dictionary_free(device, &store->columns[c].strings);
  }
  ep_buffer_free(device, &store->free_records);
  ep_buffer_free(device, &store->births);
  ep_gpma_free(device, &store->gpma);
  *store = (ep_store){0};
}

static ep_status find_runs(ep_device *device, const ep_events *events, ep_meeting_args *a) {
  const int bits = events->vertices ? (int)ep_bit_width(events->vertices - 1) + (events->vertices == 1) : 32;
  const uint64_t count = events->count, groups = ep_ceil_div(count, EP_GROUP_EVENTS);
  uint64_t *sorted;
  uint32_t *order;
  EP_TRY(ep_sort(device, events->keys, count, bits, bits, &sorted, &order));
  a->runs = (ep_runs){.keys = sorted, .order = order, .ops = events->ops, .events = count};
  EP_TRY(EP_SCRATCH(device, a->runs.states, count));
  EP_TRY(EP_SCRATCH(device, a->runs.records, count));
  EP_TRY(EP_SCRATCH(device, a->places, count));
  EP_TRY(EP_SCRATCH(device, a->tallies, groups + 1));
  EP_TRY(ep_run_meet_group(device, groups + 1, a));
  return device->backend->prefix_sum(device, a->tallies, groups + 1);
}

static ep_status make_room(ep_device *device, ep_stored_column *column, ep_kind kind, uint64_t old, uint64_t records) {
  EP_TRY(ep_buffer_reserve(device, &column->nulls, records, old));
  if (kind != EP_STRING) return ep_buffer_reserve(device, &column->cells, records * 8, old * 8);
  ep_buffer_free(device, &column->cells); // it had some while it was all null
  return ep_map_reshape(device, &column->codes, column->strings.count, records);
}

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

// Makes room as if every event made an edge. Only near the limit is it worth waiting to see how many do.
static ep_status list_changes(ep_device *device, ep_store *store, const ep_merge_rule *rules, ep_meeting_args *a) {
  const uint64_t count = a->runs.events, groups = ep_ceil_div(count, EP_GROUP_EVENTS),
                 births = store->birth_count * sizeof *a->births;
  uint64_t born = count;
  if (store->gpma.count + born > EP_NONE) EP_TRY(ep_fetch(device, &born, a->tallies + groups, sizeof born));
  const uint64_t records = ep_max(store->records, store->gpma.count + (uint32_t)born);
  if (records > EP_NONE)
    return EP_FAIL(device->error, "more than 4,294,967,295 edges on one rank, which is the limit; use more ranks");
  for (uint32_t c = 0; c < store->column_count; c++)
    EP_TRY(make_room(device, &store->columns[c], rules[c].kind, store->records,
                     ep_max(records, store->columns[c].codes.count)));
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
  EP_TRY(make_room(device, stored, EP_STRING, all.count, all.count));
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
static ep_status reclaim(ep_device *device, ep_store *store, const ep_merge_rule *rules) {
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

static ep_status find_new_lives(ep_device *device, const ep_store *store, const ep_events *events, ep_runs *runs) {
  EP_TRY(EP_FILLED(device, runs->new_life, 0, runs->events));
  EP_TRY(ep_run_note_delete(device, runs->events, runs));
  if (!events->watermarks) return EP_OK;
  ep_rebirth_args a = {.runs = *runs,
                       .life = events->life,
                       .times = events->columns[events->life.column].cells,
                       .watermarks = events->watermarks,
                       .stored_times = store->columns[events->life.column].cells.data};
  EP_TRY(ep_find_rebirths(device, &a));
  *runs = a.runs;
  return EP_OK;
}

ep_status ep_store_apply(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules) {
  if (events->count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_meeting_args a = {.array = store->gpma.view};
  ep_gpma_totals totals;
  EP_TRY(find_runs(device, events, &a));
  EP_TRY(list_changes(device, store, rules, &a));
  if (events->scrutiny) {
    const ep_unfolded_batch batch = {&a.runs, rules, events->columns, store->columns, store->column_count};
    if (events->watermarks) EP_TRY(find_new_lives(device, store, events, &a.runs));
    EP_TRY(ep_find_conflicts(device, &batch, events->scrutiny));
  }
  for (uint32_t c = 0; c < store->column_count; c++) {
    if (rules[c].rule != EP_LAST && !a.runs.new_life) EP_TRY(find_new_lives(device, store, events, &a.runs));
    EP_TRY(ep_fold_column(device, &a.runs, rules[c], events->columns[c], &store->columns[c]));
  }
  EP_TRY(ep_gpma_apply(device, &store->gpma, a.changes, &totals));
  const uint64_t reused = ep_min(a.queued, totals.inserts);
  store->first_free += reused;
  store->records += totals.inserts - reused;
  store->keeps_births &= totals.changes == totals.inserts;
  if (store->keeps_births) store->birth_count += totals.inserts;
  ep_rewind_scratch(device, mark);
  return reclaim(device, store, rules);
}

// The text gets the first code, which is what a new map holds.
ep_status ep_store_fill_text(ep_device *device, ep_store *store, uint32_t column, const char *text) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_stored_column *stored = &store->columns[column];
  const ep_column host = {.cells = &(uint64_t){ep_string_cell(0, strlen(text))}, .bytes = (uint8_t *)text};
  ep_key_batch word = {.count = 1};
  ep_selection records;
  uint32_t *code;
  uint8_t *zeros;
  if (store->gpma.count == 0) return EP_OK;
  EP_TRY(ep_upload_column(device, host, 1, strlen(text), &word.keys));
  EP_TRY(EP_FILLED(device, word.ops, EP_INSERT, 1));
  EP_TRY(EP_SCRATCH(device, code, 1));
  EP_TRY(ep_dictionary_encode(device, &stored->strings, word, code, &(ep_selection){0}));
  EP_TRY(make_room(device, stored, EP_STRING, store->records, store->records));
  EP_TRY(ep_store_pack(device, store, &(uint64_t *){NULL}, &records));
  EP_TRY(EP_FILLED(device, zeros, 0, records.count));
  EP_TRY(ep_scatter(device, stored->nulls.data, zeros, 1, records));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_erase(ep_device *device, ep_store *store, const uint64_t *keys, uint64_t count,
                         const ep_merge_rule *rules) {
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_gpma_places places;
  uint32_t *queue;
  EP_TRY(ep_gpma_locate(device, &store->gpma, keys, count, &places));
  const ep_selection records = {places.values, count};
  const uint8_t *ones = places.found;
  EP_TRY(extend_queue(device, store, count, &queue));
  EP_TRY(ep_copy(device, queue + queued_records(store), records.positions, count * sizeof *queue));
  for (uint32_t c = 0; c < store->column_count; c++) // so that their strings count as unused
    if (rules[c].kind == EP_STRING) EP_TRY(ep_scatter(device, store->columns[c].nulls.data, ones, 1, records));
  ep_gpma_changes changes = {(uint64_t *)keys, places.places, places.values, NULL, count, NULL};
  ep_gpma_totals totals = {.changes = count};
  EP_TRY(EP_FILLED(device, changes.inserts_before, 0, count + 1));
  EP_TRY(EP_UPLOAD(device, changes.totals, &totals, 1));
  EP_TRY(ep_gpma_apply(device, &store->gpma, changes, &totals));
  ep_rewind_scratch(device, mark);
  return reclaim(device, store, rules);
}

ep_status ep_store_expire(ep_device *device, ep_store *store, const ep_lifetime *life, uint64_t watermark,
                          const ep_merge_rule *rules) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_expired_args a = {life->type.kind, ep_horizon(life, watermark), store->columns[life->column].cells.data, NULL,
                       NULL};
  ep_selection records, expired;
  uint64_t *keys;
  EP_TRY(ep_store_pack(device, store, &keys, &records));
  a.records = records.positions;
  EP_TRY(EP_SCRATCH(device, a.expired, records.count));
  EP_TRY(ep_run_flag_expired(device, records.count, &a));
  EP_TRY(ep_select(device, a.expired, records.count, &expired));
  EP_TRY(EP_GATHER(device, keys, keys, expired));
  store->keeps_births &= expired.count == 0;
  EP_TRY(ep_store_erase(device, store, keys, expired.count, rules));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_pack(ep_device *device, const ep_store *store, uint64_t **keys, ep_selection *records) {
  records->count = store->gpma.count;
  EP_TRY(EP_SCRATCH(device, *keys, records->count));
  EP_TRY(EP_SCRATCH(device, records->positions, records->count));
  return ep_gpma_pack(device, &store->gpma, *keys, records->positions, false);
}

ep_status ep_store_read(ep_device *device, const ep_stored_column *column, ep_kind kind, ep_selection records,
                        ep_column *values) {
  *values = (ep_column){0};
  EP_TRY(EP_GATHER(device, values->nulls, column->nulls.data, records));
  if (kind != EP_STRING) return EP_GATHER(device, values->cells, column->cells.data, records);
  EP_TRY(ep_map_cells(device, ep_view_map(&column->codes), records, &values->cells));
  return ep_dictionary_decode(device, &column->strings, values, records.count);
}
