#include "io/input/columnar/splits.h"

#include <stdlib.h>
#include <xxhash.h>

#include "kernels/parse/table.h"

// Splits and reads are whole groups of rows, which are what the fingerprint is a sum over.
enum { GROUP_ROWS = 64, PREVIEW_ROWS = 2 * GROUP_ROWS, PIECE_BYTES = 4 << 20, MOST_SPLIT_BYTES = 64 << 20 };

typedef struct {
  ep_table *table; // NULL on the other ranks
  ep_split_plan plan;
  uint64_t position;
  ep_table_rows rows;
  ep_device_table on_device;
} table_state;

static table_state *state_of(const ep_input *input) {
  return input->state;
}

ep_status ep_adopt_table(ep_input *input, ep_table *table) {
  table_state *t = input->state = calloc(1, sizeof *t);
  if (!t && table) table->close(table);
  if (!t) return EP_FAIL(input->device->error, "out of host memory while opening an input; ask for more memory");
  t->table = table;
  return EP_OK;
}

void ep_table_close(ep_input *input) {
  table_state *t = state_of(input);
  if (t->table) t->table->close(t->table);
  free(t);
}

static uint64_t rows_in(const ep_table *table, uint64_t bytes) {
  return ep_max(bytes / table->row_bytes / GROUP_ROWS, 1) * GROUP_ROWS;
}

// The next rows as CSV, in host scratch.
static ep_status write_rows(ep_input *input, bool with_header, uint64_t most, char **text, uint64_t *size) {
  ep_table *table = state_of(input)->table;
  ep_table_rows rows;
  ep_memstream stream;
  EP_TRY(ep_make_table_rows(input->device, table->column_count, most, &input->buffers->carried, &rows));
  EP_TRY(table->read(table, &rows, most));
  EP_TRY(ep_memstream_open(&stream, input->device->error));
  if (with_header) ep_put_table_header(stream.out, table);
  if (with_header) putc('\n', stream.out);
  for (uint64_t row = 0; row < rows.count; row++) {
    ep_put_table_row(stream.out, table, &rows, row);
    putc('\n', stream.out);
  }
  return ep_memstream_finish(&stream, input->device, text, size);
}

ep_status ep_preview_table(ep_input *input) {
  ep_table *table = state_of(input)->table;
  const ep_scratch_mark mark = ep_mark_scratch(input->device);
  char *text;
  uint64_t size;
  memcpy(input->facts.kinds, table->kinds, table->column_count);
  EP_TRY(write_rows(input, true, ep_min(PREVIEW_ROWS, rows_in(table, PIECE_BYTES)), &text, &size));
  memcpy(input->buffers->head.data, text, input->facts.head_size = ep_min(size, EP_HEAD_BYTES));
  ep_rewind_scratch(input->device, mark);
  return table->rewind(table);
}

ep_status ep_table_start(ep_input *input, const ep_split_plan *plan) {
  if (!input->state) EP_TRY(ep_adopt_table(input, NULL));
  state_of(input)->plan = *plan;
  return EP_OK;
}

static uint64_t fingerprint_rows(const table_state *t) {
  const ep_table_rows *rows = &t->rows;
  uint64_t sum = 0;
  for (uint64_t c = 0; c < t->table->column_count; c++) {
    for (uint64_t first = 0; first < rows->count; first += GROUP_ROWS) {
      const uint64_t count = ep_min(GROUP_ROWS, rows->count - first), at = c * rows->room + first;
      uint64_t hash = XXH3_64bits_withSeed(rows->nulls + at, count, (t->position + first) * EP_MAX_FIELDS + c);
      for (uint64_t k = 0; k < count && t->table->kinds[c] == EP_STRING; k++)
        hash = ep_hash_cell(rows->cells[at + k], rows->bytes->data, hash);
      sum += t->table->kinds[c] == EP_STRING ? hash : XXH64(rows->cells + at, count * sizeof *rows->cells, hash);
    }
  }
  return sum;
}

// Long strings end a split early.
ep_status ep_table_fetch(ep_input *input, ep_split_summary *summary) {
  table_state *t = state_of(input);
  *summary = (ep_split_summary){0};
  if (!t->table) return ep_make_table_rows(input->device, 0, 0, &input->buffers->carried, &t->rows);
  const uint64_t bytes = ep_min(t->plan.most_bytes, MOST_SPLIT_BYTES),
                 most = ep_min(rows_in(t->table, bytes),
                               t->position < t->plan.border ? t->plan.border - t->position : UINT64_MAX);
  EP_TRY(ep_make_table_rows(input->device, t->table->column_count, most, &input->buffers->carried, &t->rows));
  while (t->rows.count < most && t->rows.size < bytes && !summary->is_last) {
    const uint64_t wanted = ep_min(most, t->rows.count + rows_in(t->table, PIECE_BYTES));
    EP_TRY(t->table->read(t->table, &t->rows, wanted - t->rows.count));
    summary->is_last = t->rows.count < wanted;
  }
  summary->length = t->rows.count;
  summary->fingerprint = fingerprint_rows(t);
  t->position += t->rows.count;
  return EP_OK;
}

