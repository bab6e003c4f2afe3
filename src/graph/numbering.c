#include "src/graph/numbering.h"

#include "kernels/array/steps.h"
#include "kernels/dictionary/dictionary_steps.h"
#include "kernels/query/ends.h"
#include "kernels/vertices/steps.h"
#include "src/exchange/dealt_column.h"
#include "src/exchange/route.h"

// Every rank fills a cache, so it trades memory for fewer rebuilds.
static const double CACHE_GROWTH = 3;
enum { CACHED_KEY_BYTES = 64 }; // at most, besides a string's own

ep_numbering ep_numbering_make(void) {
  const ep_numbered_keys none = {ep_dictionary_make(), EP_DEVICE_BUFFER};
  ep_numbering numbering = {.owned = none, .cache = none};
  numbering.cache.keys.index.growth = CACHE_GROWTH;
  return numbering;
}

void ep_numbered_keys_free(ep_device *device, ep_numbered_keys *keys) {
  ep_dictionary_free(device, &keys->keys);
  ep_buffer_free(device, &keys->numbers);
}

uint64_t ep_numbered_keys_bytes(const ep_numbered_keys *keys) {
  return ep_dictionary_bytes(&keys->keys) + keys->numbers.bytes;
}

void ep_numbering_free(ep_device *device, ep_numbering *numbering) {
  ep_numbered_keys_free(device, &numbering->owned);
  ep_numbered_keys_free(device, &numbering->cache);
  numbering->total = 0;
}

ep_status ep_make_number_room(ep_device *device, ep_numbered_keys *keys, uint64_t known, uint64_t added,
                              uint32_t **numbers) {
  EP_TRY(ep_buffer_reserve(device, &keys->numbers, (known + added) * sizeof **numbers, known * sizeof **numbers));
  *numbers = (uint32_t *)keys->numbers.data + known;
  return EP_OK;
}

ep_status ep_check_number_limit(uint64_t total, ep_error *error) {
  return total > EP_NONE ? EP_FAIL(error, "more than 4,294,967,295 distinct ids or strings, which is the limit")
                         : EP_OK;
}

// For a lone rank's last keys.
static ep_status count_on(ep_device *device, ep_numbering *numbering, uint64_t added, uint64_t first) {
  ep_count_up_args a = {.first = first};
  EP_TRY(ep_make_number_room(device, &numbering->owned, numbering->owned.keys.count - added, added, &a.narrow));
  return ep_run_count_up(device, added, &a);
}

ep_status ep_allow_gaps(const ep_comm *comm, ep_numbering *numbering) {
  ep_numbered_keys_free(comm->device, &numbering->cache);
  if (!ep_lists_numbers(comm, numbering)) EP_TRY(count_on(comm->device, numbering, numbering->total, 0));
  numbering->has_gaps = true;
  return EP_OK;
}

// The owner tells each new key's first sender, and the senders count them in the order of their batches.
static ep_status number_new_keys(ep_route *route, ep_numbering *numbering, ep_selection added) {
  const ep_comm *comm = route->comm;
  ep_device *device = comm->device;
  uint8_t *is_first;
  EP_TRY(EP_FILLED(device, is_first, 0, route->arrived));
  EP_TRY(ep_set_flags(device, is_first, 1, added));
  route->note = added.count;
  EP_TRY(EP_REPLY(route, is_first, 1));
  const uint64_t new_keys = route->notes[comm->size];
  if (new_keys == 0) return EP_OK;
  EP_TRY(ep_check_number_limit(numbering->total + new_keys, device->error));

  ep_selection firsts;
  uint32_t *counted;
  EP_TRY(ep_select(device, is_first, route->order.count, &firsts));
  EP_TRY(EP_FILLED(device, counted, 0, route->order.count));
  EP_TRY(ep_run_assign_codes(device, firsts.count, &(ep_codes_args){.codes = counted, .positions = firsts.positions}));
  route->note = firsts.count;
  EP_TRY(EP_SEND(route, counted, ep_bit_width(firsts.count | 1)));

  ep_settle_args a = {added.positions, counted, .senders = (uint64_t)comm->size, .first_number = numbering->total};
  numbering->total += new_keys;
  EP_TRY(EP_UPLOAD(device, a.firsts, route->received, a.senders));
  EP_TRY(EP_UPLOAD(device, a.bases, route->notes, a.senders));
  EP_TRY(ep_make_number_room(device, &numbering->owned, numbering->owned.keys.count - added.count, added.count,
                             &a.numbers));
  return ep_run_settle_number(device, added.count, &a);
}

