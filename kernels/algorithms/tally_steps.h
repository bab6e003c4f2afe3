// Steps that add up each row's arcs by the label of their ends. A row has a hash table, made of a few slots for each of
// its strips.
#pragma once

#include "kernels/algorithms/neighbour_steps.h"

#define EP_TALLY_STEPS(X)                                                                                              \
  X(tally_strip, ep_label_tally) X(vote_for_label, ep_label_tally) X(adopt_label, ep_adoption_args)

enum { EP_TALLY_SLOTS = EP_STRIP_ARCS * 3 / 2 };

typedef struct {
  ep_strips rows;
  uint64_t strips;
  const uint32_t *labels; // by vertex
  ep_weighing weighing;   // by weights, loops are left out
  uint32_t *slots;        // their labels, or EP_NONE
  uint64_t *sums;
  uint64_t *choices; // by place: the greatest ep_choice, or 0
} ep_label_tally;

// Of equal merits, the lowest label wins.
EP_INLINE uint64_t ep_choice(uint64_t merit, uint32_t label) {
  return ep_edge_key(merit, ~label);
}

// The slot that has the label, or else an empty one. That is taken if it `claims`.
EP_INLINE uint64_t ep_find_label(const ep_label_tally *t, uint64_t place, uint32_t label, bool claims) {
  const uint64_t first = t->rows.before[place] * EP_TALLY_SLOTS, end = t->rows.before[place + 1] * EP_TALLY_SLOTS;
  for (uint64_t slot = first + ep_multiply_high(ep_hash_word(label, first), end - first);;
       slot = slot + 1 < end ? slot + 1 : first) {
    uint32_t seen = EP_PEEK(&t->slots[slot]);
    if (seen == EP_NONE && claims) seen = ep_atomic_cas32(&t->slots[slot], EP_NONE, label);
    if (seen == EP_NONE || seen == label) return slot;
  }
}

EP_INLINE void ep_step_tally_strip(const ep_label_tally *t, uint64_t number) {
  const ep_lists *lists = &t->rows.lists;
  const ep_strip strip = ep_strip_at(&t->rows, number);
  uint32_t labels[EP_STRIP_ARCS];
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_ARCS; k++) {
    const uint32_t end = strip.arcs.begin + k < strip.arcs.end ? lists->ends[strip.arcs.begin + k] : EP_NONE;
    labels[k] = end == EP_NONE || (end == strip.vertex && t->weighing == EP_BY_WEIGHTS) ? EP_NONE : t->labels[end];
  }
  EP_UNROLL
  for (uint64_t k = 0; k < EP_STRIP_ARCS; k++) {
    if (labels[k] == EP_NONE) continue;
    const uint64_t weight = lists->weights[strip.arcs.begin + k];
    ep_add_up(&t->sums[ep_find_label(t, strip.place, labels[k], true)],
              t->weighing == EP_BY_WEIGHTS ? weight : ep_count_directions(weight));
  }
}

// Only one label can have more votes than a merit holds.
EP_INLINE void ep_step_vote_for_label(const ep_label_tally *t, uint64_t strip) {
  uint64_t best = 0;
  for (uint64_t slot = strip * EP_TALLY_SLOTS; slot < (strip + 1) * EP_TALLY_SLOTS; slot++)
    if (t->slots[slot] != EP_NONE) best = ep_max(best, ep_choice(ep_min(t->sums[slot], EP_NONE), t->slots[slot]));
  ep_atomic_max(&t->choices[ep_last_at_most(t->rows.before, t->rows.count, strip)], best);
}

typedef struct {
  const uint64_t *choices;
  uint32_t *labels; // from the rank's first row
  uint64_t *has_changed;
} ep_adoption_args;

EP_INLINE void ep_step_adopt_label(const ep_adoption_args *a, uint64_t row) {
  if (!a->choices[row] || a->labels[row] == ~ep_edge_dst(a->choices[row])) return;
  a->labels[row] = ~ep_edge_dst(a->choices[row]);
  ep_atomic_max(a->has_changed, 1);
}

EP_TALLY_STEPS(EP_DECLARE_STEP)
