#include "src/read/reader.h"

#include "io/input/binding/doubts.h"
#include "io/input/formats/open.h"
#include "io/schema/period.h"
#include "io/system/signals.h"
#include "kernels/store/expiry_steps.h"
#include "src/exchange/dealt_column.h"
#include "src/read/types.h"

// Rank 0 opens it, and tells the others what it has found.
ep_status ep_reader_peek(ep_reader *r, ep_named_input input) {
  ep_comm *comm = r->comm;
  ep_input_facts *facts = &r->input.facts;
  r->named = input;
  EP_TRY(ep_prepare_input(comm->device, r->buffers, r->threads, &r->input));
  r->is_first_reading = !r->extent.cuts_file;
  if (r->is_first_reading) r->extent.stamp = (ep_stamp){0};
  if (r->is_first_reading && comm->rank == 0) EP_TRY(ep_stamp_input(comm->device, r->named.name, &r->extent.stamp));
  if (r->is_first_reading && comm->rank != 0)
    ep_add_to_stamp(r->named.name, &r->extent.stamp); // it may have its own copy
  ep_let_settle(&r->extent.stamp);
  if (comm->rank == 0) {
    const ep_status opened = ep_open_input(&r->input, r->named.name, r->options->encoding,
                                           r->extent.cuts_file ? r->extent.file_bytes : UINT64_MAX);
    facts->stopped = ep_stop_requested();
    if (!facts->stopped) EP_TRY(opened);
  }
  EP_TRY(ep_broadcast(comm, facts, sizeof *facts));
  r->stopped = facts->stopped;
  if (r->stopped) return EP_OK;
  ep_join_input(&r->input);
  if (r->extent.cuts_data) facts->head_size = ep_min(facts->head_size, r->extent.data_start + r->extent.data_bytes);
  return ep_broadcast(comm, r->buffers->head.data, facts->head_size);
}

static ep_status find_dialect(ep_reader *r, const ep_schema *schema) {
  ep_device *device = r->comm->device;
  ep_head head = ep_head_of(&r->input);
  EP_TRY(ep_start_dialect(&r->input, r->named, r->options, &r->dialect));
  ep_input_options options = *r->options;
  if (r->named.is_list) EP_TRY(ep_options_for_vertices(device, r->options, &options));
  EP_TRY(r->input.format->describe(&r->input, &head, &options, schema, &r->dialect));
  return ep_finish_dialect(&head, &r->dialect, device->error);
}

// A shared input's fingerprint is of the fields that are wanted. One that no longer fits the schema has none.
static ep_status bind_to_copy(ep_reader *r, const ep_schema *schema) {
  ep_device *device = r->comm->device;
  ep_schema copy;
  EP_TRY(ep_copy_schema(device, schema, &copy));
  if (ep_bind_to(r, (ep_binding_moment){.is_repeated = true}, &copy) != EP_OK) r->binding = (ep_binding){0};
  return EP_OK;
}

static ep_status bind_fields(ep_reader *r, const ep_schema *only_as) {
  r->binding = (ep_binding){0};
  if (!r->dialect.field_count) return EP_OK;
  if (only_as) return r->input.format->is_shared ? bind_to_copy(r, only_as) : EP_OK;
  return ep_bind_fields(r);
}

static ep_status look_up_ends(void *comm, ep_column mine, uint64_t values, uint64_t *keys, uint64_t count,
                              ep_column *ends) {
  return ep_look_up_ends(comm, &(ep_dealt_column){mine, values}, keys, count, ends);
}

static uint64_t kinds_of_input(const ep_dialect *d, bool is_list) {
  if (is_list) return d->is_text ? EP_SOME_TEXT : 0;
  return (d->is_text ? EP_SOME_TEXT : 0) | (d->is_written_table ? EP_SOME_WRITTEN_TABLE : 0) |
         (d->is_json || !d->field_count ? EP_SOME_JSON : 0) | (d->is_json ? 0 : EP_SOME_ORDERED);
}

