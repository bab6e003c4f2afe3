// The cuckoo table's steps with prefetching. They work on groups of items, one memory access at a
// time, so that a group's cache misses overlap.
#include "kernels/cuckoo/prefetch.h"
#include "kernels/cuckoo/steps.h"
#include "kernels/runtime/crew.h"

enum { GROUP = 128, WALKERS = 16, AHEAD = 32 };

static inline ep_bucket *prefetch_bucket(const ep_cuckoo_view *t, uint64_t hash, uint32_t function) {
  ep_bucket *bucket = &t->buckets[ep_cuckoo_bucket(t, hash, function)];
  __builtin_prefetch(bucket);
  return bucket;
}

// Gives each query an entry with its hash, if there is one.
static inline void match_hashes(const ep_cuckoo_query_args *a, uint64_t begin, uint64_t end) {
  struct {
    uint64_t hash, position;
    const ep_bucket *bucket;
  } open[GROUP];
  uint32_t count = 0;
  for (uint64_t i = begin; i < end; i++) {
    a->entries[i] = EP_NONE;
    if (ep_cuckoo_skips(a, i)) continue;
    open[count].hash = ep_cuckoo_hash(&a->table, a->queries.cells[i], a->queries.bytes);
    open[count].bucket = prefetch_bucket(&a->table, open[count].hash, 0);
    open[count++].position = i;
  }
  for (uint32_t function = 1; count; function++) {
    uint32_t kept = 0;
    for (uint32_t k = 0; k < count; k++) {
      const uint32_t entry = ep_bucket_match(open[k].bucket, open[k].hash);
      const bool beyond = ep_may_lie_beyond(open[k].bucket, open[k].hash);
      a->entries[open[k].position] = entry;
      open[kept] = open[k];
      kept += (uint32_t)(entry == EP_NONE) & beyond;
    }
    count = function < a->table.functions ? kept : 0;
    for (uint32_t k = 0; k < count; k++) open[k].bucket = prefetch_bucket(&a->table, open[k].hash, function);
  }
}

static inline void confirm_strings(const ep_cuckoo_query_args *a, uint64_t begin, uint64_t end) {
  for (uint64_t i = begin; i < end; i++)
    if (a->entries[i] != EP_NONE) __builtin_prefetch(&a->table.keys.cells[a->entries[i]]);
  for (uint64_t i = begin; i < end; i++)
    if (a->entries[i] != EP_NONE) ep_prefetch_string(a->table.keys, a->entries[i]);
  for (uint64_t i = begin; i < end; i++)
    if (a->entries[i] != EP_NONE && !ep_cuckoo_is_key(&a->table, a->entries[i], a->queries.cells[i], a->queries.bytes))
      ep_step_cuckoo_find(a, i);
}

static void find(uint64_t first, uint64_t end, const void *arguments) {
  const ep_cuckoo_query_args a = *(const ep_cuckoo_query_args *)arguments;
  for (; first < end; first += GROUP) {
    const uint64_t next = ep_min(first + GROUP, end);
    for (uint64_t i = first; a.queries.bytes && i < next; i++)
      if (!ep_cuckoo_skips(&a, i)) ep_prefetch_string(a.queries, i);
    match_hashes(&a, first, next);
    if (a.queries.bytes) confirm_strings(&a, first, next);
  }
}
EP_DEFINE_SHARED(find)

static void place(uint64_t first, uint64_t end, const void *arguments) {
  const ep_cuckoo_place_args a = *(const ep_cuckoo_place_args *)arguments;
  uint64_t hashes[AHEAD];
  ep_bucket *buckets[AHEAD];
  for (uint64_t i = first; i < end + AHEAD; i++) {
    const uint64_t k = i % AHEAD;
    if (i >= first + AHEAD)
      a.turned_away[i - AHEAD] = !ep_cuckoo_claim_slot(buckets[k], ep_read_free_slots(buckets[k]), hashes[k],
                                                       ep_newcomer_entry(&a, i - AHEAD));
    if (i >= end) continue;
    hashes[k] = ep_newcomer_hash(&a, i);
    buckets[k] = prefetch_bucket(&a.table, hashes[k], 0);
  }
}
EP_DEFINE_SHARED(place)

// Several walks take turns, a bucket each. They don't look ahead, since those reads could not be prefetched.
static void walk(uint64_t first, uint64_t end, const void *arguments) {
  const ep_cuckoo_place_args a = *(const ep_cuckoo_place_args *)arguments;
  ep_walker walkers[WALKERS];
  for (uint64_t started = first, active = 0; started < end || active;) {
    for (; active < WALKERS && started < end; active++) {
      walkers[active] = ep_start_walk(&a, started++);
      __builtin_prefetch(&a.table.buckets[walkers[active].bucket]);
    }
    uint64_t kept = 0;
    for (uint64_t k = 0; k < active; k++) {
      if (ep_visit_bucket(&a, &walkers[k], false)) continue;
      __builtin_prefetch(&a.table.buckets[walkers[k].bucket]);
      walkers[kept++] = walkers[k];
    }
    active = kept;
  }
}
EP_DEFINE_SHARED(walk)

const ep_tuned_step ep_cpu_cuckoo_steps[] = {{&ep_number_of_cuckoo_find, share_find},
                                             {&ep_number_of_cuckoo_place, share_place},
                                             {&ep_number_of_cuckoo_walk, share_walk},
                                             {NULL, NULL}};
