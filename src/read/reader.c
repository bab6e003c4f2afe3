#include "src/read/reader.h"

#include "io/input/binding/bind.h"
#include "io/input/binding/doubts.h"
#include "io/schema/combine.h"
#include "io/schema/infer.h"
#include "io/system/signals.h"
#include "kernels/store/expiry_steps.h"
#include "src/read/bad_rows.h"

// With `only_as` it finds the dialect under that schema, and binds nothing.
static ep_status open_input(ep_reader *r, const char *name, bool is_list, const ep_input_position *from,
                            const ep_schema *only_as) {
  ep_comm *comm = &r->job->comm;
  ep_device *device = comm->device;
  ep_input_facts *facts = &r->input.facts;
  uint8_t *head;
  EP_TRY(EP_HOST_SCRATCH(device, head, (uint64_t)EP_HEAD_BYTES));
  r->name = name;
  r->is_first_reading = !r->extent.cuts_file;
  if (r->is_first_reading) r->extent.stamp = (ep_stamp){0};
  if (r->is_first_reading && comm->rank == 0) EP_TRY(ep_stamp_input(device, name, &r->extent.stamp));
  if (r->is_first_reading && comm->rank != 0) ep_add_to_stamp(name, &r->extent.stamp); // it may have its own copy
  ep_let_settle(&r->extent.stamp);
  if (comm->rank == 0) {
    const ep_status opened = ep_open_input(device, name, r->options->encoding,
                                           r->extent.cuts_file ? r->extent.file_bytes : UINT64_MAX, head, &r->input);
    facts->stopped = ep_stop_requested();
    if (!facts->stopped) EP_TRY(opened);
  }
  EP_TRY(ep_broadcast(comm, facts, sizeof *facts));
  r->at = *from;
  r->ended = r->only_surveys = r->stop_is_final = false;
  r->survey = (ep_survey){0};
  r->fatal_row.failure.status = EP_OK;
  r->stopped = facts->stopped;
  if (r->stopped) return EP_OK;
  if (r->extent.cuts_data) facts->head_size = ep_min(facts->head_size, r->extent.data_start + r->extent.data_bytes);
  EP_TRY(ep_broadcast(comm, head, facts->head_size));
  const char *shown = strcmp(name, "-") == 0 ? "stdin" : name;
  if (is_list) {
    EP_TRY(ep_find_list_dialect(device, shown, facts, head, r->options, &r->dialect));
    EP_TRY(ep_bind_list(device, &r->dialect, &r->binding));
  } else if (only_as) {
    EP_TRY(ep_find_dialect(device, shown, facts, head, r->options, only_as, &r->dialect));
  } else {
    EP_TRY(ep_find_dialect(device, shown, facts, head, r->options, r->schema, &r->dialect));
    r->binding = (ep_binding){0};
    if (r->dialect.field_count)
      EP_TRY(ep_bind_input(device, &r->dialect, r->options, r->continuing, r->schema, &r->binding));
    r->continuing &= r->dialect.field_count == 0;
    for (uint32_t k = 0; r->input.rendered && k < r->binding.field_count; k++)
      if (r->input.rendered->faults[k] && r->binding.fields[k].role != EP_ROLE_DROPPED)
        return EP_FAIL(device->error, "%s", r->input.rendered->faults[k]);
  }
  r->has_read_pipe |= facts->is_pipe;
  r->kinds_of_text |=
      (facts->format == EP_TEXT_INPUT ? EP_SOME_TEXT : 0) | (r->dialect.is_written_table ? EP_SOME_WRITTEN_TABLE : 0);
  r->ended = r->dialect.field_count == 0;
  const bool seeks = from->offset && r->trusts_input && facts->sliceable;
  if (!seeks)
    r->at = (ep_input_position){
        .line = r->dialect.first_line, .quote_state = EP_ROW_START, .fingerprint = r->dialect.preamble_hash};
  r->times = (ep_time_watch){.watermark = r->times.watermark, .dropped = r->times.dropped};
  r->extent.cuts_file = facts->format == EP_TEXT_INPUT && !facts->is_pipe;
  r->extent.file_bytes = facts->size;
  r->extent.data_start = r->dialect.data_offset;
  if (r->ended) return EP_OK;
  EP_TRY(
      ep_slicer_start(&r->slicer, name, &r->input, head, r->dialect.data_offset, r->slice_bytes, from->offset, seeks));
  if (r->extent.cuts_data) r->slicer.end = r->extent.data_bytes;
  return EP_OK;
}

void ep_reader_close(ep_reader *r) {
  if (r->is_first_reading) {
    r->extent.first_offset = r->at.offset;
    r->extent.first_fingerprint = r->at.fingerprint;
  }
  ep_slicer_stop(&r->slicer);
  ep_close_input(&r->input);
}

uint64_t ep_reader_consumed(const ep_reader *r) {
  if (r->input.facts.sliceable) return r->dialect.data_offset + r->at.offset;
  const double share = (double)r->at.offset / (double)ep_max(r->slicer.produced, 1); // the rest is only read ahead
  return (uint64_t)((double)ep_input_consumed(&r->input) * share);
}

