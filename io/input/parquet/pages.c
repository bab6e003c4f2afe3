#include "io/input/parquet/pages.h"

#include <inttypes.h>
#include <xxhash.h>

// A header's statistics can make it long.
enum { USUAL_HEADER_BYTES = 256, LONGEST_HEADER = 16 << 20 };

static ep_excerpt name_place(const ep_parquet_file *file, const ep_parquet_page *page) {
  ep_excerpt place;
  snprintf(place.text, sizeof place.text, "row %" PRIu64 ", column %" PRIu64 " (%.200s)",
           file->first_rows[page->group] + page->first_row + 1, page->column + 1,
           ep_excerpt_of(ep_text_of(file->columns[page->column].name)).text);
  return place;
}

ep_status ep_damaged_page(const ep_parquet_file *file, const ep_parquet_page *page, const char *what, ep_error *error) {
  return EP_FAIL(error, "%s, %s: the file is damaged, since the %s there %s; copy or write it again", file->name,
                 name_place(file, page).text, page->type == EP_PQ_DICTIONARY_PAGE ? "dictionary" : "page that starts",
                 what);
}

static uint32_t take_size(ep_byte_reader *r, ep_thrift_field field) {
  const uint64_t size = ep_take_thrift_count(r, field);
  r->is_broken |= size > INT32_MAX;
  return (uint32_t)size;
}

static void read_details(ep_byte_reader *r, int kind, ep_parquet_page *p) {
  const bool is_new = kind == EP_PAGE_DATA_2;
  for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
    if (f.id == EP_DATA_VALUES)
      p->values = take_size(r, f);
    else if (f.id == (is_new ? (int)EP_DATA_2_ENCODING : (int)EP_DATA_ENCODING))
      p->encoding = take_size(r, f);
    else if (kind == EP_PAGE_DATA && f.id == EP_DATA_LEVEL_ENCODING)
      p->level_encoding = take_size(r, f);
    else if (is_new && f.id == EP_DATA_2_LEVEL_BYTES)
      p->level_bytes = take_size(r, f);
    else if (is_new && f.id == EP_DATA_2_REPETITION_BYTES)
      p->repetition_bytes = take_size(r, f);
    else if (is_new && f.id == EP_DATA_2_IS_COMPRESSED)
      p->is_compressed = ep_take_thrift_number(r, f);
    else
      ep_skip_thrift(r, f);
  }
}

static bool parse_header(const uint8_t *bytes, uint64_t size, ep_parquet_page *p) {
  static const int details_of_type[] = {EP_PAGE_DATA, 0, EP_PAGE_DICTIONARY, EP_PAGE_DATA_2};
  ep_byte_reader r = {bytes, bytes + size, false};
  int details = 0;
  for (ep_thrift_field f = {0}; ep_next_thrift_field(&r, &f);) {
    switch (f.id) {
    case EP_PAGE_TYPE: p->type = take_size(&r, f); break;
    case EP_PAGE_BYTES: p->plain_bytes = take_size(&r, f); break;
    case EP_PAGE_STORED_BYTES: p->stored_bytes = take_size(&r, f); break;
    case EP_PAGE_CRC:
      p->has_crc = true;
      p->crc = (uint32_t)ep_take_thrift_number(&r, f);
      break;
    case EP_PAGE_DATA:
    case EP_PAGE_DICTIONARY:
    case EP_PAGE_DATA_2:
      r.is_broken |= details != 0;
      if (ep_enter_thrift_struct(&r, f)) read_details(&r, details = f.id, p);
      break;
    default: ep_skip_thrift(&r, f);
    }
  }
  p->header_bytes = (uint32_t)(r.at - bytes);
  return !r.is_broken && p->type <= EP_PQ_DATA_PAGE_2 && details == details_of_type[p->type];
}

static ep_status read_header(const ep_parquet_file *file, uint64_t column, const ep_page_cursor *cursor,
                             ep_bytes *spare, ep_parquet_page *p, ep_error *error) {
  const uint64_t left = ep_chunk_of(file, cursor->group, column)->end - cursor->offset;
  const ep_parquet_page blank = {
      cursor->group,        column, cursor->row, cursor->offset, .type = UINT32_MAX, .level_encoding = EP_PQ_RLE,
      .is_compressed = true};
  for (uint64_t size = USUAL_HEADER_BYTES;; size *= 16) {
    uint8_t *bytes = ep_resize_bytes(spare, ep_min(size, left));
    if (!bytes) return EP_OUT_OF_HOST_MEMORY(error);
    EP_TRY(ep_read_at(file->descriptor, file->name, bytes, spare->size, cursor->offset, error));
    *p = blank;
    if (parse_header(bytes, spare->size, p)) break;
    if (size >= ep_min(left, LONGEST_HEADER))
      return ep_damaged_page(file, &blank, left ? "has no header that can be read" : "is missing", error);
  }
  if (p->stored_bytes > left - p->header_bytes) return ep_damaged_page(file, p, "runs past its column's end", error);
  if (ep_max(p->plain_bytes, p->stored_bytes) <= EP_LARGEST_PAGE) return EP_OK;
  return EP_FAIL(error, "%s, %s: a page is larger than 512 MiB, which is the limit; write the file with smaller pages",
                 file->name, name_place(file, p).text);
}

