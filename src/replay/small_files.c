#include "src/replay/small_files.h"

#include "io/input/formats/open.h"
#include "kernels/store/rows.h"
#include "src/read/unchanged.h"
#include "src/replay/stops.h"
#include "src/replay/twin_ids.h"

// A rank's files fill only a part of a slice, since they may be compressed.
enum { MOST_FILES = 1024, LARGEST_FILE_BYTES = 4 << 20, SLICE_PARTS = 4, LAYOUT_BYTES = 512 };

// What the rank that has read a file tells the others. It is all zero until then, and for a file with a surprise.
typedef struct {
  ep_input_summary summary;
  ep_extent extent;
  uint64_t is_plain, has_ops, kinds_of_text;
  char layout[LAYOUT_BYTES];
} file_report;

// In scratch. The files are counted from the block's first.
typedef struct {
  uint64_t first, count; // among the inputs
  uint64_t begin, end;   // this rank's
  file_report *reports;
  ep_detached_rows *rows; // of this rank's
} file_block;

ep_small_files ep_start_small_files(void) {
  return (ep_small_files){.most_files = MOST_FILES, .end = UINT64_MAX};
}

// A step's algorithms may fail, and must not do so ahead of an overflow in an earlier file.
static bool may_fail_out_of_turn(const ep_replay *replay) {
  const ep_schema *schema = &replay->schema;
  for (const ep_column_spec *c = schema->columns; c < schema->columns + schema->column_count; c++)
    if (c->rule == EP_SUM && !ep_is_float(c->type.kind) && (c->declared || c->inherited))
      return replay->options->analysis.every;
  return false;
}

// The first logs settle the schema, the last input brings checks of the whole run, and the one that had the job start
// again is where its types are judged.
static uint64_t count_candidates(const ep_small_files *state, const ep_replay *replay, uint64_t *bytes) {
  const ep_input_list *inputs = &replay->inputs;
  const uint64_t share = replay->reader.slice_bytes / SLICE_PARTS, *sizes = inputs->record.sizes + inputs->current,
                 end = ep_min(ep_min(state->end, inputs->names.count - 1),
                              inputs->current <= inputs->furthest ? inputs->furthest : UINT64_MAX);
  uint64_t count = *bytes = 0;
  if (!inputs->are_files || !replay->schema.settled || replay->reader.continuing || replay->unclear.status != EP_OK ||
      ep_is_list(inputs, inputs->current) || !ep_has_applied_events(inputs) || may_fail_out_of_turn(replay))
    return 0;
  while (inputs->current + count < end && count < state->most_files &&
         sizes[count] <= ep_min(share, LARGEST_FILE_BYTES) &&
         *bytes + sizes[count] <= share * (uint64_t)replay->job->comm.size)
    *bytes += sizes[count++];
  return count;
}

// A file goes to the rank in whose share of the bytes it begins.
static ep_status deal_files(const ep_replay *replay, uint64_t bytes, file_block *b) {
  const ep_comm *comm = &replay->job->comm;
  const uint64_t columns = replay->schema.column_count;
  for (uint64_t k = 0, at = 0; k < b->count; at += replay->inputs.record.sizes[b->first + k++]) {
    b->begin += at < ep_even_start(comm, bytes + 1, comm->rank);
    b->end += at < ep_even_start(comm, bytes + 1, comm->rank + 1);
  }
  EP_TRY(EP_HOST_SCRATCH(comm->device, b->reports, b->count));
  memset(b->reports, 0, b->count * sizeof *b->reports);
  EP_TRY(EP_HOST_SCRATCH(comm->device, b->rows, b->end - b->begin));
  for (uint64_t k = 0; k < b->end - b->begin; k++) {
    EP_TRY(EP_HOST_SCRATCH(comm->device, b->rows[k].rows.columns, columns));
    EP_TRY(EP_HOST_SCRATCH(comm->device, b->rows[k].strings, columns + 1));
  }
  return EP_OK;
}

