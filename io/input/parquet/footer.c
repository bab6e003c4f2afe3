#include "io/input/parquet/footer.h"

#include <xxhash.h>

enum { COLUMNS, CHUNKS, FIRST_ROWS };
enum { TAIL_BYTES = sizeof(uint32_t) + EP_PARQUET_MAGIC_BYTES, LONGEST_FOOTER = 256 << 20 };
#define MOST_ROWS (UINT64_C(1) << 48)

typedef struct {
  ep_parquet_file *file;
  ep_byte_reader reader;
  uint64_t data_end, rows;
  const char *lie; // what doesn't agree, or NULL
} footer;

typedef struct {
  ep_parquet_chunk chunk;
  uint64_t values, physical, stored_bytes, data_offset, dictionary_offset, nulls;
  ep_text bounds[2];
} chunk_facts;

static void read_statistics(ep_byte_reader *r, chunk_facts *c) {
  for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
    if (f.id == EP_STATISTICS_NULLS)
      c->nulls = (uint64_t)ep_take_thrift_number(r, f);
    else if (f.id == EP_STATISTICS_MIN || f.id == EP_STATISTICS_OLD_MIN)
      c->bounds[0] = ep_take_thrift_text(r, f);
    else if (f.id == EP_STATISTICS_MAX || f.id == EP_STATISTICS_OLD_MAX)
      c->bounds[1] = ep_take_thrift_text(r, f);
    else
      ep_skip_thrift(r, f);
  }
}

static void read_facts(ep_byte_reader *r, chunk_facts *c) {
  for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
    switch (f.id) {
    case EP_FACTS_TYPE: c->physical = ep_take_thrift_count(r, f); break;
    case EP_FACTS_CODEC: c->chunk.codec = (uint32_t)ep_take_thrift_count(r, f); break;
    case EP_FACTS_VALUES: c->values = ep_take_thrift_count(r, f); break;
    case EP_FACTS_BYTES: c->chunk.plain_bytes = ep_take_thrift_count(r, f); break;
    case EP_FACTS_STORED_BYTES: c->stored_bytes = ep_take_thrift_count(r, f); break;
    case EP_FACTS_DATA_OFFSET: c->data_offset = (uint64_t)ep_take_thrift_number(r, f); break;
    case EP_FACTS_DICTIONARY_OFFSET: c->dictionary_offset = (uint64_t)ep_take_thrift_number(r, f); break;
    case EP_FACTS_STATISTICS:
      if (ep_enter_thrift_struct(r, f)) read_statistics(r, c);
      break;
    default: ep_skip_thrift(r, f);
    }
  }
}

// Some writers give 0 for the offset of a page that isn't there.
static chunk_facts read_chunk(ep_byte_reader *r) {
  chunk_facts c = {.physical = UINT64_MAX};
  for (ep_thrift_field f = {0}; ep_next_thrift_field(r, &f);) {
    if (f.id == EP_CHUNK_ENCRYPTION) c.chunk.refusal = "it is encrypted";
    if (f.id == EP_CHUNK_PATH && ep_take_thrift_text(r, f).length)
      c.chunk.refusal = "its values lie in another file, which must be named itself";
    else if (f.id == EP_CHUNK_FACTS && ep_enter_thrift_struct(r, f))
      read_facts(r, &c);
    else if (f.id != EP_CHUNK_PATH)
      ep_skip_thrift(r, f);
  }
  r->is_broken |= c.physical == UINT64_MAX && !c.chunk.refusal;
  c.chunk.start =
      c.dictionary_offset && c.dictionary_offset - 1 < c.data_offset - 1 ? c.dictionary_offset : c.data_offset;
  c.chunk.end = c.chunk.start + c.stored_bytes;
  if (!c.chunk.refusal && (c.chunk.codec == EP_PQ_LZO || c.chunk.codec > EP_PQ_LZ4))
    c.chunk.refusal = "it is compressed with none of snappy, gzip, zstd, lz4 and brotli";
  return c;
}

