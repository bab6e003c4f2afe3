#include "kernels/multigraph/parallel.h"

#include "kernels/multigraph/parallel_steps.h"
#include "kernels/store/records.h"

// `pairs` has the events in the order of their edges.
static ep_status store_singly(ep_device *device, ep_store *store, const ep_events *events, const ep_runs *pairs,
                              const ep_merge_rule *rules) {
  const ep_runs singles = {
      .keys = pairs->keys, .order = pairs->order, .ops = pairs->ops, .events = pairs->events, .are_single = true};
  const ep_events values = {.columns = events->columns};
  ep_single_args a = {.serials = events->serials, .stored_serials = store->serials.data, .pairs = *pairs};
  EP_TRY(ep_prepare_meeting(device, store, &singles, &a.meeting));
  EP_TRY(ep_run_meet_single(device, events->count, &a));
  EP_TRY(ep_run_tally_group(device, ep_ceil_div(events->count, EP_GROUP_EVENTS) + 1, &a.meeting));
  EP_TRY(ep_list_changes(device, store, rules, &a.meeting));
  a.stored_serials = store->serials.data;
  if (a.serials) EP_TRY(ep_run_store_serial(device, events->count, &a));
  EP_TRY(ep_merge_events(device, &a.meeting.runs, &values, rules, store->columns, store->column_count));
  return ep_commit_changes(device, store, &a.meeting);
}

static ep_status list_deleted_edges(ep_device *device, ep_pair_args *a, ep_gpma_entries *edges) {
  const uint64_t events = a->pairs.events;
  ep_selection numbers;
  uint64_t slots;
  EP_TRY(EP_SCRATCH(device, a->first_slots, events));
  EP_TRY(EP_SCRATCH(device, a->starts, events + 1));
  EP_TRY(ep_run_measure_deleted_pair(device, events, a));
  EP_TRY(ep_prefix_sum(device, a->starts, events, &slots));
  if (slots > EP_NONE)
    return EP_FAIL(device->error,
                   "one batch deletes billions of a rank's edges, which is past the limit; use more ranks");
  EP_TRY(EP_SCRATCH(device, a->is_edge, slots));
  EP_TRY(ep_run_flag_deleted_slot(device, slots, a));
  EP_TRY(ep_select(device, a->is_edge, slots, &numbers));
  EP_TRY(ep_make_entries(device, numbers.count, edges));
  a->edges = numbers.positions;
  a->keys = edges->keys;
  a->places = edges->places;
  a->records = edges->values.positions;
  return ep_run_take_deleted_edge(device, numbers.count, a);
}

static ep_status find_stale_delete(ep_device *device, ep_pair_args *a, ep_conflict *stale) {
  const uint64_t events = a->pairs.events;
  EP_TRY(EP_SCRATCH(device, a->running, events));
  EP_TRY(EP_FILLED(device, a->first, 0xFF, 1));
  EP_TRY(ep_run_offer_pair_time(device, events, a));
  EP_TRY(device->backend->running_max(device, a->running, events));
  EP_TRY(ep_run_judge_delete(device, events, a));
  return ep_fetch_stale_event(device, a->first, a->newer_times, stale);
}

static ep_status erase_deleted_pairs(ep_device *device, ep_store *store, const ep_events *events, const ep_runs *pairs,
                                     const ep_merge_rule *rules) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_scrutiny *s = events->scrutiny;
  ep_pair_args a = {.pairs = *pairs, .array = store->gpma.view};
  ep_gpma_entries edges;
  if (s && s->times == EP_FINDS_STALE) {
    a.time_kind = rules[s->time_column].kind;
    a.times = events->columns[s->time_column];
    a.stored_times = ep_stored_view(&store->columns[s->time_column]);
    EP_TRY(EP_FILLED(device, a.newer_times, 0, events->count));
  }
  EP_TRY(list_deleted_edges(device, &a, &edges));
  if (s && a.newer_times) EP_TRY(find_stale_delete(device, &a, &s->stale));
  store->keeps_births &= edges.values.count == 0;
  EP_TRY(ep_store_erase(device, store, edges, rules));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

ep_status ep_store_apply_parallel(ep_device *device, ep_store *store, const ep_events *events,
                                  const ep_merge_rule *rules) {
  if (events->count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_runs pairs;
  EP_TRY(ep_sort_events(device, events, &pairs));
  EP_TRY(EP_FILLED(device, pairs.new_life, 0, events->count));
  EP_TRY(ep_run_note_delete(device, events->count, &pairs));
  EP_TRY(erase_deleted_pairs(device, store, events, &pairs, rules));
  EP_TRY(store_singly(device, store, events, &pairs, rules));
  ep_rewind_scratch(device, mark);
  return ep_reclaim(device, store, rules);
}

ep_status ep_store_put(ep_device *device, ep_store *store, const ep_events *events, const ep_merge_rule *rules) {
  if (events->count == 0) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_selection by_serial = {.count = events->count};
  ep_events reordered = *events;
  ep_runs pairs;
  EP_TRY(ep_sort(device, events->serials, events->count, 32, 32, &(uint64_t *){NULL}, &by_serial.positions));
  EP_TRY(EP_GATHER(device, reordered.keys, events->keys, by_serial));
  EP_TRY(ep_sort_events(device, &reordered, &pairs));
  EP_TRY(EP_GATHER(device, pairs.order, by_serial.positions, ((ep_selection){(uint32_t *)pairs.order, events->count})));
  EP_TRY(store_singly(device, store, events, &pairs, rules));
  ep_rewind_scratch(device, mark);
  return ep_reclaim(device, store, rules);
}

ep_status ep_store_find(ep_device *device, const ep_store *store, const ep_events *edges, ep_selection *records) {
  ep_serial_search_args a = {store->gpma.view, store->serials.data, edges->keys, edges->serials, NULL, NULL};
  uint64_t missing;
  EP_TRY(EP_SCRATCH(device, a.records, edges->count));
  EP_TRY(EP_FILLED(device, a.missing, 0, 1));
  EP_TRY(ep_run_find_by_serial(device, edges->count, &a));
  EP_TRY(ep_fetch(device, &missing, a.missing, sizeof missing));
  *records = (ep_selection){a.records, edges->count};
  return missing ? EP_FAIL(device->error,
                           "an edge is not where its id says, which is a fault of edgepack; please report it")
                 : EP_OK;
}

ep_status ep_number_repeats(ep_device *device, const uint64_t *keys, uint64_t count, ep_repeat_walk *walk,
                            uint64_t **numbers) {
  EP_TRY(EP_SCRATCH(device, *numbers, count));
  if (count == 0) return EP_OK;
  EP_TRY(ep_run_number_repeat(device, count, &(ep_repeat_args){keys, walk->key, walk->repeats, *numbers}));
  EP_TRY(ep_fetch(device, &walk->key, keys + count - 1, sizeof walk->key));
  EP_TRY(ep_fetch(device, &walk->repeats, *numbers + count - 1, sizeof walk->repeats));
  walk->repeats++;
  return EP_OK;
}

ep_status ep_tell_repeats_apart(ep_device *device, const uint64_t *keys, uint64_t count, ep_repeat_walk *walk,
                                uint64_t **names) {
  EP_TRY(ep_number_repeats(device, keys, count, walk, names));
  return ep_run_tell_repeat_apart(device, count, &(ep_repeat_args){.keys = keys, .out = *names});
}
