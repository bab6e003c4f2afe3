// A bucket of the cuckoo table: five whole hashes with their entries, in the 64 bytes that one random read brings.
#pragma once

#include "kernels/runtime/atomics.h"

enum { EP_BUCKET_SLOTS = 5 };

// All ones is an empty, unlocked bucket.
typedef struct {
  uint32_t entries[EP_BUCKET_SLOTS]; // EP_NONE: the slot is free, whatever its hash
  uint32_t guard;                    // EP_UNLOCKED, and 31 bits that are cleared by the keys that were sent on
  uint64_t hashes[EP_BUCKET_SLOTS];
} __attribute__((aligned(64))) ep_bucket;

#define EP_UNLOCKED (UINT32_C(1) << 31)

// From the middle of the hash, since its two ends choose the first bucket.
EP_INLINE uint32_t ep_guard_bit(uint64_t hash) {
  return UINT32_C(1) << ((uint32_t)(hash >> 16 & 0xFFFFFF) * 31 >> 24);
}

// If not, a search can stop here.
EP_INLINE bool ep_may_lie_beyond(const ep_bucket *bucket, uint64_t hash) {
  return !(bucket->guard & ep_guard_bit(hash));
}

// The lowest entry with this hash, or EP_NONE.
EP_INLINE uint32_t ep_bucket_match(const ep_bucket *bucket, uint64_t hash) {
  uint32_t lowest = EP_NONE;
  EP_UNROLL
  for (int k = 0; k < EP_BUCKET_SLOTS; k++) {
    const uint32_t entry = bucket->entries[k] | -(uint32_t)(bucket->hashes[k] != hash);
    lowest = entry < lowest ? entry : lowest;
  }
  return lowest;
}

// A bit for each.
EP_INLINE uint32_t ep_free_slots(const uint32_t entries[EP_BUCKET_SLOTS]) {
  uint32_t slots = 0;
  EP_UNROLL
  for (int k = 0; k < EP_BUCKET_SLOTS; k++) slots |= (uint32_t)(entries[k] == EP_NONE) << k;
  return slots;
}

typedef struct {
  uint64_t hash;
  uint32_t entry;
} ep_resident;

// It selects, because indexing would move a copy of a bucket out of a GPU's registers.
EP_INLINE ep_resident ep_resident_of(const ep_bucket *bucket, uint32_t slot) {
  ep_resident resident = {0, 0};
  EP_UNROLL
  for (uint32_t k = 0; k < EP_BUCKET_SLOTS; k++) {
    resident.hash |= bucket->hashes[k] & -(uint64_t)(k == slot);
    resident.entry |= bucket->entries[k] & -(uint32_t)(k == slot);
  }
  return resident;
}

// Buckets that other threads are changing are read in wide pieces, past the first-level cache.
#ifdef __CUDACC__

EP_INLINE ep_bucket ep_read_bucket(const ep_bucket *stored) {
  const uint4 *from = (const uint4 *)stored;
  const uint4 parts[] = {__ldcg(from), __ldcg(from + 1), __ldcg(from + 2), __ldcg(from + 3)};
  ep_bucket bucket;
  memcpy(&bucket, parts, sizeof bucket);
  return bucket;
}

EP_INLINE uint32_t ep_read_free_slots(const ep_bucket *bucket) {
  const uint4 front = __ldcg((const uint4 *)bucket->entries);
  const uint32_t entries[EP_BUCKET_SLOTS] = {front.x, front.y, front.z, front.w, __ldcg(&bucket->entries[4])};
  return ep_free_slots(entries);
}

EP_INLINE void ep_note_sent_on(ep_bucket *bucket, uint64_t hash) {
  atomicAnd(&bucket->guard, ~ep_guard_bit(hash));
}

// Gives the guard as it was: the caller holds the lock if that has EP_UNLOCKED.
EP_INLINE uint32_t ep_try_to_lock(ep_bucket *bucket) {
  uint32_t guard;
  asm volatile("atom.acquire.gpu.and.b32 %0, [%1], %2;"
               : "=r"(guard)
               : "l"(&bucket->guard), "r"(~EP_UNLOCKED)
               : "memory");
  return guard;
}

EP_INLINE void ep_unlock(ep_bucket *bucket, uint32_t guard) {
  asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(&bucket->guard), "r"(guard) : "memory");
}

#else

// The caller holds the lock, which others may be trying.
EP_INLINE ep_bucket ep_read_bucket(const ep_bucket *stored) {
  ep_bucket bucket = {.guard = 0};
  memcpy(bucket.entries, stored->entries, sizeof bucket.entries);
  memcpy(bucket.hashes, stored->hashes, sizeof bucket.hashes);
  return bucket;
}

EP_INLINE uint32_t ep_read_free_slots(const ep_bucket *bucket) {
  uint32_t slots = 0;
  for (int k = 0; k < EP_BUCKET_SLOTS; k++) slots |= (uint32_t)(EP_PEEK(&bucket->entries[k]) == EP_NONE) << k;
  return slots;
}

EP_INLINE void ep_note_sent_on(ep_bucket *bucket, uint64_t hash) {
  if (ep_has_rivals)
    __atomic_fetch_and(&bucket->guard, ~ep_guard_bit(hash), __ATOMIC_RELAXED);
  else
    bucket->guard &= ~ep_guard_bit(hash);
}

EP_INLINE uint32_t ep_try_to_lock(ep_bucket *bucket) {
  return ep_has_rivals ? __atomic_fetch_and(&bucket->guard, ~EP_UNLOCKED, __ATOMIC_ACQUIRE) : bucket->guard;
}

EP_INLINE void ep_unlock(ep_bucket *bucket, uint32_t guard) {
  __atomic_store_n(&bucket->guard, guard, __ATOMIC_RELEASE);
}

#endif