// `present` flags the keys that have a number.
static ep_status answer(ep_route *route, const ep_numbering *numbering, uint32_t *codes, uint32_t **numbers,
                        uint8_t **present) {
  ep_device *device = route->comm->device;
  ep_codes_args a = {.codes = codes};
  ep_message message;
  EP_TRY(EP_SCRATCH(device, a.flags, route->arrived));
  EP_TRY(ep_run_look_up_number(device, route->arrived, &(ep_look_up_args){codes, numbering->owned.numbers.data}));
  EP_TRY(ep_run_flag_absent(device, route->arrived, &a));
  EP_TRY(ep_start_message(device, 2, &message));
  EP_ADD_ARRAY(&message, a.flags, 1);
  EP_ADD_ARRAY(&message, a.codes, ep_bit_width(numbering->total | 1));
  ep_mask_last_array(&message);
  EP_TRY(ep_reply_message(route, &message));
  *numbers = a.codes;
  *present = a.flags;
  return ep_run_flag_present(device, route->order.count, &a);
}

// For distinct keys. It gives nothing if no rank has any.
static ep_status ask_owners(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint32_t **numbers,
                            uint8_t **present) {
  ep_device *device = comm->device;
  ep_route route;
  ep_message message;
  EP_TRY(ep_plan_route_by_hash(comm, batch.keys, batch.count, &route));
  EP_TRY(ep_start_message(device, 3, &message));
  ep_add_column(&message, &batch.keys, false);
  EP_ADD_ARRAY(&message, batch.ops, 1);
  route.note = batch.count;
  EP_TRY(ep_send_message(&route, &message));
  if (route.notes[comm->size] == 0) return EP_OK;
  if (route.arrived > INT32_MAX)
    return EP_FAIL(device->error, "one rank was sent more than 2^31 ids at once; use a smaller --batch");

  ep_selection added;
  uint32_t *codes;
  batch.count = route.arrived;
  EP_TRY(EP_SCRATCH(device, codes, batch.count));
  EP_TRY(ep_dictionary_encode(device, &numbering->owned.keys, batch, codes, &added));
  EP_TRY(number_new_keys(&route, numbering, added));
  return answer(&route, numbering, codes, numbers, present);
}

static ep_status remember(ep_device *device, ep_numbered_keys *cache, ep_key_batch asked, const uint32_t *numbers,
                          const uint8_t *present) {
  ep_selection known;
  uint32_t *room;
  EP_TRY(ep_select(device, present, asked.count, &known));
  if (known.count == 0) return EP_OK;
  EP_TRY(ep_make_number_room(device, cache, cache->keys.count, known.count, &room));
  EP_TRY(ep_run_gather(device, known.count, &(ep_move_args){numbers, room, known.positions, sizeof *room}));
  EP_TRY(ep_gather_column(device, asked.keys, known, &asked.keys));
  return ep_dictionary_add(device, &cache->keys, asked.keys, known.count);
}

