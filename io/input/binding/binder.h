// What the steps of binding an input share.
#pragma once

#include "io/input/binding/binding.h"

typedef struct {
  ep_device *device;
  const ep_dialect *dialect;
  const ep_input_options *options;
  ep_binding_moment moment;
  ep_schema *schema;
  ep_binding *binding;
} ep_binder;

static inline ep_names ep_bound_names(const ep_binding *b) {
  return (ep_names){b->names, b->field_count};
}
static inline bool ep_is_dropped_name(const char *name) {
  return strcmp(name, "-") == 0;
}

// The empty field outside a delimiter that ends or starts every line.
static inline bool ep_is_margin(const ep_dialect *d, uint32_t field) {
  return (d->ends_with_delimiter && field + 1 == d->field_count) || (d->is_framed && field == 0);
}

// For a message, in host scratch.
ep_status ep_list_bound_names(const ep_binder *binder, char **list);
bool ep_says_no_op(const ep_binder *binder);
bool ep_may_be_op(const ep_binder *binder, int field);
// Whether its first rows show deletes in this field, which may be -1, and no insert.
bool ep_starts_with_deletes(const ep_binder *binder, int field);
// Adds a field with the same text in every row.
ep_status ep_add_constant(const ep_binder *binder, const char *name, ep_text value);