// With `only_as` it finds the dialect under that schema, and changes no other.
static ep_status open_input(ep_reader *r, ep_named_input input, const ep_input_position *from, uint64_t field_count,
                            const ep_schema *only_as) {
  const ep_input_facts *facts = &r->input.facts;
  const ep_schema no_attributes = ep_empty_attributes();
  if (only_as && input.is_list) only_as = &no_attributes;
  r->at = *from;
  r->ended = r->only_surveys = r->stop_is_final = false;
  r->survey = (ep_survey){0};
  r->sightings = 0;
  r->bad_rows.fatal.failure.status = EP_OK;
  r->block = (ep_row_block){.input = &r->input, .dialect = &r->dialect, .binding = &r->binding};
  EP_TRY(ep_reader_peek(r, input));
  if (r->stopped) return EP_OK;
  EP_TRY(find_dialect(r, only_as ? only_as : r->schema));
  EP_TRY(bind_fields(r, only_as));
  r->has_read_pipe |= facts->is_pipe;
  r->kinds_of_text |= kinds_of_input(&r->dialect, input.is_list);
  r->ended = r->dialect.field_count == 0;
  const ep_split_plan plan = {.name = input.name,
                              .fields = r->binding.fields,
                              .looks = r->binding.looks,
                              .dialect = &r->dialect,
                              .rank = r->comm->rank,
                              .ranks = r->comm->size,
                              .most_bytes = r->slice_bytes,
                              .lookahead_limit = r->lookahead_limit,
                              .border = from->offset,
                              .starts_at_border = from->offset && r->trusts_input &&
                                                  (facts->sliceable || r->input.format->is_shared) &&
                                                  field_count <= r->dialect.field_count,
                              .look_up_ends = look_up_ends,
                              .of_ranks = r->comm};
  if (!plan.starts_at_border)
    r->at = (ep_input_position){.line = r->dialect.first_line, .fingerprint = r->dialect.preamble_hash};
  r->times = (ep_time_watch){.watermark = r->times.watermark, .dropped = r->times.dropped};
  r->extent.cuts_file = facts->is_text && !facts->is_pipe;
  r->extent.file_bytes = facts->size;
  r->extent.data_start = r->dialect.data_offset;
  if (r->extent.cuts_data) r->input.end = r->extent.data_bytes;
  return r->ended ? EP_OK : r->input.format->start(&r->input, &plan);
}

ep_status ep_reader_open_as(ep_reader *r, const ep_schema *schema, ep_named_input input) {
  return open_input(r, input, &(ep_input_position){0}, 0, schema);
}

void ep_reader_close(ep_reader *r) {
  if (r->is_first_reading) {
    r->extent.first_offset = r->at.offset;
    r->extent.first_fingerprint = r->at.fingerprint;
  }
  ep_close_input(&r->input);
}

uint64_t ep_reader_consumed(const ep_reader *r) {
  return r->input.format->consumed(&r->input, r->at.offset);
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
  if (r->comm->rank == 0) ep_add_to_stamp(r->named.name, &now);
  EP_TRY(ep_broadcast(r->comm, &now, sizeof now));
  r->extent.cuts_data = now.size > facts->size;
  if (r->extent.cuts_data) r->input.end = r->extent.data_bytes = facts->whole_lines - start;
  return EP_OK;
}

// Carries the format's state and the line number through the ranks' splits.
ep_status ep_reader_scan(ep_reader *r) {
  ep_comm *comm = r->comm;
  const ep_input_format *format = r->input.format;
  struct {
    ep_split_summary split;
    uint64_t stop;
  } mine, *all;
  EP_TRY(format->fetch(&r->input, &mine.split));
  EP_TRY(ep_lap(r->job, EP_PHASE_read));
  if (format->scan) EP_TRY(format->scan(&r->input, &mine.split));
  mine.stop = ep_stop_requested();
  EP_TRY(EP_ALLGATHER(comm, all, &mine));
  for (int rank = 0; rank < comm->size; rank++) r->stopped |= all[rank].stop != 0;
  if (r->stopped) return EP_OK;
  uint64_t my_state = 0, my_lines, *lines;
  for (int rank = 0; rank < comm->size; rank++) {
    const ep_split_summary *split = &all[rank].split;
    if (rank == comm->rank) {
      my_state = r->at.state;
      r->block.offset = r->at.offset;
      r->block.length = split->length;
      r->block.fingerprint_before = r->at.fingerprint;
    }
    if (format->advance) r->at.state = format->advance(r->at.state, split->change);
    r->at.fingerprint += split->fingerprint;
    r->at.offset += split->length;
    if (split->length) r->at.fingerprint_ahead = split->fingerprint_ahead;
  }
  r->ended = all[0].split.is_last;
  EP_TRY(format->find_rows(&r->input, my_state, &my_lines));
  EP_TRY(ep_offsets(comm, my_lines, &lines));
  r->block.first_line = r->at.line + lines[comm->rank];
  r->at.line += lines[comm->size];
  return EP_OK;
}

