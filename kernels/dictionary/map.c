#include "kernels/dictionary/map.h"

#include "kernels/dictionary/map_steps.h"

uint32_t ep_map_bits(uint64_t distinct) {
  const uint32_t bits = distinct ? ep_bit_width(distinct - 1) : 0;
  return bits <= 1 ? bits : (uint32_t)ep_ceil_div(bits, 8) * 8;
}

static uint64_t bytes_for(uint32_t bits, uint64_t count) {
  return ep_ceil_div(count * bits, 64) * 8;
}

// Through scratch, since the source may be the map itself.
static ep_status rewrite(ep_device *device, ep_map *map, uint32_t bits, ep_map_args a) {
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const uint64_t bytes = bytes_for(bits, a.count);
  a.to.bits = bits;
  EP_TRY(EP_FILLED(device, a.to.data, 0, bytes));
  EP_TRY(ep_run_copy_codes(device, a.count, &a));
  if (bytes < map->memory.bytes / 4) ep_buffer_free(device, &map->memory);
  EP_TRY(ep_buffer_reserve(device, &map->memory, bytes, 0));
  EP_TRY(ep_copy(device, map->memory.data, a.to.data, bytes));
  map->bits = bits;
  map->count = a.count;
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status reshape(ep_device *device, ep_map *map, uint32_t bits, uint64_t count) {
  if (bits != map->bits || count < map->count)
    EP_TRY(rewrite(device, map, bits, (ep_map_args){.from = ep_view_map(map), .count = ep_min(count, map->count)}));
  const uint64_t old = bytes_for(bits, map->count), bytes = bytes_for(bits, count);
  EP_TRY(ep_buffer_reserve(device, &map->memory, bytes, old));
  map->count = count;
  return ep_fill(device, (uint8_t *)map->memory.data + old, 0, bytes - old);
}

ep_status ep_map_reshape(ep_device *device, ep_map *map, uint64_t distinct, uint64_t count) {
  return reshape(device, map, ep_map_bits(distinct), count);
}

ep_status ep_map_append(ep_device *device, ep_map *map, uint64_t distinct, ep_map_view other, uint64_t first,
                        uint64_t count) {
  const uint64_t end = map->count;
  EP_TRY(reshape(device, map, (uint32_t)ep_max(map->bits, ep_map_bits(distinct)), end + count));
  return ep_run_copy_codes(device, count,
                           &(ep_map_args){.from = other, .to = ep_view_map(map), .first = first, .to_first = end});
}

ep_status ep_map_assign(ep_device *device, ep_map *map, uint64_t distinct, ep_map_view other, ep_selection selection,
                        const uint32_t *replacements, const uint8_t *nulls, uint32_t null_code) {
  return rewrite(device, map, ep_map_bits(distinct),
                 (ep_map_args){.from = other,
                               .count = selection.count,
                               .positions = selection.positions,
                               .replacements = replacements,
                               .nulls = nulls,
                               .null_code = null_code});
}

ep_status ep_map_cells(ep_device *device, ep_map_view map, ep_selection selection, uint64_t **cells) {
  EP_TRY(EP_SCRATCH(device, *cells, selection.count));
  return ep_run_read_codes(device, selection.count,
                           &(ep_map_args){.from = map, .positions = selection.positions, .out = *cells});
}

ep_status ep_map_count_codes(ep_device *device, const ep_map *map, uint64_t distinct, uint64_t **counts) {
  ep_map_args a = {.from = ep_view_map(map), .count = map->count};
  EP_TRY(EP_FILLED(device, a.out, 0, distinct));
  EP_TRY(ep_run_count_codes(device, ep_lane_count(a.count), &a));
  return EP_DOWNLOAD(device, *counts, a.out, distinct);
}

ep_status ep_map_count_runs(ep_device *device, const ep_map *map, uint64_t *runs) {
  ep_map_args a = {.from = ep_view_map(map), .count = map->count};
  EP_TRY(EP_FILLED(device, a.out, 0, 1));
  EP_TRY(ep_run_count_runs(device, ep_lane_count(a.count), &a));
  return ep_fetch(device, runs, a.out, sizeof *runs);
}
