#include "kernels/store/rows.h"

#include "kernels/store/event_steps.h"

ep_status ep_drop_skipped_rows(ep_device *device, uint32_t columns, const ep_parsed_slice *parsed, ep_rows *rows,
                               const uint32_t **origins) {
  ep_row_args a = {.ops = rows->ops, .ids = rows->ids.cells};
  ep_selection kept;
  EP_TRY(EP_SCRATCH(device, a.wanted, rows->count));
  EP_TRY(ep_run_flag_row(device, rows->count, &a));
  EP_TRY(ep_select(device, a.wanted, rows->count, &kept));
  *origins = a.candidates = kept.positions;
  EP_TRY(EP_SCRATCH(device, a.keys, 2 * kept.count));
  EP_TRY(ep_run_gather_id(device, 2 * kept.count, &a));
  rows->ids.cells = a.keys;
  rows->count = kept.count;
  if (rows->watermarks) EP_TRY(EP_GATHER(device, rows->watermarks, rows->watermarks, kept));
  ep_selection slots = kept;
  if (parsed->slots) EP_TRY(EP_GATHER(device, slots.positions, parsed->slots, kept));
  for (uint32_t c = 0; c < columns; c++)
    if (rows->columns[c].cells) EP_TRY(ep_gather_column(device, rows->columns[c], slots, &rows->columns[c]));
  return EP_GATHER(device, rows->ops, rows->ops, kept);
}

static ep_column column_of(const ep_rows *rows, uint32_t c, uint32_t columns) {
  return c < columns ? rows->columns[c] : rows->ids;
}

ep_status ep_detach_rows(ep_device *device, uint32_t columns, const ep_rows *rows, ep_detached_rows *detached) {
  ep_column *own = detached->rows.columns;
  detached->rows = *rows;
  detached->rows.columns = own;
  for (uint32_t c = 0; c <= columns; c++) {
    const ep_column column = column_of(rows, c, columns);
    if (c < columns) own[c] = column;
    if (column.bytes) EP_TRY(ep_pack_strings(device, column, rows->count << (c == columns), &detached->strings[c]));
  }
  return EP_OK;
}

// The ops stand in for the nulls of a last column, after the ids.
static ep_status join_column(ep_device *device, const ep_detached_rows *parts, uint64_t count, uint32_t c,
                             uint32_t columns, ep_column_form form, ep_column *joined) {
  ep_join_args a = {.part_count = count};
  ep_column_part *list;
  uint64_t length = 0, size = 0;
  EP_TRY(EP_HOST_SCRATCH(device, list, count));
  for (uint64_t k = 0; k < count; length += parts[k++].rows.count << (c == columns)) {
    list[k] = (ep_column_part){
        length, size, c > columns ? (ep_column){.nulls = parts[k].rows.ops} : column_of(&parts[k].rows, c, columns)};
    if (form != EP_STRINGS) continue;
    list[k].values.cells = parts[k].strings[c].offsets;
    list[k].values.bytes = parts[k].strings[c].bytes;
    size += parts[k].strings[c].size;
  }
  EP_TRY(EP_UPLOAD(device, a.parts, list, count));
  if (c <= columns) EP_TRY(EP_SCRATCH(device, a.joined.cells, length));
  if (c != columns) EP_TRY(EP_SCRATCH(device, a.joined.nulls, length));
  if (form == EP_STRINGS) EP_TRY(EP_SCRATCH(device, a.joined.bytes, size));
  *joined = a.joined;
  return ep_run_join_part(device, length, &a);
}

ep_status ep_join_rows(ep_device *device, uint32_t columns, const ep_column_form *forms, const ep_detached_rows *parts,
                       uint64_t count, ep_rows *joined) {
  ep_column ops;
  *joined = (ep_rows){0};
  for (uint64_t k = 0; k < count; k++) joined->count += parts[k].rows.count;
  EP_TRY(EP_HOST_SCRATCH(device, joined->columns, columns));
  for (uint32_t c = 0; c <= columns; c++) {
    ep_column *column = c < columns ? &joined->columns[c] : &joined->ids;
    *column = (ep_column){0};
    if (forms[c] != EP_NO_VALUES) EP_TRY(join_column(device, parts, count, c, columns, forms[c], column));
  }
  EP_TRY(join_column(device, parts, count, columns + 1, columns, EP_NUMBERS, &ops));
  joined->ops = ops.nulls;
  return EP_OK;
}

// A key's leader is its first, so the keys are taken from the end.
ep_status ep_keep_last_events(ep_device *device, ep_events *events) {
  ep_selection backwards = {.count = events->count}, last;
  ep_key_batch batch = {.count = events->count};
  EP_TRY(EP_SCRATCH(device, backwards.positions, batch.count));
  EP_TRY(
      ep_run_count_down(device, batch.count, &(ep_row_args){.rows = batch.count, .event_rows = backwards.positions}));
  EP_TRY(EP_GATHER(device, batch.keys.cells, events->keys, backwards));
  EP_TRY(EP_FILLED(device, batch.ops, EP_INSERT, batch.count));
  EP_TRY(ep_find_leaders(device, batch, EP_INSERT, &(uint32_t *){NULL}, &last));
  EP_TRY(EP_GATHER(device, last.positions, backwards.positions, last));
  events->count = last.count;
  EP_TRY(EP_GATHER(device, events->keys, events->keys, last));
  return EP_GATHER(device, events->ops, events->ops, last);
}
