// Some of a page's values in the plain encoding. The rarer encodings are decoded to it here, on the host.
#pragma once

#include "io/input/parquet/columns.h"
#include "io/input/parquet/runs.h"

enum { EP_UUID_TEXT_BYTES = 36 };

// What one thread keeps from page to page. All zero to begin with.
typedef struct {
  ep_bytes values, strings, lengths[2];
} ep_plain_room;

// On the host, in the page or in the room. `first` is the index of the first value that was asked for.
typedef struct {
  const uint8_t *values, *strings;
  uint64_t values_size, strings_size, first;
} ep_host_values;

// Values that make no sense, or an encoding that doesn't suit the column, break the reader. A UUID becomes its text.
ep_host_values ep_read_plain_values(const ep_parquet_column *column, uint32_t encoding, ep_byte_reader *reader,
                                    uint64_t page_rows, ep_stretch wanted, ep_plain_room *room);
bool ep_has_run_out(const ep_plain_room *room);
void ep_free_plain_room(ep_plain_room *room);

// Of a value as the device gets it; 0 if it varies.
static inline uint32_t ep_plain_width(const ep_parquet_column *column) {
  return column->is_uuid ? EP_UUID_TEXT_BYTES : column->width;
}
