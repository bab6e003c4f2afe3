#include "io/snapshot/edges.h"

ep_status ep_read_stored(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_stored_values *stored) {
  const ep_column_spec *spec = &s->manifest.schema.columns[c];
  const ep_path group = ep_column_path("/edges/columns", spec->name, "");
  *stored = (ep_stored_values){0};
  if (spec->encoding != EP_DICTIONARY)
    return ep_read_plain(s, group.text, spec->type.kind, first, count, &stored->values, &(uint64_t){0});
  return ep_read_coded(s, c, first, count, stored);
}

ep_status ep_read_edges(ep_snapshot *s, uint64_t first, uint64_t count, ep_events *edges) {
  const uint32_t columns = s->manifest.schema.column_count;
  *edges = (ep_events){.count = count};
  EP_TRY(ep_read_keys(s, first, count, &edges->keys));
  EP_TRY(EP_FILLED(s->device, edges->ops, EP_INSERT, count));
  EP_TRY(EP_HOST_SCRATCH(s->device, edges->columns, columns));
  for (uint32_t c = 0; c < columns; c++) {
    ep_stored_values stored;
    EP_TRY(ep_read_stored(s, c, first, count, &stored));
    EP_TRY(ep_decode_stored(s->device, &stored, count, &edges->columns[c]));
  }
  return EP_OK;
}
