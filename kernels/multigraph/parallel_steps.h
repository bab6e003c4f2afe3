// Steps on a GPMA whose keys repeat. A pair's edges lie in the order in which they joined it.
#pragma once

#include "kernels/gpma/batch_steps.h"
#include "kernels/runtime/step.h"
#include "kernels/values/times.h"

#define EP_PARALLEL_STEPS(X)                                                                                           \
  X(meet_single, ep_single_args)                                                                                       \
  X(tally_group, ep_meeting_args)                                                                                      \
  X(store_serial, ep_single_args)                                                                                      \
  X(find_by_serial, ep_serial_search_args)                                                                             \
  X(measure_deleted_pair, ep_pair_args)                                                                                \
  X(flag_deleted_slot, ep_pair_args)                                                                                   \
  X(take_deleted_edge, ep_pair_args)                                                                                   \
  X(offer_pair_time, ep_pair_args)                                                                                     \
  X(judge_delete, ep_pair_args) X(number_repeat, ep_repeat_args) X(tell_repeat_apart, ep_repeat_args)

// `serials` is by record. Without it, all of a pair's edges come first.
EP_INLINE bool ep_is_at_or_before(const ep_gpma_view *g, const uint64_t *serials, uint64_t slot, uint64_t key,
                                  uint64_t serial) {
  return g->keys[slot] != key ? g->keys[slot] < key : !serials || serials[g->values[slot]] <= serial;
}

// The last of `count` slots, `stride` apart, that is at or before the edge; or the first.
EP_INLINE uint64_t ep_search_slots(const ep_gpma_view *g, const uint64_t *serials, uint64_t slot, uint64_t count,
                                   uint64_t stride, uint64_t key, uint64_t serial) {
  for (; count > 1; count -= count / 2)
    if (ep_is_at_or_before(g, serials, slot + count / 2 * stride, key, serial)) slot += count / 2 * stride;
  return slot;
}

EP_INLINE uint64_t ep_find_parallel_edge(const ep_gpma_view *g, const uint64_t *serials, uint64_t key, uint64_t serial,
                                         bool *found) {
  uint64_t leaf = ep_find_leaf(g, key);
  *found = false;
  if (!g->counts[leaf]) return EP_PAST_THE_END;
  if (serials && leaf && g->fences[leaf] == key) {
    const uint64_t first = ep_max(ep_gallop_back(g->fences, leaf, key), 1) - 1;
    leaf = ep_search_slots(g, serials, first * EP_LEAF_SLOTS, leaf + 1 - first, EP_LEAF_SLOTS, key, serial) /
           EP_LEAF_SLOTS;
  }
  const uint64_t slot = ep_search_slots(g, serials, leaf * EP_LEAF_SLOTS, g->counts[leaf], 1, key, serial);
  *found = serials && g->keys[slot] == key && serials[g->values[slot]] == serial;
  return ep_place_at(g, leaf, slot % EP_LEAF_SLOTS + (!*found && ep_is_at_or_before(g, serials, slot, key, serial)));
}

typedef struct {
  ep_meeting_args meeting;
  const uint64_t *serials; // by event
  uint64_t *stored_serials;
  ep_runs pairs; // with `new_life` if a delete removes the inserts before it
} ep_single_args;

EP_INLINE void ep_step_meet_single(const ep_single_args *a, uint64_t i) {
  const ep_meeting_args *m = &a->meeting;
  const ep_runs *r = &m->runs;
  const uint32_t event = r->order[i];
  const bool alive =
      r->ops[event] == EP_INSERT && (!a->pairs.new_life || i >= ep_life_begin(&a->pairs, ep_run_at(&a->pairs, i)));
  bool stored;
  m->places[i] =
      ep_find_parallel_edge(&m->array, a->stored_serials, r->keys[i], a->serials ? a->serials[event] : 0, &stored);
  if (stored) r->records[i] = m->array.values[ep_slot_of(m->places[i])];
  r->states[i] = (uint8_t)(EP_STARTS_RUN | (stored ? EP_WAS_STORED : 0) | (alive ? EP_ENDS_ALIVE : 0));
}

EP_INLINE void ep_step_tally_group(const ep_meeting_args *a, uint64_t group) {
  uint64_t tally = 0;
  for (uint64_t i = group * EP_GROUP_EVENTS; i < ep_min((group + 1) * EP_GROUP_EVENTS, a->runs.events); i++)
    tally += ep_change_tally(a->runs.states[i]);
  a->tallies[group] = tally;
}

EP_INLINE void ep_step_store_serial(const ep_single_args *a, uint64_t i) {
  const ep_runs *r = &a->meeting.runs;
  if (r->states[i] & EP_ENDS_ALIVE) a->stored_serials[r->records[i]] = a->serials[r->order[i]];
}

typedef struct {
  ep_gpma_view array;
  const uint64_t *stored_serials, *keys, *serials;
  uint32_t *records;
  uint64_t *missing;
} ep_serial_search_args;

