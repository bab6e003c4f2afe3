#include "src/read/bad_rows.h"

#include <inttypes.h>

#include "io/schema/infer.h"

static ep_status advise_on_type(const ep_reader *r, const ep_bad_row *bad, ep_error *advice) {
  const bool is_value = bad->field->role == EP_ROLE_VALUE;
  ep_column_spec column =
      is_value ? r->schema->columns[bad->field->column] : (ep_column_spec){.inherited = r->schema->inherited_ids};
  if (bad->loses_digits) return EP_MISUSE(advice, "%s", bad->cure);
  ep_infer_type(&column);
  if (column.refused || ep_is_unclear(&column)) return ep_explain_refusal(&column, advice);
  if (bad->fits_no_type)
    return EP_FAIL(advice, "%s, or skip such rows with --type %s=%s --on-error skip", bad->cure,
                   EP_AS_ARGUMENT(column.name), ep_name_type(column.type).text);
  return EP_FAIL(advice, "%s, so %s",
                 column.inherited ? "the type comes from the snapshot"
                                  : "a pipe cannot be read again with a wider type",
                 bad->cure);
}

static ep_status advise(const ep_reader *r, const ep_bad_row *bad, ep_error *advice) {
  if (bad->fault == EP_FAULT_NARROW) return advise_on_type(r, bad, advice);
  if (ep_loses_track(bad->fault)) return EP_FAIL(advice, "%s", bad->cure);
  if (!ep_may_skip(bad->fault)) return EP_MISUSE(advice, "%s", bad->cure);
  if (!r->skips_bad_rows) return EP_FAIL(advice, "%s, or skip such rows with --on-error skip", bad->cure);
  return EP_FAIL(advice, "that is more than the %" PRIu64 " bad rows that --max-errors allows; %s", r->most_bad_rows,
                 bad->cure);
}

static ep_status refuse_row(ep_reader *r, uint64_t row, ep_bad_row *bad) {
  ep_error advice;
  if (bad->fault == EP_FAULT_LATE) EP_TRY(ep_advise_on_late_row(&r->job->device, &r->times, row, bad));
  r->fatal_row.failure.status = advise(r, bad, &advice);
  r->fatal_row.fault = bad->fault;
  ep_describe_row(&r->dialect, bad, advice.message, &r->fatal_row.failure.error);
  r->block.parsed.rows.count = row;
  return EP_OK;
}

static ep_status list_bad_rows(ep_reader *r, const ep_bad_rows *rows, uint64_t allowed, FILE *out) {
  for (uint64_t k = 0; k < rows->count; k++) {
    ep_bad_row bad;
    ep_explain_row(&r->dialect, r->schema, &r->binding, r->block.first_line + rows->lines[k],
                   ep_cell_text(rows->texts.cells[k], rows->texts.bytes), rows->faults[k], &bad);
    if (bad.fault == EP_FAULT_LATE || bad.fault == EP_FAULT_LEAP)
      ep_explain_untimely_row(r->schema, rows->watermarks[k], &bad);
    if (k == allowed || !ep_may_skip(bad.fault)) return refuse_row(r, rows->rows[k], &bad);
    ep_put_rejected(out, &r->dialect, &bad);
  }
  return EP_OK;
}

// Slices are in rank order, so the lowest rank's fatal row is the input's first.
ep_status ep_reject_bad_rows(ep_reader *r) {
  ep_comm *comm = &r->job->comm;
  ep_device *device = comm->device;
  ep_parsed_slice *parsed = &r->block.parsed;
  ep_selection faulty;
  uint64_t *offsets;
  if (parsed->narrow_row != UINT64_MAX) EP_TRY(ep_fill(device, parsed->faulty + parsed->narrow_row, 1, 1));
  EP_TRY(ep_select(device, parsed->faulty, parsed->rows.count, &faulty));
  EP_TRY(ep_offsets(comm, faulty.count, &offsets));
  if (offsets[comm->size] == 0) return EP_OK;
  const uint64_t most = r->skips_bad_rows ? r->most_bad_rows : 0,
                 allowed = most - ep_min(most, r->bad_rows + offsets[comm->rank]);
  r->bad_rows += offsets[comm->size];
  r->at.rows_rejected += offsets[comm->size];
  if (faulty.count > allowed) faulty.count = allowed + 1;

  ep_bad_rows rows;
  ep_memstream stream;
  char *text;
  uint8_t *all;
  uint64_t size;
  int first;
  EP_TRY(ep_fetch_bad_rows(device, &r->block.scanned, parsed, faulty, &rows));
  EP_TRY(ep_memstream_open(&stream, device->error));
  const ep_status listed = list_bad_rows(r, &rows, allowed, stream.out);
  if (listed != EP_OK) ep_memstream_discard(&stream);
  EP_TRY(listed);
  EP_TRY(ep_memstream_finish(&stream, device, &text, &size));
  EP_TRY(ep_take_first(comm, r->fatal_row.failure.status != EP_OK, &r->fatal_row, sizeof r->fatal_row, &first));
  if (comm->rank > first) parsed->rows.count = 0;
  if (first < comm->size) return EP_OK;
  EP_TRY(ep_gather_bytes(comm, text, size, &all, &offsets));
  return r->folder ? ep_folder_add_rejected(r->folder, all, offsets[comm->size]) : EP_OK;
}

ep_status ep_show_row(const ep_reader *r, uint32_t row, uint64_t *line, ep_excerpt *text) {
  ep_device *device = &r->job->device;
  ep_selection one = {.count = 1};
  ep_bad_rows found;
  EP_TRY(EP_UPLOAD(device, one.positions, &row, 1));
  EP_TRY(ep_fetch_bad_rows(device, &r->block.scanned, &r->block.parsed, one, &found));
  *line = r->block.first_line + found.lines[0];
  *text = ep_excerpt_of(
      ep_hide_left_out(&r->dialect, &r->binding, ep_cell_text(found.texts.cells[0], found.texts.bytes), EP_NO_FAULT));
  return EP_OK;
}
