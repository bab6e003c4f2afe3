#include "kernels/store.h"

#include "kernels/expiry.h"
#include "kernels/run.h"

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

static ep_status find_runs(ep_device *device, const ep_store *store, const ep_events *events, ep_runs *r,
                           uint64_t **keys, ep_gpma_places *places) {
  uint64_t *sorted;
  uint32_t *order;
  ep_selection begins;
  EP_TRY(ep_sort(device, events->keys, events->count, 64, &sorted, &order));
  *r = (ep_runs){.keys = sorted, .order = order, .ops = events->ops, .events = events->count};
  EP_TRY(EP_SCRATCH(device, r->starts_run, r->events));
  EP_TRY(ep_run_flag_run_start(device, r->events, r));
  EP_TRY(ep_select(device, r->starts_run, r->events, &begins));
  EP_TRY(EP_GATHER(device, *keys, sorted, begins));
  EP_TRY(ep_gpma_locate(device, &store->gpma, *keys, begins.count, places));
  r->count = begins.count;
  r->begins = begins.positions;
  r->stored = places->found;
  r->records = places->values;
  EP_TRY(EP_SCRATCH(device, r->alive, r->count));
  EP_TRY(EP_SCRATCH(device, r->born, r->count));
  EP_TRY(EP_SCRATCH(device, r->died, r->count));
  EP_TRY(EP_SCRATCH(device, r->changed, r->count));
  return ep_run_describe_run(device, r->count, r);
}

static ep_status make_room(ep_device *device, ep_stored_column *column, ep_kind kind, uint64_t old, uint64_t records) {
  EP_TRY(ep_buffer_reserve(device, &column->nulls, records, old));
  if (kind != EP_STRING) return ep_buffer_reserve(device, &column->cells, records * 8, old * 8);
  ep_buffer_free(device, &column->cells); // it had some while it was all null
  return ep_map_reshape(device, &column->codes, column->strings.count, records);
}

static ep_status keep_births(ep_device *device, ep_store *store, const uint64_t *keys, ep_selection born) {
  const uint64_t kept = store->birth_count * sizeof *keys;
  EP_TRY(ep_buffer_reserve(device, &store->births, kept + born.count * sizeof *keys, kept));
  uint64_t *to = (uint64_t *)store->births.data + store->birth_count;
  store->birth_count += born.count;
  return ep_run_gather(device, born.count, &(ep_move_args){keys, to, born.positions, sizeof *keys});
}

// New edges take their records before dead ones give theirs back, since the fold still reads those.
static ep_status trade_records(ep_device *device, ep_store *store, const ep_runs *r, const uint64_t *keys,
                               const ep_merge_rule *rules) {
  ep_selection born, died;
  EP_TRY(ep_select(device, r->born, r->count, &born));
  EP_TRY(ep_select(device, r->died, r->count, &died));
  store->keeps_births &= died.count == 0;
  if (store->keeps_births) EP_TRY(keep_births(device, store, keys, born));
  const uint64_t stacked = store->records - store->gpma.count, reused = ep_min(stacked, born.count);
  const uint64_t records = store->records + born.count - reused;
  if (records > EP_NONE)
    return EP_FAIL(device->error, "more than 4,294,967,295 edges on one rank, which is the limit; use more ranks");
  for (uint32_t c = 0; c < store->column_count; c++)
    EP_TRY(make_room(device, &store->columns[c], rules[c].kind, store->records, records));
  EP_TRY(ep_buffer_reserve(device, &store->free_records, (stacked + died.count) * 4, stacked * 4));
  ep_record_args a = {born.positions, r->records, store->free_records.data, stacked, store->records};
  EP_TRY(ep_run_take_record(device, born.count, &a));
  a.runs = died.positions;
  a.stacked -= reused;
  store->records = records;
  return ep_run_return_record(device, died.count, &a);
}

static ep_status change_keys(ep_device *device, ep_store *store, const ep_runs *r, const uint64_t *keys,
                             const uint64_t *slots) {
  ep_selection changed;
  EP_TRY(ep_select(device, r->changed, r->count, &changed));
  ep_gpma_changes changes = {.count = changed.count};
  EP_TRY(EP_GATHER(device, changes.keys, keys, changed));
  EP_TRY(EP_GATHER(device, changes.slots, slots, changed));
  EP_TRY(EP_GATHER(device, changes.values, r->records, changed));
  EP_TRY(EP_GATHER(device, changes.erases, r->died, changed));
  return ep_gpma_apply(device, &store->gpma, changes);
}

static ep_status keep_records(ep_device *device, ep_buffer *buffer, uint32_t width, ep_selection live) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  void *kept;
  EP_TRY(ep_gather(device, &kept, buffer->data, width, live));
  EP_TRY(ep_buffer_resize(device, buffer, live.count * width, 0));
  EP_TRY(ep_copy(device, buffer->data, kept, live.count * width));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status compact_records(ep_device *device, ep_store *store) {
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
  store->records = live.count;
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
  EP_TRY(EP_FILLED(device, runs->new_life, 0, runs->count));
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
  ep_runs runs;
  uint64_t *keys;
  ep_gpma_places places;
  EP_TRY(find_runs(device, store, events, &runs, &keys, &places));
  EP_TRY(trade_records(device, store, &runs, keys, rules));
  for (uint32_t c = 0; c < store->column_count; c++) {
    if (rules[c].rule != EP_LAST && !runs.new_life) EP_TRY(find_new_lives(device, store, events, &runs));
    EP_TRY(ep_fold_column(device, &runs, rules[c].rule, rules[c].kind, events->columns[c], &store->columns[c]));
  }
  EP_TRY(change_keys(device, store, &runs, keys, places.slots));
  ep_rewind_scratch(device, mark);
  EP_TRY(reclaim(device, store, rules));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_erase(ep_device *device, ep_store *store, const uint64_t *keys, uint64_t count,
                         const ep_merge_rule *rules) {
  if (count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t stacked = store->records - store->gpma.count;
  ep_gpma_places places;
  EP_TRY(ep_gpma_locate(device, &store->gpma, keys, count, &places));
  const ep_selection records = {places.values, count};
  const uint8_t *ones = places.found;
  EP_TRY(ep_buffer_reserve(device, &store->free_records, (stacked + count) * 4, stacked * 4));
  EP_TRY(ep_copy(device, (uint32_t *)store->free_records.data + stacked, records.positions, count * 4));
  for (uint32_t c = 0; c < store->column_count; c++) // so that their strings count as unused
    if (rules[c].kind == EP_STRING) EP_TRY(ep_scatter(device, store->columns[c].nulls.data, ones, 1, records));
  EP_TRY(ep_gpma_apply(device, &store->gpma, (ep_gpma_changes){keys, places.slots, places.values, ones, count}));
  ep_rewind_scratch(device, mark);
  EP_TRY(reclaim(device, store, rules));
  ep_rewind_scratch(device, mark);
  return EP_OK;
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

ep_status ep_store_pack(ep_device *device, ep_store *store, uint64_t **keys, ep_selection *records) {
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
