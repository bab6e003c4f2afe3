// Building JSON with Jansson. A container that fails to take a value becomes NULL, so one check at the end sees it.
#pragma once

#include <jansson.h>

#include "io/snapshot/manifest.h"

// A value that a JSON number can't hold, or that would lose its meaning as one, is given as its text.
json_t *ep_json_of_cell(ep_type type, uint64_t cell);
json_t *ep_json_of_hash(uint64_t hash);
json_t *ep_json_of_path(ep_device *device, const char *path);
json_t *ep_json_of_watermark(const ep_manifest *manifest);

static inline void ep_json_drop_unless(json_t **container, int result) {
  if (result == 0) return;
  json_decref(*container);
  *container = NULL;
}

static inline void ep_json_set(json_t **object, const char *key, json_t *value) {
  ep_json_drop_unless(object, json_object_set_new(*object, key, value));
}
static inline void ep_json_append(json_t **array, json_t *value) {
  ep_json_drop_unless(array, json_array_append_new(*array, value));
}

// Takes the value over. Reals get `digits` significant digits.
static inline ep_status ep_json_print(json_t *value, FILE *out, int digits, ep_error *error) {
  const int result = value ? json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION((size_t)digits)) : -1;
  json_decref(value);
  return result == 0 && putc('\n', out) != EOF
             ? EP_OK
             : EP_FAIL(error, "cannot write JSON: out of memory, or of space for the output");
}
