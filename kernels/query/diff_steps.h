// Steps that hold two graphs' edges against each other. An edge is a key that names it in both, and a hash of the rest.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_DIFF_STEPS(X)                                                                                               \
  X(join_ends, ep_edge_print_args)                                                                                     \
  X(hash_value, ep_edge_print_args)                                                                                    \
  X(deal_edge, ep_deal_args)                                                                                           \
  X(judge_edge, ep_match_args)                                                                                         \
  X(doubt_pair, ep_match_args)                                                                                         \
  X(log_parallel_edge, ep_match_args)                                                                                  \
  X(count_parallel_edge, ep_match_args)                                                                                \
  X(tally_verdicts, ep_verdict_args) X(flag_logged, ep_verdict_args) X(name_op, ep_verdict_args)

// The bits of a verdict. An edge is alone if the other graph lacks it.
enum { EP_IS_ALONE = 1, EP_HAS_CHANGED = 2, EP_IS_LOGGED = 4 };

// In the place of an edge of the later graph.
#define EP_LATER_SIDE EP_SIGN

typedef struct {
  const uint64_t *ends; // all srcs, and then all dsts
  uint64_t count;
  bool is_undirected;
  ep_column values;
  uint64_t *out;
} ep_edge_print_args;

EP_INLINE void ep_step_join_ends(const ep_edge_print_args *a, uint64_t i) {
  const uint64_t src = a->ends[i], dst = a->ends[a->count + i];
  a->out[i] = a->is_undirected && dst < src ? ep_edge_key(dst, src) : ep_edge_key(src, dst);
}

EP_INLINE void ep_step_hash_value(const ep_edge_print_args *a, uint64_t i) {
  a->out[i] = a->values.nulls[i] ? ep_hash_word(a->out[i], UINT64_MAX)
                                 : ep_hash_cell(a->values.cells[i], a->values.bytes, a->out[i]);
}

// Each pass takes a share of the keys, and deals it out to the ranks.
typedef struct {
  const uint64_t *keys;
  uint64_t pass, passes, ranks;
  uint8_t *flags;
  uint64_t *owners;
} ep_deal_args;

EP_INLINE void ep_step_deal_edge(const ep_deal_args *a, uint64_t i) {
  const uint64_t hash = ep_hash_word(a->keys[i], 0);
  if (a->flags) a->flags[i] = ep_multiply_high(hash, a->passes) == a->pass;
  if (a->owners) a->owners[i] = ep_multiply_high(hash * a->passes, a->ranks);
}

// Both graphs' edges, by key.
typedef struct {
  const uint64_t *keys, *hashes;
  const uint64_t *places; // only of parallel edges
  uint64_t count;
  uint8_t *is_rewritten; // at a pair's first edge
  uint8_t *verdicts;
} ep_match_args;

EP_INLINE void ep_step_judge_edge(const ep_match_args *a, uint64_t i) {
  const uint64_t mate = i && a->keys[i - 1] == a->keys[i] ? i - 1 : i + 1;
  a->verdicts[i] = mate == a->count || a->keys[mate] != a->keys[i] ? EP_IS_ALONE | EP_IS_LOGGED
                   : a->hashes[mate] != a->hashes[i]               ? EP_HAS_CHANGED | EP_IS_LOGGED
                                                                   : 0;
}

// A stretch in which the earlier graph's edges come first.
typedef struct {
  uint64_t begin, middle, end;
} ep_sides;

EP_INLINE void ep_narrow_to_equals(const uint64_t *sorted, uint64_t i, ep_sides *s) {
  s->begin = ep_lower_bound(sorted, s->begin, i, sorted[i]);
  if (sorted[i] != UINT64_MAX) s->end = ep_gallop(sorted, i, s->end, sorted[i] + 1);
}

EP_INLINE ep_sides ep_sides_around(const ep_match_args *a, uint64_t i, bool by_hash) {
  ep_sides s = {0, 0, a->count};
  ep_narrow_to_equals(a->keys, i, &s);
  if (by_hash) ep_narrow_to_equals(a->hashes, i, &s);
  s.middle = ep_lower_bound(a->places, s.begin, s.end, EP_LATER_SIDE);
  return s;
}

// A log can only add to a pair's edges, or delete them all. These two take them in the order of their places.
EP_INLINE void ep_step_doubt_pair(const ep_match_args *a, uint64_t i) {
  const ep_sides s = ep_sides_around(a, i, false);
  const uint64_t mate = s.middle + (i - s.begin);
  if (i < s.middle && (mate >= s.end || a->hashes[mate] != a->hashes[i])) EP_POKE(&a->is_rewritten[s.begin], 1);
}

EP_INLINE void ep_step_log_parallel_edge(const ep_match_args *a, uint64_t i) {
  const ep_sides s = ep_sides_around(a, i, false);
  const bool is_logged = a->is_rewritten[s.begin] ? i == s.begin || i >= s.middle : i >= 2 * s.middle - s.begin;
  a->verdicts[i] = is_logged ? EP_IS_LOGGED : 0;
}

// This takes a pair's edges in the order of their hashes, and pairs off those that are alike.
EP_INLINE void ep_step_count_parallel_edge(const ep_match_args *a, uint64_t i) {
  const ep_sides s = ep_sides_around(a, i, true);
  if (i < s.middle ? i - s.begin >= s.end - s.middle : i - s.middle >= s.middle - s.begin)
    a->verdicts[i] |= EP_IS_ALONE;
}

#define EP_OP_WORDS "insertupdatedelete"
enum { EP_OP_WORD_BYTES = 6 };

typedef struct {
  const uint8_t *verdicts;
  uint64_t count;
  bool is_later;
  uint64_t *tallies; // of the edges that are alone, and of those that have changed
  uint8_t *flags;
  uint64_t *ops; // strings in EP_OP_WORDS
} ep_verdict_args;

EP_INLINE void ep_step_tally_verdicts(const ep_verdict_args *a, uint64_t lane) {
  uint64_t alone = 0, changed = 0;
  for (uint64_t i = ep_lane_begin(lane); i < ep_lane_end(lane, a->count); i += EP_LANES) {
    alone += (a->verdicts[i] & EP_IS_ALONE) != 0;
    changed += (a->verdicts[i] & EP_HAS_CHANGED) != 0;
  }
  if (alone) ep_add_up(&a->tallies[0], alone);
  if (changed) ep_add_up(&a->tallies[1], changed);
}

EP_INLINE void ep_step_flag_logged(const ep_verdict_args *a, uint64_t i) {
  a->flags[i] = a->verdicts[i] & EP_IS_LOGGED && (a->is_later || !(a->verdicts[i] & EP_HAS_CHANGED));
}

EP_INLINE void ep_step_name_op(const ep_verdict_args *a, uint64_t i) {
  const uint64_t word = !a->is_later ? 2 : (a->verdicts[i] & EP_HAS_CHANGED) != 0;
  a->ops[i] = ep_string_cell(word * EP_OP_WORD_BYTES, EP_OP_WORD_BYTES);
}

EP_DIFF_STEPS(EP_DECLARE_STEP)
