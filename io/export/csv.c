// Tables as CSV, which the device formats and threads compress.
#include "io/export/table_format.h"
#include "io/schema/format.h"
#include "kernels/array/array.h"

enum { PIECE_BYTES = 1 << 20 };

static ep_status refuse_formula(const ep_table_encoder *e, const ep_typed_column *columns, uint64_t field,
                                bool is_header) {
  const uint64_t width = ep_max(e->column_count, 1), c = field % width;
  ep_column text;
  EP_TRY(ep_download_column(e->device, ep_column_from(columns[c].values, field / width), 1, &text));
  return EP_MISUSE(e->device->error,
                   "a spreadsheet would run '%s', in '%s', as a formula; pass --spreadsheet to put ' before such "
                   "text, or --raw to write it as it is",
                   ep_excerpt_of(ep_cell_text(text.cells[0], text.bytes)).text,
                   is_header ? "the header" : ep_excerpt_of(ep_text_of(e->columns[c].name)).text);
}

// The id "src" is quoted, or its row could pass for a header.
static ep_status plan_columns(const ep_table_encoder *e, const ep_typed_column *columns, bool is_header,
                              const ep_csv_column **planned) {
  ep_notation notations[3] = {{.null_words = ""}, {.null_words = "src"}}, *on_device;
  ep_csv_column *plan;
  ep_list_null_words(e->null_words, &notations[2]);
  EP_TRY(EP_UPLOAD(e->device, on_device, notations, 3));
  EP_TRY(EP_HOST_SCRATCH(e->device, plan, e->column_count));
  for (uint32_t c = 0; c < e->column_count; c++)
    plan[c] = (ep_csv_column){columns[c], on_device + (is_header ? 0 : e->columns[c].is_id ? 1 : 2)};
  return EP_UPLOAD(e->device, *planned, plan, e->column_count);
}

static ep_status append_rows(const ep_table_encoder *e, const ep_typed_column *columns, uint64_t rows, bool is_header,
                             ep_encoded_round *round) {
  ep_device *device = e->device;
  ep_csv_args a = {.column_count = e->column_count, .formulas = e->formulas};
  uint64_t size, formula;
  if (!rows) return EP_OK;
  EP_TRY(plan_columns(e, columns, is_header, &a.columns));
  EP_TRY(EP_SCRATCH(device, a.offsets, rows + 1));
  EP_TRY(EP_FILLED(device, a.first_formula, 0xFF, 1));
  EP_TRY(ep_run_measure_csv_row(device, rows, &a));
  EP_TRY(ep_prefix_sum(device, a.offsets, rows, &size));
  EP_TRY(ep_fetch(device, &formula, a.first_formula, sizeof formula));
  if (formula != UINT64_MAX) return refuse_formula(e, columns, formula, is_header);
  EP_TRY(ep_buffer_reserve(device, &round->text, round->text_size + size, round->text_size));
  a.text = (uint8_t *)round->text.data + round->text_size;
  round->text_size += size;
  EP_TRY(ep_run_write_csv_row(device, rows, &a));
  return ep_wait(device);
}

static ep_status append_header(const ep_table_encoder *e, ep_encoded_round *round) {
  ep_typed_column *names;
  EP_TRY(EP_HOST_SCRATCH(e->device, names, e->column_count));
  for (uint32_t c = 0; c < e->column_count; c++) {
    const ep_text name = ep_text_of(e->columns[c].name);
    const ep_column host = {.cells = &(uint64_t){ep_string_cell(0, name.length)}, .bytes = (uint8_t *)name.at};
    names[c] = (ep_typed_column){.type.kind = EP_STRING};
    EP_TRY(ep_upload_column(e->device, host, 1, name.length, &names[c].values));
  }
  return append_rows(e, names, 1, true, round);
}

typedef struct {
  ep_table_encoder *encoder;
  ep_encoded_round *round;
} compression_work;

static ep_status compress_piece(void *context, uint64_t piece, int thread, ep_error *error) {
  const compression_work *work = context;
  ep_table_encoder *e = work->encoder;
  const uint64_t at = piece * PIECE_BYTES, size = ep_min(PIECE_BYTES, work->round->text_size - at);
  uint8_t *text = (uint8_t *)e->staging.data + (uint64_t)thread * PIECE_BYTES;
  EP_TRY(e->device->backend->copy_aside(e->device, text, (uint8_t *)work->round->text.data + at, size, error));
  return ep_compress(&e->workers[thread].compressor, e->kind.compression, text, size, &ep_parts_of(work->round)[piece],
                     error);
}

static ep_status encode(ep_table_encoder *e, const ep_typed_column *columns, uint64_t rows, bool is_first,
                        ep_encoded_round *round) {
  round->text.memory = EP_DEVICE_MEMORY;
  round->text_size = 0;
  if (is_first) EP_TRY(append_header(e, round));
  EP_TRY(append_rows(e, columns, rows, false, round));
  if (!e->kind.compression) return EP_OK;
  const uint64_t pieces = ep_ceil_div(round->text_size, PIECE_BYTES);
  EP_TRY(ep_make_parts(round, pieces, e->device->error));
  EP_TRY(ep_reserve_staging(e, pieces, PIECE_BYTES));
  EP_TRY(ep_run_tasks(e->threads, pieces, compress_piece, &(compression_work){e, round}, e->device->error));
  round->text_size = 0;
  return EP_OK;
}

static ep_status finish(ep_table_encoder *e, const ep_bytes *descriptions, uint64_t count, uint64_t rows,
                        ep_bytes *end) {
  (void)descriptions, (void)count, (void)rows;
  if (e->kind.compression != EP_GZIP) return EP_OK;
  return ep_compress(&e->workers[0].compressor, EP_GZIP, (const uint8_t *)"", 0, end, e->device->error);
}

const ep_table_format ep_csv_output = {.encode = encode, .finish = finish};