EP_INLINE void ep_step_find_by_serial(const ep_serial_search_args *a, uint64_t i) {
  bool found;
  const uint64_t place = ep_find_parallel_edge(&a->array, a->stored_serials, a->keys[i], a->serials[i], &found);
  if (found)
    a->records[i] = a->array.values[ep_slot_of(place)];
  else
    *a->missing = 1;
}

// A run is a pair's events here. The slots of the pairs that are deleted, gaps included, are numbered through.
typedef struct {
  ep_runs pairs;
  ep_gpma_view array;
  uint64_t *first_slots, *starts; // by sorted position; the latter are sizes at first
  uint8_t *is_edge;               // by that number

  const uint32_t *edges; // their numbers
  uint64_t *keys, *places;
  uint32_t *records;

  // For finding a delete that is older than one of its edges.
  ep_kind time_kind;
  ep_column times, stored_times;
  ep_running_max *running;
  uint64_t *newer_times; // by sorted position; at first, the newest of a pair's stored ones. NULL if none is looked for
  uint64_t *first;       // the least such event, above its sorted position
} ep_pair_args;

EP_INLINE uint64_t ep_slot_before(const ep_gpma_view *g, uint64_t key) {
  const uint64_t place = ep_place_before(g, key);
  return place == EP_PAST_THE_END ? g->leaves * EP_LEAF_SLOTS : ep_slot_of(place);
}

EP_INLINE void ep_step_measure_deleted_pair(const ep_pair_args *a, uint64_t i) {
  a->starts[i] = 0;
  if (!a->pairs.new_life[i]) return;
  a->first_slots[i] = ep_slot_before(&a->array, a->pairs.keys[i]);
  a->starts[i] = ep_slot_before(&a->array, a->pairs.keys[i] + 1) - a->first_slots[i];
}

EP_INLINE uint64_t ep_deleted_slot(const ep_pair_args *a, uint64_t number, uint64_t *run) {
  *run = ep_last_at_most(a->starts, a->pairs.events, number);
  return a->first_slots[*run] + number - a->starts[*run];
}

EP_INLINE void ep_step_flag_deleted_slot(const ep_pair_args *a, uint64_t number) {
  uint64_t run;
  const uint64_t slot = ep_deleted_slot(a, number, &run);
  a->is_edge[number] = slot % EP_LEAF_SLOTS < a->array.counts[slot / EP_LEAF_SLOTS];
}

// 0 for none.
EP_INLINE uint64_t ep_time_or_none(ep_kind kind, ep_column times, uint64_t i) {
  return ep_has_time(kind, times, i) ? ep_time_key(kind, times.cells[i]) : 0;
}

EP_INLINE void ep_step_take_deleted_edge(const ep_pair_args *a, uint64_t i) {
  uint64_t run;
  const uint64_t slot = ep_deleted_slot(a, a->edges[i], &run);
  a->keys[i] = a->array.keys[slot];
  a->places[i] = ep_place_of_slot(slot);
  a->records[i] = a->array.values[slot];
  if (a->newer_times)
    ep_atomic_max(&a->newer_times[run], ep_time_or_none(a->time_kind, a->stored_times, a->records[i]));
}

// The newest time among a pair's edges after each event.
EP_INLINE void ep_step_offer_pair_time(const ep_pair_args *a, uint64_t i) {
  const uint32_t event = a->pairs.order[i];
  ep_running_max own = {0, 1};
  if (a->pairs.ops[event] == EP_INSERT) {
    own.key = ep_max(a->newer_times[i], ep_time_or_none(a->time_kind, a->times, event));
    own.restarts = ep_starts_run(&a->pairs, i);
  }
  a->running[i] = own;
}

EP_INLINE void ep_step_judge_delete(const ep_pair_args *a, uint64_t i) {
  const uint32_t event = a->pairs.order[i];
  if (a->pairs.ops[event] != EP_DELETE || !ep_has_time(a->time_kind, a->times, event)) return;
  if (!ep_starts_run(&a->pairs, i)) a->newer_times[i] = a->running[i - 1].key;
  if (ep_time_or_none(a->time_kind, a->times, event) < a->newer_times[i])
    ep_atomic_min(a->first, (uint64_t)event << 32 | i);
}

typedef struct {
  const uint64_t *keys;      // sorted
  uint64_t key, its_repeats; // that came before them
  uint64_t *out;
} ep_repeat_args;

EP_INLINE void ep_step_number_repeat(const ep_repeat_args *a, uint64_t i) {
  a->out[i] = i - ep_gallop_back(a->keys, i, a->keys[i]) + (a->keys[i] == a->key ? a->its_repeats : 0);
}

EP_INLINE void ep_step_tell_repeat_apart(const ep_repeat_args *a, uint64_t i) {
  a->out[i] = a->out[i] ? ep_hash_word(a->keys[i], a->out[i]) : a->keys[i];
}

EP_PARALLEL_STEPS(EP_DECLARE_STEP)
