#include "kernels/store/store.h"

#include "kernels/store/expiry_steps.h"

ep_status ep_store_add_columns(ep_device *device, ep_store *store, uint32_t column_count) {
  const ep_stored_column *old = store->columns;
  if (column_count <= store->column_count) return EP_OK;
  EP_TRY(EP_LASTING(device, store->columns, column_count));
  for (uint32_t c = 0; c < store->column_count; c++) store->columns[c] = old[c];
  while (store->column_count < column_count) {
    ep_stored_column *column = &store->columns[store->column_count++];
    *column = ep_stored_column_make();
    if (!store->records) continue;
    EP_TRY(ep_buffer_reserve(device, &column->cells, store->records * sizeof(uint64_t), 0));
    EP_TRY(ep_buffer_reserve(device, &column->nulls, store->records, 0));
    EP_TRY(ep_fill(device, column->cells.data, 0, store->records * sizeof(uint64_t)));
    EP_TRY(ep_fill(device, column->nulls.data, 1, store->records));
  }
  return EP_OK;
}

ep_status ep_store_init(ep_device *device, ep_store *store, uint32_t column_count) {
  *store = (ep_store){.free_records = EP_DEVICE_BUFFER, .births = EP_DEVICE_BUFFER, .serials = EP_DEVICE_BUFFER};
  EP_TRY(ep_store_add_columns(device, store, column_count));
  return ep_gpma_init(device, &store->gpma);
}

void ep_store_free(ep_device *device, ep_store *store) {
  for (uint32_t c = 0; c < store->column_count; c++) ep_stored_column_free(device, &store->columns[c]);
  ep_buffer_free(device, &store->serials);
  ep_buffer_free(device, &store->free_records);
  ep_buffer_free(device, &store->births);
  ep_gpma_free(device, &store->gpma);
  *store = (ep_store){0};
}

ep_status ep_sort_events(ep_device *device, const ep_events *events, ep_runs *runs) {
  const int bits = events->vertices ? (int)ep_bit_width(events->vertices - 1) + (events->vertices == 1) : 32;
  uint64_t *sorted;
  uint32_t *order;
  EP_TRY(ep_sort(device, events->keys, events->count, bits, bits, &sorted, &order));
  *runs = (ep_runs){.keys = sorted, .order = order, .ops = events->ops, .events = events->count};
  return EP_OK;
}

ep_status ep_store_apply(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules) {
  if (events->count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_meeting_args a;
  ep_runs runs;
  EP_TRY(ep_sort_events(device, events, &runs));
  EP_TRY(ep_prepare_meeting(device, store, &runs, &a));
  EP_TRY(ep_run_meet_group(device, ep_ceil_div(events->count, EP_GROUP_EVENTS) + 1, &a));
  EP_TRY(ep_list_changes(device, store, rules, &a));
  EP_TRY(ep_merge_events(device, &a.runs, events, rules, store->columns, store->column_count));
  EP_TRY(ep_commit_changes(device, store, &a));
  ep_rewind_scratch(device, mark);
  return ep_reclaim(device, store, rules);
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
  EP_TRY(ep_make_column_room(device, stored, EP_STRING, store->records, store->records));
  EP_TRY(ep_store_pack(device, store, &(uint64_t *){NULL}, &records));
  EP_TRY(EP_FILLED(device, zeros, 0, records.count));
  EP_TRY(ep_scatter(device, stored->nulls.data, zeros, 1, records));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_expire(ep_device *device, ep_store *store, const ep_lifetime *life, uint64_t watermark,
                          const ep_merge_rule *rules) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_expired_args a = {life->type.kind, ep_horizon(life, watermark), store->columns[life->column].cells.data, NULL,
                       NULL};
  ep_selection records, expired;
  ep_gpma_entries edges;
  EP_TRY(EP_SCRATCH(device, records.positions, records.count = store->gpma.count));
  EP_TRY(ep_gpma_pack(device, &store->gpma, NULL, records.positions, false));
  a.records = records.positions;
  EP_TRY(EP_SCRATCH(device, a.expired, records.count));
  EP_TRY(ep_run_flag_expired(device, records.count, &a));
  EP_TRY(ep_select(device, a.expired, records.count, &expired));
  EP_TRY(ep_gpma_pick(device, &store->gpma, expired, &edges));
  store->keeps_births &= expired.count == 0;
  EP_TRY(ep_store_erase(device, store, edges, rules));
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
