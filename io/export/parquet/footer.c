#include "io/export/parquet/footer.h"

#include "io/parquet/thrift.h"
#include "io/schema/schema.h"

static void put_count(ep_thrift_writer *w, int id, uint64_t count) {
  ep_put_thrift_number(w, id, EP_THRIFT_I64, (int64_t)count);
}
static void put_i32(ep_thrift_writer *w, int id, int value) {
  ep_put_thrift_number(w, id, EP_THRIFT_I32, value);
}
// As a union's member without values is.
static void put_empty_struct(ep_thrift_writer *w, int id) {
  ep_begin_thrift_struct(w, id);
  ep_end_thrift_struct(w);
}

static void put_statistics(ep_thrift_writer *w, const ep_page_statistics *s) {
  ep_begin_thrift_struct(w, EP_FACTS_STATISTICS);
  put_count(w, EP_STATISTICS_NULLS, s->nulls);
  if (s->has_values && !s->lacks_bounds) {
    ep_put_thrift_text(w, EP_STATISTICS_MAX, (ep_text){s->greatest.bytes, s->greatest.length});
    ep_put_thrift_text(w, EP_STATISTICS_MIN, (ep_text){s->least.bytes, s->least.length});
  }
  ep_end_thrift_struct(w);
}

// Moves `page` and `offset` past the column's pages, and returns their size without compression.
static uint64_t put_chunk(ep_thrift_writer *w, const ep_written_group *group, const ep_page **page, uint64_t *offset) {
  const ep_page *first = *page;
  const ep_output_column *column = first->source->spec;
  ep_page_statistics statistics = {0};
  uint64_t plain_size = 0, stored_size = 0;
  for (; *page < group->pages + group->page_count && (*page)->source->spec == column; ++*page) {
    ep_merge_page_statistics(&statistics, &(*page)->statistics);
    plain_size += (*page)->plain_size;
    stored_size += (*page)->stored_size;
  }
  ep_begin_thrift_struct(w, 0);
  put_count(w, EP_CHUNK_OFFSET, 0);
  ep_begin_thrift_struct(w, EP_CHUNK_FACTS);
  put_i32(w, EP_FACTS_TYPE, (int)ep_physical_type_of(column));
  ep_begin_thrift_list(w, EP_FACTS_ENCODINGS, EP_THRIFT_I32, 2U + first->is_dictionary);
  put_i32(w, 0, EP_PQ_PLAIN);
  put_i32(w, 0, EP_PQ_RLE);
  if (first->is_dictionary) put_i32(w, 0, EP_PQ_RLE_DICTIONARY);
  ep_begin_thrift_list(w, EP_FACTS_PATH, EP_THRIFT_BINARY, 1);
  ep_put_thrift_text(w, 0, ep_text_of(column->name));
  put_i32(w, EP_FACTS_CODEC, EP_PQ_ZSTD);
  put_count(w, EP_FACTS_VALUES, group->rows);
  put_count(w, EP_FACTS_BYTES, plain_size);
  put_count(w, EP_FACTS_STORED_BYTES, stored_size);
  put_count(w, EP_FACTS_DATA_OFFSET, *offset + (first->is_dictionary ? first->stored_size : 0));
  if (first->is_dictionary) put_count(w, EP_FACTS_DICTIONARY_OFFSET, *offset);
  put_statistics(w, &statistics);
  ep_end_thrift_struct(w);
  ep_end_thrift_struct(w);
  *offset += stored_size;
  return plain_size;
}

void ep_describe_row_group(const ep_table_encoder *e, uint64_t offset, ep_bytes *descriptions) {
  const ep_written_group *group = e->last_round;
  const ep_page *page = group->pages;
  ep_thrift_writer w = {.out = descriptions};
  uint64_t plain_size = 0;
  offset += group->lead;
  ep_begin_thrift_list(&w, EP_GROUP_CHUNKS, EP_THRIFT_STRUCT, e->column_count);
  for (uint32_t c = 0; c < e->column_count; c++) plain_size += put_chunk(&w, group, &page, &offset);
  put_count(&w, EP_GROUP_BYTES, plain_size);
  put_count(&w, EP_GROUP_ROWS, group->rows);
  ep_end_thrift_struct(&w);
}

// The converted type is for older readers.
static void begin_logical_type(ep_thrift_writer *w, int converted, int logical, int scale, int precision) {
  put_i32(w, EP_ELEMENT_CONVERTED, converted);
  if (precision) put_i32(w, EP_ELEMENT_SCALE, scale);
  if (precision) put_i32(w, EP_ELEMENT_PRECISION, precision);
  ep_begin_thrift_struct(w, EP_ELEMENT_LOGICAL);
  ep_begin_thrift_struct(w, logical);
}

