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

typedef struct {
  ep_names names;
  const char **paths;                      // absolute; for an input of format 1, its name
  uint64_t *sizes, *fingerprints, *events; // the fingerprint is that of its bytes
  uint64_t *identities; // of its file as it stood, whichever columns were read or came from folders; or 0
  ep_row_marks *marks;
  ep_applied_period *periods;
} ep_applied_inputs;

// A copy in lasting memory, with room for `more`.
ep_status ep_copy_applied(ep_device *device, const ep_applied_inputs *from, uint64_t more, ep_applied_inputs *to);
ep_row_marks ep_mark_rows(const ep_survey *survey);
static inline bool ep_is_known_by_bytes_alone(const ep_applied_inputs *inputs, uint64_t k) {
  return inputs->events[k] && !inputs->marks[k].rows;
}

typedef enum { EP_UNLIKE, EP_SAME_ROWS, EP_HAS_GROWN, EP_STARTS_ALIKE, EP_ENDS_ALIKE } ep_likeness;
// How a whole input stands to an applied one. Days without events are all alike, and harmless.
ep_likeness ep_compare_input(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey, ep_row_marks marks,
                             uint64_t byte_fingerprint);

// Whether --since or --until has kept the times of the two apart, so that they share no event.
bool ep_are_other_times(const ep_applied_inputs *inputs, uint64_t k, const ep_survey *survey);

// Points `name` at an applied input that writing to `output` would replace, or else leaves it as it is.
ep_status ep_find_replaced_input(ep_device *device, const ep_applied_inputs *inputs, const char *output,
                                 const char **name);

void ep_visit_applied(ep_fields *f, uint64_t version, ep_applied_inputs *inputs);
