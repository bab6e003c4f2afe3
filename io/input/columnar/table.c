#include "io/input/columnar/table.h"

#include <stdlib.h>

ep_status ep_make_table_rows(ep_device *device, uint32_t columns, uint64_t room, ep_buffer *bytes,
                             ep_table_rows *rows) {
  *rows = (ep_table_rows){.device = device, .room = room, .bytes = bytes};
  EP_TRY(EP_HOST_SCRATCH(device, rows->cells, columns * room));
  EP_TRY(EP_HOST_SCRATCH(device, rows->nulls, columns * room));
  memset(rows->nulls, 0, columns * room);
  return ep_buffer_reserve(device, bytes, 1, 0);
}

ep_status ep_add_string(ep_table_rows *rows, ep_text text, uint64_t *cell) {
  EP_TRY(ep_buffer_reserve(rows->device, rows->bytes, rows->size + text.length, rows->size));
  memcpy((uint8_t *)rows->bytes->data + rows->size, text.at, text.length);
  *cell = ep_string_cell(rows->size, text.length);
  rows->size += text.length;
  return EP_OK;
}

void ep_put_table_header(FILE *out, const ep_table *table) {
  for (uint32_t c = 0; c < table->column_count; c++) {
    if (c) putc_unlocked(',', out);
    if (table->quotes_names)
      ep_put_quoted(out, ep_text_of(table->names[c]));
    else
      fputs(table->names[c], out);
  }
}

// Where floats lie unevenly, the first of printf's roundings that reads back is not always the shortest text.
static ep_formatted format_number(ep_kind kind, uint64_t cell) {
  const bool single = kind == EP_FLOAT32;
  const double value = ep_as_double(cell);
  ep_value_room room;
  ep_formatted s = ep_format_cell((ep_type){.kind = kind}, cell);
  if (!ep_is_float(kind) || ep_write_short_float(kind, cell, ep_end_of_room(&room)).length) return s;
  for (int digits = single ? 6 : 15; digits <= 17; digits++) {
    s.length = (uint32_t)snprintf(s.text, sizeof s.text, "%.*g", digits, value);
    if ((single ? strtof(s.text, NULL) : strtod(s.text, NULL)) == value) break;
  }
  if (!strpbrk(s.text, ".en")) s.length += (uint32_t)snprintf(s.text + s.length, sizeof s.text - s.length, ".0");
  return s;
}

void ep_put_table_row(FILE *out, const ep_table *table, const ep_table_rows *rows, uint64_t row) {
  for (uint64_t c = 0, at = row; c < table->column_count; c++, at += rows->room) {
    if (c) putc_unlocked(',', out);
    if (rows->nulls[at]) continue;
    if (table->kinds[c] == EP_STRING)
      ep_put_quoted(out, ep_cell_text(rows->cells[at], rows->bytes->data));
    else
      fputs(format_number((ep_kind)table->kinds[c], rows->cells[at]).text, out);
  }
}
