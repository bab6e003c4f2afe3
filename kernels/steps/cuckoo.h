// Steps of the cuckoo table. A slot is one word, a 32-bit fingerprint above an entry number, so one atomic moves it.
#pragma once

#include "kernels/element/cell.h"

#define EP_CUCKOO_STEPS(X)                                                                                             \
  X(cuckoo_find, ep_cuckoo_query_args)                                                                                 \
  X(cuckoo_erase, ep_cuckoo_query_args)                                                                                \
  X(cuckoo_place, ep_cuckoo_place_args) X(cuckoo_list, ep_cuckoo_place_args) X(cuckoo_renumber, ep_cuckoo_query_args)

enum { EP_BUCKET_SLOTS = 8 }; // 64 bytes: one random read

// A search may stop at a slot that was never used, but not at one that an erase left.
#define EP_SLOT_UNUSED UINT64_MAX
#define EP_SLOT_VACATED ((uint64_t)EP_NONE)
#define EP_NO_SLOT UINT64_MAX

typedef struct {
  uint64_t slots[EP_BUCKET_SLOTS];
} __attribute__((aligned(64))) ep_bucket;

typedef struct {
  uint64_t *slots;
  uint64_t buckets, seed, hash_mask;
  uint32_t functions, eviction_bound;
  ep_column keys; // by entry number
} ep_cuckoo_view;

EP_INLINE uint64_t ep_cuckoo_hash(const ep_cuckoo_view *t, uint64_t cell, const uint8_t *bytes) {
  return ep_hash_cell(cell, bytes, t->seed) & t->hash_mask;
}
EP_INLINE uint64_t ep_cuckoo_bucket(const ep_cuckoo_view *t, uint64_t hash, uint32_t function) {
  return ep_multiply_high(ep_hash_word(hash, function), t->buckets);
}

// The slot that holds the key, or EP_NO_SLOT.
EP_INLINE uint64_t ep_cuckoo_search(const ep_cuckoo_view *t, uint64_t cell, const uint8_t *bytes) {
  const uint64_t hash = ep_cuckoo_hash(t, cell, bytes);
  for (uint32_t function = 0; function < t->functions; function++) {
    const uint64_t index = ep_cuckoo_bucket(t, hash, function);
    const ep_bucket bucket = ((const ep_bucket *)t->slots)[index];
    uint32_t candidates = 0;
    bool never_full = false;
    EP_UNROLL
    for (uint32_t k = 0; k < EP_BUCKET_SLOTS; k++) {
      candidates |= (uint32_t)(bucket.slots[k] >> 32 == (uint32_t)hash) << k;
      never_full |= bucket.slots[k] == EP_SLOT_UNUSED;
    }
    for (; candidates; candidates &= candidates - 1) {
      const uint64_t slot = index * EP_BUCKET_SLOTS + ep_lowest_bit(candidates);
      const uint32_t entry = (uint32_t)t->slots[slot];
      if (entry != EP_NONE && ep_same_cells(cell, bytes, t->keys.cells[entry], t->keys.bytes)) return slot;
    }
    if (never_full) break;
  }
  return EP_NO_SLOT;
}

typedef struct {
  ep_cuckoo_view table;
  ep_column queries;
  const uint8_t *ops; // may be NULL
  uint32_t *entries;
  uint64_t *erased;
} ep_cuckoo_query_args;

EP_INLINE void ep_step_cuckoo_find(const ep_cuckoo_query_args *a, uint64_t i) {
  const uint64_t slot =
      a->ops && a->ops[i] == EP_SKIP ? EP_NO_SLOT : ep_cuckoo_search(&a->table, a->queries.cells[i], a->queries.bytes);
  a->entries[i] = slot == EP_NO_SLOT ? EP_NONE : (uint32_t)a->table.slots[slot];
}

EP_INLINE void ep_step_cuckoo_erase(const ep_cuckoo_query_args *a, uint64_t i) {
  const uint64_t slot = ep_cuckoo_search(&a->table, a->queries.cells[i], a->queries.bytes);
  if (slot != EP_NO_SLOT && ep_atomic_swap(&a->table.slots[slot], EP_SLOT_VACATED) != EP_SLOT_VACATED)
    ep_atomic_add(a->erased, 1);
}

EP_INLINE void ep_step_cuckoo_renumber(const ep_cuckoo_query_args *a, uint64_t i) {
  const uint64_t word = a->table.slots[i];
  if ((uint32_t)word != EP_NONE) a->table.slots[i] = word >> 32 << 32 | a->entries[(uint32_t)word];
}

typedef struct {
  ep_cuckoo_view table;
  const uint32_t *entries; // NULL: consecutive from `first`
  uint64_t first;
  uint32_t *homeless;
  uint64_t *homeless_count;
} ep_cuckoo_place_args;

// Tries the buckets in order, which is what lets a search stop early.
EP_INLINE bool ep_cuckoo_settle(const ep_cuckoo_view *t, uint64_t hash, uint64_t word) {
  for (uint32_t function = 0; function < t->functions; function++) {
    uint64_t *slots = t->slots + ep_cuckoo_bucket(t, hash, function) * EP_BUCKET_SLOTS;
    for (uint32_t k = 0; k < EP_BUCKET_SLOTS; k++) {
      const uint64_t seen = slots[k];
      if ((uint32_t)seen == EP_NONE && ep_atomic_cas(&slots[k], seen, word) == seen) return true;
    }
  }
  return false;
}

EP_INLINE void ep_step_cuckoo_place(const ep_cuckoo_place_args *a, uint64_t i) {
  const ep_cuckoo_view *t = &a->table;
  uint32_t entry = a->entries ? a->entries[i] : (uint32_t)(a->first + i);
  uint64_t came_from = EP_NO_SLOT;
  for (uint32_t evictions = 0;; evictions++) {
    const uint64_t hash = ep_cuckoo_hash(t, t->keys.cells[entry], t->keys.bytes), word = hash << 32 | entry;
    if (ep_cuckoo_settle(t, hash, word)) return;
    if (evictions == t->eviction_bound) break;
    const uint64_t dice = ep_hash_word(word, evictions);
    const uint32_t function = (uint32_t)(dice >> 32) % t->functions;
    uint64_t bucket = ep_cuckoo_bucket(t, hash, function);
    if (bucket == came_from) bucket = ep_cuckoo_bucket(t, hash, (function + 1) % t->functions);
    entry = (uint32_t)ep_atomic_swap(&t->slots[bucket * EP_BUCKET_SLOTS + dice % EP_BUCKET_SLOTS], word);
    came_from = bucket;
  }
  a->homeless[ep_atomic_add(a->homeless_count, 1)] = entry;
}

// Before a rehash, every entry becomes homeless.
EP_INLINE void ep_step_cuckoo_list(const ep_cuckoo_place_args *a, uint64_t i) {
  const uint32_t entry = (uint32_t)a->table.slots[i];
  if (entry != EP_NONE) a->homeless[ep_atomic_add(a->homeless_count, 1)] = entry;
}
