#include "src/reader.h"

#include <inttypes.h>

#include "io/faults.h"
#include "io/infer.h"
#include "io/stop.h"

// With `only_as` it finds the dialect under that schema, and binds nothing.
static ep_status open_input(ep_reader *r, const char *name, bool is_list, const ep_input_position *from,
                            const ep_schema *only_as) {
  ep_comm *comm = &r->job->comm;
  ep_device *device = comm->device;
  ep_input_facts *facts = &r->input.facts;
  uint8_t *head;
  EP_TRY(EP_HOST_SCRATCH(device, head, (uint64_t)EP_HEAD_BYTES));
  if (comm->rank == 0) {
    const ep_status opened = ep_open_input(device, name, r->options->encoding, head, &r->input);
    facts->stopped = ep_stop_requested();
    if (!facts->stopped) EP_TRY(opened);
  }
  EP_TRY(ep_broadcast(comm, facts, sizeof *facts));
  r->at = *from;
  r->ended = false;
  r->stopped = facts->stopped;
  if (r->stopped) return EP_OK;
  EP_TRY(ep_broadcast(comm, head, facts->head_size));
  const char *shown = strcmp(name, "-") == 0 ? "stdin" : name;
  if (is_list) {
    EP_TRY(ep_find_list_dialect(device, shown, facts, head, &r->dialect));
    EP_TRY(ep_bind_list(device, &r->binding));
  } else if (only_as) {
    EP_TRY(ep_find_dialect(device, shown, facts, head, r->options, only_as, &r->dialect));
  } else {
    EP_TRY(ep_find_dialect(device, shown, facts, head, r->options, r->schema, &r->dialect));
    if (r->dialect.field_count)
      EP_TRY(ep_bind_input(device, &r->dialect, r->options, r->continuing, r->schema, &r->binding));
    r->continuing &= r->dialect.field_count == 0;
  }
  r->has_read_pipe |= facts->is_pipe;
  r->ended = r->dialect.field_count == 0;
  const bool seeks = from->offset && r->trusts_input && facts->sliceable;
  if (!seeks)
    r->at = (ep_input_position){
        .line = r->dialect.first_line, .quote_state = EP_ROW_START, .fingerprint = r->dialect.preamble_hash};
  r->times = (ep_time_watch){.watermark = r->times.watermark, .dropped = r->times.dropped};
  return r->ended ? EP_OK
                  : ep_slicer_start(&r->slicer, name, &r->input, head, r->dialect.data_offset, r->slice_bytes,
                                    from->offset, seeks);
}

void ep_reader_close(ep_reader *r) {
  ep_slicer_stop(&r->slicer);
  ep_close_input(&r->input);
}

uint64_t ep_reader_consumed(const ep_reader *r) {
  if (r->input.facts.sliceable) return r->dialect.data_offset + r->at.offset;
  const double share = (double)r->at.offset / (double)ep_max(r->slicer.produced, 1); // the rest is only read ahead
  return (uint64_t)((double)ep_input_consumed(&r->input) * share);
}

// Carries the quote state and the line number through the ranks' slices.
static ep_status find_rows(ep_reader *r, ep_scanned_slice *scanned, uint64_t *first_line) {
  ep_comm *comm = &r->job->comm;
  ep_slice slice;
  bool last;
  EP_TRY(ep_slicer_next(&r->slicer, &slice, &last));
  EP_TRY(ep_lap(r->job, EP_PHASE_read));
  EP_TRY(ep_scan_quotes(comm->device, slice, r->dialect.delimiter, scanned));
  struct summary {
    uint64_t transition, fingerprint, fingerprint_ahead, owned, last, stop;
  } * all;
  EP_TRY(EP_ALLGATHER(comm, all,
                      (&(struct summary){scanned->transition, scanned->fingerprint, scanned->fingerprint_ahead,
                                         slice.owned, last, ep_stop_requested()})));
  for (int rank = 0; rank < comm->size; rank++) r->stopped |= all[rank].stop != 0;
  if (r->stopped) return EP_OK;
  uint32_t my_state = EP_ROW_START;
  for (int rank = 0; rank < comm->size; rank++) {
    if (rank == comm->rank) my_state = (uint32_t)r->at.quote_state;
    r->at.quote_state = ep_apply_transition((uint32_t)all[rank].transition, (uint32_t)r->at.quote_state);
    r->at.fingerprint += all[rank].fingerprint;
    r->at.offset += all[rank].owned;
    if (all[rank].owned) r->at.fingerprint_ahead = all[rank].fingerprint_ahead;
  }
  r->ended = all[0].last;
  uint64_t *lines;
  EP_TRY(ep_find_rows(comm->device, scanned, my_state));
  EP_TRY(ep_offsets(comm, scanned->lines, &lines));
  *first_line = r->at.line + lines[comm->rank];
  r->at.line += lines[comm->size];
  return EP_OK;
}

