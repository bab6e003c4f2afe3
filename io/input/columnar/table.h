// A source of typed columns, which a binary format provides. It is read in order, on the main thread of the rank that
// opened it.
#pragma once

#include "io/schema/format.h"

// On the host. Column c starts at cells[c * room], and its nulls likewise.
typedef struct {
  ep_device *device;
  uint64_t *cells;
  uint8_t *nulls; // all 0 to begin with
  uint64_t room, count;
  ep_buffer *bytes; // of the strings
  uint64_t size;
} ep_table_rows;

typedef struct ep_table ep_table;
struct ep_table {
  // Adds `most` rows, or fewer at the end.
  ep_status (*read)(ep_table *table, ep_table_rows *rows, uint64_t most);
  ep_status (*rewind)(ep_table *table);
  void (*close)(ep_table *table); // frees it too
  const char *const *names;
  const uint8_t *kinds;
  uint32_t column_count;
  bool quotes_names;
  uint64_t row_bytes; // about, in memory
  uint64_t consumed;  // of the input's size on disk
};

// In scratch, with the strings in a buffer that stays the caller's.
ep_status ep_make_table_rows(ep_device *device, uint32_t columns, uint64_t room, ep_buffer *bytes, ep_table_rows *rows);
ep_status ep_add_string(ep_table_rows *rows, ep_text text, uint64_t *cell);

// As CSV, without the line's end. Snapshots of format 1 know a table by this text, so it must not change.
void ep_put_table_header(FILE *out, const ep_table *table);
void ep_put_table_row(FILE *out, const ep_table *table, const ep_table_rows *rows, uint64_t row);
