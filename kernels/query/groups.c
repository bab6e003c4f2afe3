#include "kernels/query/groups.h"

enum { MOST_DENSE_SLOTS = 1 << 20, MOST_COPIES = 1024, COPIED_WORDS = 1 << 19 };

static uint64_t radix_of(const ep_groups *g, uint32_t k) {
  return g->dense ? g->keys[k].category_count + 1 : UINT64_C(1) << 32;
}

static uint64_t watch_words(const ep_groups *g) {
  return EP_WATCH_WORDS * (uint64_t)g->plan.watch_count;
}

static ep_status extend(ep_device *device, ep_buffer *buffer, uint64_t old_words, uint64_t words) {
  const uint64_t old = old_words * sizeof words, bytes = words * sizeof words;
  if (bytes == old) return EP_OK;
  EP_TRY(ep_buffer_reserve(device, buffer, bytes, old));
  return ep_fill(device, (uint8_t *)buffer->data + old, 0, bytes - old);
}

static ep_status grow(ep_device *device, ep_groups *g, uint64_t slots) {
  const uint64_t words = ep_total_words(g->plan.sum_count) * g->copies, old = g->slots;
  g->slots = slots;
  EP_TRY(extend(device, &g->totals, old * words, slots * words));
  return extend(device, &g->watched, old * watch_words(g), slots * watch_words(g));
}

ep_status ep_groups_init(ep_device *device, ep_groups *g, const ep_group_plan *plan, const ep_stored_values *keys) {
  *g = (ep_groups){.plan = *plan,
                   .combinations = ep_dictionary_make(),
                   .dense = true,
                   .copies = 1,
                   .totals = EP_DEVICE_BUFFER,
                   .watched = EP_DEVICE_BUFFER};
  uint64_t slots = 1;
  for (uint32_t k = 0; k < plan->key_count; k++) {
    g->keys[k] = keys[k];
    g->values[k] = ep_dictionary_make();
    slots *= keys[k].category_count + 1;
    g->dense &= keys[k].coded && (k == 0 || slots <= MOST_DENSE_SLOTS);
  }
  EP_TRY(EP_LASTING(device, g->strings, plan->watch_count));
  for (uint32_t w = 0; w < plan->watch_count; w++) g->strings[w].kept = ep_dictionary_make();
  while (g->dense && g->copies < MOST_COPIES && 2 * g->copies * slots * ep_total_words(plan->sum_count) <= COPIED_WORDS)
    g->copies *= 2;
  return grow(device, g, g->dense ? slots : 0);
}

void ep_groups_free(ep_device *device, ep_groups *g) {
  for (uint32_t k = 0; k < g->plan.key_count; k++) ep_dictionary_free(device, &g->values[k]);
  for (uint32_t w = 0; g->strings && w < g->plan.watch_count; w++) ep_dictionary_free(device, &g->strings[w].kept);
  ep_dictionary_free(device, &g->combinations);
  ep_buffer_free(device, &g->totals);
  ep_buffer_free(device, &g->watched);
}

static ep_status encode(ep_device *device, ep_dictionary *dictionary, ep_key_batch batch, ep_map_view *codes) {
  uint32_t *words;
  EP_TRY(EP_SCRATCH(device, words, batch.count));
  *codes = (ep_map_view){(uint8_t *)words, 32};
  return ep_dictionary_encode(device, dictionary, batch, words, &(ep_selection){0});
}

static ep_status find_slots(ep_device *device, ep_groups *g, const ep_stored_values *keys, const uint8_t *ops,
                            uint64_t count, ep_map_view *slots) {
  *slots = keys[0].codes;
  if (g->dense && g->plan.key_count == 1) return EP_OK;
  uint64_t *combined;
  EP_TRY(EP_FILLED(device, combined, 0, count));
  for (uint32_t k = 0; k < g->plan.key_count; k++) {
    ep_slot_args a = {keys[k].codes, keys[k].values.nulls, EP_NONE, radix_of(g, k), combined};
    if (!keys[k].coded) EP_TRY(encode(device, &g->values[k], (ep_key_batch){keys[k].values, ops, count}, &a.codes));
    EP_TRY(ep_run_find_slot(device, count, &a));
  }
  *slots = (ep_map_view){(uint8_t *)combined, 64};
  if (g->dense) return EP_OK;
  EP_TRY(encode(device, &g->combinations, (ep_key_batch){{.cells = combined}, ops, count}, slots));
  return grow(device, g, g->combinations.count);
}