// A last line without an end is a row, unless the file turns out to be growing. Only a restart can leave it out once it
// may have swayed the dialect or a type.
static ep_status leave_out_unfinished_row(ep_reader *r) {
  const ep_input_facts *facts = &r->input.facts;
  const uint64_t start = r->dialect.data_offset;
  if (!facts->sliceable || !r->is_first_reading || facts->head_size < EP_HEAD_BYTES || r->extent.cuts_data ||
      facts->whole_lines == facts->size || facts->whole_lines < start + r->at.offset)
    return EP_OK;
  ep_stamp now = {0};
  if (r->job->comm.rank == 0) ep_add_to_stamp(r->name, &now);
  EP_TRY(ep_broadcast(&r->job->comm, &now, sizeof now));
  r->extent.cuts_data = now.size > facts->size;
  if (r->extent.cuts_data) r->slicer.end = r->extent.data_bytes = facts->whole_lines - start;
  return EP_OK;
}

// Carries the quote state and the line number through the ranks' slices.
static ep_status find_rows(ep_reader *r) {
  ep_comm *comm = &r->job->comm;
  ep_scanned_slice *scanned = &r->block.scanned;
  ep_slice slice;
  bool last;
  EP_TRY(ep_slicer_next(&r->slicer, &slice, &last));
  EP_TRY(ep_lap(r->job, EP_PHASE_read));
  EP_TRY(ep_scan_quotes(comm->device, slice, r->dialect.syntax, scanned));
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
    if (rank == comm->rank) {
      my_state = (uint32_t)r->at.quote_state;
      r->block.fingerprint_before = r->at.fingerprint;
    }
    r->at.quote_state = ep_apply_transition(all[rank].transition, (uint32_t)r->at.quote_state);
    r->at.fingerprint += all[rank].fingerprint;
    r->at.offset += all[rank].owned;
    if (all[rank].owned) r->at.fingerprint_ahead = all[rank].fingerprint_ahead;
  }
  r->ended = all[0].last;
  uint64_t *lines;
  EP_TRY(ep_find_rows(comm->device, scanned, my_state));
  EP_TRY(ep_offsets(comm, scanned->lines, &lines));
  r->block.first_line = r->at.line + lines[comm->rank];
  r->at.line += lines[comm->size];
  return EP_OK;
}

static ep_status skim(ep_reader *r, uint64_t offset) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  while (!r->ended && !r->stopped && r->at.offset < offset) {
    EP_TRY(find_rows(r));
    ep_rewind_scratch(&r->job->device, mark);
  }
  return EP_OK;
}

ep_status ep_reader_open(ep_reader *r, const char *name, bool is_list, ep_input_position from) {
  EP_TRY(open_input(r, name, is_list, &from, NULL));
  if (from.offset == 0) return EP_OK;
  EP_TRY(skim(r, from.offset));
  const bool same = ep_has_read_the_same(&r->at, &from);
  r->at = from;
  if (same || r->stopped) return EP_OK;
  return EP_FAIL(&r->job->error,
                 "cannot resume: %s has changed since the checkpoint was written; go back to what that run had, or "
                 "leave out --resume and pass --force to give it up",
                 r->dialect.name);
}

ep_status ep_skim_input(ep_reader *r, const ep_schema *schema, const char *name, bool is_list, ep_extent extent,
                        uint64_t offset) {
  r->extent = extent;
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  ep_status status = open_input(r, name, is_list, &(ep_input_position){.offset = offset}, schema);
  if (status == EP_OK) status = skim(r, offset);
  ep_reader_close(r);
  ep_rewind_scratch(&r->job->device, mark);
  return status == EP_OK && r->stopped ? ep_stopped(&r->job->error) : status;
}

// Whether a type may change. If that would change rows already given, they must be read again.
static bool may_widen(ep_reader *r, bool changes_earlier_rows, const char *what, ep_type type) {
  if (!changes_earlier_rows || r->must_restart || r->stop_is_final) return true;
  if (r->has_read_pipe) return false;
  ep_say(r->job, "%s: a late value makes %s %s; starting again, which --type or --ids would spare", r->dialect.name,
         ep_excerpt_of(ep_text_of(what)).text, ep_name_type(type).text);
  return r->must_restart = r->has_widened_late = true;
}

