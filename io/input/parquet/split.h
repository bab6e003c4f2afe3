// Bringing some rows of a Parquet file to the device. Threads list the pages that hold them, and then decompress those
// side by side, while the caller does other work.
#pragma once

#include "io/input/parquet/pages.h"
#include "io/input/parquet/plain.h"
#include "io/input/parquet/uploads.h"

// What is done with a column: a peek is no part of the input's fingerprint.
typedef enum { EP_UNREAD, EP_PEEKED, EP_READ } ep_column_use;

typedef struct {
  ep_parquet_page page;
  uint64_t dictionary; // its place in the list, or UINT64_MAX
  bool has_codes;      // for a dictionary: some page of the split does
  uint64_t hash;       // or 0 if it begins before the split
  ep_page_part part;
} ep_listed_page;

// What the splits of a file share. Its owner sets the first five members, and the rest to zeros.
typedef struct {
  ep_device *device;
  const ep_parquet_file *file;
  const ep_column_use *uses; // per column
  ep_page_cursor *cursors;   // per column, all zero
  int threads;
  ep_team team;
  ep_bytes chunks; // an array of ep_bytes, each an array of ep_parquet_page
  struct {
    ep_page_reader reader;
    ep_plain_room plain;
    ep_bytes spare;
  } workers[EP_MOST_THREADS];
} ep_split_reader;

// All zero to begin with. It borrows its buffers.
typedef struct {
  ep_split_reader *reader;
  ep_stretch rows;
  ep_buffer *bytes, *staging;
  ep_uploads uploads;
  ep_bytes pages; // an array of ep_listed_page, column after column
  uint64_t fingerprint;
} ep_parquet_split;

// About what a row of the group takes on the device.
uint64_t ep_row_bytes(const ep_split_reader *reader, uint64_t group);
// One split of a reader is read at a time.
ep_status ep_start_split(ep_split_reader *reader, ep_stretch rows, ep_buffer *bytes, ep_buffer *staging,
                         ep_parquet_split *split);
ep_status ep_wait_for_split(ep_parquet_split *split);
// It ends any reading.
void ep_free_split_reader(ep_split_reader *reader);
