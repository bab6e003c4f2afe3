// Steps that turn a sorted batch into changes of the GPMA. A run is one edge's events, in input order, and is known by
// its first position. Nothing here waits for the host, which learns the counts afterwards.
#pragma once

#include "kernels/element/gpma.h"

#define EP_RUN_STEPS(X) X(meet_run, ep_meeting_args) X(list_change, ep_meeting_args) X(note_delete, ep_runs)

enum { EP_STARTS_RUN = 1, EP_WAS_STORED = 2, EP_ENDS_ALIVE = 4 };

typedef struct {
  const uint64_t *keys;  // sorted
  const uint32_t *order; // the event at each sorted position
  const uint8_t *ops;    // by event
  uint64_t events;

  // By sorted position. Where no run starts, `states` is 0 and the last two mean nothing.
  uint8_t *states;
  uint8_t *reborn; // an insert finds its edge expired. NULL if nothing expires
  uint32_t *records;
  uint64_t *new_life; // 1 more than the position at which the edge last starts afresh, or 0 if it doesn't
} ep_runs;

EP_INLINE uint64_t ep_run_end(const ep_runs *r, uint64_t run) {
  return r->keys[run] == UINT64_MAX ? r->events : ep_gallop(r->keys, run + 1, r->events, r->keys[run] + 1);
}

EP_INLINE uint64_t ep_run_at(const ep_runs *r, uint64_t position) {
  return ep_gallop_back(r->keys, position, r->keys[position]);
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
  uint64_t *tallies; // births in the low half and deaths in the high half, then their prefix sums; an element more
  ep_gpma_changes changes;
  uint32_t *queue;
  uint64_t queued, first_unused;
  uint64_t *births; // NULL if their keys are not kept
} ep_meeting_args;

// `leaf` is the key's, if a run starts here.
EP_INLINE void ep_meet_run(const ep_meeting_args *a, uint64_t i, uint64_t leaf) {
  const ep_runs *r = &a->runs;
  const bool alive = r->ops[r->order[ep_run_end(r, i) - 1]] == EP_INSERT;
  bool stored;
  const uint64_t place = ep_find_place(&a->array, leaf, r->keys[i], &stored);
  r->states[i] = (uint8_t)(EP_STARTS_RUN | (stored ? EP_WAS_STORED : 0) | (alive ? EP_ENDS_ALIVE : 0));
  if (stored) r->records[i] = a->array.values[ep_slot_of(place)];
  a->places[i] = place;
  a->tallies[i] = (uint64_t)(alive != stored) << (alive ? 0 : 32);
}

// Clears a position where no run starts.
EP_INLINE bool ep_starts_run(const ep_meeting_args *a, uint64_t i) {
  if (i + 1 == a->runs.events) a->tallies[i + 1] = 0;
  if (i == 0 || a->runs.keys[i] != a->runs.keys[i - 1]) return true;
  a->runs.states[i] = 0;
  a->tallies[i] = 0;
  return false;
}

EP_INLINE void ep_step_meet_run(const ep_meeting_args *a, uint64_t i) {
  if (ep_starts_run(a, i)) ep_meet_run(a, i, ep_find_leaf(&a->array, a->runs.keys[i]));
}

// One item more than there are events.
EP_INLINE void ep_step_list_change(const ep_meeting_args *a, uint64_t i) {
  const ep_runs *r = &a->runs;
  const uint64_t tally = a->tallies[i], born = (uint32_t)tally, died = tally >> 32, change = born + died;
  if (i < r->events && a->tallies[i + 1] == tally) return;
  a->changes.inserts_before[change] = (uint32_t)born;
  if (i == r->events) {
    const ep_gpma_totals totals = {change, born, 0, 0, 0, 0};
    *a->changes.totals = totals;
    return;
  }
  a->changes.keys[change] = r->keys[i];
  a->changes.places[change] = a->places[i];
  if (a->tallies[i + 1] != tally + 1) {
    a->queue[a->queued + died] = a->changes.values[change] = r->records[i];
    return;
  }
  r->records[i] = a->changes.values[change] =
      born < a->queued ? a->queue[born] : (uint32_t)(a->first_unused + born - a->queued);
  if (a->births) a->births[born] = r->keys[i];
}

EP_INLINE void ep_step_note_delete(const ep_runs *r, uint64_t i) {
  if (r->ops[r->order[i]] == EP_DELETE) ep_atomic_max(&r->new_life[ep_run_at(r, i)], i + 2);
}