// It leaves `is_plain` unset, or fails, at any surprise.
static ep_status read_file(const ep_replay *replay, ep_reader *r, uint64_t input, file_report *report,
                           ep_detached_rows *detached) {
  const ep_input_list *inputs = &replay->inputs;
  ep_device *device = &r->job->device;
  uint64_t grown_from = 0, stamp;
  char *layout;
  EP_TRY(ep_reader_open(r, inputs->names.items[input], false, (ep_input_position){0}));
  if (r->stopped || r->ended || r->dialect.has_indices) return EP_OK;
  EP_TRY(ep_describe_layout(r, &layout));
  EP_TRY(ep_reader_next(r));
  if (r->stopped || !r->ended || r->bad_rows.count || strlen(layout) >= LAYOUT_BYTES ||
      (r->survey.deletes && !ep_has_deletes(replay)) || ep_may_bring_twin_ids(r->schema, r->sightings))
    return EP_OK;
  ep_rows rows = r->block.parsed.rows;
  if (r->block.has_skipped_rows)
    EP_TRY(ep_drop_skipped_rows(device, r->schema->column_count, &r->block.parsed, &rows, &(const uint32_t *){0}));
  EP_TRY(ep_detach_rows(device, r->schema->column_count, &rows, detached));
  EP_TRY(ep_find_grown_input(r, &inputs->applied, &grown_from));
  EP_TRY(ep_judge_columns(replay, r));
  EP_TRY(ep_confirm_unchanged(r, false));
  EP_TRY(ep_summarize_input(r, &inputs->applied, grown_from, &report->summary));
  EP_TRY(ep_probe_input(device, r->name, &(uint64_t){0}, &stamp));
  report->is_plain = stamp == inputs->record.stamps[input]; // and so the very file that rank 0 saw
  report->has_ops = r->binding.roles[EP_OP] >= 0;
  report->kinds_of_text = r->kinds_of_text;
  memcpy(report->layout, layout, strlen(layout) + 1);
  return EP_OK;
}

// Against a copy of the schema, which must come out as it went in.
static ep_status read_own_files(const ep_replay *replay, file_block *b) {
  const ep_reader *main = &replay->reader;
  const uint64_t column_bytes = replay->schema.column_count * sizeof *replay->schema.columns;
  ep_device *device = &replay->job->device;
  ep_comm alone = {.device = device, .size = 1, .node_size = 1};
  ep_schema schema, before;
  memcpy(&schema, &replay->schema, sizeof schema);
  EP_TRY(EP_HOST_SCRATCH(device, schema.columns, schema.column_count));
  memcpy(schema.columns, replay->schema.columns, column_bytes);
  memcpy(&before, &schema, sizeof schema);
  for (uint64_t k = b->begin, read = 0; k < b->end && read < main->slice_bytes; k++) {
    const ep_arena_mark mark = device->host_scratch.top;
    file_report *report = &b->reports[k];
    ep_reader r = {.job = main->job,
                   .comm = &alone,
                   .schema = &schema,
                   .options = main->options,
                   .buffers = main->buffers,
                   .slice_bytes = main->slice_bytes,
                   .threads = main->threads,
                   .leaves_expiry = true,
                   .has_read_pipe = true, // so that it never starts again
                   .extent = replay->inputs.extents[b->first + k]};
    const ep_status status = read_file(replay, &r, b->first + k, report, &b->rows[k - b->begin]);
    ep_reader_close(&r);
    ep_arena_rewind(&device->host_scratch, mark);
    if (status != EP_OK && device->error->wanted_bytes) return status;
    report->extent = r.extent;
    read += r.input.facts.is_text ? r.at.offset : r.at.offset * r.binding.field_count * sizeof(uint64_t);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the copies have the same padding
    report->is_plain &= status == EP_OK && !memcmp(&schema, &before, sizeof schema) &&
                        !memcmp(schema.columns, replay->schema.columns, column_bytes);
    if (!report->is_plain) break;
  }
  return EP_OK;
}

// Lists the files as applied, up to the first that has a surprise or doesn't follow on those before it.
static ep_status take_files(ep_replay *replay, const file_block *b, ep_survey *survey) {
  ep_input_list *inputs = &replay->inputs;
  for (const file_report *file = b->reports; file < b->reports + b->count; file++, inputs->current++) {
    if (!file->is_plain || file->has_ops != b->reports->has_ops ||
        ep_judge_sequence(replay, inputs->names.items[inputs->current], &file->summary) != EP_OK)
      break;
    EP_TRY(ep_record_input(&replay->job->device, &file->summary, inputs));
    ep_extend_survey(survey, &file->summary.survey);
  }
  return EP_OK;
}