// Fields that the head doesn't show are found only by decoding.
static ep_status skim(ep_reader *r, uint64_t offset, uint64_t field_count) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  while (!r->ended && !r->stopped && r->at.offset < offset) {
    EP_TRY(ep_reader_scan(r));
    if (!r->stopped && r->dialect.is_json && r->dialect.field_count < field_count) EP_TRY(ep_decode_block(r));
    ep_rewind_scratch(&r->job->device, mark);
  }
  return EP_OK;
}

ep_status ep_reader_open(ep_reader *r, ep_named_input input, ep_input_position from, uint64_t field_count) {
  EP_TRY(open_input(r, input, &from, field_count, NULL));
  if (from.offset == 0) return EP_OK;
  EP_TRY(skim(r, from.offset, field_count));
  const bool same = ep_has_read_the_same(&r->at, &from);
  r->at = from;
  if (same || r->stopped) return EP_OK;
  return EP_FAIL(&r->job->error,
                 "cannot resume: %s has changed since the checkpoint was written; go back to what that run had, or "
                 "leave out --resume and pass --force to give it up",
                 r->dialect.name);
}

ep_status ep_skim_input(ep_reader *r, const ep_schema *schema, ep_named_input input, ep_extent extent,
                        uint64_t offset) {
  r->extent = extent;
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  ep_status status = open_input(r, input, &(ep_input_position){.offset = offset}, 0, schema);
  if (status == EP_OK) status = skim(r, offset, 0);
  ep_reader_close(r);
  ep_rewind_scratch(&r->job->device, mark);
  return status == EP_OK && r->stopped ? ep_stopped(&r->job->error) : status;
}

ep_status ep_gather_types(ep_reader *r) {
  const ep_scratch_mark mark = ep_mark_scratch(&r->job->device);
  while (!r->ended && !r->stopped) {
    EP_TRY(leave_out_unfinished_row(r));
    EP_TRY(ep_reader_scan(r));
    if (!r->stopped) EP_TRY(ep_decode_block(r));
    ep_rewind_scratch(&r->job->device, mark);
  }
  return ep_lap(r->job, EP_PHASE_parse);
}

// They keep their hashes, so the input is still known by all its rows.
static ep_status pass_over_applied_rows(ep_reader *r) {
  ep_row_block *b = &r->block;
  const uint64_t begin = r->dialect.data_offset + b->offset, end = r->extent.applied_bytes;
  ep_text_place place;
  if (end <= begin || !b->length) return EP_OK;
  EP_TRY(r->input.format->find_place(&r->input, ep_min(end - begin, b->length), &place));
  const uint64_t rows = place.rows_before << r->dialect.is_debezium;
  EP_TRY(ep_fill(&r->job->device, b->parsed.rows.ops, EP_SKIP, rows));
  return ep_fill(&r->job->device, b->parsed.faulty, 0, rows);
}

