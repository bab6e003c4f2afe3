// Which field of an input is which: its roles, and the schema's columns.
#pragma once

#include "io/input/dialect.h"
#include "kernels/parse/survey.h"

// On the host, in scratch.
typedef struct {
  const char **names; // per field
  ep_field_plan *fields;
  ep_field_looks *looks; // per field, over the input so far
  ep_notation notation;
  uint32_t field_count;
  bool has_guessed_ends, is_list;
  int roles[EP_NAMED_ROLES]; // fields, or -1
} ep_binding;

// Whether --keep or --columns has left the field out.
static inline bool ep_is_left_out(const ep_field_plan *field) {
  return field->role == EP_ROLE_DROPPED && !field->must_be_null;
}

// The plan for parsing under the schema's present types.
ep_row_plan ep_plan_rows(const ep_dialect *dialect, const ep_schema *schema, ep_binding *binding);