static void put_logical_type(ep_thrift_writer *w, const ep_output_column *column) {
  const ep_kind kind = column->type.kind;
  const int precision = column->is_wide ? 38 : 18;
  if (kind == EP_DECIMAL || column->is_wide) {
    begin_logical_type(w, EP_PQ_OLD_DECIMAL, EP_PQ_DECIMAL, column->type.scale, precision);
    put_i32(w, 1, column->type.scale);
    put_i32(w, 2, precision);
  } else if (kind == EP_INT8 || kind == EP_INT16 || kind == EP_UINT64) {
    begin_logical_type(w, kind == EP_UINT64 ? EP_PQ_OLD_UINT64 : EP_PQ_OLD_INT8 + (kind == EP_INT16), EP_PQ_INTEGER, 0,
                       0);
    ep_put_thrift_number(w, 1, EP_THRIFT_BYTE, kind == EP_UINT64 ? 64 : kind == EP_INT16 ? 16 : 8);
    ep_put_thrift_number(w, 2, kind == EP_UINT64 ? EP_THRIFT_FALSE : EP_THRIFT_TRUE, 0);
  } else if (kind == EP_TIMESTAMP) {
    begin_logical_type(w, EP_PQ_OLD_MICROS, EP_PQ_TIMESTAMP, 0, 0);
    ep_put_thrift_number(w, 1, EP_THRIFT_TRUE, 0); // in UTC
    ep_begin_thrift_struct(w, 2);
    put_empty_struct(w, EP_PQ_MICROS);
    ep_end_thrift_struct(w);
  } else if (kind == EP_DATE) {
    begin_logical_type(w, EP_PQ_OLD_DATE, EP_PQ_DATE, 0, 0);
  } else if (kind == EP_STRING) {
    begin_logical_type(w, EP_PQ_OLD_STRING, EP_PQ_STRING, 0, 0);
  } else {
    return;
  }
  ep_end_thrift_struct(w);
  ep_end_thrift_struct(w);
}

static void put_schema(ep_thrift_writer *w, const ep_table_encoder *e) {
  ep_begin_thrift_list(w, EP_FILE_SCHEMA, EP_THRIFT_STRUCT, e->column_count + 1U);
  ep_begin_thrift_struct(w, 0);
  ep_put_thrift_text(w, EP_ELEMENT_NAME, ep_text_of("schema"));
  put_i32(w, EP_ELEMENT_CHILDREN, (int)e->column_count);
  ep_end_thrift_struct(w);
  for (const ep_output_column *column = e->columns; column < e->columns + e->column_count; column++) {
    ep_begin_thrift_struct(w, 0);
    put_i32(w, EP_ELEMENT_TYPE, (int)ep_physical_type_of(column));
    if (column->is_wide) put_i32(w, EP_ELEMENT_LENGTH, sizeof(ep_u128));
    put_i32(w, EP_ELEMENT_REPETITION, EP_PQ_OPTIONAL);
    ep_put_thrift_text(w, EP_ELEMENT_NAME, ep_text_of(column->name));
    put_logical_type(w, column);
    ep_end_thrift_struct(w);
  }
}

ep_status ep_make_parquet_footer(ep_table_encoder *e, const ep_bytes *descriptions, uint64_t count, uint64_t rows,
                                 ep_bytes *end) {
  ep_thrift_writer w = {.out = end};
  put_i32(&w, EP_FILE_VERSION, 1);
  put_schema(&w, e);
  put_count(&w, EP_FILE_ROWS, rows);
  ep_begin_thrift_list(&w, EP_FILE_GROUPS, EP_THRIFT_STRUCT, count);
  ep_append_bytes(end, descriptions->data, descriptions->size);
  ep_put_thrift_text(&w, EP_FILE_WRITER, ep_text_of("edgepack"));
  ep_begin_thrift_list(&w, EP_FILE_ORDERS, EP_THRIFT_STRUCT, e->column_count);
  for (uint32_t c = 0; c < e->column_count; c++) { // each sorts as its type does
    ep_begin_thrift_struct(&w, 0);
    put_empty_struct(&w, 1);
    ep_end_thrift_struct(&w);
  }
  ep_end_thrift_struct(&w);
  if (end->size > INT32_MAX)
    return EP_FAIL(e->device->error, "the Parquet file's footer would pass 2 GiB; export it in parts, with --where");
  ep_append_bytes(end, &(uint32_t){(uint32_t)end->size}, sizeof(uint32_t));
  ep_append_bytes(end, EP_PARQUET_MAGIC, EP_PARQUET_MAGIC_BYTES);
  return ep_check_bytes(end, e->device->error);
}
