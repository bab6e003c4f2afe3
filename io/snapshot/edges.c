#include "io/snapshot/edges.h"

ep_status ep_read_stored(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_stored_values *stored) {
  const ep_column_spec *spec = ep_spec_of(&s->manifest, c);
  const ep_path group = ep_path_of(&s->manifest, c, "");
  *stored = (ep_stored_values){0};
  if (spec->encoding != EP_DICTIONARY)
    return ep_read_plain(s, group.text, spec->type.kind, first, count, &stored->values, &(uint64_t){0});
  return ep_read_coded(s, c, first, count, stored);
}

ep_status ep_read_values(ep_snapshot *s, uint32_t c, uint64_t first, uint64_t count, ep_column *values) {
  ep_stored_values stored;
  EP_TRY(ep_read_stored(s, c, first, count, &stored));
  return ep_decode_stored(s->device, &stored, count, values);
}

static ep_status read_key(ep_snapshot *s, uint64_t edge, uint64_t *key) {
  const ep_scratch_mark mark = ep_mark_scratch(s->device);
  uint64_t *keys;
  EP_TRY(ep_read_keys(s, edge, 1, &keys));
  EP_TRY(ep_fetch(s->device, key, keys, sizeof *key));
  ep_rewind_scratch(s->device, mark);
  return EP_OK;
}

// Its strides double until one leaves the pair, and then halve.
ep_status ep_go_to_start_of_pair(ep_snapshot *s, uint64_t *edge, uint64_t *key) {
  bool is_growing = true;
  EP_TRY(read_key(s, *edge, key));
  for (uint64_t stride = ep_has_parallel_edges(&s->manifest.schema); stride;
       stride = is_growing ? 2 * stride : stride / 2) {
    uint64_t other = ~*key;
    if (stride <= *edge) EP_TRY(read_key(s, *edge - stride, &other));
    if (other == *key) *edge -= stride;
    is_growing &= other == *key;
  }
  return EP_OK;
}

ep_status ep_read_edges(ep_snapshot *s, uint64_t first, uint64_t count, ep_events *edges) {
  const uint32_t columns = s->manifest.schema.column_count;
  *edges = (ep_events){.count = count};
  EP_TRY(ep_read_keys(s, first, count, &edges->keys));
  EP_TRY(EP_FILLED(s->device, edges->ops, EP_INSERT, count));
  EP_TRY(EP_HOST_SCRATCH(s->device, edges->columns, columns));
  for (uint32_t c = 0; c < columns; c++) EP_TRY(ep_read_values(s, c, first, count, &edges->columns[c]));
  return EP_OK;
}
