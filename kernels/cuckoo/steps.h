// Steps of the cuckoo table. XXH64 permutes the 64-bit integers, so an integer's hash stands for it, and only strings
// are compared with the caller's column.
#pragma once

#include "kernels/cuckoo/bucket.h"
#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_CUCKOO_STEPS(X)                                                                                             \
  X(cuckoo_find, ep_cuckoo_query_args)                                                                                 \
  X(cuckoo_erase, ep_cuckoo_query_args)                                                                                \
  X(cuckoo_renumber, ep_cuckoo_query_args)                                                                             \
  X(cuckoo_hash, ep_cuckoo_hash_args)                                                                                  \
  X(cuckoo_place, ep_cuckoo_place_args)                                                                                \
  X(cuckoo_walk, ep_cuckoo_place_args) X(cuckoo_count, ep_cuckoo_list_args) X(cuckoo_list, ep_cuckoo_list_args)

typedef struct {
  ep_bucket *buckets;
  uint64_t bucket_count, seed, hash_mask;
  uint32_t functions, eviction_bound;
  ep_column keys; // by entry number
} ep_cuckoo_view;

// A test's mask makes strings share hashes, and integers, whose hashes must stay whole, share buckets.
EP_INLINE uint64_t ep_cuckoo_hash(const ep_cuckoo_view *t, uint64_t cell, const uint8_t *bytes) {
  return ep_hash_cell(cell, bytes, t->seed) & (bytes ? t->hash_mask : UINT64_MAX);
}

// First buckets follow the order of a whole hash's lowest bits, since those are what a sort can go by.
enum { EP_ORDERING_BITS = 16 };

EP_INLINE uint64_t ep_cuckoo_bucket(const ep_cuckoo_view *t, uint64_t hash, uint32_t function) {
  const bool rehashed = function || t->hash_mask != UINT64_MAX;
  return ep_multiply_high(
      rehashed ? ep_hash_word(hash & t->hash_mask, function) : ep_rotate(hash, 64 - EP_ORDERING_BITS), t->bucket_count);
}

// For an entry whose hash is the key's.
EP_INLINE bool ep_cuckoo_is_key(const ep_cuckoo_view *t, uint32_t entry, uint64_t cell, const uint8_t *bytes) {
  return !bytes || ep_same_cells(cell, bytes, t->keys.cells[entry], t->keys.bytes);
}

// The key's entry, or EP_NONE, and where that is stored.
EP_INLINE uint32_t ep_cuckoo_search(const ep_cuckoo_view *t, uint64_t cell, const uint8_t *bytes, uint32_t **stored) {
  const uint64_t hash = ep_cuckoo_hash(t, cell, bytes);
  for (uint32_t function = 0; function < t->functions; function++) {
    ep_bucket *bucket = &t->buckets[ep_cuckoo_bucket(t, hash, function)];
    for (int k = 0; k < EP_BUCKET_SLOTS; k++) {
      *stored = &bucket->entries[k];
      const uint32_t entry = **stored;
      if (bucket->hashes[k] == hash && entry != EP_NONE && ep_cuckoo_is_key(t, entry, cell, bytes)) return entry;
    }
    if (!ep_may_lie_beyond(bucket, hash)) break;
  }
  return EP_NONE;
}

typedef struct {
  ep_cuckoo_view table;
  ep_column queries;
  const uint8_t *ops; // may be NULL
  uint32_t *entries;
  uint64_t *erased;
} ep_cuckoo_query_args;

EP_INLINE bool ep_cuckoo_skips(const ep_cuckoo_query_args *a, uint64_t i) {
  return a->ops && a->ops[i] == EP_SKIP;
}

EP_INLINE void ep_step_cuckoo_find(const ep_cuckoo_query_args *a, uint64_t i) {
  uint32_t *stored;
  a->entries[i] =
      ep_cuckoo_skips(a, i) ? EP_NONE : ep_cuckoo_search(&a->table, a->queries.cells[i], a->queries.bytes, &stored);
}

EP_INLINE void ep_step_cuckoo_erase(const ep_cuckoo_query_args *a, uint64_t i) {
  uint32_t *stored;
  const uint32_t entry = ep_cuckoo_search(&a->table, a->queries.cells[i], a->queries.bytes, &stored);
  if (entry != EP_NONE && ep_atomic_cas32(stored, entry, EP_NONE) == entry) ep_add_up(a->erased, 1);
}

