#include "io/schema/widen.h"

#include "io/schema/format.h"
#include "kernels/array/array.h"

bool ep_may_widen(ep_type from, ep_type to) {
  if (to.kind == EP_STRING) return true;
  if (from.kind == EP_BOOL) return ep_is_summable(to.kind);
  if (ep_is_integer(from.kind)) return to.kind > from.kind && ep_is_summable(to.kind);
  if (from.kind == EP_DECIMAL) return to.kind == EP_FLOAT64 || (to.kind == EP_DECIMAL && to.scale > from.scale);
  return (from.kind == EP_FLOAT32 && to.kind == EP_FLOAT64) || (from.kind == EP_DATE && to.kind == EP_TIMESTAMP);
}

bool ep_join_types(ep_type a, ep_type b, ep_type *joined) {
  const ep_type low = a.kind < b.kind ? a : b, high = a.kind < b.kind ? b : a;
  *joined = a.kind == b.kind ? (a.scale < b.scale ? b : a) : high;
  if (a.kind == b.kind || (low.kind == EP_DATE && high.kind == EP_TIMESTAMP)) return true;
  if (!ep_is_summable(a.kind) || !ep_is_summable(b.kind)) return false;
  if ((a.kind == EP_DECIMAL && ep_is_float(b.kind)) || (b.kind == EP_DECIMAL && ep_is_float(a.kind))) return false;
  if (high.kind == EP_UINT64) joined->kind = a.kind == EP_UINT64 ? EP_UINT64 : EP_INT64;
  if (ep_is_float(a.kind) || ep_is_float(b.kind)) *joined = (ep_type){.kind = EP_FLOAT64};
  return true;
}

bool ep_keeps_cells(ep_type from, ep_type to) {
  return (ep_is_integer(from.kind) && ep_is_integer(to.kind)) || (from.kind == EP_FLOAT32 && to.kind == EP_FLOAT64);
}

static bool parse_as(ep_type type, const ep_formatted *formatted, uint64_t *cell) {
  static const ep_notation usual = {.marks = {'.', 0}};
  return ep_parse_value((ep_text){(const uint8_t *)formatted->text, formatted->length},
                        &(ep_reading){.type = type, .declared = true}, &usual, cell);
}

// Through text, so that a value becomes what it would have been if read as the new type.
static bool convert(ep_type from, ep_type to, uint64_t *cell) {
  if (from.kind == EP_FLOAT32) return true;
  if (from.kind == EP_BOOL) from.kind = EP_INT64;
  const uint64_t old = *cell;
  ep_formatted formatted = ep_format_cell(from, old);
  if (!parse_as(to, &formatted, cell)) return false;
  if (!ep_is_float(to.kind)) return true;
  uint64_t back;
  snprintf(formatted.text, sizeof formatted.text, "%.*f", from.scale, ep_as_double(*cell));
  formatted.length = (uint32_t)strlen(formatted.text);
  return parse_as(from, &formatted, &back) && back == old;
}

ep_status ep_widen_cell(const char *name, ep_type from, ep_type to, uint64_t *cell, ep_error *error) {
  const uint64_t old = *cell;
  if (convert(from, to, cell)) return EP_OK;
  return EP_MISUSE(error, "--type %s=%s would change the stored value %s; choose a type that holds it, such as string",
                   name, ep_name_type(to).text, ep_format_cell(from, old).text);
}

ep_status ep_widen_column(ep_device *device, const char *name, ep_type from, ep_type to, uint64_t count,
                          ep_column *column) {
  ep_column host;
  uint64_t size = 0;
  EP_TRY(ep_download_column(device, *column, count, &host));
  if (to.kind == EP_STRING) EP_TRY(EP_HOST_SCRATCH(device, host.bytes, count * sizeof(ep_formatted)));
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t old = host.cells[i];
    if (host.nulls && host.nulls[i]) continue;
    if (to.kind == EP_STRING) {
      const ep_formatted formatted = ep_format_cell(from, old);
      memcpy(host.bytes + size, formatted.text, formatted.length);
      host.cells[i] = ep_string_cell(size, formatted.length);
      size += formatted.length;
    } else {
      EP_TRY(ep_widen_cell(name, from, to, &host.cells[i], device->error));
    }
  }
  return ep_upload_column(device, host, count, size, column);
}