// A kernel takes several sums at once, and the first also counts.
static ep_status run_in_passes(ep_device *device, const ep_groups *g, ep_sum_args a, const ep_stored_values *sums,
                               uint64_t items) {
  a.totals = g->totals.data;
  a.slot_words = ep_total_words(g->plan.sum_count);
  a.copies = g->copies;
  a.copy_words = g->slots * a.slot_words;
  for (; a.first_sum == 0 || a.first_sum < g->plan.sum_count; a.first_sum += EP_SUMS_AT_ONCE) {
    a.sum_count = (uint32_t)ep_min(EP_SUMS_AT_ONCE, g->plan.sum_count - a.first_sum);
    for (uint32_t k = 0; k < a.sum_count; k++) {
      a.kinds[k] = g->plan.sum_kinds[a.first_sum + k];
      if (sums) a.columns[k] = sums[a.first_sum + k];
    }
    EP_TRY(a.ops ? ep_run_add_to_slot(device, items, &a) : ep_run_merge_copies(device, items, &a));
  }
  return EP_OK;
}

// `a` brings the slots, the ops, the column and any absences.
static ep_status watch(ep_device *device, ep_groups *g, uint32_t w, ep_watch_args a, uint64_t count) {
  struct ep_watched_strings *strings = &g->strings[w];
  if (!g->slots) return EP_OK;
  a.watch = g->plan.watches[w];
  a.words = (uint64_t *)g->watched.data + EP_WATCH_WORDS * (uint64_t)w;
  a.slot_words = watch_words(g);
  a.strings = a.column.values;
  if (a.watch.kind == EP_STRING && !a.column.coded) {
    ep_map_view codes;
    EP_TRY(encode(device, &strings->kept, (ep_key_batch){a.column.values, a.ops, count}, &codes));
    a.codes = (const uint32_t *)codes.data;
    a.strings = ep_dictionary_keys(&strings->kept);
  }
  strings->bytes = a.strings.bytes;
  return ep_run_watch_value(device, count, &a);
}

ep_status ep_groups_add(ep_device *device, ep_groups *g, const ep_stored_values *columns, const uint8_t *ops,
                        uint64_t count) {
  const ep_stored_values *sums = columns + g->plan.key_count, *watched = sums + g->plan.sum_count;
  ep_sum_args a = {.ops = ops};
  EP_TRY(find_slots(device, g, columns, ops, count, &a.slots));
  for (uint32_t w = 0; w < g->plan.watch_count; w++)
    EP_TRY(watch(device, g, w, (ep_watch_args){.slots = a.slots, .ops = ops, .column = watched[w]}, count));
  return run_in_passes(device, g, a, sums, count);
}

ep_status ep_groups_merge(ep_device *device, ep_groups *g, const ep_group_table *t) {
  ep_stored_values keys[EP_MOST_KEYS] = {0};
  ep_subtotal_args a = {.lows = t->totals[0], .slot_words = ep_total_words(g->plan.sum_count)};
  ep_watch_args watched = {0};
  if (t->count == 0) return EP_OK;
  for (uint32_t k = 0; k < g->plan.key_count; k++) keys[k].values = t->keys.columns[k];
  EP_TRY(EP_FILLED(device, watched.ops, EP_INSERT, t->count));
  EP_TRY(find_slots(device, g, keys, watched.ops, t->count, &a.slots));
  a.totals = g->totals.data;
  EP_TRY(ep_run_add_subtotal(device, t->count, &a));
  for (uint64_t k = 0, word = 1; k < g->plan.sum_count; k++, word += 2) {
    a = (ep_subtotal_args){
        a.slots,     t->totals[word], t->totals[word + 1], g->plan.sum_kinds[k], (uint64_t *)g->totals.data + word,
        a.slot_words};
    EP_TRY(ep_run_add_subtotal(device, t->count, &a));
  }
  watched.slots = a.slots;
  for (uint32_t w = 0; w < g->plan.watch_count; w++) {
    watched.column.values = t->extremes[w];
    watched.absences = t->absences[w];
    EP_TRY(watch(device, g, w, watched, t->count));
  }
  return EP_OK;
}