ep_status ep_table_find_rows(ep_input *input, uint64_t state, uint64_t *lines) {
  (void)state;
  *lines = state_of(input)->rows.count;
  return EP_OK;
}

static ep_status upload_column(ep_input *input, uint32_t c) {
  table_state *t = state_of(input);
  const uint64_t count = t->rows.count, *cells = t->rows.cells + c * t->rows.room;
  const uint8_t *nulls = t->rows.nulls + c * t->rows.room;
  ep_column *values = &t->on_device.columns[c].column.values;
  t->on_device.columns[c] = (ep_table_column){.column.type.kind = (ep_kind)input->facts.kinds[c]};
  EP_TRY(EP_UPLOAD(input->device, values->cells, cells, count));
  return memchr(nulls, 1, count) ? EP_UPLOAD(input->device, values->nulls, nulls, count) : EP_OK;
}

ep_status ep_table_decode(ep_input *input, const ep_row_plan *plan, ep_parsed_slice *parsed) {
  ep_device *device = input->device;
  table_state *t = state_of(input);
  t->on_device = (ep_device_table){.rows = t->rows.count, .size = t->rows.size};
  EP_TRY(EP_HOST_SCRATCH(device, t->on_device.columns, plan->field_count));
  EP_TRY(EP_SCRATCH(device, t->on_device.bytes, t->rows.size + EP_CONSTANT_ROOM));
  EP_TRY(ep_copy(device, t->on_device.bytes, t->rows.bytes->data, t->rows.size));
  for (uint32_t c = 0; c < plan->field_count; c++) EP_TRY(upload_column(input, c));
  return ep_take_table_rows(device, &t->on_device, plan, parsed);
}

ep_status ep_table_look(ep_input *input, uint64_t first_line, const ep_notation *notation, const ep_rows *rows,
                        ep_field_looks *fields, uint32_t count) {
  (void)first_line;
  return ep_look_at_table(input->device, &state_of(input)->on_device, notation, rows, fields, count);
}

ep_status ep_table_show(const ep_input *input, ep_selection selected, ep_shown_rows *shown) {
  ep_device *device = input->device;
  const table_state *t = state_of(input);
  ep_memstream stream;
  uint32_t *rows;
  *shown = (ep_shown_rows){0};
  EP_TRY(EP_DOWNLOAD(device, rows, selected.positions, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, shown->lines, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, shown->texts.cells, selected.count));
  EP_TRY(ep_memstream_open(&stream, device->error));
  for (uint64_t k = 0; k < selected.count; k++) {
    const uint64_t start = (uint64_t)ftell(stream.out);
    ep_put_table_row(stream.out, t->table, &t->rows, shown->lines[k] = rows[k]);
    shown->texts.cells[k] = ep_shown_since(stream.out, start);
  }
  return ep_memstream_finish(&stream, device, (char **)&shown->texts.bytes, NULL);
}

uint64_t ep_table_consumed(const ep_input *input, uint64_t offset) {
  (void)offset;
  return state_of(input)->table ? state_of(input)->table->consumed : 0;
}

// The hash of the header's line, and that of each tile of the rest, seeded with its number.
ep_status ep_table_fingerprint_as_text(ep_input *input, uint64_t *fingerprint) {
  ep_table *table = state_of(input)->table;
  const ep_scratch_mark mark = ep_mark_scratch(input->device);
  uint8_t tile[EP_TILE_BYTES];
  uint64_t filled = 0, tiles = 0, size;
  char *text;
  EP_TRY(table->rewind(table));
  EP_TRY(write_rows(input, true, 0, &text, &size));
  *fingerprint = ep_hash_bytes((const uint8_t *)text, size, 0);
  do {
    ep_rewind_scratch(input->device, mark);
    EP_TRY(write_rows(input, false, rows_in(table, PIECE_BYTES), &text, &size));
    for (uint64_t k = 0; k < size; k++) {
      tile[filled++] = (uint8_t)text[k];
      if (filled == EP_TILE_BYTES) *fingerprint += ep_hash_bytes(tile, filled, tiles++);
      filled %= EP_TILE_BYTES;
    }
  } while (size);
  if (filled) *fingerprint += ep_hash_bytes(tile, filled, tiles);
  return EP_OK;
}
