#include "kernels/store/fold.h"

#include "kernels/store/fold_steps.h"

ep_stored_column ep_stored_column_make(void) {
  return (ep_stored_column){
      .cells = EP_DEVICE_BUFFER, .nulls = EP_DEVICE_BUFFER, .codes = EP_EMPTY_MAP, .strings = ep_dictionary_make()};
}

void ep_stored_column_free(ep_device *device, ep_stored_column *column) {
  ep_buffer_free(device, &column->cells);
  ep_buffer_free(device, &column->nulls);
  ep_buffer_free(device, &column->codes.memory);
  ep_dictionary_free(device, &column->strings);
}

ep_status ep_make_column_room(ep_device *device, ep_stored_column *column, ep_kind kind, uint64_t old,
                              uint64_t records) {
  EP_TRY(ep_buffer_reserve(device, &column->nulls, records, old));
  if (kind != EP_STRING) return ep_buffer_reserve(device, &column->cells, records * 8, old * 8);
  ep_buffer_free(device, &column->cells); // it had some while it was all null
  return ep_map_reshape(device, &column->codes, column->strings.count, records);
}

static ep_status fold_sums(ep_device *device, ep_fold_args *a, ep_stored_column *column) {
  const ep_selection sorted = {(uint32_t *)a->runs.order, a->runs.events};
  uint64_t overflowed;
  EP_TRY(ep_gather_column(device, a->values, sorted, &a->values));
  EP_TRY(EP_FILLED(device, a->overflowed, 0, 1));
  EP_TRY(ep_run_flag_fresh_start(device, a->runs.events, a));
  EP_TRY(ep_run_fold_sum(device, a->runs.events, a));
  EP_TRY(ep_fetch(device, &overflowed, a->overflowed, sizeof overflowed));
  column->overflowed |= overflowed != 0;
  return EP_OK;
}

static ep_status fold_choices(ep_device *device, ep_fold_args *a, ep_stored_column *column) {
  const uint64_t runs = a->runs.events;
  if (a->rule == EP_MIN || a->rule == EP_MAX) {
    EP_TRY(EP_FILLED(device, a->extremes, 0xFF, runs));
    EP_TRY(ep_run_offer_extreme(device, a->runs.events, a));
  }
  if (a->kind != EP_STRING) return ep_run_fold_choice(device, runs, a);

  uint32_t *codes;
  ep_selection added;
  EP_TRY(EP_SCRATCH(device, a->chosen, runs));
  EP_TRY(EP_SCRATCH(device, a->chosen_ops, runs));
  EP_TRY(EP_SCRATCH(device, codes, runs));
  EP_TRY(ep_run_fold_choice(device, runs, a));
  const ep_key_batch chosen = {{.cells = a->chosen, .bytes = a->values.bytes}, a->chosen_ops, runs};
  EP_TRY(ep_dictionary_encode(device, &column->strings, chosen, codes, &added));
  EP_TRY(ep_map_reshape(device, &column->codes, column->strings.count, column->codes.count));
  a->stored_codes = ep_view_map(&column->codes);
  a->codes = codes;
  return ep_run_store_code(device, runs, a);
}

ep_status ep_fold_column(ep_device *device, const ep_runs *runs, ep_merge_rule rule, ep_column values,
                         ep_stored_column *column) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_fold_args a = ep_prepare_fold(runs, rule, values, column);
  if (a.rule == EP_COUNT && values.cells) a.rule = runs->are_single ? EP_LAST : EP_SUM;
  if (a.rule == EP_COUNT)
    EP_TRY(ep_run_fold_count(device, runs->events, &a));
  else if (a.rule == EP_SUM)
    EP_TRY(fold_sums(device, &a, column));
  else
    EP_TRY(fold_choices(device, &a, column));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_set_records(ep_device *device, ep_selection records, ep_kind kind, ep_column values,
                         ep_stored_column *column) {
  ep_runs singles = {.events = records.count, .are_single = true, .records = records.positions};
  ep_selection order;
  if (records.count == 0) return EP_OK;
  EP_TRY(ep_count_up(device, records.count, &order));
  singles.order = order.positions;
  EP_TRY(EP_FILLED(device, singles.states, EP_STARTS_RUN | EP_ENDS_ALIVE, records.count));
  return ep_fold_column(device, &singles, (ep_merge_rule){kind, EP_LAST}, values, column);
}
