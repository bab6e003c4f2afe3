// Steps on the directory of edge ids. A run is one id's events, and its record is its own position.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/store/conflict_steps.h"

#define EP_DIRECTORY_STEPS(X)                                                                                          \
  X(widen_code, ep_directory_args)                                                                                     \
  X(meet_id, ep_directory_args)                                                                                        \
  X(offer_ends, ep_directory_args)                                                                                     \
  X(note_joining, ep_directory_args)                                                                                   \
  X(flag_put, ep_directory_args)                                                                                       \
  X(make_put, ep_directory_args)                                                                                       \
  X(enter_id, ep_directory_args) X(flag_dead_id, ep_directory_args) X(flag_listed_half, ep_half_args)

// By an id's code. An undirected edge is listed under its key from the lower vertex.
typedef struct {
  uint64_t *keys, *serials;
  uint64_t *times; // NULL if nothing expires
  ep_kind time_kind;
  uint64_t horizon, count;
} ep_directory_view;

#define EP_NO_SERIAL UINT64_MAX

// The store sweeps out an expired edge in its own time.
EP_INLINE bool ep_has_live_edge(const ep_directory_view *d, uint64_t code) {
  return code < d->count && d->serials[code] != EP_NO_SERIAL &&
         (!d->times || ep_time_key(d->time_kind, d->times[code]) >= d->horizon);
}

typedef struct {
  ep_directory_view directory;
  ep_runs runs; // whose keys are codes
  const uint32_t *codes;
  uint64_t *wide_codes;
  const uint64_t *keys, *serials; // by event
  const uint64_t *times;          // by record
  uint8_t *flags;
  ep_running_max *running; // 1 more than the position of the last insert that has said where the edge is
  uint64_t *joined;        // the same for the one at which it last joined a pair; by run

  // A run has two candidates, which take its edge from where it was and put it where it is; or four with mirrors.
  uint32_t mirror;
  const uint32_t *candidates;
  uint64_t *put_keys, *put_serials;
  uint8_t *put_ops;
  uint32_t *put_records;
} ep_directory_args;

// Deletes of unknown ids make a last run.
EP_INLINE void ep_step_widen_code(const ep_directory_args *a, uint64_t i) {
  a->wide_codes[i] = ep_min(a->codes[i], a->directory.count);
}

EP_INLINE void ep_step_meet_id(const ep_directory_args *a, uint64_t i) {
  const ep_runs *r = &a->runs;
  const bool starts = ep_starts_run(r, i), stored = starts && ep_has_live_edge(&a->directory, r->keys[i]),
             alive = starts && r->ops[r->order[ep_run_end(r, i) - 1]] == EP_INSERT;
  r->states[i] = (uint8_t)((starts ? EP_STARTS_RUN : 0) | (stored ? EP_WAS_STORED : 0) | (alive ? EP_ENDS_ALIVE : 0));
  r->records[i] = (uint32_t)i;
  a->flags[i] = stored;
}

EP_INLINE bool ep_sets_ends(const ep_runs *r, uint64_t i) {
  return r->ops[r->order[i]] == EP_INSERT && !(r->outdated && r->outdated[i]);
}

EP_INLINE void ep_step_offer_ends(const ep_directory_args *a, uint64_t i) {
  const ep_running_max own = {ep_sets_ends(&a->runs, i) ? i + 1 : 0, a->runs.states[i]};
  a->running[i] = own;
}

EP_INLINE void ep_step_note_joining(const ep_directory_args *a, uint64_t i) {
  const ep_runs *r = &a->runs;
  if (!ep_sets_ends(r, i)) return;
  const uint64_t before = r->states[i] ? 0 : a->running[i - 1].key;
  if (!ep_finds_its_edge(r, i) || (r->reborn && r->reborn[i]) ||
      a->keys[r->order[i]] != (before ? a->keys[r->order[before - 1]] : a->directory.keys[r->keys[i]]))
    ep_atomic_max(&a->joined[ep_run_at(r, i)], i + 1);
}

// The key and the serial of a run's edge, before the batch or after it.
EP_INLINE uint64_t ep_edge_of_run(const ep_directory_args *a, uint64_t run, bool after, uint64_t *serial) {
  const bool is_new = after && a->joined[run];
  const uint64_t i = is_new ? a->runs.order[a->joined[run] - 1] : a->runs.keys[run];
  *serial = (is_new ? a->serials : a->directory.serials)[i];
  return (is_new ? a->keys : a->directory.keys)[i];
}

EP_INLINE void ep_step_flag_put(const ep_directory_args *a, uint64_t i) {
  const uint64_t run = i >> (a->mirror + 1), state = a->runs.states[run];
  const bool after = i >> a->mirror & 1;
  bool wanted = after ? state & EP_ENDS_ALIVE : state & EP_WAS_STORED && (!(state & EP_ENDS_ALIVE) || a->joined[run]);
  if (wanted && i & a->mirror) {
    uint64_t serial;
    const uint64_t key = ep_edge_of_run(a, run, after, &serial);
    wanted = ep_edge_src(key) != ep_edge_dst(key);
  }
  a->flags[i] = wanted;
}

EP_INLINE void ep_step_make_put(const ep_directory_args *a, uint64_t k) {
  const uint64_t i = a->candidates[k], run = i >> (a->mirror + 1);
  const bool after = i >> a->mirror & 1;
  const uint64_t key = ep_edge_of_run(a, run, after, &a->put_serials[k]);
  a->put_keys[k] = i & a->mirror ? ep_edge_key(ep_edge_dst(key), ep_edge_src(key)) : key;
  a->put_ops[k] = after ? EP_INSERT : EP_DELETE;
  a->put_records[k] = (uint32_t)run;
}

EP_INLINE void ep_step_enter_id(const ep_directory_args *a, uint64_t run) {
  const ep_directory_view *d = &a->directory;
  const uint64_t state = a->runs.states[run], code = a->runs.keys[run];
  if (state & EP_ENDS_ALIVE) {
    d->keys[code] = ep_edge_of_run(a, run, true, &d->serials[code]);
    if (d->times) d->times[code] = a->times[run];
  } else if (state & EP_WAS_STORED) {
    d->serials[code] = EP_NO_SERIAL;
  }
}

// The flags of the live ones follow.
EP_INLINE void ep_step_flag_dead_id(const ep_directory_args *a, uint64_t code) {
  a->flags[code] = !(a->flags[a->directory.count + code] = ep_has_live_edge(&a->directory, code));
}

typedef struct {
  const uint64_t *keys;
  bool undirected;
  uint8_t *flags;
} ep_half_args;

EP_INLINE void ep_step_flag_listed_half(const ep_half_args *a, uint64_t i) {
  a->flags[i] = !a->undirected || ep_edge_src(a->keys[i]) <= ep_edge_dst(a->keys[i]);
}

EP_DIRECTORY_STEPS(EP_DECLARE_STEP)
