// Steps that give vertices their attributes, and erase them.
#pragma once

#include "kernels/runtime/step.h"
#include "kernels/values/cell.h"

#define EP_VERTEX_STEPS(X)                                                                                             \
  X(take_row_id, ep_row_id_args)                                                                                       \
  X(flag_given_value, ep_given_args)                                                                                   \
  X(place_vertex, ep_vertex_place_args)                                                                                \
  X(number_record, ep_vertex_place_args)                                                                               \
  X(flag_last_of_run, ep_vertex_place_args)                                                                            \
  X(flag_birth, ep_life_args)                                                                                          \
  X(find_life, ep_life_args)                                                                                           \
  X(settle_life, ep_life_args) X(flag_number_from, ep_number_range_args) X(flag_lost_edge, ep_lost_edge_args)

// A row of a vertex table has its id in the place of src.
typedef struct {
  const uint64_t *ends;
  uint64_t *ids;
} ep_row_id_args;

EP_INLINE void ep_step_take_row_id(const ep_row_id_args *a, uint64_t row) {
  a->ids[row] = a->ends[2 * row];
}

typedef struct {
  const uint32_t *numbers;
  const uint8_t *nulls;
  uint8_t absent; // the least null flag that leaves a value as it is
  uint8_t *flags;
} ep_given_args;

EP_INLINE void ep_step_flag_given_value(const ep_given_args *a, uint64_t i) {
  a->flags[i] = a->numbers[i] != EP_NONE && a->nulls[i] < a->absent;
}

// The ranks take the vertices in turn, so that their shares stay even as the graph grows.
typedef struct {
  const uint32_t *numbers;
  uint64_t rank, ranks;
  uint64_t *owners, *records, count;
  uint8_t *flags;
} ep_vertex_place_args;

EP_INLINE void ep_step_place_vertex(const ep_vertex_place_args *a, uint64_t i) {
  a->owners[i] = a->numbers[i] % a->ranks;
  a->records[i] = a->numbers[i] / a->ranks;
}
EP_INLINE void ep_step_number_record(const ep_vertex_place_args *a, uint64_t record) {
  a->records[record] = record * a->ranks + a->rank;
}
EP_INLINE void ep_step_flag_last_of_run(const ep_vertex_place_args *a, uint64_t i) {
  a->flags[i] = i + 1 == a->count || a->records[i] != a->records[i + 1];
}

// An id lives from an insert up to the next delete, and each life is a vertex. The rows are sorted by their ids' codes.
typedef struct {
  const uint64_t *codes; // EP_NONE for an id that no row has ever inserted
  const uint8_t *ops;
  uint64_t count, known; // codes below that have a vertex already
  uint8_t *is_birth, *is_death;
  const uint64_t *births_before; // each row, and then in all
  const uint32_t *births;        // their rows
  const uint64_t *new_numbers;   // for a row that is a birth
  uint32_t *lives;               // each row's vertex, or EP_NONE
  uint32_t *numbers;             // by code, like the next two
  uint8_t *used, *unused;
} ep_life_args;

EP_INLINE bool ep_lives_before(const ep_life_args *a, uint64_t i) {
  return i && a->codes[i - 1] == a->codes[i] ? a->ops[i - 1] == EP_INSERT : a->codes[i] < a->known;
}

EP_INLINE void ep_step_flag_birth(const ep_life_args *a, uint64_t i) {
  a->is_birth[i] = a->ops[i] == EP_INSERT && !ep_lives_before(a, i);
  a->is_death[i] = a->ops[i] == EP_DELETE && ep_lives_before(a, i);
}

EP_INLINE void ep_step_find_life(const ep_life_args *a, uint64_t i) {
  const uint64_t births = a->births_before[i + 1], birth = births ? a->births[births - 1] : 0;
  a->lives[i] = a->ops[i] == EP_DELETE && !a->is_death[i]  ? EP_NONE
                : births && a->codes[birth] == a->codes[i] ? (uint32_t)a->new_numbers[birth]
                                                           : a->numbers[a->codes[i]];
}

EP_INLINE void ep_step_settle_life(const ep_life_args *a, uint64_t i) {
  const uint64_t code = a->codes[i];
  if (code == EP_NONE || (i + 1 < a->count && a->codes[i + 1] == code)) return;
  a->numbers[code] = a->lives[i];
  a->used[code] = a->ops[i] == EP_INSERT;
  a->unused[code] = a->ops[i] != EP_INSERT;
}

typedef struct {
  const uint32_t *numbers;
  uint64_t first;
  uint8_t *flags;
} ep_number_range_args;

EP_INLINE void ep_step_flag_number_from(const ep_number_range_args *a, uint64_t i) {
  a->flags[i] = a->numbers[i] >= a->first;
}

// For the edges of a store, which get flags; or for those of a directory, which lose their serials.
typedef struct {
  const uint64_t *keys;
  const uint8_t *present; // by vertex
  uint8_t *flags;
  uint64_t *serials;
} ep_lost_edge_args;

EP_INLINE void ep_step_flag_lost_edge(const ep_lost_edge_args *a, uint64_t i) {
  if (a->serials && a->serials[i] == UINT64_MAX) return;
  const bool is_lost = !a->present[ep_edge_src(a->keys[i])] || !a->present[ep_edge_dst(a->keys[i])];
  if (a->flags) a->flags[i] = is_lost;
  if (a->serials && is_lost) a->serials[i] = UINT64_MAX;
}

EP_VERTEX_STEPS(EP_DECLARE_STEP)
