// A map from rows to dictionary codes, as narrow as the number of distinct codes allows: 0 or 1 bits, or 1 to 4 bytes.
// The idea is that of Apache SystemDS's compressed column groups.
#pragma once

#include "kernels/array/array.h"
#include "kernels/dictionary/map_steps.h"

typedef struct {
  ep_buffer memory;
  uint32_t bits;
  uint64_t count;
} ep_map;

#define EP_EMPTY_MAP ((ep_map){.memory = EP_DEVICE_BUFFER})

static inline ep_map_view ep_view_map(const ep_map *map) {
  return (ep_map_view){map->memory.data, map->bits};
}
static inline ep_map_view ep_view_cells(uint64_t *cells) {
  return (ep_map_view){(uint8_t *)cells, 64};
}
uint32_t ep_map_bits(uint64_t distinct);

// Widens or narrows the map for codes below `distinct`, and cuts it, or extends it with zeros, to `count` rows.
ep_status ep_map_reshape(ep_device *device, ep_map *map, uint64_t distinct, uint64_t count);
// Appends a slice of other codes, widening the map if it must.
ep_status ep_map_append(ep_device *device, ep_map *map, uint64_t distinct, ep_map_view other, uint64_t first,
                        uint64_t count);
// Makes the map the selected codes of `other`, which may be its own. Each is replaced by replacements[code] unless
// that is NULL, and by `null_code` where the selection's `nulls`, if any, are set.
ep_status ep_map_assign(ep_device *device, ep_map *map, uint64_t distinct, ep_map_view other, ep_selection selection,
                        const uint32_t *replacements, const uint8_t *nulls, uint32_t null_code);
// The selected codes as cells, in scratch. A selection without positions is the first rows.
ep_status ep_map_cells(ep_device *device, ep_map_view map, ep_selection selection, uint64_t **cells);

// To the host: the rows with each code below `distinct`, in scratch; and the runs of equal codes.
ep_status ep_map_count_codes(ep_device *device, const ep_map *map, uint64_t distinct, uint64_t **counts);
ep_status ep_map_count_runs(ep_device *device, const ep_map *map, uint64_t *runs);
