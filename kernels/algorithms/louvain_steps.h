// Steps that move vertices between communities. All weights are integers, so no order changes a choice.
#pragma once

#include "kernels/algorithms/tally_steps.h"

#define EP_LOUVAIN_STEPS(X)                                                                                            \
  X(weigh_strip, ep_community_args)                                                                                    \
  X(add_strength, ep_community_args)                                                                                   \
  X(call_vertex, ep_community_args)                                                                                    \
  X(choose_community, ep_community_args)                                                                               \
  X(list_move, ep_community_args)                                                                                      \
  X(make_move, ep_community_args)                                                                                      \
  X(weigh_inside, ep_community_args)                                                                                   \
  X(square_totals, ep_community_args)                                                                                  \
  X(flag_community, ep_contraction_args)                                                                               \
  X(renumber_community, ep_contraction_args) X(contract_strip, ep_contraction_args)

typedef struct {
  ep_strips all;        // of the rank's rows
  ep_label_tally tally; // of those whose turn it is
  uint64_t vertices;
  uint32_t *labels;
  uint64_t *strengths, *totals; // by vertex, and by community
  double resolution, whole;     // the second is the sum of all strengths
  uint64_t sweep, turn, turns;
  uint32_t *called;
  uint64_t *moves; // a vertex and its new community, as a key
  uint64_t *count, *terms;
} ep_community_args;

EP_INLINE void ep_step_weigh_strip(const ep_community_args *a, uint64_t number) {
  const ep_strip strip = ep_strip_at(&a->all, number);
  uint64_t sum = 0;
  for (uint64_t arc = strip.arcs.begin; arc < strip.arcs.end; arc++) sum += a->all.lists.weights[arc];
  ep_add_up(&a->strengths[strip.vertex], sum);
}

EP_INLINE void ep_step_add_strength(const ep_community_args *a, uint64_t vertex) {
  if (a->strengths[vertex]) ep_add_up(&a->totals[a->labels[vertex]], a->strengths[vertex]);
}

EP_INLINE bool ep_has_turn(const ep_community_args *a, uint64_t vertex) {
  return ep_multiply_high(ep_hash_word(vertex, a->sweep), a->turns) == a->turn;
}

EP_INLINE void ep_step_call_vertex(const ep_community_args *a, uint64_t row) {
  const uint64_t vertex = a->all.lists.first_row + row;
  if (ep_has_turn(a, vertex) && a->strengths[vertex]) a->called[ep_atomic_add(a->count, 1)] = (uint32_t)vertex;
}

// Two lone vertices with the same turn would swap places, so only the higher may join the lower.
EP_INLINE bool ep_would_swap(const ep_community_args *a, uint32_t vertex, uint32_t label) {
  return label > vertex && ep_has_turn(a, label) && a->labels[label] == label &&
         a->totals[label] == a->strengths[label];
}

// A merit is the leading bits of the gain.
EP_INLINE void ep_step_choose_community(const ep_community_args *a, uint64_t strip) {
  const ep_label_tally *t = &a->tally;
  const uint64_t place = ep_last_at_most(t->rows.before, t->rows.count, strip);
  const uint32_t vertex = t->rows.vertices[place], own = a->labels[vertex];
  const uint64_t strength = a->strengths[vertex], others = a->totals[own] - strength,
                 kept = t->sums[ep_find_label(t, place, own, false)];
  const double pull = a->resolution * (double)strength / a->whole;
  uint64_t best = 0;
  EP_UNROLL
  for (uint64_t k = 0; k < EP_TALLY_SLOTS; k++) {
    const uint64_t slot = strip * EP_TALLY_SLOTS + k;
    const uint32_t label = t->slots[slot];
    if (label == EP_NONE || label == own) continue;
    const double gain = (double)(int64_t)(t->sums[slot] - kept) - pull * (double)(int64_t)(a->totals[label] - others);
    if (gain > 0 && (others || !ep_would_swap(a, vertex, label)))
      best = ep_max(best, ep_choice(ep_as_bits(gain) >> 31, label));
  }
  if (best) ep_atomic_max(&t->choices[place], best);
}

EP_INLINE void ep_step_list_move(const ep_community_args *a, uint64_t place) {
  const uint64_t choice = a->tally.choices[place];
  if (choice) a->moves[ep_atomic_add(a->count, 1)] = ep_edge_key(a->called[place], ~ep_edge_dst(choice));
}

EP_INLINE void ep_step_make_move(const ep_community_args *a, uint64_t i) {
  const uint32_t vertex = ep_edge_src(a->moves[i]), label = ep_edge_dst(a->moves[i]);
  ep_add_up(&a->totals[a->labels[vertex]], 0 - a->strengths[vertex]);
  ep_add_up(&a->totals[label], a->strengths[vertex]);
  a->labels[vertex] = label;
}

// The inside weight is spread over so many words, or all items would queue at one.
enum { EP_INSIDE_WORDS = 1024 };

EP_INLINE void ep_step_weigh_inside(const ep_community_args *a, uint64_t number) {
  const ep_strip strip = ep_strip_at(&a->all, number);
  const uint32_t own = a->labels[strip.vertex];
  uint64_t sum = 0;
  for (uint64_t arc = strip.arcs.begin; arc < strip.arcs.end; arc++)
    if (a->labels[a->all.lists.ends[arc]] == own) sum += a->all.lists.weights[arc];
  if (sum) ep_add_up(&a->terms[number % EP_INSIDE_WORDS], sum);
}

// In units of 2^-62.
EP_INLINE void ep_step_square_totals(const ep_community_args *a, uint64_t lane) {
  uint64_t sum = 0;
  for (uint64_t c = ep_lane_begin(lane); c < ep_lane_end(lane, a->vertices); c += EP_LANES) {
    const double share = (double)a->totals[c] / a->whole;
    sum += (uint64_t)(share * share * 0x1p62);
  }
  if (sum) ep_add_up(a->count, sum);
}

// The communities become the vertices of the next level.
typedef struct {
  ep_strips all;
  uint32_t *labels;
  uint8_t *flags;
  const uint64_t *numbers; // by label
  uint64_t *keys;
} ep_contraction_args;

EP_INLINE void ep_step_flag_community(const ep_contraction_args *a, uint64_t vertex) {
  EP_POKE(&a->flags[a->labels[vertex]], 1);
}
EP_INLINE void ep_step_renumber_community(const ep_contraction_args *a, uint64_t vertex) {
  a->labels[vertex] = (uint32_t)a->numbers[a->labels[vertex]];
}
EP_INLINE void ep_step_contract_strip(const ep_contraction_args *a, uint64_t number) {
  const ep_strip strip = ep_strip_at(&a->all, number);
  for (uint64_t arc = strip.arcs.begin; arc < strip.arcs.end; arc++)
    a->keys[arc] = ep_edge_key(a->labels[strip.vertex], a->labels[a->all.lists.ends[arc]]);
}

EP_LOUVAIN_STEPS(EP_DECLARE_STEP)
