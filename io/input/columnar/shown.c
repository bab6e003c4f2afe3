#include "io/input/columnar/shown.h"

static void put_row(FILE *out, const ep_typed_column *columns, uint64_t count, uint64_t row) {
  ep_value_room room;
  for (const ep_typed_column *column = columns; column < columns + count; column++) {
    if (column > columns) putc(',', out);
    if (!column->values.cells) putc('*', out);
    if (!column->values.cells || ep_is_null_at(column, row)) continue;
    const ep_text text = ep_text_of_value(column, row, ep_end_of_room(&room));
    if (column->type.kind == EP_STRING)
      ep_put_quoted(out, text);
    else
      fwrite(text.at, 1, text.length, out);
  }
}

ep_status ep_show_device_rows(ep_device *device, const ep_device_table *table, uint64_t column_count,
                              ep_selection selected, ep_shown_rows *shown) {
  ep_typed_column *columns;
  ep_memstream stream;
  uint32_t *rows;
  *shown = (ep_shown_rows){0};
  EP_TRY(EP_DOWNLOAD(device, rows, selected.positions, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, shown->lines, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, shown->texts.cells, selected.count));
  EP_TRY(EP_HOST_SCRATCH(device, columns, column_count));
  for (uint64_t c = 0; c < column_count; c++) {
    columns[c] = (ep_typed_column){0};
    if (table->columns[c].column.values.cells && !table->columns[c].is_peeked)
      EP_TRY(ep_fetch_table_column(device, &table->columns[c].column, selected, &columns[c]));
  }
  EP_TRY(ep_memstream_open(&stream, device->error));
  for (uint64_t k = 0; k < selected.count; k++) {
    const uint64_t start = (uint64_t)ftell(stream.out);
    put_row(stream.out, columns, column_count, k);
    shown->lines[k] = rows[k];
    shown->texts.cells[k] = ep_shown_since(stream.out, start);
  }
  return ep_memstream_finish(&stream, device, (char **)&shown->texts.bytes, NULL);
}
