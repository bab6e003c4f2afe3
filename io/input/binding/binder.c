#include "io/input/binding/binder.h"

ep_status ep_list_bound_names(const ep_binder *b, char **list) {
  ep_memstream stream;
  EP_TRY(ep_memstream_open(&stream, b->device->error));
  for (uint32_t k = 0; k < b->binding->field_count; k++)
    fprintf(stream.out, "%s%s", k ? ", " : "", ep_excerpt_of(ep_text_of(b->binding->names[k])).text);
  return ep_memstream_finish(&stream, b->device, list, NULL);
}

bool ep_says_no_op(const ep_binder *b) {
  const char *given = b->options->roles[EP_OP];
  return given && strcmp(given, "none") == 0 && ep_find_name(ep_bound_names(b->binding), given) < 0;
}

// --op none holds in later runs for the columns that its own run had.
bool ep_may_be_op(const ep_binder *b, int field) {
  const char *name = b->binding->names[field];
  return !ep_says_no_op(b) &&
         !(b->schema->declines_op && (ep_find_name(b->schema->layout, name) >= 0 || ep_find_column(b->schema, name)));
}

bool ep_starts_with_deletes(const ep_binder *b, int op) {
  return op >= 0 && (op >= (int)b->dialect->field_count
                         ? ep_parse_op(ep_constant_of(b->binding, (uint32_t)op)) == EP_DELETE
                         : (b->dialect->looks[op] & (EP_LOOKS_DELETE | EP_LOOKS_INSERT)) == EP_LOOKS_DELETE);
}

ep_status ep_add_constant(const ep_binder *b, const char *name, ep_text value) {
  ep_binding *binding = b->binding;
  ep_text *all = &binding->constants;
  if (all->length + value.length > EP_MOST_CONSTANT_BYTES)
    return EP_FAIL(b->device->error, "%s: the values of its folders are longer than %d bytes, which is the limit",
                   b->dialect->name, EP_MOST_CONSTANT_BYTES);
  binding->names[binding->field_count] = name;
  binding->looks[binding->field_count] = (ep_field_looks){0};
  binding->fields[binding->field_count++] = (ep_field_plan){.constant = ep_string_cell(all->length, value.length)};
  if (value.length) memcpy((uint8_t *)all->at + all->length, value.at, value.length);
  all->length += value.length;
  return EP_OK;
}
