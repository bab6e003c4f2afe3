#include "src/read/bad_rows.h"

#include <inttypes.h>

#include "io/schema/infer.h"
#include "src/exchange/exchange.h"

typedef struct {
  const ep_schema *schema;
  const ep_time_watch *times;
  ep_row_block *block;
  ep_bad_rows *all;
} rejection;

// On the host.
typedef struct {
  ep_shown_rows shown;
  uint32_t *rows, *faults;
  uint64_t *watermarks; // if the rows have them
  uint64_t count;
} faulty_rows;

static ep_status advise_on_type(const rejection *r, const ep_bad_row *bad, ep_error *advice) {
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
                 column.inherited        ? "the type comes from the snapshot"
                 : column.follows_inputs ? "the type comes from an earlier input"
                                         : "a pipe cannot be read again with a wider type",
                 bad->cure);
}

static ep_status advise(const rejection *r, const ep_bad_row *bad, ep_error *advice) {
  if (bad->fault == EP_FAULT_NARROW) return advise_on_type(r, bad, advice);
  if (ep_loses_track(bad->fault)) return EP_FAIL(advice, "%s", bad->cure);
  if (!ep_may_skip(bad->fault)) return EP_MISUSE(advice, "%s", bad->cure);
  if (!r->all->skips) return EP_FAIL(advice, "%s, or skip such rows with --on-error skip", bad->cure);
  return EP_FAIL(advice, "that is more than the %" PRIu64 " bad rows that --max-errors allows; %s", r->all->most,
                 bad->cure);
}

static ep_status refuse_row(const rejection *r, uint64_t row, ep_bad_row *bad) {
  ep_fatal_row *fatal = &r->all->fatal;
  ep_error advice;
  if (bad->fault == EP_FAULT_LATE) EP_TRY(ep_advise_on_late_row(r->block, r->times, row, bad));
  fatal->failure.status = advise(r, bad, &advice);
  fatal->fault = bad->fault;
  ep_describe_row(r->block->dialect, bad, advice.message, &fatal->failure.error);
  r->block->parsed.rows.count = row;
  return EP_OK;
}

static ep_status list_rows(const rejection *r, const faulty_rows *rows, uint64_t allowed, FILE *out) {
  const ep_row_block *b = r->block;
  const ep_column texts = rows->shown.texts;
  for (uint64_t k = 0; k < rows->count; k++) {
    ep_bad_row bad;
    ep_explain_row(b->dialect, r->schema, b->binding, b->first_line + rows->shown.lines[k],
                   ep_cell_text(texts.cells[k], texts.bytes), rows->faults[k], &bad);
    bad.row = ep_original_row(b, &rows->shown, k, bad.row);
    if (rows->watermarks && (bad.fault == EP_FAULT_LATE || bad.fault == EP_FAULT_LEAP))
      ep_explain_untimely_row(r->schema, rows->watermarks[k], &bad);
    if (k == allowed || !ep_may_skip(bad.fault)) return refuse_row(r, rows->rows[k], &bad);
    ep_put_rejected(out, b->dialect, &bad);
  }
  return EP_OK;
}

static ep_status fetch_rows(ep_device *device, const ep_row_block *b, ep_selection faulty, faulty_rows *rows) {
  *rows = (faulty_rows){.count = faulty.count};
  if (faulty.count == 0) return EP_OK;
  if (b->parsed.rows.watermarks) {
    EP_TRY(EP_GATHER(device, rows->watermarks, b->parsed.rows.watermarks, faulty));
    EP_TRY(EP_DOWNLOAD(device, rows->watermarks, rows->watermarks, faulty.count));
  }
  EP_TRY(EP_GATHER(device, rows->faults, b->parsed.faults, faulty));
  EP_TRY(EP_DOWNLOAD(device, rows->faults, rows->faults, faulty.count));
  EP_TRY(EP_DOWNLOAD(device, rows->rows, faulty.positions, faulty.count));
  return b->input->format->show(b->input, faulty, &rows->shown);
}

ep_status ep_list_bad_rows(ep_comm *comm, const void *text, uint64_t size, const ep_bad_rows *bad_rows) {
  uint8_t *all;
  uint64_t *offsets;
  if (bad_rows->held) {
    ep_append_bytes(bad_rows->held, text, size);
    return ep_check_bytes(bad_rows->held, comm->device->error);
  }
  EP_TRY(ep_gather_bytes(comm, text, size, &all, &offsets));
  return bad_rows->folder ? ep_folder_add_rejected(bad_rows->folder, all, offsets[comm->size]) : EP_OK;
}

// Splits are in rank order, so the lowest rank's fatal row is the input's first.
ep_status ep_reject_bad_rows(ep_comm *comm, const ep_schema *schema, const ep_time_watch *times, ep_row_block *block,
                             ep_bad_rows *bad_rows) {
  ep_device *device = comm->device;
  ep_parsed_slice *parsed = &block->parsed;
  ep_fatal_row *fatal = &bad_rows->fatal;
  ep_selection faulty;
  uint64_t *offsets;
  if (parsed->narrow_row != UINT64_MAX) EP_TRY(ep_fill(device, parsed->faulty + parsed->narrow_row, 1, 1));
  EP_TRY(ep_select(device, parsed->faulty, parsed->rows.count, &faulty));
  EP_TRY(ep_offsets(comm, faulty.count, &offsets));
  if (offsets[comm->size] == 0) return EP_OK;
  const uint64_t most = bad_rows->skips ? bad_rows->most : 0,
                 allowed = most - ep_min(most, bad_rows->count + offsets[comm->rank]);
  bad_rows->count += offsets[comm->size];
  if (faulty.count > allowed) faulty.count = allowed + 1;

  faulty_rows rows;
  ep_memstream stream;
  char *text;
  uint64_t size;
  int first;
  EP_TRY(fetch_rows(device, block, faulty, &rows));
  EP_TRY(ep_memstream_open(&stream, device->error));
  const ep_status listed = list_rows(&(rejection){schema, times, block, bad_rows}, &rows, allowed, stream.out);
  if (listed != EP_OK) ep_memstream_discard(&stream);
  EP_TRY(listed);
  EP_TRY(ep_memstream_finish(&stream, device, &text, &size));
  EP_TRY(ep_take_first(comm, fatal->failure.status != EP_OK, fatal, sizeof *fatal, &first));
  if (comm->rank > first) parsed->rows.count = 0;
  return first < comm->size ? EP_OK : ep_list_bad_rows(comm, text, size, bad_rows);
}
