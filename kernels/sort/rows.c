#include "kernels/sort/rows.h"

// The keys are in the present order.
static ep_status reorder(ep_device *device, const uint64_t *keys, int bits, ep_selection order) {
  ep_selection moves = {.count = order.count};
  uint32_t *moved;
  EP_TRY(ep_sort(device, keys, order.count, bits, 0, &(uint64_t *){NULL}, &moves.positions));
  EP_TRY(EP_GATHER(device, moved, order.positions, moves));
  return ep_copy(device, order.positions, moved, order.count * sizeof *moved);
}

// Orders each tie by the bytes at which its strings begin to differ. `places` are the tied ones' in `order`, and
// `leads` flags each tie's first. Both are left as those that are still tied.
static ep_status break_ties(ep_device *device, ep_column strings, uint32_t *order, ep_selection *places,
                            uint8_t *leads) {
  const uint64_t count = places->count;
  ep_tie_args a = {.count = count, .leads = leads};
  ep_selection rows = {.count = count}, leaders, moves, staying;
  uint64_t *ties, *keys;
  EP_TRY(EP_GATHER(device, rows.positions, order, *places));
  EP_TRY(ep_gather_column(device, strings, rows, &a.strings));
  EP_TRY(ep_select(device, leads, count, &leaders));
  EP_TRY(ep_sum_bytes(device, leads, count, &ties, NULL));
  a.ties = ties + 1;
  a.leaders = leaders.positions;
  EP_TRY(EP_FILLED(device, a.depths, 0xFF, leaders.count));
  EP_TRY(EP_SCRATCH(device, a.keys, count));
  EP_TRY(ep_run_find_first_difference(device, count, &a));
  EP_TRY(ep_run_take_text_key(device, count, &a));

  EP_TRY(ep_count_up(device, count, &moves));
  EP_TRY(reorder(device, a.keys, 64, moves));
  if (leaders.count > 1) {
    EP_TRY(EP_GATHER(device, keys, a.ties, moves));
    EP_TRY(reorder(device, keys, (int)ep_bit_width(leaders.count), moves));
  }
  EP_TRY(EP_GATHER(device, a.keys, a.keys, moves));
  EP_TRY(EP_GATHER(device, rows.positions, rows.positions, moves));
  EP_TRY(ep_scatter(device, order, rows.positions, sizeof *order, *places));

  EP_TRY(EP_SCRATCH(device, a.stays, count));
  EP_TRY(ep_run_flag_tie(device, count, &a));
  EP_TRY(ep_select(device, a.stays, count, &staying));
  EP_TRY(EP_GATHER(device, a.leads, leads, staying));
  EP_TRY(EP_GATHER(device, rows.positions, places->positions, staying));
  places->count = staying.count;
  EP_TRY(ep_copy(device, leads, a.leads, staying.count));
  return ep_copy(device, places->positions, rows.positions, staying.count * sizeof *rows.positions);
}

static ep_status order_by_strings(ep_device *device, ep_column strings, ep_selection order) {
  ep_selection places;
  uint8_t *leads;
  EP_TRY(ep_count_up(device, order.count, &places));
  EP_TRY(EP_FILLED(device, leads, 0, order.count));
  EP_TRY(ep_fill(device, leads, 1, 1));
  for (const ep_scratch_mark mark = ep_mark_scratch(device); places.count; ep_rewind_scratch(device, mark))
    EP_TRY(break_ties(device, strings, order.positions, &places, leads));
  return EP_OK;
}

static ep_status order_by_column(ep_device *device, ep_column column, ep_kind kind, ep_selection order) {
  ep_row_order_args a = {column, kind, order.positions, NULL};
  EP_TRY(EP_SCRATCH(device, a.keys, order.count));
  if (kind == EP_STRING) {
    EP_TRY(order_by_strings(device, column, order));
  } else {
    EP_TRY(ep_run_take_order_key(device, order.count, &a));
    EP_TRY(reorder(device, a.keys, 64, order));
  }
  if (!column.nulls) return EP_OK;
  EP_TRY(ep_run_take_null_key(device, order.count, &a));
  return reorder(device, a.keys, 1, order);
}

ep_status ep_order_rows(ep_device *device, const ep_row_keys *keys, uint64_t count, ep_selection *order) {
  EP_TRY(ep_count_up(device, count, order));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (uint32_t k = keys->count; count > 1 && k-- > 0; ep_rewind_scratch(device, mark))
    EP_TRY(order_by_column(device, keys->columns[k], keys->kinds[k], *order));
  return EP_OK;
}

ep_status ep_gather_row_keys(ep_device *device, ep_row_keys *keys, ep_selection selection) {
  for (uint32_t k = 0; k < keys->count; k++)
    EP_TRY(ep_gather_column(device, keys->columns[k], selection, &keys->columns[k]));
  return EP_OK;
}