static ep_status leave_out_other_times(ep_reader *r, uint64_t *left_out) {
  ep_device *device = &r->job->device;
  ep_period_args a;
  ep_lifetime life;
  if ((!r->options->since && !r->options->until) || r->named.is_list) return EP_OK;
  EP_TRY(ep_find_period(r->schema, r->options, &a.period, device->error));
  ep_find_lifetime(r->schema, &life);
  EP_TRY(ep_times_to_judge(device, &r->block.parsed, &life, &a.times));
  a.times.field = (uint32_t)r->binding.roles[EP_TIME];
  EP_TRY(EP_FILLED(device, a.left_out, 0, 1));
  EP_TRY(ep_run_leave_out_row(device, ep_lane_count(a.times.rows), &a));
  return ep_fetch(device, left_out, a.left_out, sizeof *left_out);
}

static ep_status judge_times(ep_reader *r) {
  ep_row_block *b = &r->block;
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
  return r->leaves_expiry ? EP_OK : ep_watch_times(r->comm, schema, b, &r->times);
}

static ep_status survey_block(ep_reader *r, uint64_t left_out, bool *may_have_bad_rows) {
  ep_row_block *b = &r->block;
  ep_lifetime life;
  struct {
    ep_survey survey;
    uint64_t has_odd_rows;
  } mine, *all;
  const bool timed = r->binding.roles[EP_TIME] >= 0 && ep_find_lifetime(r->schema, &life);
  EP_TRY(ep_survey_rows(&r->job->device, &b->parsed, timed ? &life : NULL, &mine.survey));
  mine.survey.left_out = left_out;
  b->has_skipped_rows = mine.survey.inserts + mine.survey.deletes < b->parsed.rows.count;
  mine.has_odd_rows = b->has_skipped_rows || b->parsed.narrow_row != UINT64_MAX;
  EP_TRY(EP_ALLGATHER(r->comm, all, &mine));
  b->survey = (ep_survey){0};
  for (int rank = 0; rank < r->comm->size; rank++) {
    ep_extend_survey(&b->survey, &all[rank].survey);
    *may_have_bad_rows |= all[rank].has_odd_rows != 0;
  }
  ep_extend_survey(&r->survey, &b->survey);
  return EP_OK;
}

// The survey is that of the blocks before this one.
static ep_status look_at_suspects(ep_reader *r) {
  ep_comm *comm = r->comm;
  const ep_row_block *b = &r->block;
  ep_field_looks *fields = r->binding.looks;
  const uint64_t sightings = b->parsed.evidence[r->schema->column_count + 1];
  const uint32_t count = ep_choose_suspects(&r->survey, sightings, &r->binding);
  uint64_t *looks;
  r->sightings |= sightings;
  if (count == 0) return EP_OK;
  EP_TRY(r->input.format->look(&r->input, b->first_line, &r->binding.notation, &b->parsed.rows, fields, count));
  EP_TRY(EP_HOST_SCRATCH(comm->device, looks, count));
  for (uint32_t k = 0; k < count; k++) looks[k] = fields[k].looks;
  EP_TRY(ep_reduce(comm, looks, count, EP_REDUCE_OR));
  EP_TRY(ep_reduce(comm, (uint64_t *)fields, count * (sizeof *fields / sizeof *looks), EP_REDUCE_MAX));
  for (uint32_t k = 0; k < count; k++) fields[k].looks = looks[k];
  return EP_OK;
}

ep_status ep_reader_next(ep_reader *r) {
  EP_TRY(leave_out_unfinished_row(r));
  EP_TRY(ep_reader_scan(r));
  if (r->stopped) return EP_OK;
  EP_TRY(ep_decode_block(r));
  if (r->must_restart) return ep_lap(r->job, EP_PHASE_parse);
  uint64_t left_out = 0;
  EP_TRY(pass_over_applied_rows(r));
  EP_TRY(leave_out_other_times(r, &left_out));
  EP_TRY(judge_times(r));
  EP_TRY(look_at_suspects(r));
  bool may_have_bad_rows = false;
  EP_TRY(survey_block(r, left_out, &may_have_bad_rows));
  const uint64_t rejected = r->bad_rows.count;
  if (may_have_bad_rows && !r->only_surveys)
    EP_TRY(ep_reject_bad_rows(r->comm, r->schema, &r->times, &r->block, &r->bad_rows));
  r->at.rows_rejected += r->bad_rows.count - rejected;
  return ep_lap(r->job, EP_PHASE_parse);
}
