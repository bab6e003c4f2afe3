#include "kernels/multigraph/directory.h"

enum { SPARE_IDS = 1024, LASTING_STRINGS = 1024 };

ep_directory ep_directory_make(void) {
  return (ep_directory){
      .ids = ep_dictionary_make(), .keys = EP_DEVICE_BUFFER, .serials = EP_DEVICE_BUFFER, .times = EP_DEVICE_BUFFER};
}

void ep_directory_free(ep_device *device, ep_directory *d) {
  ep_dictionary_free(device, &d->ids);
  ep_buffer_free(device, &d->keys);
  ep_buffer_free(device, &d->serials);
  ep_buffer_free(device, &d->times);
  while (d->column_count) ep_stored_column_free(device, &d->copies[--d->column_count]);
}

uint64_t ep_directory_bytes(const ep_directory *d) {
  return ep_dictionary_bytes(&d->ids) + d->keys.bytes + d->serials.bytes + d->times.bytes;
}

// Gives each id its code. A new one has no edge yet.
static ep_status encode_ids(ep_device *device, ep_directory *d, const ep_directory_rules *rules,
                            const ep_events *events, uint32_t **codes) {
  const uint64_t old = d->ids.count * sizeof(uint64_t);
  const ep_column ids = events->columns[rules->id_column];
  EP_TRY(EP_SCRATCH(device, *codes, events->count));
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(ep_dictionary_encode(device, &d->ids, (ep_key_batch){{ids.cells, NULL, ids.bytes}, events->ops, events->count},
                              *codes, &(ep_selection){0}));
  ep_rewind_scratch(device, mark);
  const uint64_t bytes = d->ids.count * sizeof(uint64_t);
  if (bytes == old) return EP_OK;
  EP_TRY(ep_buffer_reserve(device, &d->keys, bytes, old));
  EP_TRY(ep_buffer_reserve(device, &d->serials, bytes, old));
  if (rules->life) EP_TRY(ep_buffer_reserve(device, &d->times, bytes, old));
  return ep_fill(device, (uint8_t *)d->serials.data + old, 0xFF, bytes - old);
}

static ep_directory_view view_of(const ep_directory *d, const ep_directory_rules *rules) {
  return (ep_directory_view){d->keys.data,
                             d->serials.data,
                             d->times.data,
                             rules->life ? rules->life->type.kind : EP_INT64,
                             rules->life ? ep_horizon(rules->life, rules->watermark) : 0,
                             d->ids.count};
}

ep_status ep_look_up_edges(ep_device *device, ep_directory *d, const ep_directory_rules *rules, const ep_events *events,
                           ep_id_batch *batch, ep_events *known) {
  ep_directory_args *a = &batch->steps;
  const uint64_t count = events->count;
  ep_selection codes;
  uint64_t *sorted;
  uint32_t *order;
  if (count > EP_NONE / 4)
    return EP_FAIL(device->error, "one rank was sent more than 2^30 edge ids at once; use a smaller --batch");
  EP_TRY(encode_ids(device, d, rules, events, &codes.positions));
  *a = (ep_directory_args){.directory = view_of(d, rules),
                           .codes = codes.positions,
                           .keys = events->keys,
                           .serials = events->serials,
                           .mirror = rules->undirected};
  EP_TRY(EP_SCRATCH(device, a->wide_codes, count));
  EP_TRY(ep_run_widen_code(device, count, a));
  EP_TRY(ep_sort(device, a->wide_codes, count, (int)ep_bit_width(d->ids.count | 1), 0, &sorted, &order));
  a->runs = (ep_runs){.keys = sorted, .order = order, .ops = events->ops, .events = count};
  EP_TRY(EP_SCRATCH(device, a->runs.states, count));
  EP_TRY(EP_SCRATCH(device, a->runs.records, count));
  EP_TRY(EP_SCRATCH(device, a->flags, count << (a->mirror + 1)));
  EP_TRY(ep_run_meet_id(device, count, a));
  EP_TRY(ep_select(device, a->flags, count, &batch->known));
  codes.count = batch->known.count;
  EP_TRY(EP_GATHER(device, order, order, batch->known));
  EP_TRY(EP_GATHER(device, codes.positions, codes.positions, ((ep_selection){order, codes.count})));
  *known = (ep_events){.count = codes.count};
  EP_TRY(EP_GATHER(device, known->keys, a->directory.keys, codes));
  return EP_GATHER(device, known->serials, a->directory.serials, codes);
}

// So many records, all null. A few strings stay, so that most batches allocate nothing.
static ep_status clear_copies(ep_device *device, ep_directory *d, const ep_directory_rules *rules, uint64_t records) {
  if (d->column_count < rules->column_count) {
    while (d->column_count) ep_stored_column_free(device, &d->copies[--d->column_count]);
    EP_TRY(EP_LASTING(device, d->copies, rules->column_count));
    while (d->column_count < rules->column_count) d->copies[d->column_count++] = ep_stored_column_make();
  }
  for (uint32_t c = 0; c < d->column_count; c++) {
    ep_stored_column *copy = &d->copies[c];
    if (copy->strings.count > LASTING_STRINGS) {
      ep_dictionary_free(device, &copy->strings);
      copy->strings = ep_dictionary_make();
    }
    copy->codes.count = 0;
    EP_TRY(ep_make_column_room(device, copy, rules->rules[c].kind, 0, records));
    EP_TRY(ep_fill(device, copy->nulls.data, 1, records));
    if (copy->cells.data) EP_TRY(ep_fill(device, copy->cells.data, 0, records * sizeof(uint64_t)));
  }
  return EP_OK;
}