// A type that may not widen stays as it is, and its misfits are reported as rows.
static bool widen_types(ep_reader *r, const uint64_t *evidence) {
  ep_schema *schema = r->schema;
  bool widened = false;
  for (uint32_t c = 0; c < schema->column_count; c++) {
    ep_column_spec *column = &schema->columns[c];
    const bool had_null_words = column->evidence & EP_SAW_NULL_WORDS;
    column->evidence |= (uint32_t)evidence[c];
    ep_column_spec wider = *column;
    ep_infer_type(&wider);
    if (wider.typed == column->typed && wider.refused == column->refused && ep_same_type(wider.type, column->type))
      continue;
    const bool changes_earlier_rows =
        r->has_given_rows && !wider.refused && (column->typed || (had_null_words && wider.type.kind == EP_STRING));
    if (!may_widen(r, changes_earlier_rows, column->name, wider.type)) continue;
    *column = wider;
    ep_follow_type(schema, column);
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
  EP_TRY(ep_reduce(&r->job->comm, parsed->evidence, plan.column_count + 2, EP_REDUCE_OR));
  if (!widen_types(r, parsed->evidence) || r->must_restart) return EP_OK;
  ep_rewind_scratch(device, mark);
  plan = ep_plan_rows(&r->dialect, r->schema, &r->binding);
  EP_TRY(ep_parse_rows(device, scanned, &plan, parsed));
  return ep_reduce(&r->job->comm, parsed->evidence + plan.column_count + 1, 1, EP_REDUCE_OR);
}

ep_status ep_gather_types(ep_reader *r) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  while (!r->ended && !r->stopped) {
    EP_TRY(leave_out_unfinished_row(r));
    EP_TRY(find_rows(r));
    if (!r->stopped) EP_TRY(parse(r, &r->block.scanned, &r->block.parsed));
    ep_rewind_scratch(&r->job->device, mark);
  }
  return ep_lap(r->job, EP_PHASE_parse);
}

static ep_status judge_times(ep_reader *r) {
  ep_block_of_rows *b = &r->block;
  const ep_schema *schema = r->schema;
  const int *roles = r->binding.roles;
  if (schema->order == EP_ORDER_TIME && roles[EP_DST] >= 0) {
    ep_lifetime life;
    const bool timed = ep_find_lifetime(schema, &life) || (ep_time_column(schema) && !ep_time_column(schema)->typed);
    ep_time_args a;
    EP_TRY(ep_times_to_judge(&r->job->device, &b->parsed, timed ? &life : NULL, &a));
    a.field = (uint32_t)roles[EP_TIME];
    a.op_field = (uint32_t)roles[EP_OP];
    EP_TRY(ep_run_require_timed_insert(&r->job->device, a.rows, &a));
  }
  if (!*schema->expire || roles[EP_TIME] < 0) return EP_OK;
  EP_TRY(ep_check_lifetime(schema, &r->job->error));
  return ep_watch_times(&r->job->comm, schema, &b->scanned, b->first_line, (uint32_t)roles[EP_TIME], &b->parsed,
                        &r->times);
}

static ep_status survey_block(ep_reader *r) {
  ep_block_of_rows *b = &r->block;
  ep_lifetime life;
  ep_survey mine, *all;
  const bool timed = r->binding.roles[EP_TIME] >= 0 && ep_find_lifetime(r->schema, &life);
  EP_TRY(ep_survey_rows(&r->job->device, &b->parsed, timed ? &life : NULL, &mine));
  b->has_skipped_rows = mine.inserts + mine.deletes < b->parsed.rows.count;
  EP_TRY(EP_ALLGATHER(&r->job->comm, all, &mine));
  b->survey = (ep_survey){0};
  for (int rank = 0; rank < r->job->comm.size; rank++) ep_extend_survey(&b->survey, &all[rank]);
  ep_extend_survey(&r->survey, &b->survey);
  return EP_OK;
}

// The survey is that of the blocks before this one.
static ep_status look_at_suspects(ep_reader *r) {
  ep_comm *comm = &r->job->comm;
  const ep_block_of_rows *b = &r->block;
  ep_field_looks *fields = r->binding.looks;
  const uint64_t sightings = b->parsed.evidence[r->schema->column_count + 1];
  const uint32_t count = ep_choose_suspects(&r->survey, sightings, &r->binding);
  uint64_t *looks;
  r->sightings |= sightings;
  if (count == 0) return EP_OK;
  EP_TRY(ep_look_at_fields(comm->device, &b->scanned, b->first_line, &r->binding.notation, &b->parsed.rows, fields,
                           count));
  EP_TRY(EP_HOST_SCRATCH(comm->device, looks, count));
  for (uint32_t k = 0; k < count; k++) looks[k] = fields[k].looks;
  EP_TRY(ep_reduce(comm, looks, count, EP_REDUCE_OR));
  EP_TRY(ep_reduce(comm, (uint64_t *)fields, count * (sizeof *fields / sizeof *looks), EP_REDUCE_MAX));
  for (uint32_t k = 0; k < count; k++) fields[k].looks = looks[k];
  return EP_OK;
}

ep_status ep_reader_next(ep_reader *r) {
  EP_TRY(leave_out_unfinished_row(r));
  EP_TRY(find_rows(r));
  if (r->stopped) return EP_OK;
  EP_TRY(parse(r, &r->block.scanned, &r->block.parsed));
  if (r->must_restart) return ep_lap(r->job, EP_PHASE_parse);
  EP_TRY(judge_times(r));
  EP_TRY(look_at_suspects(r));
  EP_TRY(survey_block(r));
  if (!r->only_surveys) EP_TRY(ep_reject_bad_rows(r));
  return ep_lap(r->job, EP_PHASE_parse);
}
