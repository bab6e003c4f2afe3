// What the end of a Parquet file says of its columns and row groups.
#pragma once

#include "io/export/parquet/page.h"

// Its pages lie column after column, each's dictionary first.
typedef struct {
  ep_page *pages;
  uint64_t page_count, rows;
  uint64_t lead; // bytes before the first
} ep_written_group;

// These are the format's `describe` and `finish`.
void ep_describe_row_group(const ep_table_encoder *encoder, uint64_t offset, ep_bytes *descriptions);
ep_status ep_make_parquet_footer(ep_table_encoder *encoder, const ep_bytes *descriptions, uint64_t count, uint64_t rows,
                                 ep_bytes *end);