static ep_status find_joinings(ep_device *device, ep_directory_args *a) {
  const uint64_t count = a->runs.events;
  EP_TRY(EP_FILLED(device, a->joined, 0, count));
  EP_TRY(EP_SCRATCH(device, a->running, count));
  EP_TRY(ep_run_offer_ends(device, count, a));
  if (count) EP_TRY(device->backend->running_max(device, a->running, count));
  return ep_run_note_joining(device, count, a);
}

static ep_status make_puts(ep_device *device, const ep_directory *d, const ep_directory_rules *rules,
                           ep_directory_args *a, ep_events *puts) {
  const uint64_t candidates = a->runs.events << (a->mirror + 1);
  ep_selection wanted;
  EP_TRY(ep_run_flag_put(device, candidates, a));
  EP_TRY(ep_select(device, a->flags, candidates, &wanted));
  a->candidates = wanted.positions;
  EP_TRY(EP_SCRATCH(device, a->put_keys, wanted.count));
  EP_TRY(EP_SCRATCH(device, a->put_serials, wanted.count));
  EP_TRY(EP_SCRATCH(device, a->put_ops, wanted.count));
  EP_TRY(EP_SCRATCH(device, a->put_records, wanted.count));
  EP_TRY(ep_run_make_put(device, wanted.count, a));
  *puts = (ep_events){.keys = a->put_keys, .ops = a->put_ops, .serials = a->put_serials, .count = wanted.count};
  EP_TRY(EP_HOST_SCRATCH(device, puts->columns, d->column_count));
  for (uint32_t c = 0; c < d->column_count; c++)
    EP_TRY(ep_store_read(device, &d->copies[c], rules->rules[c].kind, (ep_selection){a->put_records, wanted.count},
                         &puts->columns[c]));
  return EP_OK;
}

static void add_flags(const ep_stored_column *from, ep_stored_column *to, uint32_t count) {
  for (uint32_t c = 0; c < count; c++) {
    to[c].overflowed |= from[c].overflowed;
    to[c].repeated |= from[c].repeated;
    to[c].filled |= from[c].filled;
    to[c].changed |= from[c].changed;
  }
}

ep_status ep_merge_by_id(ep_device *device, ep_directory *d, const ep_directory_rules *rules, const ep_events *events,
                         const ep_events *known, ep_stored_column *stored, ep_id_batch *batch, ep_events *puts) {
  ep_directory_args *a = &batch->steps;
  EP_TRY(clear_copies(device, d, rules, events->count));
  for (uint32_t c = 0; c < d->column_count; c++)
    EP_TRY(ep_set_records(device, batch->known, rules->rules[c].kind, known->columns[c], &d->copies[c]));
  add_flags(stored, d->copies, d->column_count);
  if (events->count) EP_TRY(ep_merge_events(device, &a->runs, events, rules->rules, d->copies, d->column_count));
  add_flags(d->copies, stored, d->column_count);
  if (rules->life) a->times = d->copies[rules->life->column].cells.data;
  EP_TRY(find_joinings(device, a));
  return make_puts(device, d, rules, a, puts);
}

// A pass costs as much as there are ids, so it waits until they have doubled.
static ep_status drop_dead_ids(ep_device *device, ep_directory *d, ep_directory_args a) {
  const uint64_t count = d->ids.count;
  ep_buffer *arrays[] = {&d->keys, &d->serials, &d->times};
  ep_selection live;
  if (count <= 2 * d->tidied_count + SPARE_IDS) return EP_OK;
  EP_TRY(EP_SCRATCH(device, a.flags, 2 * count));
  EP_TRY(ep_run_flag_dead_id(device, count, &a));
  EP_TRY(ep_select(device, a.flags + count, count, &live));
  d->tidied_count = live.count;
  if (live.count > count - count / 4) return EP_OK; // it looks again once there are at least half as many more
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (int k = 0; k < 3 && arrays[k]->data; k++, ep_rewind_scratch(device, mark)) {
    uint64_t *kept;
    EP_TRY(EP_GATHER(device, kept, arrays[k]->data, live));
    EP_TRY(ep_copy(device, arrays[k]->data, kept, live.count * sizeof *kept));
  }
  return ep_dictionary_keep(device, &d->ids, a.flags + count, a.flags, &(uint32_t *){NULL});
}

ep_status ep_commit_ids(ep_device *device, ep_directory *d, const ep_id_batch *batch) {
  EP_TRY(ep_run_enter_id(device, batch->steps.runs.events, &batch->steps));
  return drop_dead_ids(device, d, batch->steps);
}

ep_status ep_list_edges(ep_device *device, ep_directory *d, const ep_directory_rules *rules, const ep_events *edges,
                        bool *are_new) {
  const uint64_t expected = d->ids.count + edges->count;
  ep_selection codes = {.count = edges->count};
  EP_TRY(encode_ids(device, d, rules, edges, &codes.positions));
  *are_new = (d->tidied_count = d->ids.count) == expected;
  EP_TRY(ep_scatter(device, d->keys.data, edges->keys, sizeof *edges->keys, codes));
  if (rules->life)
    EP_TRY(ep_scatter(device, d->times.data, edges->columns[rules->life->column].cells, sizeof(uint64_t), codes));
  return ep_scatter(device, d->serials.data, edges->serials, sizeof *edges->serials, codes);
}