static ep_looks looks_of_bound(const ep_parquet_column *column, ep_text bound) {
  static const ep_notation usual = {0};
  const ep_looks unknown = EP_LOOKS_INSERT | EP_LOOKS_DELETE;
  ep_formatted digits;
  if (column->type.kind != EP_STRING) {
    uint64_t word = 0;
    if (bound.length != column->width) return unknown;
    memcpy(&word, bound.at, bound.length);
    digits = ep_format_cell(column->type, bound.length == sizeof(int32_t) ? (uint64_t)(int32_t)word : word);
    bound = (ep_text){(const uint8_t *)digits.text, digits.length};
  }
  if (!bound.at || ep_is_null_word(ep_bare_field(bound), true, &usual)) return unknown;
  const uint8_t op = ep_parse_op(bound);
  return (ep_is_op_word(bound) ? 0 : EP_LOOKS_NO_OP_WORD) | (op == EP_SKIP     ? EP_LOOKS_NO_OP
                                                             : op == EP_DELETE ? EP_LOOKS_DELETE
                                                                               : EP_LOOKS_INSERT);
}

// Statistics can show that a column holds no ops, or only deletes, or strings that may be times, without its being
// read.
static void look_at_bounds(ep_parquet_column *column, const chunk_facts *c) {
  const ep_kind kind = column->type.kind;
  const ep_text *bounds = c->bounds;
  column->looks |= kind == EP_STRING ? EP_LOOKS_NO_NUMBER : EP_LOOKS_NO_OP_WORD;
  if (kind == EP_STRING && (!bounds[0].at || (bounds[0].length && ep_is_digit(bounds[0].at[0]))))
    column->looks |= EP_LOOKS_MOSTLY_TYPED;
  if (column->refusal || c->chunk.refusal || column->is_uuid ||
      (kind != EP_STRING && (kind < EP_INT8 || kind > EP_INT64)))
    column->looks |= EP_LOOKS_NO_OP | EP_LOOKS_NO_OP_WORD;
  if (column->looks & EP_LOOKS_NO_OP || c->nulls == c->values) return;
  column->looks |= looks_of_bound(column, bounds[0]) | looks_of_bound(column, bounds[1]);
  if (bounds[0].length != bounds[1].length ||
      (bounds[0].length && memcmp(bounds[0].at, bounds[1].at, bounds[0].length) != 0))
    column->looks |= EP_LOOKS_INSERT | EP_LOOKS_DELETE;
}

// Gives the rows that the chunks agree on, or UINT64_MAX if no chunk that can be read says.
static uint64_t read_chunks(footer *f, ep_thrift_field list) {
  ep_parquet_file *file = f->file;
  ep_byte_reader *r = &f->reader;
  uint64_t left = ep_enter_thrift_structs(r, list), rows = UINT64_MAX;
  for (uint64_t k = 0; k < file->column_count && !r->is_broken; k++) {
    ep_parquet_column *column = &file->columns[k];
    chunk_facts c = {0};
    r->is_broken |= column->leaves > left;
    for (uint64_t leaf = 0; leaf < column->leaves && !r->is_broken; leaf++, left--) c = read_chunk(r);
    ep_append_bytes(&file->arrays[CHUNKS], &c.chunk, sizeof c.chunk);
    look_at_bounds(column, &c);
    if (column->refusal || c.chunk.refusal || r->is_broken) continue;
    if (rows != UINT64_MAX && c.values != rows) f->lie = "the columns of a row group differ in their number of rows";
    rows = c.values;
    if (c.physical != column->physical) f->lie = "a row group gives a column another type than the schema does";
    if (rows && (c.chunk.start < EP_PARQUET_MAGIC_BYTES || c.chunk.start > f->data_end ||
                 c.stored_bytes > f->data_end - c.chunk.start))
      f->lie = "a column lies outside the file";
  }
  r->is_broken |= left > 0;
  return rows;
}

static void read_group(footer *f) {
  ep_parquet_file *file = f->file;
  ep_byte_reader *r = &f->reader;
  const uint64_t had = file->arrays[CHUNKS].size;
  uint64_t rows = 0, values = UINT64_MAX;
  for (ep_thrift_field field = {0}; ep_next_thrift_field(r, &field);) {
    if (field.id == EP_GROUP_CHUNKS)
      values = read_chunks(f, field);
    else if (field.id == EP_GROUP_ROWS)
      rows = ep_take_thrift_count(r, field);
    else
      ep_skip_thrift(r, field);
  }
  r->is_broken |= file->arrays[CHUNKS].size - had != file->column_count * sizeof(ep_parquet_chunk);
  if (values != UINT64_MAX && values != rows) f->lie = "a row group claims other rows than its columns have";
  if (!rows) file->arrays[CHUNKS].size = had;
  if (!rows) return;
  ep_append_bytes(&file->arrays[FIRST_ROWS], &f->rows, sizeof f->rows);
  f->rows = ep_min(f->rows + rows, MOST_ROWS + 1);
  file->group_count++;
}

