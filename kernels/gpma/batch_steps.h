// Steps that turn a sorted batch into changes of the GPMA. A run is one edge's events, in input order, and is known by
// its first position. Nothing here waits for the host, which learns the counts afterwards.
#pragma once

#include "kernels/gpma/layout.h"
#include "kernels/runtime/step.h"

#define EP_RUN_STEPS(X) X(meet_group, ep_meeting_args) X(list_group, ep_meeting_args) X(note_delete, ep_runs)

enum { EP_STARTS_RUN = 1, EP_WAS_STORED = 2, EP_ENDS_ALIVE = 4 };

typedef struct {
  const uint64_t *keys;  // sorted
  const uint32_t *order; // the event at each sorted position
  const uint8_t *ops;    // by event
  uint64_t events;
  bool are_single; // each event is a run of its own, whatever its key

  // By sorted position. Where no run starts, `states` is 0 and the last three mean nothing.
  uint8_t *states;
  uint8_t *reborn; // an insert finds its edge expired. NULL if nothing expires
  uint32_t *records;
  uint64_t *new_life; // 1 more than the position at which the edge last starts afresh, or 0 if it doesn't
  uint64_t *newest;   // the same for the insert that `last` means, or 0 for the stored one. NULL unless time says which
  uint8_t *outdated;  // an insert is not the newest so far. NULL along with that
} ep_runs;

EP_INLINE uint64_t ep_run_end(const ep_runs *r, uint64_t run) {
  if (r->are_single) return run + 1;
  return r->keys[run] == UINT64_MAX ? r->events : ep_gallop(r->keys, run + 1, r->events, r->keys[run] + 1);
}

EP_INLINE uint64_t ep_run_at(const ep_runs *r, uint64_t position) {
  return r->are_single ? position : ep_gallop_back(r->keys, position, r->keys[position]);
}

EP_INLINE uint64_t ep_life_begin(const ep_runs *r, uint64_t run) {
  return r->new_life[run] ? r->new_life[run] - 1 : run;
}
EP_INLINE bool ep_life_continues(const ep_runs *r, uint64_t run) {
  return r->states[run] & EP_WAS_STORED && !r->new_life[run];
}

// An edge's values are one record: the same index in every column. Free records wait in a queue, so a batch never
// takes one that it frees, which the fold may still read.
typedef struct {
  ep_runs runs;
  ep_gpma_view array;
  uint64_t *places;
  uint64_t *tallies; // of each group and one more
  bool are_summed;   // they have become their prefix sums
  ep_gpma_changes changes;
  uint32_t *queue;
  uint64_t queued, first_unused;
  uint64_t *births; // NULL if their keys are not kept
} ep_meeting_args;

enum { EP_GROUP_EVENTS = 32 };

// Births count in the low half, and deaths in the high half.
EP_INLINE uint64_t ep_change_tally(uint8_t state) {
  return (state == (EP_STARTS_RUN | EP_ENDS_ALIVE)) | (uint64_t)(state == (EP_STARTS_RUN | EP_WAS_STORED)) << 32;
}

EP_INLINE bool ep_starts_run(const ep_runs *r, uint64_t i) {
  return i == 0 || r->keys[i] != r->keys[i - 1];
}

EP_INLINE bool ep_ends_alive(const ep_runs *r, uint64_t run) {
  return r->ops[r->order[ep_run_end(r, run) - 1]] == EP_INSERT;
}

// These two give the run's state.
EP_INLINE uint8_t ep_note_place(const ep_meeting_args *a, uint64_t run, uint64_t place, bool stored, bool alive) {
  if (stored) a->runs.records[run] = a->array.values[ep_slot_of(place)];
  a->places[run] = place;
  return (uint8_t)(EP_STARTS_RUN | (stored ? EP_WAS_STORED : 0) | (alive ? EP_ENDS_ALIVE : 0));
}

EP_INLINE uint8_t ep_meet_run(const ep_meeting_args *a, uint64_t run, uint64_t leaf) {
  const bool alive = ep_ends_alive(&a->runs, run);
  bool stored;
  const uint64_t place = ep_find_place(&a->array, leaf, a->runs.keys[run], &stored);
  return ep_note_place(a, run, place, stored, alive);
}

// These two have an item for each group of events, and one more.
EP_INLINE void ep_step_meet_group(const ep_meeting_args *a, uint64_t group) {
  const ep_runs *r = &a->runs;
  a->tallies[group] = 0;
  for (uint64_t i = group * EP_GROUP_EVENTS; i < ep_min((group + 1) * EP_GROUP_EVENTS, r->events); i++) {
    r->states[i] = ep_starts_run(r, i) ? ep_meet_run(a, i, ep_find_leaf(&a->array, r->keys[i])) : 0;
    a->tallies[group] += ep_change_tally(r->states[i]);
  }
}

// A birth or a death, given the tally of those before it.
EP_INLINE void ep_list_change(const ep_meeting_args *a, uint64_t run, uint8_t state, uint64_t tally) {
  const ep_runs *r = &a->runs;
  const uint64_t born = (uint32_t)tally, died = tally >> 32, change = born + died, key = r->keys[run],
                 place = a->places[run];
  uint32_t record;
  if (state & EP_WAS_STORED) {
    a->queue[a->queued + died] = record = r->records[run];
  } else {
    r->records[run] = record = born < a->queued ? a->queue[born] : (uint32_t)(a->first_unused + born - a->queued);
    if (a->births) a->births[born] = key;
  }
  a->changes.inserts_before[change] = (uint32_t)born;
  a->changes.keys[change] = key;
  a->changes.places[change] = place;
  a->changes.values[change] = record;
}

EP_INLINE void ep_close_changes(const ep_meeting_args *a, uint64_t tally) {
  const ep_gpma_totals totals = {(uint32_t)tally + (tally >> 32), (uint32_t)tally, 0, 0};
  *a->changes.totals = totals;
  a->changes.inserts_before[totals.changes] = (uint32_t)tally;
}

EP_INLINE void ep_step_list_group(const ep_meeting_args *a, uint64_t group) {
  const ep_runs *r = &a->runs;
  uint64_t tally = a->are_summed ? a->tallies[group] : 0;
  for (uint64_t earlier = 0; !a->are_summed && earlier < group; earlier++) tally += a->tallies[earlier];
  if (group * EP_GROUP_EVENTS >= r->events) ep_close_changes(a, tally);
  for (uint64_t i = group * EP_GROUP_EVENTS; i < ep_min((group + 1) * EP_GROUP_EVENTS, r->events); i++) {
    const uint8_t state = r->states[i];
    if (ep_change_tally(state)) ep_list_change(a, i, state, tally);
    tally += ep_change_tally(state);
  }
}

EP_INLINE void ep_step_note_delete(const ep_runs *r, uint64_t i) {
  if (r->ops[r->order[i]] == EP_DELETE) ep_atomic_max(&r->new_life[ep_run_at(r, i)], i + 2);
}

EP_RUN_STEPS(EP_DECLARE_STEP)
