// How a step's items change memory that they share. ep_add_up is an add whose result no item of the step reads.
// EP_PEEK and EP_POKE read and write a word that other items may be writing, where any of their values will do.
// A host that sees the flag of ep_raise_flag also sees what that item wrote before it.
#pragma once

#include "kernels/runtime/portable.h"

#ifdef __CUDACC__

typedef unsigned long long ep_atomic_word;
EP_INLINE uint64_t ep_atomic_add(uint64_t *at, uint64_t x) {
  return atomicAdd((ep_atomic_word *)at, x);
}
EP_INLINE uint64_t ep_atomic_cas(uint64_t *at, uint64_t old, uint64_t x) {
  return atomicCAS((ep_atomic_word *)at, old, x);
}
EP_INLINE uint32_t ep_atomic_cas32(uint32_t *at, uint32_t old, uint32_t x) {
  return atomicCAS(at, old, x);
}
EP_INLINE void ep_atomic_add_double(uint64_t *at, double x) {
  atomicAdd((double *)at, x);
}
EP_INLINE void ep_atomic_set_bit(uint64_t *at, uint64_t bit, bool on) {
  if (on)
    atomicOr((ep_atomic_word *)at, 1ULL << bit);
  else
    atomicAnd((ep_atomic_word *)at, ~(1ULL << bit));
}
// These look first: most callers change nothing, and atomics on one address run one at a time.
EP_INLINE void ep_atomic_min(uint64_t *at, uint64_t x) {
  if (x < __ldcg(at)) atomicMin((ep_atomic_word *)at, x);
}
EP_INLINE void ep_atomic_max(uint64_t *at, uint64_t x) {
  if (x > __ldcg(at)) atomicMax((ep_atomic_word *)at, x);
}
EP_INLINE void ep_atomic_or(uint64_t *at, uint64_t x) {
  if (x & ~__ldcg(at)) atomicOr((ep_atomic_word *)at, x);
}
EP_INLINE void ep_atomic_min32(uint32_t *at, uint32_t x) {
  if (x < __ldcg(at)) atomicMin(at, x);
}
EP_INLINE void ep_add_up(uint64_t *at, uint64_t x) {
  ep_atomic_add(at, x);
}
EP_INLINE void ep_raise_flag(uint64_t *flag) {
  __threadfence_system();
  *(volatile uint64_t *)flag = 1;
}
#define EP_PEEK(at) (*(at))
#define EP_POKE(at, x) (*(at) = (x))

#else

// Set while other threads run the same step. Without them plain accesses do, whose cache misses overlap.
extern _Thread_local bool ep_has_rivals;

#define EP_PEEK(at) __atomic_load_n(at, __ATOMIC_RELAXED)
#define EP_POKE(at, x) __atomic_store_n(at, x, __ATOMIC_RELAXED)

EP_INLINE void ep_raise_flag(uint64_t *flag) {
  *flag = 1;
}
EP_INLINE uint64_t ep_atomic_cas(uint64_t *at, uint64_t old, uint64_t x) {
  if (ep_has_rivals) return __sync_val_compare_and_swap(at, old, x);
  const uint64_t seen = *at;
  if (seen == old) *at = x;
  return seen;
}
EP_INLINE uint32_t ep_atomic_cas32(uint32_t *at, uint32_t old, uint32_t x) {
  if (ep_has_rivals) return __sync_val_compare_and_swap(at, old, x);
  const uint32_t seen = *at;
  if (seen == old) *at = x;
  return seen;
}
EP_INLINE uint64_t ep_atomic_add(uint64_t *at, uint64_t x) {
  return ep_has_rivals ? __atomic_fetch_add(at, x, __ATOMIC_RELAXED) : (*at += x) - x;
}
EP_INLINE void ep_atomic_min(uint64_t *at, uint64_t x) {
  for (uint64_t seen; x < (seen = EP_PEEK(at));) ep_atomic_cas(at, seen, x);
}
EP_INLINE void ep_atomic_max(uint64_t *at, uint64_t x) {
  for (uint64_t seen; x > (seen = EP_PEEK(at));) ep_atomic_cas(at, seen, x);
}
EP_INLINE void ep_atomic_or(uint64_t *at, uint64_t x) {
  for (uint64_t seen; x & ~(seen = EP_PEEK(at));) ep_atomic_cas(at, seen, seen | x);
}
EP_INLINE void ep_atomic_min32(uint32_t *at, uint32_t x) {
  for (uint32_t seen; x < (seen = EP_PEEK(at));) ep_atomic_cas32(at, seen, x);
}
EP_INLINE void ep_atomic_set_bit(uint64_t *at, uint64_t bit, bool on) {
  for (uint64_t seen; ((seen = EP_PEEK(at)) >> bit & 1) != on;) ep_atomic_cas(at, seen, seen ^ UINT64_C(1) << bit);
}
EP_INLINE void ep_atomic_add_double(uint64_t *at, double x) {
  uint64_t seen = EP_PEEK(at);
  for (uint64_t found; (found = ep_atomic_cas(at, seen, ep_as_bits(ep_as_double(seen) + x))) != seen;) seen = found;
}

// A thread keeps its recent sums to itself until the step ends. So a total that all threads add to is seldom fought
// over, and a rare one has reached the cache by the time it is settled.
enum { EP_PENDING_SUMS = 64 };
typedef struct {
  uint64_t *at, sum;
} ep_pending_sum;
extern _Thread_local ep_pending_sum ep_pending_sums[EP_PENDING_SUMS];

EP_INLINE void ep_settle_sum(ep_pending_sum *pending) {
  if (pending->at) __atomic_fetch_add(pending->at, pending->sum, __ATOMIC_RELAXED);
  *pending = (ep_pending_sum){0};
}

EP_INLINE void ep_add_up(uint64_t *at, uint64_t x) {
  if (!ep_has_rivals) {
    *at += x;
    return;
  }
  ep_pending_sum *pending = &ep_pending_sums[(uintptr_t)at / sizeof *at % EP_PENDING_SUMS];
  if (pending->at != at) {
    ep_settle_sum(pending);
    __builtin_prefetch(pending->at = at, 1);
  }
  pending->sum += x;
}

#endif

// Whether this caller is the one that changes the word to `mark`. `seen` is the word as the caller read it.
EP_INLINE bool ep_claim(uint32_t *at, uint32_t seen, uint32_t mark) {
  return seen != mark && ep_atomic_cas32(at, seen, mark) == seen;
}