// Past the group's last row it goes on to the chunk's end, where no rows may be left over.
ep_status ep_list_pages(const ep_parquet_file *file, uint64_t group, uint64_t column, uint64_t first, uint64_t end,
                        ep_page_cursor *cursor, ep_bytes *spare, ep_bytes *pages, ep_error *error) {
  const ep_parquet_chunk *chunk = ep_chunk_of(file, group, column);
  const uint64_t rows = ep_rows_of_group(file, group);
  if (!cursor->offset || cursor->group != group) *cursor = (ep_page_cursor){.group = group, .offset = chunk->start};
  ep_page_cursor at = *cursor;
  if (at.dictionary.offset) ep_append_bytes(pages, &at.dictionary, sizeof at.dictionary);
  while (at.row < end || (end == rows && at.offset < chunk->end)) {
    ep_parquet_page p;
    EP_TRY(read_header(file, column, &at, spare, &p, error));
    if (p.type == EP_PQ_DICTIONARY_PAGE) {
      if (at.dictionary.offset || at.row) return ep_damaged_page(file, &p, "is not its column's first page", error);
      at.dictionary = p;
      ep_append_bytes(pages, &p, sizeof p);
    } else if (p.values) {
      if (p.values > rows - at.row) return ep_damaged_page(file, &p, "has more rows than its row group", error);
      *cursor = at;
      at.row += p.values;
      if (at.row > first) ep_append_bytes(pages, &p, sizeof p);
    }
    at.offset += (uint64_t)p.header_bytes + p.stored_bytes;
  }
  return ep_check_bytes(pages, error);
}

// Hadoop leads each block with both its sizes, high bytes first. Other writers gave a bare block the same number.
static uint64_t decompress_hadoop_lz4(ep_compressor *c, const uint8_t *from, uint64_t size, uint8_t *to,
                                      uint64_t room) {
  ep_byte_reader r = {from, from + size, false};
  uint64_t made = 0;
  for (const uint8_t *sizes; r.at < r.end && (sizes = ep_take_bytes(&r, sizeof(uint64_t)));) {
    const uint64_t both = ep_swap_bytes(ep_load64(sizes)), plain = both >> 32, stored = (uint32_t)both;
    const uint8_t *block = ep_take_bytes(&r, stored);
    r.is_broken |= !block || plain > room - made || ep_decompress(c, EP_LZ4, block, stored, to + made, plain) != plain;
    made += plain;
  }
  return !r.is_broken && made == room ? made : ep_decompress(c, EP_LZ4, from, size, to, room);
}

ep_status ep_read_page(const ep_parquet_file *file, const ep_parquet_page *p, ep_page_reader *r,
                       ep_byte_reader *contents, uint64_t *hash, ep_error *error) {
  static const ep_compression compressions[] = {[EP_PQ_SNAPPY] = EP_SNAPPY,
                                                [EP_PQ_GZIP] = EP_GZIP,
                                                [EP_PQ_BROTLI] = EP_BROTLI,
                                                [EP_PQ_ZSTD] = EP_ZSTD,
                                                [EP_PQ_LZ4] = EP_LZ4};
  const uint32_t codec = p->is_compressed ? ep_chunk_of(file, p->group, p->column)->codec : EP_PQ_UNCOMPRESSED;
  const uint64_t levels = (uint64_t)p->level_bytes + p->repetition_bytes;
  uint8_t *stored = ep_resize_bytes(&r->stored, (uint64_t)p->header_bytes + p->stored_bytes);
  if (!stored) return EP_OUT_OF_HOST_MEMORY(error);
  EP_TRY(ep_read_at(file->descriptor, file->name, stored, r->stored.size, p->offset, error));
  *hash = XXH3_64bits_withSeed(stored, r->stored.size, p->offset);
  stored += p->header_bytes;
  if (p->has_crc && ep_crc32(stored, p->stored_bytes) != p->crc)
    return ep_damaged_page(file, p, "has a wrong checksum", error);
  if (levels > ep_min(p->stored_bytes, p->plain_bytes))
    return ep_damaged_page(file, p, "is shorter than its nulls", error);
  *contents = (ep_byte_reader){stored, stored + p->stored_bytes, false};
  if (codec == EP_PQ_UNCOMPRESSED || (levels == p->plain_bytes && levels == p->stored_bytes)) return EP_OK;
  uint8_t *plain = ep_resize_bytes(&r->plain, p->plain_bytes);
  if (!plain) return EP_OUT_OF_HOST_MEMORY(error);
  memcpy(plain, stored, levels);
  const uint64_t size = p->stored_bytes - levels, room = p->plain_bytes - levels;
  const uint64_t made =
      codec == EP_PQ_HADOOP_LZ4
          ? decompress_hadoop_lz4(&r->compressor, stored + levels, size, plain + levels, room)
          : ep_decompress(&r->compressor, compressions[codec], stored + levels, size, plain + levels, room);
  *contents = (ep_byte_reader){plain, plain + p->plain_bytes, false};
  return made == room ? EP_OK : ep_damaged_page(file, p, "does not decompress to the size that it states", error);
}

void ep_free_page_reader(ep_page_reader *r) {
  ep_free_compressor(&r->compressor);
  ep_free_bytes(&r->stored);
  ep_free_bytes(&r->plain);
}