static ep_status skim(ep_reader *r, uint64_t offset) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  while (!r->ended && !r->stopped && r->at.offset < offset) {
    EP_TRY(find_rows(r, &(ep_scanned_slice){0}, &(uint64_t){0}));
    ep_rewind_scratch(&r->job->device, mark);
  }
  return EP_OK;
}

ep_status ep_reader_open(ep_reader *r, const char *name, bool is_list, ep_input_position from) {
  EP_TRY(open_input(r, name, is_list, &from, NULL));
  if (from.offset == 0) return EP_OK;
  EP_TRY(skim(r, from.offset));
  const bool same = r->at.offset == from.offset && r->at.fingerprint == from.fingerprint &&
                    r->at.fingerprint_ahead == from.fingerprint_ahead;
  r->at = from;
  if (same || r->stopped) return EP_OK;
  return EP_FAIL(&r->job->error,
                 "cannot resume: %s has changed since the checkpoint was written; go back to what that run had, or "
                 "delete the checkpoint to start from the top",
                 r->dialect.name);
}

ep_status ep_fingerprint_input(ep_reader *r, const ep_schema *schema, const char *name, bool is_list,
                               uint64_t *fingerprint) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  ep_status status = open_input(r, name, is_list, &(ep_input_position){0}, schema);
  if (status == EP_OK) status = skim(r, UINT64_MAX);
  ep_reader_close(r);

  *fingerprint = r->at.fingerprint;
  ep_rewind_scratch(&r->job->device, mark);
  return status == EP_OK && r->stopped ? ep_stopped(&r->job->error) : status;
}

// Whether a type may change. If that would change rows already given, they must be read again.
static bool may_widen(ep_reader *r, bool changes_earlier_rows, const char *what, ep_type type) {
  if (!changes_earlier_rows || r->must_restart) return true;
  if (r->has_read_pipe) return false;
  ep_say(r->job, "%s: a late value makes %s %s; starting again, which --type or --ids would spare", r->dialect.name,
         ep_excerpt_of(ep_text_of(what)).text, ep_name_type(type).text);
  return r->must_restart = true;
}

// A type that may not widen stays as it is, and its misfits are reported as rows.
static bool widen_types(ep_reader *r, const uint64_t *evidence) {
  ep_schema *schema = r->schema;
  bool widened = false;
  for (uint32_t c = 0; c < schema->column_count; c++) {
    ep_column_spec *column = &schema->columns[c];
    const bool had_null_words = column->evidence & EP_SAW_NULL_WORD;
    column->evidence |= (uint32_t)evidence[c];
    ep_column_spec wider = *column;
    ep_infer_type(&wider);
    if (wider.typed == column->typed && wider.refused == column->refused && ep_same_type(wider.type, column->type))
      continue;
    const bool changes_earlier_rows =
        r->has_given_rows && !wider.refused && (column->typed || (had_null_words && wider.type.kind == EP_STRING));
    if (!may_widen(r, changes_earlier_rows, column->name, wider.type)) continue;
    *column = wider;
    widened = true;
  }
  if (evidence[schema->column_count] && !schema->inherited_ids &&
      may_widen(r, schema->has_ids, "the ids", (ep_type){.kind = EP_STRING}))
    widened = schema->string_ids = true;
  return widened;
}

// The evidence is the whole block's, so one more pass is always enough.
static ep_status parse(ep_reader *r, const ep_scanned_slice *scanned, ep_parsed_slice *parsed) {
  ep_device *device = &r->job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_row_plan plan = ep_plan_rows(&r->dialect, r->schema, &r->binding);
  EP_TRY(ep_parse_rows(device, scanned, &plan, parsed));
  EP_TRY(ep_reduce(&r->job->comm, parsed->evidence, plan.column_count + 1, EP_REDUCE_OR));
  if (!widen_types(r, parsed->evidence) || r->must_restart) return EP_OK;
  ep_rewind_scratch(device, mark);
  plan = ep_plan_rows(&r->dialect, r->schema, &r->binding);
  return ep_parse_rows(device, scanned, &plan, parsed);
}

