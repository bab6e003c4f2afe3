#include "src/generate/generate.h"

#include "kernels/array/array.h"
#include "src/job/progress.h"
#include "src/job/table_output.h"

typedef struct {
  ep_output_column columns[EP_LOG_COLUMNS];
  int sources[EP_LOG_COLUMNS];
  uint32_t count;
} log_columns;

// Payments hold updates, so they have ops even without deletes.
static log_columns choose_columns(const ep_log_shape *s) {
  const bool pays = s->kind == EP_PAYMENTS,
             is_wanted[] = {s->delete_percent || s->edge_ids || pays, true, true, pays, pays, pays, s->edge_ids};
  const ep_type text = {.kind = EP_STRING}, integer = {.kind = EP_INT64}, id = s->uuids ? text : integer;
  const ep_output_column all[] = {{"op", text, .is_id = false},
                                  {"src", id, .is_id = true},
                                  {"dst", id, .is_id = true},
                                  {"time", integer, .is_id = false},
                                  {"amount", {EP_DECIMAL, 2}, .is_id = false},
                                  {"kind", text, .is_id = false},
                                  {"id", id, .is_id = true}};
  log_columns chosen = {.count = 0};
  for (int c = 0; c < EP_LOG_COLUMNS; c++) {
    chosen.columns[chosen.count] = all[c];
    chosen.sources[chosen.count] = c;
    chosen.count += is_wanted[c];
  }
  return chosen;
}

static ep_status upload_words(ep_device *device, ep_column *words) {
  static const char text[] = "insert delete card wire cash refund fee";
  uint64_t cells[EP_LOG_OPS + EP_LOG_KINDS];
  for (uint64_t k = 0, at = 0; k < sizeof cells / sizeof *cells; at += ep_string_length(cells[k++]) + 1)
    cells[k] = ep_string_cell(at, strcspn(text + at, " "));
  return ep_upload_column(device, (ep_column){.cells = cells, .bytes = (uint8_t *)text}, sizeof cells / sizeof *cells,
                          sizeof text, words);
}

static ep_status draw_rows(ep_device *device, ep_log_args a, uint64_t rows, const log_columns *chosen,
                           ep_typed_column *columns) {
  ep_column words;
  EP_TRY(upload_words(device, &words));
  a.words = words.cells;
  for (int c = 0; c < EP_LOG_COLUMNS; c++) EP_TRY(EP_SCRATCH(device, a.cells[c], rows));
  EP_TRY(ep_run_draw_row(device, rows, &a));
  for (uint32_t c = 0; c < chosen->count; c++) {
    const ep_output_column *column = &chosen->columns[c];
    columns[c] = (ep_typed_column){column->type, .values.cells = a.cells[chosen->sources[c]]};
    if (column->type.kind == EP_STRING) columns[c].values.bytes = words.bytes;
    if (!column->is_id || !a.shape.uuids) continue;
    EP_TRY(EP_SCRATCH(device, columns[c].values.bytes, rows * EP_UUID_BYTES));
    EP_TRY(ep_run_spell_uuid(device, rows, &(ep_uuid_args){columns[c].values}));
  }
  return EP_OK;
}

static ep_table_encoder encoder_of(ep_device *device, const log_columns *chosen) {
  return (ep_table_encoder){.device = device, .columns = chosen->columns, .column_count = chosen->count};
}

ep_status ep_draw_log_text(ep_device *device, const ep_log_shape *shape, uint64_t events, ep_encoded_round *text) {
  const log_columns chosen = choose_columns(shape);
  ep_table_encoder encoder = encoder_of(device, &chosen);
  ep_typed_column columns[EP_LOG_COLUMNS];
  EP_TRY(draw_rows(device, (ep_log_args){.shape = *shape}, events, &chosen, columns));
  return ep_csv_output.encode(&encoder, columns, events, false, text);
}

static ep_status generate(ep_job *job, const ep_generate_options *o, const log_columns *chosen,
                          ep_table_output *table) {
  ep_comm *comm = &job->comm;
  const ep_table_encoder encoder = encoder_of(&job->device, chosen);
  const uint64_t events = o->shape.events, window = ep_window(job, 4 * EP_LOG_COLUMNS);
  EP_TRY(ep_output_open(&table->output, comm, o->output));
  EP_TRY(ep_table_output_start(table, job, o->output, &encoder));
  ep_progress progress = ep_start_progress(job, "generating", "events");
  for (uint64_t done = 0; done < events; done += window * (uint64_t)comm->size) {
    const ep_scratch_mark mark = ep_mark_scratch(&job->device);
    const uint64_t first = ep_min(done + window * (uint64_t)comm->rank, events), rows = ep_min(window, events - first);
    ep_typed_column columns[EP_LOG_COLUMNS];
    ep_show_progress(&progress, done, done, events);
    EP_TRY(draw_rows(&job->device, (ep_log_args){.shape = o->shape, .first = first}, rows, chosen, columns));
    EP_TRY(ep_table_output_add(table, columns, rows));
    ep_rewind_scratch(&job->device, mark);
  }
  ep_erase_progress();
  return ep_table_output_finish(table);
}

ep_status ep_generate(ep_job *job, const ep_generate_options *options) {
  const log_columns chosen = choose_columns(&options->shape);
  ep_table_output table = {0};
  const ep_status status = generate(job, options, &chosen, &table);
  ep_table_output_discard(&table);
  return status;
}
