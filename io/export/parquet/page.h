// Making one page of a Parquet file from values on the device. Any thread can, with a worker of its own.
#pragma once

#include "io/export/table_format.h"
#include "io/parquet/numbers.h"
#include "kernels/array/array.h"

enum {
  EP_MOST_PAGE_ROWS = 1 << 16,
  EP_MOST_DICTIONARY_VALUES = 2 * EP_MOST_PAGE_ROWS,
  EP_PAGE_STAGING_BYTES = 18 * EP_MOST_PAGE_ROWS,
  EP_LONGEST_BOUND = 256
};

// A column's values in a row group, on the device.
typedef struct {
  const ep_output_column *spec;
  ep_typed_column column;
  ep_packed_strings strings; // in place of the cells of strings
  const uint32_t *codes;     // in place of either
  uint32_t code_bits;
} ep_page_source;

// A value as statistics hold it. Numbers compare by their keys, and strings by their bytes.
typedef struct {
  ep_u128 key;
  uint32_t length;
  uint8_t bytes[EP_LONGEST_BOUND];
} ep_bound;

typedef struct {
  uint64_t nulls;
  bool has_values;
  bool lacks_bounds; // for a NaN, on whose place readers differ, or a long string
  ep_bound least, greatest;
} ep_page_statistics;

typedef struct {
  const ep_page_source *source;
  uint64_t first, count;
  bool is_dictionary;
  // Once it is made.
  uint64_t plain_size, stored_size; // with its header
  ep_page_statistics statistics;
} ep_page;

ep_physical_type ep_physical_type_of(const ep_output_column *column);
ep_status ep_make_page(ep_table_encoder *encoder, int thread, ep_page *page, ep_bytes *out, ep_error *error);
void ep_merge_page_statistics(ep_page_statistics *all, const ep_page_statistics *more);