static ep_status join_rows(const ep_replay *replay, const file_block *b, uint64_t taken, ep_rows *rows) {
  const ep_schema *schema = &replay->schema;
  ep_device *device = &replay->job->device;
  ep_column_form *forms;
  EP_TRY(EP_HOST_SCRATCH(device, forms, schema->column_count + 1));
  for (uint32_t c = 0; c < schema->column_count; c++)
    forms[c] = schema->columns[c].rule == EP_COUNT         ? EP_NO_VALUES
               : schema->columns[c].type.kind == EP_STRING ? EP_STRINGS
                                                           : EP_NUMBERS;
  forms[schema->column_count] = schema->string_ids ? EP_STRINGS : EP_NUMBERS;
  return ep_join_rows(device, schema->column_count, forms, b->rows, ep_clamp(taken, b->begin, b->end) - b->begin, rows);
}

static void note_files(ep_replay *replay, const file_block *b) {
  ep_input_list *inputs = &replay->inputs;
  for (uint64_t k = b->first; k < inputs->current; k++) {
    const file_report *file = &b->reports[k - b->first];
    ep_say(replay->job, "%s: %s", inputs->names.items[k], file->layout);
    replay->reader.kinds_of_text |= file->kinds_of_text;
    if (inputs->extents[k].cuts_file) continue; // it has been read before
    inputs->extents[k] = file->extent;
    if (replay->job->comm.rank != 0) inputs->extents[k].stamp = (ep_stamp){0}; // it may have its own copy
  }
  inputs->furthest = ep_max(inputs->furthest, inputs->current - 1);
}

static ep_status apply_files(ep_small_files *state, ep_replay *replay, const file_block *b) {
  ep_input_list *inputs = &replay->inputs;
  const ep_input_list before = *inputs;
  const bool order_matters = ep_order_matters(replay);
  ep_event_rows events = {
      .has_ops = b->reports->has_ops, .finds_stale = order_matters, .stops_at_stale = order_matters};
  ep_first_conflict conflict = {0};
  bool timely = true;
  uint64_t overflow;
  EP_TRY(take_files(replay, b, &events.survey));
  if (inputs->current == b->first) return EP_OK;
  EP_TRY(join_rows(replay, b, inputs->current - b->first, &events.rows));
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
  return EP_OK;
}

// What is read after a surprise is read in vain, so blocks and tries grow rarer where surprises are common.
static void adapt(ep_small_files *state, uint64_t tried, uint64_t taken, uint64_t ranks) {
  state->most_files =
      ep_clamp(2 * (taken == tried ? state->most_files : taken), ep_min(2 * ranks, MOST_FILES), MOST_FILES);
  state->backoff = taken ? 0 : 2 * state->backoff + 1;
  state->files_alone = taken == tried ? 0 : ep_max(state->backoff / 2, !!taken);
}

ep_status ep_replay_small_files(ep_small_files *state, ep_replay *replay) {
  ep_comm *comm = &replay->job->comm;
  uint64_t bytes;
  file_block b = {.first = replay->inputs.current, .count = count_candidates(state, replay, &bytes)};
  if (state->files_alone || b.count < 2) {
    state->files_alone -= state->files_alone > 0;
    return EP_OK;
  }
  const ep_scratch_mark mark = ep_mark_scratch(comm->device);
  replay->conflict.found = EP_NO_CONFLICTING_ROW;
  EP_TRY(deal_files(replay, bytes, &b));
  EP_TRY(read_own_files(replay, &b));
  EP_TRY(ep_reduce(comm, (uint64_t *)b.reports, b.count * sizeof *b.reports / sizeof(uint64_t), EP_REDUCE_OR));
  EP_TRY(apply_files(state, replay, &b));
  adapt(state, b.count, replay->inputs.current - b.first, (uint64_t)comm->size);
  ep_rewind_scratch(comm->device, mark);
  return EP_OK;
}
