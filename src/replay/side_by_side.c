#include "src/replay/side_by_side.h"

#include "src/replay/stops.h"

// A block is about a slice for each rank, but up to so many to give every thread a file.
enum { MOST_FILES = 1024, MOST_SLICES = 4 };

// The files are counted from the block's first.
typedef struct {
  uint64_t first, count; // among the inputs
  uint64_t begin, end;   // this rank's
  ep_file_report *reports;
  ep_file_rows *rows; // of this rank's
} file_block;

ep_side_by_side ep_start_side_by_side(void) {
  return (ep_side_by_side){.most_files = MOST_FILES, .end = UINT64_MAX};
}

void ep_free_side_by_side(ep_side_by_side *state) {
  ep_free_file_readers(&state->readers);
}

// A step's algorithms may fail, and must not do so ahead of an overflow in an earlier file.
static bool may_fail_out_of_turn(const ep_replay *replay) {
  const ep_schema *schema = &replay->schema;
  for (const ep_column_spec *c = schema->columns; c < schema->columns + schema->column_count; c++)
    if (c->rule == EP_SUM && !ep_is_float(c->type.kind) && (c->declared || c->inherited))
      return ep_has_steps(&replay->options->analysis);
  return false;
}

static uint64_t count_readers(const ep_replay *replay) {
  return (uint64_t)replay->job->comm.size * (uint64_t)replay->job->threads;
}

// The first logs settle the schema, and the one that had the job start again is where its types are judged.
static uint64_t count_candidates(const ep_side_by_side *state, const ep_replay *replay, uint64_t *bytes) {
  const ep_input_list *inputs = &replay->inputs;
  const uint64_t slice = replay->reader.slice_bytes, usual = slice * (uint64_t)replay->job->comm.size,
                 *sizes = inputs->record.sizes + inputs->current,
                 end = ep_min(ep_min(state->end, inputs->names.count),
                              inputs->current <= inputs->furthest ? inputs->furthest : UINT64_MAX);
  uint64_t count = *bytes = 0;
  if (!inputs->are_files || !replay->schema.settled || replay->reader.continuing || replay->unclear.status != EP_OK ||
      ep_is_list(inputs, inputs->current) || !ep_has_applied_events(inputs) || may_fail_out_of_turn(replay))
    return 0;
  while (inputs->current + count < end && count < state->most_files &&
         !inputs->origins[inputs->current + count].is_folder && sizes[count] <= slice - slice / 4 &&
         *bytes + sizes[count] <= (count % count_readers(replay) ? MOST_SLICES * usual : usual))
    *bytes += sizes[count++];
  return count;
}

// A file goes to the rank in whose share of the bytes it begins.
static ep_status deal_files(const ep_replay *replay, uint64_t bytes, file_block *b) {
  const ep_comm *comm = &replay->job->comm;
  for (uint64_t k = 0, at = 0; k < b->count; at += replay->inputs.record.sizes[b->first + k++]) {
    b->begin += at < ep_even_start(comm, bytes + 1, comm->rank);
    b->end += at < ep_even_start(comm, bytes + 1, comm->rank + 1);
  }
  EP_TRY(EP_HOST_SCRATCH(comm->device, b->reports, b->count));
  memset(b->reports, 0, b->count * sizeof *b->reports);
  EP_TRY(EP_HOST_SCRATCH(comm->device, b->rows, b->end - b->begin));
  memset(b->rows, 0, (b->end - b->begin) * sizeof *b->rows);
  return EP_OK;
}

// Lists the files as applied, up to the first that has a surprise or doesn't follow on those before it.
static ep_status take_files(ep_replay *replay, const file_block *b, ep_survey *survey, uint64_t *rejected) {
  const ep_bad_rows *bad_rows = &replay->reader.bad_rows;
  ep_input_list *inputs = &replay->inputs;
  for (const ep_file_report *file = b->reports; file < b->reports + b->count; file++, inputs->current++) {
    if (!file->is_plain || file->has_ops != b->reports->has_ops ||
        bad_rows->count + *rejected + file->rows_rejected > bad_rows->most ||
        ep_judge_sequence(replay, inputs->names.items[inputs->current], &file->summary) != EP_OK)
      break;
    EP_TRY(ep_record_input(&replay->job->device, &file->summary, inputs));
    ep_extend_survey(survey, &file->summary.survey);
    *rejected += file->rows_rejected;
  }
  return EP_OK;
}

// In host scratch: the parts, or else the rejected rows, of this rank's files that were taken.
static ep_status concatenate(const ep_replay *replay, const file_block *b, bool parts, void **all, uint64_t *size) {
  const uint64_t taken = ep_clamp(replay->inputs.current - b->first, b->begin, b->end) - b->begin;
  uint8_t *at;
  *size = 0;
  for (uint64_t k = 0; k < taken; k++) *size += (parts ? b->rows[k].parts : b->rows[k].rejected).size;
  EP_TRY(EP_HOST_SCRATCH(&replay->job->device, at, *size));
  *all = at;
  for (uint64_t k = 0; k < taken; k++) {
    const ep_bytes bytes = parts ? b->rows[k].parts : b->rows[k].rejected;
    if (bytes.size) at = mempcpy(at, bytes.data, bytes.size);
  }
  return EP_OK;
}

