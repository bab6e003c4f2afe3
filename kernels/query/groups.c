#include "kernels/query/groups.h"

#include "kernels/query/steps.h"

enum { MOST_DENSE_SLOTS = 1 << 20, MOST_COPIES = 1024, COPIED_WORDS = 1 << 19 };

static uint64_t radix_of(const ep_groups *g, uint32_t k) {
  return g->dense ? g->keys[k].category_count + 1 : UINT64_C(1) << 32;
}

static ep_status grow(ep_device *device, ep_groups *g, uint64_t slots) {
  const uint64_t slot_bytes = ep_total_words(g->sum_count) * g->copies * 8, old = g->slots * slot_bytes;
  EP_TRY(ep_buffer_reserve(device, &g->totals, slots * slot_bytes, old));
  g->slots = slots;
  return ep_fill(device, (uint8_t *)g->totals.data + old, 0, slots * slot_bytes - old);
}

ep_status ep_groups_init(ep_device *device, ep_groups *g, const ep_stored_values *keys, uint32_t key_count,
                         const ep_kind *sum_kinds, uint32_t sum_count) {
  *g = (ep_groups){.key_count = key_count,
                   .sum_count = sum_count,
                   .sum_kinds = sum_kinds,
                   .combinations = ep_dictionary_make(),
                   .dense = true,
                   .copies = 1,
                   .totals = EP_DEVICE_BUFFER};
  uint64_t slots = 1;
  for (uint32_t k = 0; k < key_count; k++) {
    g->keys[k] = keys[k];
    g->values[k] = ep_dictionary_make();
    slots *= keys[k].category_count + 1;
    g->dense &= keys[k].coded && (k == 0 || slots <= MOST_DENSE_SLOTS);
  }
  while (g->dense && g->copies < MOST_COPIES && 2 * g->copies * slots * ep_total_words(sum_count) <= COPIED_WORDS)
    g->copies *= 2;
  return grow(device, g, g->dense ? slots : 0);
}

void ep_groups_free(ep_device *device, ep_groups *g) {
  for (uint32_t k = 0; k < g->key_count; k++) ep_dictionary_free(device, &g->values[k]);
  ep_dictionary_free(device, &g->combinations);
  ep_buffer_free(device, &g->totals);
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
  if (g->dense && g->key_count == 1) return EP_OK;
  uint64_t *combined;
  EP_TRY(EP_FILLED(device, combined, 0, count));
  for (uint32_t k = 0; k < g->key_count; k++) {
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
  a.slot_words = ep_total_words(g->sum_count);
  a.copies = g->copies;
  a.copy_words = g->slots * a.slot_words;
  for (; a.first_sum == 0 || a.first_sum < g->sum_count; a.first_sum += EP_SUMS_AT_ONCE) {
    a.sum_count = (uint32_t)ep_min(EP_SUMS_AT_ONCE, g->sum_count - a.first_sum);
    for (uint32_t k = 0; k < a.sum_count; k++) {
      a.kinds[k] = g->sum_kinds[a.first_sum + k];
      if (sums) a.columns[k] = sums[a.first_sum + k];
    }
    EP_TRY(a.ops ? ep_run_add_to_slot(device, items, &a) : ep_run_merge_copies(device, items, &a));
  }
  return EP_OK;
}

ep_status ep_groups_add(ep_device *device, ep_groups *g, const ep_stored_values *keys, const ep_stored_values *sums,
                        const uint8_t *ops, uint64_t count) {
  ep_sum_args a = {.ops = ops};
  EP_TRY(find_slots(device, g, keys, ops, count, &a.slots));
  return run_in_passes(device, g, a, sums, count);
}

// Key k of each group, from the groups' combinations of codes.
static ep_status decode_key(ep_device *device, const ep_groups *g, uint32_t k, const uint64_t *combined, uint64_t count,
                            ep_column *key) {
  const uint64_t codes = g->keys[k].coded ? g->keys[k].category_count : g->values[k].count,
                 below = k + 1 < g->key_count ? radix_of(g, k + 1) : 1;
  ep_column by_code;
  EP_TRY(ep_download_column(device, g->keys[k].coded ? g->keys[k].values : ep_dictionary_keys(&g->values[k]), codes,
                            &by_code));
  EP_TRY(EP_HOST_SCRATCH(device, key->cells, count));
  EP_TRY(EP_HOST_SCRATCH(device, key->nulls, count));
  key->bytes = by_code.bytes;
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t code = combined[i] / below % radix_of(g, k);
    key->nulls[i] = code >= codes;
    key->cells[i] = code < codes ? by_code.cells[code] : 0;
  }
  return EP_OK;
}

ep_status ep_groups_finish(ep_device *device, ep_groups *g, ep_group_table *table) {
  const uint64_t words = ep_total_words(g->sum_count);
  uint64_t *combined;
  EP_TRY(run_in_passes(device, g, (ep_sum_args){0}, NULL, (g->copies - 1) * g->slots));
  EP_TRY(EP_DOWNLOAD(device, table->totals, g->totals.data, g->slots * words));
  EP_TRY(EP_HOST_SCRATCH(device, combined, g->slots));
  EP_TRY(ep_fetch(device, combined, g->combinations.cells.data, g->combinations.count * sizeof *combined));
  table->count = 0;
  for (uint64_t slot = 0; slot < g->slots; slot++) {
    if (table->totals[slot * words] == 0) continue;
    combined[table->count] = g->dense ? slot : combined[slot];
    memmove(table->totals + table->count++ * words, table->totals + slot * words, words * sizeof *table->totals);
  }
  for (uint32_t k = 0; k < g->key_count; k++) EP_TRY(decode_key(device, g, k, combined, table->count, &table->keys[k]));
  return EP_OK;
}