static ep_status number_across_ranks(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint64_t cache_bytes,
                                     uint32_t *numbers) {
  ep_device *device = comm->device;
  ep_numbered_keys *cache = &numbering->cache;
  ep_codes_args a = {.codes = numbers, .ops = batch.ops};
  ep_selection missing, leading;
  ep_key_batch unknown, distinct;
  uint32_t *leaders, *answers = NULL;
  uint8_t *present = NULL;
  EP_TRY(ep_cuckoo_find(device, &cache->keys.index, ep_dictionary_keys(&cache->keys), batch.keys, batch.ops,
                        batch.count, numbers));
  EP_TRY(ep_run_look_up_number(device, batch.count, &(ep_look_up_args){numbers, cache->numbers.data}));
  EP_TRY(EP_SCRATCH(device, a.flags, batch.count));
  EP_TRY(ep_run_flag_missing(device, batch.count, &a));
  EP_TRY(ep_select(device, a.flags, batch.count, &missing));
  EP_TRY(ep_gather_keys(device, batch, missing, &unknown));
  EP_TRY(ep_find_leaders(device, unknown, EP_DELETE, &leaders, &leading));
  EP_TRY(ep_gather_keys(device, unknown, leading, &distinct));
  EP_TRY(ask_owners(comm, numbering, distinct, &answers, &present));
  if (distinct.count == 0) return EP_OK;

  EP_TRY(EP_GATHER(device, leading.positions, missing.positions, leading));
  EP_TRY(ep_scatter(device, numbers, answers, sizeof *numbers, leading));
  EP_TRY(ep_run_follow_leader(device, missing.count,
                              &(ep_codes_args){.codes = numbers, .positions = missing.positions, .leaders = leaders}));
  const ep_dictionary *owned = &numbering->owned.keys;
  const uint64_t most = cache_bytes / (CACHED_KEY_BYTES + 2 * owned->size / ep_max(owned->count, 1));
  if (cache->keys.count + distinct.count > most) ep_numbered_keys_free(device, cache);
  return distinct.count > most ? EP_OK : remember(device, cache, distinct, answers, present);
}

static ep_status number_alone(ep_device *device, ep_numbering *numbering, ep_key_batch batch, uint32_t *numbers) {
  ep_selection added;
  EP_TRY(ep_dictionary_encode(device, &numbering->owned.keys, batch, numbers, &added));
  EP_TRY(ep_check_number_limit(numbering->total += added.count, device->error));
  if (!numbering->has_gaps) return EP_OK;
  EP_TRY(count_on(device, numbering, added.count, numbering->total - added.count));
  return ep_run_look_up_number(device, batch.count, &(ep_look_up_args){numbers, numbering->owned.numbers.data});
}

ep_status ep_number_keys(ep_comm *comm, ep_numbering *numbering, ep_key_batch batch, uint64_t cache_bytes,
                         uint32_t **numbers) {
  EP_TRY(EP_SCRATCH(comm->device, *numbers, batch.count));
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  EP_TRY(comm->size > 1 ? number_across_ranks(comm, numbering, batch, cache_bytes, *numbers)
                        : number_alone(comm->device, numbering, batch, *numbers));
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}

ep_status ep_collect_keys(ep_comm *comm, const ep_numbering *numbering, bool strings, uint64_t first, ep_column *keys) {
  ep_device *device = comm->device;
  ep_selection owned = {numbering->owned.numbers.data, numbering->owned.keys.count};
  uint64_t *numbers;
  *keys = ep_dictionary_keys(&numbering->owned.keys);
  if (strings && !keys->bytes) EP_TRY(EP_SCRATCH(device, keys->bytes, 0));
  if (!ep_lists_numbers(comm, numbering)) {
    *keys = ep_column_from(*keys, first);
    return EP_OK;
  }
  if (first) {
    ep_number_range_args a = {owned.positions, first, NULL};
    EP_TRY(EP_SCRATCH(device, a.flags, owned.count));
    EP_TRY(ep_run_flag_number_from(device, owned.count, &a));
    EP_TRY(ep_select(device, a.flags, owned.count, &owned));
    EP_TRY(ep_gather_column(device, *keys, owned, keys));
    EP_TRY(ep_gather(device, &owned.positions, a.numbers, sizeof *a.numbers, owned));
  }
  EP_TRY(ep_widen_numbers(device, owned, 0, &numbers));
  return ep_deal_out(comm, numbers, *keys, owned.count, first, numbering->total, keys);
}
