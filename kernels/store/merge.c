#include "kernels/store/merge.h"

#include "kernels/store/expiry.h"

static ep_status find_new_lives(ep_device *device, const ep_stored_column *columns, const ep_events *events,
                                ep_runs *runs) {
  EP_TRY(EP_FILLED(device, runs->new_life, 0, runs->events));
  EP_TRY(ep_run_note_delete(device, runs->events, runs));
  if (!events->watermarks) return EP_OK;
  ep_rebirth_args a = {.runs = *runs,
                       .life = events->life,
                       .times = events->columns[events->life.column].cells,
                       .watermarks = events->watermarks,
                       .stored_times = columns[events->life.column].cells.data};
  EP_TRY(ep_find_rebirths(device, &a));
  *runs = a.runs;
  return EP_OK;
}

ep_status ep_merge_events(ep_device *device, ep_runs *runs, const ep_events *events, const ep_merge_rule *rules,
                          ep_stored_column *columns, uint32_t column_count) {
  if (events->scrutiny) {
    const ep_unfolded_batch batch = {runs, rules, events->columns, columns, column_count};
    if (events->watermarks) EP_TRY(find_new_lives(device, columns, events, runs));
    EP_TRY(ep_find_conflicts(device, &batch, events->scrutiny));
  }
  for (uint32_t c = 0; c < column_count; c++) {
    if (rules[c].rule != EP_LAST && !runs->new_life) EP_TRY(find_new_lives(device, columns, events, runs));
    EP_TRY(ep_fold_column(device, runs, rules[c], events->columns[c], &columns[c]));
  }
  return EP_OK;
}
