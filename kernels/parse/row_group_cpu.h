// Rows whose fields have been found, taken a field at a time. That keeps each field's choices out of the inner loops.
#pragma once

#include "kernels/parse/parse_steps.h"

enum { EP_GROUP_ROWS = 64, EP_GROUP_FIELDS = 64 };

// It has no escapes or line ends, and eight bytes can be read past it.
typedef struct {
  uint32_t start, length : 31, is_text : 1;
} ep_found_field;

typedef struct {
  uint32_t size;
  uint32_t rows[EP_GROUP_ROWS];
  ep_found_field fields[EP_GROUP_ROWS][EP_GROUP_FIELDS];
  ep_row_notes notes[EP_GROUP_ROWS];
} ep_row_group;

static inline bool ep_fits_row_group(const ep_parse_args *a) {
  return a->field_count <= EP_GROUP_FIELDS && !a->slots;
}

// Hashes a field of each row, and takes it as ep_take_field does.
void ep_take_field_of_group(const ep_parse_args *a, ep_row_group *group, uint32_t index);
