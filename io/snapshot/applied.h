// The inputs that a snapshot has taken in, and how each is known again.
#pragma once

#include "io/hdf5/small_values.h"
#include "kernels/parse/survey.h"

// Fingerprints of all rows, and of the first and the last EP_END_ROWS. All zero for an input of format 1.
typedef struct {
  uint64_t rows, whole, first, last;
} ep_row_marks;

// Of an input's events that were applied: their oldest and newest times, as order keys, or zeros; and how many others
// --since and --until left out.
typedef struct {
  uint64_t oldest, newest, left_out;
} ep_applied_period;

// How far an input has been applied. Zeros for one of format 1.
typedef struct {
  uint64_t text_bytes, start; // of its unpacked text, and a hash of up to EP_START_BYTES of those; 0 unless it is text
  uint64_t period;            // a hash of --since and --until
  uint64_t has_grown;         // and a later entry goes on from it
  uint64_t birth;             // a hash of its inode and the time when that was made, or 0
  uint64_t outline[2];        // see ep_outline_rows
} ep_applied_reach;

enum { EP_START_BYTES = 4096 };

static inline uint64_t ep_hash_start(const void *text, uint64_t bytes) {
  return ep_hash_bytes((const uint8_t *)text, ep_min(bytes, EP_START_BYTES), 0) | 1;
}

typedef struct {
  ep_names names;                          // as they were first applied
  const char **paths;                      // absolute, where they were last seen; for an input of format 1, its name
  uint64_t *sizes, *fingerprints, *events; // the fingerprint is that of its bytes
  uint64_t *identities; // of its file as it stood, whichever columns were read or came from folders; or 0
  ep_row_marks *marks;
  ep_applied_period *periods;
  ep_applied_reach *reaches;

  // Only in a copy, so that a folder of many files isn't searched for each.
  uint64_t *known, known_mask; // a set of the hashes above
  bool has_format_1;           // some are known by their bytes alone
} ep_applied_inputs;

// A copy in lasting memory, with room for `more`.
ep_status ep_copy_applied(ep_device *device, const ep_applied_inputs *from, uint64_t more, ep_applied_inputs *to);
// For an entry that has been added to a copy.
void ep_index_applied(ep_applied_inputs *inputs, uint64_t k);
// Whether a copy has an input that shares rows with entry k of another snapshot's.
bool ep_has_applied(const ep_applied_inputs *inputs, const ep_applied_inputs *other, uint64_t k);
// Adds the inputs of the snapshot `owner` to a copy, and leaves room for `more`. They are known by their rows alone.
ep_status ep_adopt_applied(ep_device *device, const ep_applied_inputs *other, const char *owner, uint64_t more,
                           ep_applied_inputs *inputs);
ep_row_marks ep_mark_rows(const ep_survey *survey);
static inline bool ep_is_known_by_bytes_alone(const ep_applied_inputs *inputs, uint64_t k) {
  return inputs->events[k] && !inputs->marks[k].rows;
}

static inline bool ep_had_rows(const ep_applied_inputs *inputs, uint64_t k) {
  return inputs->events[k] || inputs->marks[k].rows;
}

typedef enum { EP_UNLIKE, EP_SAME_ROWS, EP_HAS_GROWN, EP_STARTS_ALIKE, EP_ENDS_ALIKE, EP_LOOKS_CORRECTED } ep_likeness;
// How a whole input stands to an applied one. Days without events are all alike, and harmless.
ep_likeness ep_compare_input(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey, ep_row_marks marks,
                             uint64_t byte_fingerprint);

// Hashes of the first and of the last row, each with the number of rows and the start of the file's name. A short file
// keeps one of them when a row is corrected. Zeros for a single row.
void ep_outline_rows(const ep_survey *survey, const char *name, uint64_t *outline);
bool ep_share_outline(const ep_applied_inputs *inputs, uint64_t k, const uint64_t *outline);

// False if a whole input is unlike all those of a copy, and is none's file.
bool ep_may_be_applied(const ep_applied_inputs *inputs, const ep_survey *survey, ep_row_marks marks, uint64_t identity,
                       const uint64_t *outline);

// Whether --since or --until has kept the times of the two apart, so that they share no event.
bool ep_are_other_times(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey);

// Points `name` at an applied input that writing to `output` would replace, or else leaves it as it is.
ep_status ep_find_replaced_input(ep_device *device, const ep_applied_inputs *inputs, const char *output,
                                 const char **name);

void ep_visit_applied(ep_fields *f, const char *group, uint64_t version, ep_applied_inputs *inputs);