static ep_status join_rows(const ep_replay *replay, const file_block *b, ep_rows *rows) {
  const ep_schema *schema = &replay->schema;
  ep_device *device = &replay->job->device;
  ep_column_form *forms;
  void *parts;
  uint64_t size;
  EP_TRY(EP_HOST_SCRATCH(device, forms, schema->column_count + 1));
  for (uint32_t c = 0; c < schema->column_count; c++)
    forms[c] = ep_is_derived(&schema->columns[c])          ? EP_NO_VALUES
               : schema->columns[c].type.kind == EP_STRING ? EP_STRINGS
                                                           : EP_NUMBERS;
  forms[schema->column_count] = schema->string_ids ? EP_STRINGS : EP_NUMBERS;
  EP_TRY(concatenate(replay, b, true, &parts, &size));
  return ep_join_rows(device, schema->column_count, forms, parts, size / sizeof(ep_detached_rows), rows);
}

static ep_status list_rejected(ep_replay *replay, const file_block *b, uint64_t count) {
  void *text;
  uint64_t size;
  replay->reader.bad_rows.count += count;
  EP_TRY(concatenate(replay, b, false, &text, &size));
  return ep_list_bad_rows(&replay->job->comm, text, size, &replay->reader.bad_rows);
}

static void note_files(ep_replay *replay, const file_block *b) {
  ep_input_list *inputs = &replay->inputs;
  for (uint64_t k = b->first; k < inputs->current; k++) {
    const ep_file_report *file = &b->reports[k - b->first];
    ep_say_layout(replay, k, file->layout);
    replay->reader.kinds_of_text |= file->kinds_of_text;
    if (inputs->extents[k].cuts_file) continue; // it has been read before
    inputs->extents[k] = file->extent;
    if (replay->job->comm.rank != 0) inputs->extents[k].stamp = (ep_stamp){0}; // it may have its own copy
  }
  inputs->furthest = ep_max(inputs->furthest, inputs->current - 1);
}

static ep_status apply_files(ep_side_by_side *state, ep_replay *replay, const file_block *b) {
  ep_input_list *inputs = &replay->inputs;
  const ep_input_list before = *inputs;
  const bool order_matters = ep_order_matters(replay);
  ep_event_rows events = {
      .has_ops = b->reports->has_ops, .finds_stale = order_matters, .stops_at_stale = order_matters};
  ep_first_conflict conflict = {0};
  bool timely = true;
  uint64_t overflow, rejected = 0;
  EP_TRY(take_files(replay, b, &events.survey, &rejected));
  if (inputs->current == b->first) return EP_OK;
  EP_TRY(join_rows(replay, b, &events.rows));
  if (*replay->schema.expire)
    EP_TRY(ep_watch_timely_rows(&replay->job->comm, &replay->schema, &events.rows, &replay->reader.times.watermark,
                                &timely));
  if (!timely) *inputs = before;
  if (!timely) return EP_OK;
  const uint64_t bytes = ep_bytes_before_input(inputs);
  replay->share_read = (double)bytes / (double)ep_max(inputs->bytes_in_all, 1);
  replay->most_rows = ep_max(replay->most_rows, events.rows.count);
  if (!replay->dry_run) EP_TRY(ep_apply_events(&replay->updater, &events, &conflict));
  EP_TRY(ep_graph_find_overflow(&replay->updater.graph, false, &overflow));
  if (conflict.found || overflow) {
    ep_say(replay->job, "an event in %s or the files after it stops the job; starting again to name it",
           inputs->names.items[b->first]);
    state->end = b->first;
    replay->reader.must_restart = replay->is_doomed = true;
    return EP_OK;
  }
  note_files(replay, b);
  ep_count_events(replay, &events.survey, bytes);
  return rejected ? list_rejected(replay, b, rejected) : EP_OK;
}

// What is read after a surprise is read in vain, so blocks and tries grow rarer where surprises are common.
static void adapt(ep_side_by_side *state, uint64_t tried, uint64_t taken, uint64_t readers) {
  state->most_files =
      ep_clamp(2 * (taken == tried ? state->most_files : taken), ep_min(2 * readers, MOST_FILES), MOST_FILES);
  state->backoff = taken ? 0 : 2 * state->backoff + 1;
  state->files_alone = taken == tried ? 0 : ep_max(state->backoff / 2, !!taken);
}

static ep_status replay_block(ep_side_by_side *state, ep_replay *replay, const file_block *b) {
  EP_TRY(
      ep_read_files(&state->readers, replay, b->first + b->begin, b->end - b->begin, b->reports + b->begin, b->rows));
  EP_TRY(ep_reduce(&replay->job->comm, (uint64_t *)b->reports, b->count * sizeof *b->reports / sizeof(uint64_t),
                   EP_REDUCE_OR));
  return apply_files(state, replay, b);
}

ep_status ep_replay_side_by_side(ep_side_by_side *state, ep_replay *replay) {
  ep_job *job = replay->job;
  uint64_t bytes;
  file_block b = {.first = replay->inputs.current, .count = count_candidates(state, replay, &bytes)};
  if (ep_spare_memory(job) < job->memory / 2) ep_free_file_readers(&state->readers); // the graph needs it more
  if (state->files_alone || b.count < 2) {
    state->files_alone -= state->files_alone > 0;
    return EP_OK;
  }
  const ep_scratch_mark mark = ep_mark_scratch(&job->device);
  replay->conflict.found = EP_NO_CONFLICTING_ROW;
  EP_TRY(deal_files(replay, bytes, &b));
  const ep_status status = replay_block(state, replay, &b);
  for (uint64_t k = 0; k < b.end - b.begin; k++) {
    ep_free_bytes(&b.rows[k].parts);
    ep_free_bytes(&b.rows[k].rejected);
  }
  adapt(state, b.count, replay->inputs.current - b.first, count_readers(replay));
  ep_rewind_scratch(&job->device, mark);
  return status;
}
