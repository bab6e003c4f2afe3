#include "kernels/dictionary/dictionary.h"

#include "kernels/dictionary/dictionary_steps.h"

ep_dictionary ep_dictionary_make(void) {
  return (ep_dictionary){.index = ep_cuckoo_make(), .cells = EP_DEVICE_BUFFER, .bytes = EP_DEVICE_BUFFER};
}

void ep_dictionary_free(ep_device *device, ep_dictionary *dictionary) {
  ep_cuckoo_free(device, &dictionary->index);
  ep_buffer_free(device, &dictionary->cells);
  ep_buffer_free(device, &dictionary->bytes);
  dictionary->count = dictionary->size = 0;
}

ep_column ep_dictionary_keys(const ep_dictionary *dictionary) {
  return (ep_column){.cells = dictionary->cells.data, .bytes = dictionary->bytes.data};
}

ep_status ep_find_leaders(ep_device *device, ep_key_batch batch, uint8_t last_op, uint32_t **leaders,
                          ep_selection *leading) {
  ep_distinct_args a = {.keys = batch.keys,
                        .ops = batch.ops,
                        .slots = 2 * batch.count,
                        .hash_mask = device->hash_mask,
                        .last_op = last_op};
  EP_TRY(EP_SCRATCH(device, a.leaders, batch.count));
  EP_TRY(EP_SCRATCH(device, a.leads, batch.count));
  EP_TRY(EP_FILLED(device, a.claims, 0xFF, a.slots));
  EP_TRY(ep_run_claim_key(device, batch.count, &a));
  EP_TRY(ep_run_find_leader(device, batch.count, &a));
  *leaders = a.leaders;
  return ep_select(device, a.leads, batch.count, leading);
}

ep_status ep_gather_keys(ep_device *device, ep_key_batch batch, ep_selection selection, ep_key_batch *gathered) {
  gathered->count = selection.count;
  EP_TRY(EP_GATHER(device, gathered->ops, batch.ops, selection));
  return ep_gather_column(device, batch.keys, selection, &gathered->keys);
}

// Stores keys without indexing them.
static ep_status append(ep_device *device, ep_dictionary *dictionary, ep_column keys, uint64_t count) {
  if (dictionary->count + count > EP_NONE)
    return EP_FAIL(device->error, "more than 4,294,967,295 distinct ids or strings on one rank, which is the limit");
  EP_TRY(ep_buffer_reserve(device, &dictionary->cells, (dictionary->count + count) * 8, dictionary->count * 8));
  uint64_t *cells = (uint64_t *)dictionary->cells.data + dictionary->count;
  dictionary->count += count;
  if (!keys.bytes) return ep_copy(device, cells, keys.cells, count * 8);
  ep_packed_strings packed;
  EP_TRY(ep_pack_strings(device, keys, count, &packed));
  EP_TRY(ep_buffer_reserve(device, &dictionary->bytes, dictionary->size + packed.size, dictionary->size));
  EP_TRY(ep_copy(device, (uint8_t *)dictionary->bytes.data + dictionary->size, packed.bytes, packed.size));
  EP_TRY(ep_point_at_strings(device, packed.offsets, count, dictionary->size, cells));
  dictionary->size += packed.size;
  return EP_OK;
}

ep_status ep_dictionary_add(ep_device *device, ep_dictionary *dictionary, ep_column keys, uint64_t count) {
  EP_TRY(append(device, dictionary, keys, count));
  return ep_cuckoo_insert(device, &dictionary->index, ep_dictionary_keys(dictionary), dictionary->count - count, count);
}

uint64_t ep_dictionary_bytes(const ep_dictionary *d) {
  return d->index.slots.bytes + d->cells.bytes + d->bytes.bytes;
}

ep_status ep_dictionary_encode(ep_device *device, ep_dictionary *dictionary, ep_key_batch batch, uint32_t *codes,
                               ep_selection *added) {
  ep_codes_args a = {.codes = codes, .ops = batch.ops, .first_code = dictionary->count};
  ep_selection missing, fresh;
  EP_TRY(ep_cuckoo_find(device, &dictionary->index, ep_dictionary_keys(dictionary), batch.keys, batch.ops, batch.count,
                        codes));
  EP_TRY(EP_SCRATCH(device, a.flags, batch.count));
  EP_TRY(ep_run_flag_missing(device, batch.count, &a));
  EP_TRY(ep_select(device, a.flags, batch.count, &missing));

  ep_key_batch unknown;
  uint32_t *leaders;
  EP_TRY(ep_gather_keys(device, batch, missing, &unknown));
  EP_TRY(ep_find_leaders(device, unknown, EP_INSERT, &leaders, &fresh));
  added->count = fresh.count;
  EP_TRY(EP_GATHER(device, added->positions, missing.positions, fresh));
  if (fresh.count == 0) return EP_OK;

  ep_column keys;
  EP_TRY(ep_gather_column(device, unknown.keys, fresh, &keys));
  EP_TRY(ep_dictionary_add(device, dictionary, keys, fresh.count));
  a.positions = added->positions;
  EP_TRY(ep_run_assign_codes(device, fresh.count, &a));
  a.positions = missing.positions;
  a.leaders = leaders;
  return ep_run_follow_leader(device, missing.count, &a);
}

ep_status ep_dictionary_decode(ep_device *device, const ep_dictionary *dictionary, ep_column *column, uint64_t count) {
  column->bytes = dictionary->bytes.data;
  if (!column->bytes) EP_TRY(EP_SCRATCH(device, column->bytes, 0)); // all null, but still strings
  return ep_run_decode_keys(device, count,
                            &(ep_recode_args){.codes = *column, .keys = dictionary->cells.data, .out = column->cells});
}

ep_status ep_dictionary_prune(ep_device *device, ep_dictionary *dictionary, ep_column codes, uint64_t count,
                              uint32_t **replacements) {
  ep_recode_args a = {.codes = codes};
  EP_TRY(EP_FILLED(device, a.used, 0, dictionary->count));
  EP_TRY(EP_FILLED(device, a.unused, 1, dictionary->count));
  EP_TRY(ep_run_flag_used(device, count, &a));
  return ep_dictionary_keep(device, dictionary, a.used, a.unused, replacements);
}

ep_status ep_dictionary_keep(ep_device *device, ep_dictionary *dictionary, const uint8_t *used, const uint8_t *unused,
                             uint32_t **replacements) {
  ep_selection kept, dropped;
  *replacements = NULL;
  EP_TRY(ep_select(device, unused, dictionary->count, &dropped));
  if (dropped.count == 0) return EP_OK;
  EP_TRY(ep_select(device, used, dictionary->count, &kept));

  const ep_column old = ep_dictionary_keys(dictionary);
  ep_column keys;
  uint32_t *map;
  EP_TRY(ep_gather_column(device, old, dropped, &keys));
  EP_TRY(ep_cuckoo_erase(device, &dictionary->index, old, keys, dropped.count));
  EP_TRY(EP_SCRATCH(device, map, dictionary->count));
  EP_TRY(ep_run_assign_codes(device, kept.count, &(ep_codes_args){.codes = map, .positions = kept.positions}));
  EP_TRY(ep_cuckoo_renumber(device, &dictionary->index, map));
  *replacements = map;

  // Appending packs the strings into scratch before it overwrites any.
  EP_TRY(ep_gather_column(device, old, kept, &keys));
  dictionary->count = dictionary->size = 0;
  return append(device, dictionary, keys, kept.count);
}
