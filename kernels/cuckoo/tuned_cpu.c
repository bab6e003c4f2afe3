// The cuckoo table's and the dictionary's steps with prefetching. They work on groups of items, one memory access at a
// time, so that a group's cache misses overlap.
#include "kernels/backends/all_steps.h"
#include "kernels/runtime/cpu.h"

enum { GROUP = 128, WALKERS = 16, AHEAD = 32 };

static inline void prefetch_string(ep_column strings, uint64_t position) {
  const uint64_t cell = strings.cells[position];
  __builtin_prefetch(strings.bytes + ep_string_offset(cell));
  __builtin_prefetch(strings.bytes + ep_string_offset(cell) + ep_string_length(cell));
}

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
    if (a->entries[i] != EP_NONE) prefetch_string(a->table.keys, a->entries[i]);
  for (uint64_t i = begin; i < end; i++)
    if (a->entries[i] != EP_NONE && !ep_cuckoo_is_key(&a->table, a->entries[i], a->queries.cells[i], a->queries.bytes))
      ep_step_cuckoo_find(a, i);
}

static ep_status find(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_cuckoo_query_args a = *(const ep_cuckoo_query_args *)arguments;
  for (uint64_t begin = 0; begin < count; begin += GROUP) {
    const uint64_t end = ep_min(begin + GROUP, count);
    for (uint64_t i = begin; a.queries.bytes && i < end; i++)
      if (!ep_cuckoo_skips(&a, i)) prefetch_string(a.queries, i);
    match_hashes(&a, begin, end);
    if (a.queries.bytes) confirm_strings(&a, begin, end);
  }
  return EP_OK;
}

static ep_status place(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_cuckoo_place_args a = *(const ep_cuckoo_place_args *)arguments;
  uint64_t hashes[AHEAD];
  ep_bucket *buckets[AHEAD];
  for (uint64_t i = 0; i < count + AHEAD; i++) {
    const uint64_t k = i % AHEAD;
    if (i >= AHEAD)
      a.turned_away[i - AHEAD] = !ep_cuckoo_claim_slot(buckets[k], ep_read_free_slots(buckets[k]), hashes[k],
                                                       ep_newcomer_entry(&a, i - AHEAD));
    if (i >= count) continue;
    hashes[k] = ep_newcomer_hash(&a, i);
    buckets[k] = prefetch_bucket(&a.table, hashes[k], 0);
  }
  return EP_OK;
}

// Several walks take turns, a bucket each. They don't look ahead, since those reads could not be prefetched.
static ep_status walk(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_cuckoo_place_args a = *(const ep_cuckoo_place_args *)arguments;
  ep_walker walkers[WALKERS];
  for (uint64_t started = 0, active = 0; started < count || active;) {
    for (; active < WALKERS && started < count; active++) {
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
  return EP_OK;
}

// The position of the key that holds a slot. For a free slot it is `otherwise`, which spares the caller a branch.
static inline uint64_t holder_of(const ep_distinct_args *a, uint64_t slot, uint64_t otherwise) {
  return a->claims[slot] == EP_NONE ? otherwise : ep_claim_position(a->claims[slot]);
}

static ep_status claim_keys(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  uint64_t slots[GROUP], positions[GROUP];
  for (uint64_t i = 0; i < count;) {
    uint32_t size = 0;
    for (; i < count && size < GROUP; i++) {
      if (a.ops[i] == EP_SKIP) continue;
      slots[size] = ep_claim_start(&a, i);
      __builtin_prefetch(&a.claims[slots[size]]);
      positions[size++] = i;
    }
    for (uint32_t k = 0; k < size; k++) __builtin_prefetch(&a.keys.cells[holder_of(&a, slots[k], positions[k])]);
    for (uint32_t k = 0; a.keys.bytes && k < size; k++) prefetch_string(a.keys, holder_of(&a, slots[k], positions[k]));
    for (uint32_t k = 0; k < size; k++) ep_claim_from(&a, positions[k], slots[k]);
  }
  return EP_OK;
}

static ep_status find_leaders(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_distinct_args a = *(const ep_distinct_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.ops[i + AHEAD] != EP_SKIP) __builtin_prefetch(&a.claims[a.leaders[i + AHEAD]]);
    ep_step_find_leader(&a, i);
  }
  return EP_OK;
}

static ep_status look_up_numbers(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_look_up_args a = *(const ep_look_up_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.codes[i + AHEAD] != EP_NONE) __builtin_prefetch(&a.numbers[a.codes[i + AHEAD]]);
    ep_step_look_up_number(&a, i);
  }
  return EP_OK;
}

const ep_tuned_step ep_cpu_cuckoo_steps[] = {{EP_STEP_cuckoo_find, find},
                                             {EP_STEP_cuckoo_place, place},
                                             {EP_STEP_cuckoo_walk, walk},
                                             {EP_STEP_claim_key, claim_keys},
                                             {EP_STEP_find_leader, find_leaders},
                                             {EP_STEP_look_up_number, look_up_numbers},
                                             {0, NULL}};
