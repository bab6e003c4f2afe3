// Steps that count, add up and compare values by group.
#pragma once

#include "kernels/query/steps.h"
#include "kernels/sort/row_steps.h"

#define EP_GROUP_STEPS(X)                                                                                              \
  X(find_slot, ep_slot_args)                                                                                           \
  X(add_to_slot, ep_sum_args)                                                                                          \
  X(merge_copies, ep_sum_args)                                                                                         \
  X(add_subtotal, ep_subtotal_args)                                                                                    \
  X(watch_value, ep_watch_args)                                                                                        \
  X(flag_used_slot, ep_total_args)                                                                                     \
  X(take_total, ep_total_args)                                                                                         \
  X(take_group_key, ep_group_key_args)                                                                                 \
  X(take_extreme, ep_extreme_args)                                                                                     \
  X(group_to_owner, ep_row_owner_args) X(take_mean, ep_mean_args) X(find_wide_value, ep_wide_args)

typedef struct {
  ep_map_view codes;
  const uint8_t *nulls; // may be NULL
  uint32_t null_code;
  uint64_t radix;
  uint64_t *slots;
} ep_slot_args;

EP_INLINE void ep_step_find_slot(const ep_slot_args *a, uint64_t i) {
  a->slots[i] = a->slots[i] * a->radix + (a->nulls && a->nulls[i] ? a->null_code : ep_map_get(a->codes, i));
}

enum { EP_SUMS_AT_ONCE = 8 };

// A slot is a count, then two words for each sum. Few slots are kept in many copies, so that atomics don't queue up.
// Each pass of sums picks its own copy for an edge, so a copy may hold a sum and no count.
typedef struct {
  ep_map_view slots; // per edge
  const uint8_t *ops;
  uint64_t *totals;
  uint64_t slot_words, copies, copy_words;
  uint32_t first_sum, sum_count;
  ep_kind kinds[EP_SUMS_AT_ONCE];
  ep_stored_values columns[EP_SUMS_AT_ONCE];
} ep_sum_args;

EP_INLINE void ep_add_to_sum(ep_kind kind, uint64_t *sum, uint64_t low, uint64_t high) {
  if (ep_is_float(kind)) {
    ep_atomic_add_double(sum, ep_as_double(low));
    return;
  }
  high += ep_atomic_add(sum, low) + low < low;
  if (high) ep_add_up(sum + 1, high);
}

EP_INLINE void ep_step_add_to_slot(const ep_sum_args *a, uint64_t i) {
  if (a->ops[i] != EP_INSERT) return;
  const uint64_t copy = (i + a->first_sum) & (a->copies - 1);
  uint64_t *slot = a->totals + copy * a->copy_words + ep_map_get(a->slots, i) * a->slot_words, cell;
  if (a->first_sum == 0) ep_add_up(slot, 1);
  for (uint64_t k = 0; k < a->sum_count; k++) {
    if (!ep_stored_cell(&a->columns[k], i, &cell) || ep_is_nan(a->kinds[k], cell)) continue;
    ep_add_to_sum(a->kinds[k], slot + 1 + 2 * (a->first_sum + k), cell,
                  a->kinds[k] != EP_UINT64 && cell & EP_SIGN ? UINT64_MAX : 0);
  }
}

// One item a slot of each copy but the first, which takes them all.
EP_INLINE void ep_step_merge_copies(const ep_sum_args *a, uint64_t i) {
  const uint64_t *slot = a->totals + a->copy_words + i * a->slot_words;
  uint64_t *into = a->totals + i * a->slot_words % a->copy_words;
  if (a->first_sum == 0 && slot[0]) ep_add_up(into, slot[0]);
  for (uint64_t k = 0, word = 1 + 2 * (uint64_t)a->first_sum; k < a->sum_count; k++, word += 2)
    if (slot[word] | slot[word + 1]) ep_add_to_sum(a->kinds[k], into + word, slot[word], slot[word + 1]);
}

// Adds what another rank has added up. Without `highs` it is a count.
typedef struct {
  ep_map_view slots;
  const uint64_t *lows, *highs;
  ep_kind kind;
  uint64_t *totals, slot_words; // from the word that is meant
} ep_subtotal_args;

EP_INLINE void ep_step_add_subtotal(const ep_subtotal_args *a, uint64_t i) {
  uint64_t *total = a->totals + ep_map_get(a->slots, i) * a->slot_words;
  if (a->highs)
    ep_add_to_sum(a->kind, total, a->lows[i], a->highs[i]);
  else
    ep_add_up(total, a->lows[i]);
}

typedef enum { EP_KEEPS_NONE, EP_KEEPS_LEAST, EP_KEEPS_GREATEST } ep_kept_extreme;

// A watch counts a column's nulls and NaNs, which are rarer than its values, and may keep one of its extremes.
typedef struct {
  ep_kind kind;
  ep_kept_extreme keeps;
} ep_watch;

// A slot's extreme is an order key, inverted for the least; or a string's cell plus 1.
enum { EP_EXTREME_WORD, EP_ABSENT_WORD, EP_WATCH_WORDS };

typedef struct {
  ep_watch watch;
  ep_map_view slots;
  const uint8_t *ops;
  ep_stored_values column;
  ep_column strings;        // that last as long as the slots
  const uint32_t *codes;    // into those, unless they are the column's own
  const uint64_t *absences; // if a row stands for a group
  uint64_t *words, slot_words;
} ep_watch_args;

