// Bulk operations on arrays and columns. Positions are 32 bits wide, so arrays hold fewer than 2^32 elements.
#pragma once

#include "kernels/runtime/device.h"
#include "kernels/values/cell.h"

typedef struct {
  uint32_t *positions;
  uint64_t count;
} ep_selection;

ep_status ep_select(ep_device *device, const uint8_t *flags, uint64_t count, ep_selection *selected);

// All positions, in order.
ep_status ep_count_up(ep_device *device, uint64_t count, ep_selection *all);

// Turns `count` values and one spare element into offsets. `total`, on the host, may be NULL.
ep_status ep_prefix_sum(ep_device *device, uint64_t *values, uint64_t count, uint64_t *total);

// The same for bytes, into scratch.
ep_status ep_sum_bytes(ep_device *device, const uint8_t *bytes, uint64_t count, uint64_t **offsets, uint64_t *total);
// Stable. order[i] is where sorted[i] stood. The keys' low and high halves have at most so many bits. With no high
// bits the keys may be anything, and are ordered by the low ones alone.
ep_status ep_sort(ep_device *device, const uint64_t *keys, uint64_t count, int low_bits, int high_bits,
                  uint64_t **sorted, uint32_t **order);

// Points `pointer` at the selected elements of `from`, which are 1, 4 or 8 bytes wide.
#define EP_GATHER(device, pointer, from, selection) ep_gather(device, &(pointer), from, sizeof *(pointer), selection)
ep_status ep_gather(ep_device *device, void *pointer, const void *from, uint32_t width, ep_selection selection);
// to[positions[i]] = from[i]
ep_status ep_scatter(ep_device *device, void *to, const void *from, uint32_t width, ep_selection selection);

// Sets the selected flags to `byte`.
ep_status ep_set_flags(ep_device *device, uint8_t *flags, uint8_t byte, ep_selection selection);
// An insert for each value, and EP_SKIP for each null.
ep_status ep_ops_of_values(ep_device *device, ep_column values, uint64_t count, const uint8_t **ops);
// The positions whose value is not null.
ep_status ep_select_values(ep_device *device, ep_column values, uint64_t count, ep_selection *selected);

// Strings stay where they are.
ep_status ep_gather_column(ep_device *device, ep_column from, ep_selection selection, ep_column *to);

static inline ep_column ep_column_from(ep_column column, uint64_t first) {
  return (ep_column){column.cells ? column.cells + first : NULL, column.nulls ? column.nulls + first : NULL,
                     column.bytes};
}

// Strings back to back.
typedef struct {
  uint64_t *offsets; // count + 1, from 0
  uint8_t *bytes;
  uint64_t size;
} ep_packed_strings;

ep_status ep_pack_strings(ep_device *device, ep_column strings, uint64_t count, ep_packed_strings *packed);
// Fills `cells` from count + 1 offsets, to each of which `base` is added.
ep_status ep_point_at_strings(ep_device *device, const uint64_t *offsets, uint64_t count, uint64_t base,
                              uint64_t *cells);

// A copy in host scratch, with the strings that it uses.
ep_status ep_download_column(ep_device *device, ep_column column, uint64_t count, ep_column *host);
// A copy in device scratch. `string_bytes` is the size of host.bytes.
ep_status ep_upload_column(ep_device *device, ep_column host, uint64_t count, uint64_t string_bytes, ep_column *column);
