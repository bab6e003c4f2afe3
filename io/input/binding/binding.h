// Which field of an input is which: its roles, and the schema's columns.
#pragma once

#include "io/input/dialect.h"
#include "kernels/parse/survey.h"

// On the host, in scratch. The input's own fields come first, then those of its partitions, then the columns that it
// lacks.
typedef struct {
  const char **names; // per field
  ep_field_plan *fields;
  ep_field_looks *looks; // per field, over the input so far
  ep_notation notation;
  uint32_t own_count, present_count, field_count; // up to the end of each
  ep_text constants;
  bool has_guessed_ends;
  bool is_list;              // of vertices
  int roles[EP_NAMED_ROLES]; // fields, or -1
} ep_binding;

typedef struct {
  bool is_continuing; // no input has been checked against the snapshot's roles yet
  bool is_repeated;   // it has been bound before, and later inputs may have added columns since
} ep_binding_moment;

#define EP_LACKING_CAUSE "lacks the graph's column '%s'"
#define EP_LACKING_CURE                                                                                                \
  "if it is there under another name, pass --rename or --columns; else pass --union-columns to leave it null"

static inline bool ep_has_own_ends(const ep_binding *b) {
  return b->roles[EP_SRC] < (int)b->own_count && b->roles[EP_DST] < (int)b->own_count;
}

// For a field that isn't the input's own.
static inline ep_text ep_constant_of(const ep_binding *binding, uint32_t field) {
  return ep_cell_text(binding->fields[field].constant, binding->constants.at);
}

// Whether --keep or --columns has left the field out.
static inline bool ep_is_left_out(const ep_field_plan *field) {
  return field->role == EP_ROLE_DROPPED && !field->must_be_null;
}

// The plan for parsing under the schema's present types.
ep_row_plan ep_plan_rows(const ep_dialect *dialect, const ep_schema *schema, ep_binding *binding);
