// Steps that find the distinct keys of a batch and give keys their codes.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_DICTIONARY_STEPS(X)                                                                                         \
  X(claim_key, ep_distinct_args)                                                                                       \
  X(find_leader, ep_distinct_args)                                                                                     \
  X(flag_missing, ep_codes_args)                                                                                       \
  X(assign_codes, ep_codes_args)                                                                                       \
  X(follow_leader, ep_codes_args)                                                                                      \
  X(flag_used, ep_recode_args)                                                                                         \
  X(decode_keys, ep_recode_args)                                                                                       \
  X(look_up_number, ep_look_up_args)                                                                                   \
  X(flag_absent, ep_codes_args)                                                                                        \
  X(flag_present, ep_codes_args)                                                                                       \
  X(settle_number, ep_settle_args)                                                                                     \
  X(search_number, ep_search_args) X(hash_to_owner, ep_owner_args)

// A throw-away table, linearly probed. A slot holds its key's best claim: inserts beat look-ups, then the earliest
// wins.
typedef struct {
  ep_column keys;
  const uint8_t *ops;
  uint32_t *claims;
  uint64_t slots, hash_mask;
  uint32_t *leaders;
  uint8_t *leads;
  uint8_t last_op; // the last op that may lead
} ep_distinct_args;

EP_INLINE uint32_t ep_claim_position(uint32_t claim) {
  return claim & INT32_MAX;
}

// Where the probing starts. The bytes are swapped because a test's mask keeps the low ones.
EP_INLINE uint64_t ep_claim_start(const ep_distinct_args *a, uint64_t i) {
  return ep_multiply_high(ep_swap_bytes(ep_hash_cell(a->keys.cells[i], a->keys.bytes, 0) & a->hash_mask), a->slots);
}

EP_INLINE void ep_claim_from(const ep_distinct_args *a, uint64_t i, uint64_t slot) {
  const uint64_t cell = a->keys.cells[i];
  const uint32_t claim = (uint32_t)a->ops[i] << 31 | (uint32_t)i;
  for (;; slot = slot + 1 == a->slots ? 0 : slot + 1) {
    uint32_t seen = EP_PEEK(&a->claims[slot]);
    if (seen == EP_NONE) seen = ep_atomic_cas32(&a->claims[slot], EP_NONE, claim);
    if (seen == EP_NONE) break;
    if (ep_same_cells(cell, a->keys.bytes, a->keys.cells[ep_claim_position(seen)], a->keys.bytes)) {
      if (claim < seen) ep_atomic_min32(&a->claims[slot], claim);
      break;
    }
  }
  a->leaders[i] = (uint32_t)slot;
}

EP_INLINE void ep_step_claim_key(const ep_distinct_args *a, uint64_t i) {
  if (a->ops[i] != EP_SKIP) ep_claim_from(a, i, ep_claim_start(a, i));
}

EP_INLINE void ep_step_find_leader(const ep_distinct_args *a, uint64_t i) {
  a->leaders[i] = a->ops[i] == EP_SKIP ? (uint32_t)i : ep_claim_position(a->claims[a->leaders[i]]);
  a->leads[i] = a->leaders[i] == i && a->ops[i] <= a->last_op;
}

typedef struct {
  uint32_t *codes;
  const uint8_t *ops;
  uint8_t *flags;
  const uint32_t *positions, *leaders;
  uint64_t first_code;
} ep_codes_args;

EP_INLINE void ep_step_flag_missing(const ep_codes_args *a, uint64_t i) {
  a->flags[i] = a->codes[i] == EP_NONE && a->ops[i] != EP_SKIP;
}
EP_INLINE void ep_step_flag_absent(const ep_codes_args *a, uint64_t i) {
  a->flags[i] = a->codes[i] == EP_NONE;
}
// Undoes that for codes that have lost their EP_NONE, and flags the others instead.
EP_INLINE void ep_step_flag_present(const ep_codes_args *a, uint64_t i) {
  if (a->flags[i]) a->codes[i] = EP_NONE;
  a->flags[i] ^= 1;
}
EP_INLINE void ep_step_assign_codes(const ep_codes_args *a, uint64_t i) {
  a->codes[a->positions[i]] = (uint32_t)(a->first_code + i);
}

EP_INLINE void ep_step_follow_leader(const ep_codes_args *a, uint64_t i) {
  const uint32_t leader = a->leaders[i];
  if (leader != i) a->codes[a->positions[i]] = a->codes[a->positions[leader]];
}

typedef struct {
  ep_column codes;
  uint8_t *used, *unused;

  const uint64_t *keys;

  uint64_t *out;
} ep_recode_args;

EP_INLINE void ep_step_flag_used(const ep_recode_args *a, uint64_t i) {
  if (a->codes.nulls[i] || EP_PEEK(&a->used[a->codes.cells[i]])) return;
  EP_POKE(&a->used[a->codes.cells[i]], 1);
  EP_POKE(&a->unused[a->codes.cells[i]], 0);
}

EP_INLINE void ep_step_decode_keys(const ep_recode_args *a, uint64_t i) {
  a->out[i] = a->codes.nulls[i] ? 0 : a->keys[a->codes.cells[i]];
}

typedef struct {
  uint32_t *codes; // replaced by their numbers
  const uint32_t *numbers;
} ep_look_up_args;

EP_INLINE void ep_step_look_up_number(const ep_look_up_args *a, uint64_t i) {
  if (a->codes[i] != EP_NONE) a->codes[i] = a->numbers[a->codes[i]];
}

// An item is a new key, whose first sender has counted it among its own.
typedef struct {
  const uint32_t *positions, *counted; // the first says where it arrived
  const uint64_t *firsts, *bases;      // by sender: its first arrival, and the new keys of the senders before it
  uint64_t senders, first_number;
  uint32_t *numbers;
} ep_settle_args;

EP_INLINE void ep_step_settle_number(const ep_settle_args *a, uint64_t i) {
  const uint32_t at = a->positions[i];
  a->numbers[i] = (uint32_t)(a->first_number + a->bases[ep_last_at_most(a->firsts, a->senders, at)] + a->counted[at]);
}

typedef struct {
  const uint32_t *numbers; // distinct
  uint32_t wanted, *position;
} ep_search_args;

EP_INLINE void ep_step_search_number(const ep_search_args *a, uint64_t i) {
  if (a->numbers[i] == a->wanted) *a->position = (uint32_t)i;
}

typedef struct {
  ep_column keys;
  uint64_t owner_count, hash_mask;
  uint64_t *owners;
} ep_owner_args;

// The seeds differ from those of every table, or an owner's keys would crowd one stretch of its slots.
EP_INLINE void ep_step_hash_to_owner(const ep_owner_args *a, uint64_t i) {
  const uint64_t hash = ep_hash_cell(a->keys.cells[i], a->keys.bytes, UINT64_MAX) & a->hash_mask;
  a->owners[i] = ep_multiply_high(ep_hash_word(hash, UINT64_MAX), a->owner_count);
}

EP_DICTIONARY_STEPS(EP_DECLARE_STEP)
