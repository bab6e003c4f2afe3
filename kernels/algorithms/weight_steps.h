// Steps that turn the edges' weights into integers, whose sums don't depend on their order.
#pragma once

#include "kernels/gpma/adjacency.h"
#include "kernels/runtime/step.h"

#define EP_WEIGHT_STEPS(X)                                                                                             \
  X(offer_weight, ep_weight_args)                                                                                      \
  X(round_weight, ep_weight_args) X(weight_to_fraction, ep_weight_args) X(gauge_weights, ep_gauge_args)

// The maxima and sums are by src if there are degrees, and else one word each.
typedef struct {
  ep_adjacency edges;
  uint64_t *weights; // by slot: doubles, until they are rounded
  const uint64_t *degrees;
  uint64_t *maxima, *sums;
  double scale; // what the maximum becomes, without degrees
  bool only_sums;
} ep_weight_args;

EP_INLINE uint32_t ep_weight_group(const ep_weight_args *a, uint64_t slot) {
  return a->degrees ? ep_edge_src(ep_slot_key(&a->edges, slot)) : 0;
}

EP_INLINE void ep_step_offer_weight(const ep_weight_args *a, uint64_t slot) {
  if (slot < ep_leaf_end(&a->edges, slot))
    ep_atomic_max(&a->maxima[ep_weight_group(a, slot)], a->weights[slot] & ~EP_SIGN);
}

// An item is a leaf, which adds each stretch of one src at once.
EP_INLINE void ep_step_round_weight(const ep_weight_args *a, uint64_t leaf) {
  const uint64_t end = ep_min((leaf + 1) * EP_LEAF_SLOTS, ep_leaf_end(&a->edges, leaf * EP_LEAF_SLOTS));
  for (uint64_t slot = leaf * EP_LEAF_SLOTS, sum = 0; slot < end; slot++) {
    const uint32_t group = ep_weight_group(a, slot);
    const double scale = a->degrees ? (double)(EP_SIGN >> ep_bit_width(a->degrees[group])) : a->scale;
    const uint64_t most = a->maxima[group],
                   rounded = most ? (uint64_t)(ep_as_double(a->weights[slot]) / ep_as_double(most) * scale) : 0;
    if (!a->only_sums) a->weights[slot] = rounded;
    sum += rounded;
    if (slot + 1 < end && ep_weight_group(a, slot + 1) == group) continue;
    ep_add_up(&a->sums[group], sum);
    sum = 0;
  }
}

EP_INLINE void ep_step_weight_to_fraction(const ep_weight_args *a, uint64_t slot) {
  if (slot < ep_leaf_end(&a->edges, slot) && a->weights[slot])
    a->weights[slot] = (uint64_t)((double)a->weights[slot] / (double)a->sums[ep_weight_group(a, slot)] * 0x1p63);
}

enum { EP_GAUGED_EDGES, EP_POSITIVE_WEIGHTS, EP_SUM_OF_LOGARITHMS, EP_GAUGES };
enum { EP_LOGARITHM_SHIFT = 48 }; // what is left of a double's bits is about its logarithm

typedef struct {
  ep_adjacency edges;
  const double *weights;
  uint64_t *totals;
} ep_gauge_args;

EP_INLINE void ep_step_gauge_weights(const ep_gauge_args *a, uint64_t lane) {
  uint64_t totals[EP_GAUGES] = {0};
  for (uint64_t slot = ep_lane_begin(lane); slot < ep_lane_end(lane, a->edges.slots); slot += EP_LANES) {
    if (slot >= ep_leaf_end(&a->edges, slot)) continue;
    totals[EP_GAUGED_EDGES]++;
    totals[EP_POSITIVE_WEIGHTS] += a->weights[slot] > 0;
    totals[EP_SUM_OF_LOGARITHMS] += (ep_as_bits(a->weights[slot]) & ~EP_SIGN) >> EP_LOGARITHM_SHIFT;
  }
  for (int k = 0; k < EP_GAUGES; k++) ep_add_up(&a->totals[k], totals[k]);
}

EP_WEIGHT_STEPS(EP_DECLARE_STEP)