EP_INLINE void ep_step_cuckoo_renumber(const ep_cuckoo_query_args *a, uint64_t slot) {
  uint32_t *entry = &a->table.buckets[slot / EP_BUCKET_SLOTS].entries[slot % EP_BUCKET_SLOTS];
  if (*entry != EP_NONE) *entry = a->entries[*entry];
}

typedef struct {
  ep_cuckoo_view table;
  uint64_t first;
  uint64_t *hashes;
} ep_cuckoo_hash_args;

EP_INLINE void ep_step_cuckoo_hash(const ep_cuckoo_hash_args *a, uint64_t i) {
  a->hashes[i] = ep_cuckoo_hash(&a->table, a->table.keys.cells[a->first + i], a->table.keys.bytes);
}

// Newcomer i has the entry first + entries[i].
typedef struct {
  uint64_t first, count;
  uint32_t *entries; // NULL: entries[i] is i
  uint64_t *hashes;  // NULL: from the keys
  bool ordered;      // by the hashes' EP_ORDERING_BITS
} ep_newcomers;

typedef struct {
  ep_cuckoo_view table;
  ep_newcomers newcomers;
  uint8_t *turned_away;    // by their first bucket
  const uint32_t *walkers; // the positions of those
  uint32_t *homeless;
  uint64_t *homeless_count;
} ep_cuckoo_place_args;

EP_INLINE uint32_t ep_newcomer_entry(const ep_cuckoo_place_args *a, uint64_t i) {
  return (uint32_t)(a->newcomers.first + (a->newcomers.entries ? a->newcomers.entries[i] : i));
}

EP_INLINE uint64_t ep_newcomer_hash(const ep_cuckoo_place_args *a, uint64_t i) {
  if (a->newcomers.hashes) return a->newcomers.hashes[i];
  return ep_cuckoo_hash(&a->table, a->table.keys.cells[ep_newcomer_entry(a, i)], a->table.keys.bytes);
}

// Nothing moves during this step, so a slot's entry claims it. Rivals for one bucket start at different slots.
EP_INLINE bool ep_cuckoo_claim_slot(ep_bucket *bucket, uint32_t free_slots, uint64_t hash, uint32_t entry) {
  const uint32_t start = (uint32_t)(hash >> 32) % EP_BUCKET_SLOTS;
  uint32_t untried = (free_slots << EP_BUCKET_SLOTS | free_slots) >> start & (uint32_t)ep_low_bits(EP_BUCKET_SLOTS);
  for (; untried; untried &= untried - 1) {
    const uint32_t k = (start + ep_lowest_bit(untried)) % EP_BUCKET_SLOTS;
    if (ep_atomic_cas32(&bucket->entries[k], EP_NONE, entry) != EP_NONE) continue;
    bucket->hashes[k] = hash;
    return true;
  }
  ep_note_sent_on(bucket, hash);
  return false;
}

EP_INLINE void ep_step_cuckoo_place(const ep_cuckoo_place_args *a, uint64_t i) {
  const uint64_t hash = ep_newcomer_hash(a, i);
  ep_bucket *bucket = &a->table.buckets[ep_cuckoo_bucket(&a->table, hash, 0)];
  a->turned_away[i] = !ep_cuckoo_claim_slot(bucket, ep_read_free_slots(bucket), hash, ep_newcomer_entry(a, i));
}

// A key without a slot. It tries its other buckets in turn, and in the last one it changes places with a key there.
// Every bucket that a key leaves or passes notes that, so a search that starts at the first one finds it.
typedef struct {
  uint64_t hash, bucket;
  uint32_t entry, function, tries_left, evictions;
} ep_walker;

EP_INLINE void ep_walk_on(const ep_cuckoo_view *t, ep_walker *w) {
  w->function = w->function + 1 == t->functions ? 0 : w->function + 1;
  w->bucket = ep_cuckoo_bucket(t, w->hash, w->function);
  w->tries_left--;
}

EP_INLINE ep_walker ep_start_walk(const ep_cuckoo_place_args *a, uint64_t i) {
  const uint64_t position = a->walkers[i];
  ep_walker w = {ep_newcomer_hash(a, position), 0, ep_newcomer_entry(a, position), 0, a->table.functions - 1, 0};
  ep_walk_on(&a->table, &w);
  return w;
}

// The first function that leads a resident to its bucket.
EP_INLINE uint32_t ep_function_to(const ep_cuckoo_view *t, uint64_t hash, uint64_t bucket) {
  uint32_t function = 0;
  while (function + 1 < t->functions && ep_cuckoo_bucket(t, hash, function) != bucket) function++;
  return function;
}

