// One rank's edges as algorithms read them: the GPMA in place, or a packed CSR to measure it against.
//
// Work is dealt out by slot, never by row, so a hub costs no thread more than a short row does.
#pragma once

#include "kernels/gpma/layout.h"

typedef struct {
  uint64_t slots, first_row, row_count;

  // A GPMA.
  const uint64_t *keys;
  const uint8_t *leaf_counts;
  const uint32_t *records;
  const ep_row_span *rows;

  // A CSR, if there are no keys. Its slots are its records.
  const uint64_t *indptr;
  const uint32_t *indices;
  const uint32_t *leaf_rows; // the row of every EP_LEAF_SLOTS-th slot, and then the last row
} ep_adjacency;

// This rank's part of a row, gaps included.
EP_INLINE ep_row_span ep_row_slots(const ep_adjacency *g, uint64_t vertex) {
  const uint64_t row = vertex - g->first_row;
  const ep_row_span none = {0, 0};
  if (row >= g->row_count) return none;
  if (g->keys) return g->rows[row].begin < g->rows[row].end ? g->rows[row] : none;
  const ep_row_span packed = {g->indptr[row], g->indptr[row + 1]};
  return packed;
}

// Where the edges end in the leaf that holds the slot.
EP_INLINE uint64_t ep_leaf_end(const ep_adjacency *g, uint64_t slot) {
  return g->keys ? slot / EP_LEAF_SLOTS * EP_LEAF_SLOTS + g->leaf_counts[slot / EP_LEAF_SLOTS] : g->slots;
}

EP_INLINE uint32_t ep_slot_dst(const ep_adjacency *g, uint64_t slot) {
  return g->keys ? ep_edge_dst(g->keys[slot]) : g->indices[slot];
}
EP_INLINE uint64_t ep_slot_record(const ep_adjacency *g, uint64_t slot) {
  return g->keys ? g->records[slot] : slot;
}

EP_INLINE uint64_t ep_slot_key(const ep_adjacency *g, uint64_t slot) {
  if (g->keys) return g->keys[slot];
  const uint64_t low = g->leaf_rows[slot / EP_LEAF_SLOTS], high = g->leaf_rows[slot / EP_LEAF_SLOTS + 1];
  return ep_edge_key(g->first_row + low + ep_last_at_most(g->indptr + low, high + 1 - low, slot), g->indices[slot]);
}

// For a slot that holds an edge. `leaf_starts` has the edges before each leaf of a GPMA.
EP_INLINE uint64_t ep_edges_before(const ep_adjacency *g, const uint64_t *leaf_starts, uint64_t slot) {
  return g->keys ? leaf_starts[slot / EP_LEAF_SLOTS] + slot % EP_LEAF_SLOTS : slot;
}