static ep_status refuse_row(const ep_reader *r, const ep_bad_row *bad) {
  ep_status status = EP_FAILED;
  ep_error advice;
  if (bad->fault == EP_FAULT_NARROW) {
    const bool is_value = bad->field->role == EP_ROLE_VALUE;
    ep_column_spec column =
        is_value ? r->schema->columns[bad->field->column] : (ep_column_spec){.inherited = r->schema->inherited_ids};
    ep_infer_type(&column);
    if (column.refused || ep_is_unclear(&column))
      status = ep_explain_refusal(&column, &advice);
    else if (bad->fits_no_type)
      ep_describe(&advice, "%s, or skip such rows with --type %s=%s --on-error skip", bad->cure, column.name,
                  ep_name_type(column.type).text);
    else
      ep_describe(&advice, "%s, so %s",
                  column.inherited ? "the type comes from the snapshot"
                                   : "a pipe cannot be read again with a wider type",
                  bad->cure);
  } else if (!ep_may_skip(bad->fault)) {
    ep_describe(&advice, "%s", bad->cure);
  } else if (r->skips_bad_rows) {
    ep_describe(&advice, "that is more than the %" PRIu64 " bad rows that --max-errors allows; %s", r->most_bad_rows,
                bad->cure);
  } else {
    ep_describe(&advice, "%s, or skip such rows with --on-error skip", bad->cure);
  }
  ep_describe_row(&r->dialect, bad, advice.message, &r->job->error);
  return status;
}

static ep_status list_bad_rows(const ep_reader *r, const ep_bad_rows *rows, uint64_t first_line, uint64_t allowed,
                               FILE *out) {
  for (uint64_t k = 0; k < rows->count; k++) {
    ep_bad_row bad;
    ep_explain_row(&r->dialect, r->schema, &r->binding, first_line + rows->lines[k],
                   ep_cell_text(rows->texts.cells[k], rows->texts.bytes), rows->faults[k], &bad);
    if (bad.fault == EP_FAULT_LATE) ep_explain_late_row(&r->times, r->schema, rows->watermarks[k], &bad);
    if (k == allowed || !ep_may_skip(bad.fault)) return refuse_row(r, &bad);
    ep_put_rejected(out, &r->dialect, &bad);
  }
  return EP_OK;
}

// Slices are in rank order and the lowest rank's failure is the one shown, so it is always the input's first.
static ep_status reject_bad_rows(ep_reader *r, const ep_scanned_slice *scanned, const ep_parsed_slice *parsed,
                                 uint64_t first_line) {
  ep_comm *comm = &r->job->comm;
  ep_device *device = comm->device;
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
  ep_draft draft;
  char *text;
  uint8_t *all;
  uint64_t size;
  EP_TRY(ep_fetch_bad_rows(device, scanned, parsed, faulty, &rows));
  EP_TRY(ep_draft_open(&draft, device->error));
  const ep_status listed = list_bad_rows(r, &rows, first_line, allowed, draft.out);
  if (listed != EP_OK) ep_draft_discard(&draft);
  EP_TRY(listed);
  EP_TRY(ep_draft_finish(&draft, device, &text, &size));
  EP_TRY(ep_gather_bytes(comm, text, size, &all, &offsets));
  return r->folder ? ep_folder_add_rejected(r->folder, all, offsets[comm->size]) : EP_OK;
}

ep_status ep_reader_next(ep_reader *r, ep_rows *rows) {
  ep_scanned_slice scanned;
  ep_parsed_slice parsed;
  uint64_t first_line;
  EP_TRY(find_rows(r, &scanned, &first_line));
  if (r->stopped) return EP_OK;
  EP_TRY(parse(r, &scanned, &parsed));
  if (r->must_restart) return ep_lap(r->job, EP_PHASE_parse);
  const int time_field = r->binding.roles[EP_TIME];
  if (*r->schema->expire && time_field >= 0) {
    EP_TRY(ep_check_lifetime(r->schema, &r->job->error));
    EP_TRY(ep_watch_times(&r->job->comm, r->schema, &scanned, first_line, (uint32_t)time_field, &parsed, &r->times));
  }
  EP_TRY(reject_bad_rows(r, &scanned, &parsed, first_line));
  *rows = parsed.rows;
  return ep_lap(r->job, EP_PHASE_parse);
}
