// What the end of a Parquet file says of it. All of that has been checked against the file's size.
#pragma once

#include "io/input/parquet/columns.h"

// A column's pages in a row group.
typedef struct {
  uint64_t start, end;  // in the file
  uint64_t plain_bytes; // without compression, it says
  uint32_t codec;
  const char *refusal; // or NULL
} ep_parquet_chunk;

// It owns its arrays. Row groups without rows are left out.
typedef struct {
  const char *name;
  int descriptor;
  uint64_t size, hash;
  ep_parquet_column *columns;
  ep_parquet_chunk *chunks; // group after group
  uint64_t *first_rows;     // of each group, and then the number of all
  uint64_t column_count, group_count;
  ep_bytes arrays[3];
} ep_parquet_file;

// The caller has set the first three members, and the rest to zeros. Free it even if this fails.
ep_status ep_read_parquet_footer(ep_device *device, ep_parquet_file *file);
void ep_free_parquet_footer(ep_parquet_file *file);

static inline const ep_parquet_chunk *ep_chunk_of(const ep_parquet_file *file, uint64_t group, uint64_t column) {
  return &file->chunks[group * file->column_count + column];
}
static inline uint64_t ep_rows_of_group(const ep_parquet_file *file, uint64_t group) {
  return file->first_rows[group + 1] - file->first_rows[group];
}
static inline uint64_t ep_group_of_row(const ep_parquet_file *file, uint64_t row) {
  return ep_last_at_most(file->first_rows, file->group_count, row);
}
