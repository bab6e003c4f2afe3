#include "src/job/json.h"

#include <inttypes.h>

#include "io/schema/format.h"

json_t *ep_json_of_cell(ep_type type, uint64_t cell) {
  if (type.kind == EP_BOOL) return json_boolean(cell);
  if (type.kind <= EP_INT64 || (type.kind == EP_UINT64 && cell <= INT64_MAX)) return json_integer((json_int_t)cell);
  if (ep_is_float(type.kind) && (cell & ~EP_SIGN) < EP_INFINITY) return json_real(ep_as_double(cell));
  return json_string(ep_format_cell(type, cell).text);
}

json_t *ep_json_of_hash(uint64_t hash) {
  return json_sprintf("%016" PRIx64, hash);
}

json_t *ep_json_of_path(ep_device *device, const char *path) {
  return ep_lasting_escaped(device, path, &path) == EP_OK ? json_string(path) : NULL;
}

json_t *ep_json_of_watermark(const ep_manifest *m) {
  ep_type type;
  uint64_t cell;
  return ep_find_watermark(m, &type, &cell) ? ep_json_of_cell(type, cell) : json_null();
}