EP_INLINE void ep_step_watch_value(const ep_watch_args *a, uint64_t i) {
  if (a->ops[i] != EP_INSERT) return;
  uint64_t *words = a->words + ep_map_get(a->slots, i) * a->slot_words, cell;
  const bool is_absent = !ep_stored_cell(&a->column, i, &cell) || ep_is_nan(a->watch.kind, cell),
             wants_least = a->watch.keeps == EP_KEEPS_LEAST;
  const uint64_t absences = a->absences ? a->absences[i] : is_absent;
  if (absences) ep_add_up(words + EP_ABSENT_WORD, absences);
  if (is_absent || a->watch.keeps == EP_KEEPS_NONE) return;
  if (a->watch.kind != EP_STRING) {
    ep_atomic_max(words, ep_number_key(a->watch.kind, cell) ^ (wants_least ? UINT64_MAX : 0));
    return;
  }
  if (a->codes) cell = a->strings.cells[a->codes[i]];
  for (uint64_t best = EP_PEEK(words), seen;; best = seen) {
    const int order = best ? ep_compare_strings(cell, a->strings.bytes, best - 1, a->strings.bytes) : 0;
    if ((best && (wants_least ? order >= 0 : order <= 0)) || (seen = ep_atomic_cas(words, best, cell + 1)) == best)
      return;
  }
}

typedef struct {
  const uint64_t *totals; // from the word that is meant
  uint64_t slot_words;
  uint8_t *flags;
  const uint32_t *slots;
  uint64_t *out;
} ep_total_args;

EP_INLINE void ep_step_flag_used_slot(const ep_total_args *a, uint64_t slot) {
  a->flags[slot] = a->totals[slot * a->slot_words] != 0;
}
EP_INLINE void ep_step_take_total(const ep_total_args *a, uint64_t i) {
  a->out[i] = a->totals[a->slots[i] * a->slot_words];
}

typedef struct {
  const uint32_t *slots;
  const uint64_t *combinations; // of codes, by slot; NULL if a slot is its own
  uint64_t below, radix, codes;
  ep_kind kind;
  const uint64_t *by_code;
  ep_column out;
} ep_group_key_args;

// -0 equals 0.
EP_INLINE void ep_step_take_group_key(const ep_group_key_args *a, uint64_t i) {
  const uint64_t code = (a->combinations ? a->combinations[a->slots[i]] : a->slots[i]) / a->below % a->radix,
                 cell = code < a->codes ? a->by_code[code] : 0;
  a->out.nulls[i] = code >= a->codes;
  a->out.cells[i] = ep_is_float(a->kind) && cell == EP_SIGN ? 0 : cell;
}

typedef struct {
  ep_watch watch;
  const uint64_t *counts, *absences;
  ep_column out; // its cells are the slots' words to begin with
} ep_extreme_args;

EP_INLINE void ep_step_take_extreme(const ep_extreme_args *a, uint64_t i) {
  const uint64_t word = a->out.cells[i], key = a->watch.keeps == EP_KEEPS_LEAST ? ~word : word;
  a->out.nulls[i] = a->watch.keeps == EP_KEEPS_NONE || a->counts[i] == a->absences[i];
  a->out.cells[i] = a->out.nulls[i]              ? 0
                    : a->watch.kind == EP_STRING ? word - 1
                                                 : ep_cell_of_order_key(a->watch.kind, key);
}

EP_INLINE void ep_step_group_to_owner(const ep_row_owner_args *a, uint64_t i) {
  uint64_t hash = UINT64_MAX;
  for (uint32_t k = 0; k < a->rows.count; k++)
    hash = ep_hash_cell(a->rows.columns[k].cells[i], a->rows.columns[k].bytes, hash);
  a->owners[i] = ep_multiply_high(hash, a->owner_count);
}

typedef struct {
  const uint64_t *lows, *highs, *counts, *absences;
  bool is_float;
  double unit; // of a decimal's cells
  ep_column out;
} ep_mean_args;

EP_INLINE void ep_step_take_mean(const ep_mean_args *a, uint64_t i) {
  const uint64_t values = a->counts[i] - a->absences[i];
  const bool is_negative = a->highs[i] >> 63;
  const ep_u128 sum = (ep_u128)a->highs[i] << 64 | a->lows[i], size = is_negative ? 0 - sum : sum;
  const double rounded = (double)(uint64_t)(size >> 64) * 0x1p64 + (double)(uint64_t)size,
               total = a->is_float   ? ep_as_double(a->lows[i])
                       : is_negative ? -rounded
                                     : rounded;
  a->out.nulls[i] = values == 0;
  a->out.cells[i] = values ? ep_float_cell(total / ((double)values * a->unit)) : 0;
}

typedef struct {
  const uint64_t *lows, *highs; // the latter may be NULL
  uint64_t limit;               // of a value's size
  uint64_t *found;
} ep_wide_args;

EP_INLINE void ep_step_find_wide_value(const ep_wide_args *a, uint64_t i) {
  const uint64_t low = a->lows[i];
  if ((a->highs && a->highs[i] != 0 - (low >> 63)) || (low & EP_SIGN ? 0 - low : low) >= a->limit)
    ep_atomic_or(a->found, 1);
}

EP_GROUP_STEPS(EP_DECLARE_STEP)
