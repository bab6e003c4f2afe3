// Finding a chunk's pages, and reading and decompressing one. Any thread can.
#pragma once

#include "io/compression/blocks.h"
#include "io/input/parquet/footer.h"

enum { EP_LARGEST_PAGE = 512 << 20 };

typedef struct {
  uint64_t group, column;
  uint64_t first_row; // in its group
  uint64_t offset;    // of its header
  uint32_t header_bytes, stored_bytes, plain_bytes, values;
  uint32_t level_bytes, repetition_bytes; // before the values of a page of version 2
  uint32_t type, encoding, level_encoding, crc;
  bool has_crc, is_compressed;
} ep_parquet_page;

// How far a chunk's pages have been listed.
typedef struct {
  uint64_t group, offset, row; // the offset is 0 before it has started
  ep_parquet_page dictionary;  // its offset is 0 if there is none
} ep_page_cursor;

// Appends the chunk's dictionary, if it has one, and then the pages with rows in [first, end). It may go on from the
// cursor, which it leaves at the last of them.
ep_status ep_list_pages(const ep_parquet_file *file, uint64_t group, uint64_t column, uint64_t first, uint64_t end,
                        ep_page_cursor *cursor, ep_bytes *spare, ep_bytes *pages, ep_error *error);

// What one thread keeps from page to page. All zero to begin with.
typedef struct {
  ep_compressor compressor;
  ep_bytes stored, plain;
} ep_page_reader;

// The contents are valid until the next call. `hash` is of the page as the file has it.
ep_status ep_read_page(const ep_parquet_file *file, const ep_parquet_page *page, ep_page_reader *reader,
                       ep_byte_reader *contents, uint64_t *hash, ep_error *error);
void ep_free_page_reader(ep_page_reader *reader);

// `what` follows "the page".
ep_status ep_damaged_page(const ep_parquet_file *file, const ep_parquet_page *page, const char *what, ep_error *error);