// Strings have bytes even if there are none.
static ep_status make_column(ep_device *device, ep_kind kind, uint8_t *bytes, uint64_t count, ep_column *column) {
  column->bytes = kind == EP_STRING ? bytes : NULL;
  if (kind == EP_STRING && !bytes) EP_TRY(EP_SCRATCH(device, column->bytes, 0));
  return EP_SCRATCH(device, column->nulls, count);
}

// Key k of each group, from the groups' combinations of codes.
static ep_status take_key(ep_device *device, const ep_groups *g, uint32_t k, ep_selection used, ep_column *key) {
  const ep_column by_code = g->keys[k].coded ? g->keys[k].values : ep_dictionary_keys(&g->values[k]);
  EP_TRY(make_column(device, g->plan.key_kinds[k], by_code.bytes, used.count, key));
  EP_TRY(EP_SCRATCH(device, key->cells, used.count));
  return ep_run_take_group_key(device, used.count,
                               &(ep_group_key_args){used.positions, g->dense ? NULL : g->combinations.cells.data,
                                                    k + 1 < g->plan.key_count ? radix_of(g, k + 1) : 1, radix_of(g, k),
                                                    g->keys[k].coded ? g->keys[k].category_count : g->values[k].count,
                                                    g->plan.key_kinds[k], by_code.cells, *key});
}

static ep_status take_word(ep_device *device, const ep_buffer *slots, uint64_t word, uint64_t slot_words,
                           ep_selection used, uint64_t **values) {
  EP_TRY(EP_SCRATCH(device, *values, used.count));
  if (used.count == 0) return EP_OK;
  return ep_run_take_total(device, used.count,
                           &(ep_total_args){(uint64_t *)slots->data + word, slot_words, NULL, used.positions, *values});
}

static ep_status take_watch(ep_device *device, const ep_groups *g, uint32_t w, ep_selection used, ep_group_table *t) {
  const uint64_t first = EP_WATCH_WORDS * (uint64_t)w;
  ep_column *extremes = &t->extremes[w];
  EP_TRY(take_word(device, &g->watched, first + EP_ABSENT_WORD, watch_words(g), used, &t->absences[w]));
  EP_TRY(take_word(device, &g->watched, first + EP_EXTREME_WORD, watch_words(g), used, &extremes->cells));
  EP_TRY(make_column(device, g->plan.watches[w].kind, g->strings[w].bytes, used.count, extremes));
  return ep_run_take_extreme(device, used.count,
                             &(ep_extreme_args){g->plan.watches[w], t->totals[0], t->absences[w], *extremes});
}

ep_status ep_groups_finish(ep_device *device, ep_groups *g, ep_group_table *t) {
  ep_total_args a = {.totals = g->totals.data, .slot_words = ep_total_words(g->plan.sum_count)};
  ep_selection used;
  EP_TRY(run_in_passes(device, g, (ep_sum_args){0}, NULL, (g->copies - 1) * g->slots));
  EP_TRY(EP_SCRATCH(device, a.flags, g->slots));
  EP_TRY(ep_run_flag_used_slot(device, g->slots, &a));
  EP_TRY(ep_select(device, a.flags, g->slots, &used));
  *t = (ep_group_table){.keys.count = g->plan.key_count, .count = used.count};
  EP_TRY(EP_HOST_SCRATCH(device, t->totals, a.slot_words));
  EP_TRY(EP_HOST_SCRATCH(device, t->extremes, g->plan.watch_count));
  EP_TRY(EP_HOST_SCRATCH(device, t->absences, g->plan.watch_count));
  for (uint32_t k = 0; k < g->plan.key_count; k++) {
    t->keys.kinds[k] = g->plan.key_kinds[k];
    EP_TRY(take_key(device, g, k, used, &t->keys.columns[k]));
  }
  for (uint64_t word = 0; word < a.slot_words; word++)
    EP_TRY(take_word(device, &g->totals, word, a.slot_words, used, &t->totals[word]));
  for (uint32_t w = 0; w < g->plan.watch_count; w++) EP_TRY(take_watch(device, g, w, used, t));
  return EP_OK;
}