EP_INLINE bool ep_has_room_next(const ep_cuckoo_view *t, uint64_t hash, uint64_t bucket) {
  const uint32_t next = ep_function_to(t, hash, bucket) + 1;
  return next < t->functions && ep_read_free_slots(&t->buckets[ep_cuckoo_bucket(t, hash, next)]);
}

// A random slot of the walker's bucket. Looking ahead prefers one whose key will find room in its next bucket, which
// trades locked visits for plain reads. The last candidate needs no look.
EP_INLINE uint32_t ep_choose_victim(const ep_cuckoo_view *t, const ep_walker *w, const ep_bucket *seen,
                                    bool looks_ahead) {
  uint32_t k = (uint32_t)ep_multiply_high((w->hash ^ w->evictions * EP_PRIME_1) * EP_PRIME_2, EP_BUCKET_SLOTS);
  for (int left = looks_ahead ? EP_BUCKET_SLOTS : 1; left > 1; left--, k = (k + 1) % EP_BUCKET_SLOTS)
    if (ep_has_room_next(t, ep_resident_of(seen, k).hash, w->bucket)) break;
  return k;
}

EP_INLINE void ep_become_victim(const ep_cuckoo_view *t, ep_walker *w, ep_resident victim) {
  w->hash = victim.hash;
  w->entry = victim.entry;
  w->function = ep_function_to(t, victim.hash, w->bucket);
  w->tries_left = t->functions - 1;
  w->evictions++;
}

// Visits one bucket, and says whether the walk is over. A locked bucket is left for the next call, so no thread waits
// while it holds a lock.
EP_INLINE bool ep_visit_bucket(const ep_cuckoo_place_args *a, ep_walker *w, bool looks_ahead) {
  const ep_cuckoo_view *t = &a->table;
  ep_bucket *bucket = &t->buckets[w->bucket];
  const uint32_t guard = ep_try_to_lock(bucket);
  if (!(guard & EP_UNLOCKED)) return false;
  // Read whole and first: reading a victim just before overwriting it took a GPU three times as long.
  const ep_bucket seen = ep_read_bucket(bucket);
  const uint32_t free_slots = ep_free_slots(seen.entries);
  const bool must_evict = !free_slots && w->tries_left == 0;
  const bool gives_up = must_evict && w->evictions == t->eviction_bound, over = free_slots || gives_up;
  if (gives_up) {
    a->homeless[ep_atomic_add(a->homeless_count, 1)] = w->entry;
  } else if (free_slots || must_evict) {
    const uint32_t k = free_slots ? ep_lowest_bit(free_slots) : ep_choose_victim(t, w, &seen, looks_ahead);
    const ep_resident arriving = {w->hash, w->entry};
    if (must_evict) ep_become_victim(t, w, ep_resident_of(&seen, k));
    bucket->hashes[k] = arriving.hash;
    bucket->entries[k] = arriving.entry;
  }
  ep_unlock(bucket, over ? guard : guard & ~ep_guard_bit(w->hash));
  if (!over) ep_walk_on(t, w);
  return over;
}

EP_INLINE void ep_step_cuckoo_walk(const ep_cuckoo_place_args *a, uint64_t i) {
  ep_walker w = ep_start_walk(a, i);
  while (!ep_visit_bucket(a, &w, true)) continue;
}

typedef struct {
  const ep_bucket *buckets;
  uint64_t *offsets; // by bucket
  uint32_t *entries;
  uint64_t *hashes;
} ep_cuckoo_list_args;

EP_INLINE void ep_step_cuckoo_count(const ep_cuckoo_list_args *a, uint64_t i) {
  a->offsets[i] = EP_BUCKET_SLOTS - ep_popcount(ep_free_slots(a->buckets[i].entries));
}

EP_INLINE void ep_step_cuckoo_list(const ep_cuckoo_list_args *a, uint64_t i) {
  const ep_bucket bucket = a->buckets[i];
  uint64_t at = a->offsets[i];
  EP_UNROLL
  for (int k = 0; k < EP_BUCKET_SLOTS; k++) {
    if (bucket.entries[k] == EP_NONE) continue;
    a->entries[at] = bucket.entries[k];
    a->hashes[at++] = bucket.hashes[k];
  }
}

EP_CUCKOO_STEPS(EP_DECLARE_STEP)