static ep_status read_fields(ep_device *device, footer *f) {
  ep_parquet_file *file = f->file;
  ep_byte_reader *r = &f->reader;
  uint64_t claimed = 0;
  for (ep_thrift_field field = {0}; ep_next_thrift_field(r, &field);) {
    if (field.id == EP_FILE_SCHEMA) {
      r->is_broken |= file->group_count > 0;
      EP_TRY(ep_read_parquet_schema(device, file->name, r, field, &file->arrays[COLUMNS]));
      file->columns = (ep_parquet_column *)file->arrays[COLUMNS].data;
      file->column_count = file->arrays[COLUMNS].size / sizeof *file->columns;
    } else if (field.id == EP_FILE_ROWS) {
      claimed = ep_take_thrift_count(r, field);
    } else if (field.id == EP_FILE_GROUPS) {
      for (uint64_t left = ep_enter_thrift_structs(r, field); left && !r->is_broken; left--) read_group(f);
    } else {
      ep_skip_thrift(r, field);
    }
  }
  ep_append_bytes(&file->arrays[FIRST_ROWS], &f->rows, sizeof f->rows);
  for (int k = 0; k <= FIRST_ROWS; k++) EP_TRY(ep_check_bytes(&file->arrays[k], device->error));
  file->chunks = (ep_parquet_chunk *)file->arrays[CHUNKS].data;
  file->first_rows = (uint64_t *)file->arrays[FIRST_ROWS].data;
  if (!r->is_broken && ep_max(claimed, f->rows) > MOST_ROWS)
    f->lie = "it claims more than 2^48 rows, which is the limit";
  if (!f->lie && claimed != f->rows) f->lie = "it claims other rows than its row groups have";
  if (r->is_broken) f->lie = "its footer cannot be read";
  if (f->lie)
    return EP_FAIL(device->error, "%s is a damaged Parquet file: %s; copy or write it again", file->name, f->lie);
  return file->column_count || !f->rows ? EP_OK : EP_FAIL(device->error, "%s has no columns; leave it out", file->name);
}

ep_status ep_read_parquet_footer(ep_device *device, ep_parquet_file *file) {
  uint8_t tail[TAIL_BYTES] = {0}, *bytes;
  uint32_t length;
  if (file->size >= EP_PARQUET_MAGIC_BYTES + TAIL_BYTES)
    EP_TRY(ep_read_at(file->descriptor, file->name, tail, sizeof tail, file->size - sizeof tail, device->error));
  memcpy(&length, tail, sizeof length);
  if (memcmp(tail + sizeof length, "PARE", EP_PARQUET_MAGIC_BYTES) == 0)
    return EP_FAIL(device->error, "%s is an encrypted Parquet file; write a copy without encryption", file->name);
  if (memcmp(tail + sizeof length, EP_PARQUET_MAGIC, EP_PARQUET_MAGIC_BYTES) != 0)
    return EP_FAIL(
        device->error,
        "%s is cut off: it starts as a Parquet file, but has no footer; copy it again, or let its writer finish",
        file->name);
  if (length > file->size - sizeof tail - EP_PARQUET_MAGIC_BYTES)
    return EP_FAIL(device->error, "%s is a damaged Parquet file: its footer would be longer than it is; copy it again",
                   file->name);
  if (length > LONGEST_FOOTER)
    return EP_FAIL(device->error,
                   "%s: its footer is longer than 256 MiB, which is the limit; write it with larger row groups, or as "
                   "several files",
                   file->name);
  const ep_scratch_mark mark = ep_mark_scratch(device);
  EP_TRY(EP_HOST_SCRATCH(device, bytes, length));
  footer f = {file, {bytes, bytes + length, false}, .data_end = file->size - sizeof tail - length};
  EP_TRY(ep_read_at(file->descriptor, file->name, bytes, length, f.data_end, device->error));
  file->hash = XXH3_64bits(bytes, length);
  EP_TRY(read_fields(device, &f));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

void ep_free_parquet_footer(ep_parquet_file *file) {
  for (int k = 0; k <= FIRST_ROWS; k++) ep_free_bytes(&file->arrays[k]);
}
