#include "src/replay/replay.h"

#include <inttypes.h>

#include "io/input/formats/open.h"
#include "io/schema/combine.h"
#include "io/snapshot/waiting_options.h"
#include "kernels/runtime/tunable.h"
#include "kernels/store/rows.h"
#include "src/analysis/results.h"
#include "src/replay/merged_inputs.h"
#include "src/replay/twin_ids.h"
#include "src/replay/vertex_input.h"
#include "src/snapshot/load.h"

// Slices shrink to about a batch of rows this long, so that every rank has a part in each batch, and to a few --every
// steps, so that a signal is soon heard.
enum { USUAL_ROW_BYTES = 64, STEPS_PER_BLOCK = 16, SMALLEST_SLICE_BYTES = 1 << 20 };

ep_status ep_replay_prepare(ep_replay *replay, ep_folder *rejected) {
  const ep_ingest_options *o = replay->options;
  const ep_manifest *earlier = replay->earlier;
  ep_job *job = replay->job;
  const uint64_t base[] = {earlier->digest,   earlier->inserts, earlier->deletes,
                           earlier->rejected, earlier->late,    earlier->watermark};
  uint64_t events = ep_min(o->batch, UINT32_MAX);
  if (o->analysis.every) events = ep_min(events, ep_min(o->analysis.every, UINT32_MAX) * STEPS_PER_BLOCK);
  replay->inputs.record.base = ep_hash_bytes((const uint8_t *)base, sizeof base, ep_hash_schema(&earlier->schema));
  replay->dry_run = o->dry_run;
  replay->buffers = EP_NO_INPUT_BUFFERS;
  replay->reading = o->reading;
  replay->reader = (ep_reader){
      .job = job,
      .comm = &job->comm,
      .schema = &replay->schema,
      .options = &replay->reading,
      .buffers = &replay->buffers,
      .slice_bytes =
          ep_min(job->slice_bytes, ep_max(SMALLEST_SLICE_BYTES, events * USUAL_ROW_BYTES / (uint64_t)job->comm.size)),
      .lookahead_limit =
          ep_tunable("EDGEPACK_LOOKAHEAD_BYTES", job->device.is_gpu && job->comm.size > 1 ? job->memory / 2 : 0),
      .threads = job->threads,
      .bad_rows = {.skips = o->skip_bad_rows,
                   .most = o->max_errors,
                   .folder = rejected->path && o->skip_bad_rows && replay->inputs.names.count ? rejected : NULL}};
  return ep_add_waiting_options(&job->device, &earlier->schema.waiting, &replay->reading);
}

void ep_replay_free(ep_replay *replay) {
  ep_free_input_buffers(&replay->job->device, &replay->buffers);
  ep_updater_free(&replay->updater);
}

ep_status ep_replay_start(ep_replay *replay, ep_snapshot *snapshot) {
  const ep_manifest *m = &snapshot->manifest, *earlier = replay->earlier;
  ep_reader *reader = &replay->reader;
  ep_schema *schema = &replay->schema;
  ep_updater *updater = &replay->updater;
  ep_updater_free(updater);
  ep_updater_start(updater, replay->job, schema, &replay->attributes, replay->options);
  updater->events = m->inserts + m->deletes;
  schema->has_ids = m->vertices > 0;
  schema->id_spellings = m->schema.id_spellings;
  schema->decimal_mark = m->schema.decimal_mark;
  schema->marked_delimiter = m->schema.marked_delimiter;
  schema->parts_thousands = m->schema.parts_thousands;
  EP_TRY(ep_inherit_times(m, schema, &updater->graph.watermark, &replay->inputs.oldest_time, &replay->job->error));
  updater->graph.swept_watermark = updater->graph.watermark;

  reader->times = (ep_time_watch){.watermark = updater->graph.watermark, .dropped = m->late - earlier->late};
  reader->bad_rows.count = m->rejected - earlier->rejected;
  reader->must_restart = false;
  replay->inserts = m->inserts - earlier->inserts;
  replay->deletes = m->deletes - earlier->deletes;
  replay->vertex_deletes = m->vertex_deletes - earlier->vertex_deletes;
  replay->left_out = m->left_out - earlier->left_out;
  if (reader->bad_rows.folder) EP_TRY(ep_folder_start_rejected(reader->bad_rows.folder));
  EP_TRY(ep_copy_applied(&replay->job->device, &m->inputs, replay->inputs.names.count, &replay->inputs.applied));
  EP_TRY(ep_copy_applied(&replay->job->device, &m->vertex_inputs, replay->inputs.lists, &replay->inputs.applied_lists));
  EP_TRY(ep_inherit_periods(m, schema, &replay->inputs.applied, &replay->job->error));
  if (!snapshot->folder || replay->dry_run) return EP_OK;
  EP_TRY(ep_load_trace(&replay->job->comm, snapshot, &updater->trace));
  EP_TRY(ep_load_history(snapshot, &updater->history));
  return ep_load_graph(&updater->graph, snapshot);
}

ep_manifest ep_manifest_so_far(const ep_replay *replay) {
  const ep_manifest *earlier = replay->earlier;
  return (ep_manifest){.inserts = earlier->inserts + replay->inserts,
                       .deletes = earlier->deletes + replay->deletes,
                       .rejected = earlier->rejected + replay->reader.bad_rows.count,
                       .late = earlier->late + replay->reader.times.dropped,
                       .left_out = earlier->left_out + replay->left_out,
                       .vertex_deletes = earlier->vertex_deletes + replay->vertex_deletes,
                       .oldest_time = replay->inputs.oldest_time,
                       .inputs = replay->inputs.applied,
                       .vertex_inputs = replay->inputs.applied_lists,
                       .run = replay->inputs.record};
}

bool ep_has_deletes(const ep_replay *replay) {
  return replay->earlier->deletes || replay->deletes || replay->reader.survey.deletes;
}

bool ep_order_matters(const ep_replay *replay) {
  return replay->schema.order == EP_ORDER_CHECKED && (ep_has_deletes(replay) || ep_rules_follow_order(&replay->schema));
}

bool ep_conflict_stops(const ep_replay *replay) {
  return replay->conflict.found >= EP_REPLACING_ROW ||
         (replay->conflict.found == EP_STALE_ROW && ep_order_matters(replay));
}

bool ep_must_stop(const ep_replay *replay) {
  return replay->reader.bad_rows.fatal.failure.status != EP_OK || ep_conflict_stops(replay);
}

// `origins` are the events' rows in the block, or NULL if none was skipped.
static ep_status note_conflict(ep_replay *replay, const ep_first_conflict *conflict, const uint32_t *origins) {
  const ep_schema *schema = &replay->schema;
  const bool is_mine = conflict->event != UINT64_MAX;
  ep_conflicting_row *c = &replay->conflict;
  uint32_t row = (uint32_t)conflict->event;
  const char *row_word = replay->reader.dialect.row_word;
  uint64_t line = 0;
  ep_excerpt text = {0};
  if (is_mine && origins) EP_TRY(ep_fetch(&replay->job->device, &row, origins + row, sizeof row));
  if (is_mine) EP_TRY(ep_show_row(&replay->reader.block, row, &line, &text));
  *c = (ep_conflicting_row){.found = conflict->found, .column = conflict->detail};
  if (conflict->found == EP_STALE_ROW)
    snprintf(c->words, sizeof c->words, "%s %" PRIu64 ": '%s' is older than its edge, whose time is %s", row_word, line,
             text.text, ep_format_time(ep_time_column(schema)->type, conflict->detail).text);
  else if (conflict->found == EP_DISTANT_ROW)
    snprintf(c->words, sizeof c->words, "%s %" PRIu64 ": '%s' lies %s steps of --every past the events before it",
             row_word, line, text.text, ep_format_count(conflict->detail).text);
  else
    snprintf(c->words, sizeof c->words, "%s %" PRIu64 ": '%s' repeats a pair, and would replace its value of '%s'",
             row_word, line, text.text, ep_excerpt_of(ep_text_of(schema->columns[conflict->detail].name)).text);
  return ep_take_first(&replay->job->comm, is_mine, c, sizeof *c, &(int){0});
}

// The column of a matrix's values, which follow its two indices.
static const char *name_of_entries(const ep_row_block *block) {
  return block->binding->own_count > 2 ? block->binding->names[2] : "";
}

static ep_status apply_block(ep_replay *replay) {
  const ep_row_block *block = &replay->reader.block;
  ep_event_rows events = {.rows = block->parsed.rows,
                          .survey = block->survey,
                          .negates_mirrors = block->dialect->symmetry == EP_SKEW,
                          .negated = name_of_entries(block),
                          .has_ops = block->binding->roles[EP_OP] >= 0,
                          .finds_stale = replay->schema.order == EP_ORDER_CHECKED && !replay->conflict.found,
                          .stops_at_stale = ep_order_matters(replay)};
  const uint32_t *origins = NULL;
  ep_first_conflict conflict;
  if (block->has_skipped_rows)
    EP_TRY(ep_drop_skipped_rows(&replay->job->device, replay->schema.column_count, &block->parsed, &events.rows,
                                &origins));
  EP_TRY(ep_apply_events(&replay->updater, &events, &conflict));
  return conflict.found ? note_conflict(replay, &conflict, origins) : EP_OK;
}

void ep_count_events(ep_replay *replay, const ep_survey *survey, uint64_t bytes) {
  replay->schema.has_ids |= survey->inserts > 0;
  replay->reader.has_given_rows |= survey->inserts + survey->deletes + survey->left_out > 0;
  replay->inserts += survey->inserts;
  replay->deletes += survey->deletes;
  replay->left_out += survey->left_out;
  ep_show_progress(&replay->progress, replay->inserts + replay->deletes, bytes, replay->inputs.bytes_in_all);
}

static ep_status replay_block(ep_replay *replay) {
  const ep_input_list *inputs = &replay->inputs;
  const bool is_list = ep_is_list(inputs, inputs->current);
  ep_reader *r = &replay->reader;
  EP_TRY(ep_reader_next(r));
  EP_TRY(ep_hand_back_ids(replay));
  if (r->must_restart || r->stopped) return EP_OK;
  const uint64_t bytes = ep_bytes_before_input(inputs) + ep_reader_consumed(r);
  if (inputs->bytes_in_all && !is_list) replay->share_read = (double)bytes / (double)inputs->bytes_in_all;
  EP_TRY(ep_check_analysis(&replay->options->analysis, &replay->schema, &r->job->error));
  if (!replay->dry_run && !r->only_surveys && !ep_conflict_stops(replay))
    EP_TRY(is_list ? ep_apply_vertex_block(replay) : apply_block(replay));
  replay->most_rows = ep_max(replay->most_rows, r->block.parsed.rows.count);
  r->only_surveys = ep_must_stop(replay);
  r->stop_is_final = r->only_surveys && !replay->conflict.found && r->bad_rows.fatal.fault != EP_FAULT_NARROW;
  r->schema->has_ids |= r->block.survey.inserts > 0;
  if (is_list) {
    r->has_given_attributes |= r->block.survey.inserts > 0;
    replay->vertex_deletes += r->block.survey.deletes;
    return ep_hand_back_ids(replay);
  }
  ep_count_events(replay, &r->block.survey, bytes);
  return ep_find_grown_input(r, &inputs->applied, &replay->grown_from);
}

ep_status ep_replay_block(ep_replay *replay) {
  const ep_scratch_mark mark = ep_mark_scratch(&replay->job->device);
  EP_TRY(replay_block(replay));
  ep_rewind_scratch(&replay->job->device, mark);
  return EP_OK;
}

static void recall_findings(ep_replay *replay, const ep_resume_point *from) {
  ep_reader *r = &replay->reader;
  r->survey = from->survey;
  r->sightings = from->sightings;
  replay->grown_from = from->grown_from;
  replay->conflict.found = from->stale && *from->stale ? EP_STALE_ROW : EP_NO_CONFLICTING_ROW;
  if (from->stale) snprintf(replay->conflict.words, sizeof replay->conflict.words, "%s", from->stale);
  for (uint64_t k = 0; k < ep_min(from->field_count, r->binding.own_count); k++) r->binding.looks[k] = from->looks[k];
}

void ep_say_layout(ep_replay *replay, uint64_t input, const char *layout) {
  const uint64_t hash = ep_hash_bytes((const uint8_t *)layout, strlen(layout), 0);
  const char *name = replay->inputs.names.items[input];
  if (hash != replay->last_layout || !replay->inputs.origins[input].follows_found)
    ep_say(replay->job, "%s: %s", ep_shown_name(name), layout);
  replay->last_layout = hash;
}

ep_status ep_replay_open(ep_replay *replay, const ep_resume_point *from) {
  ep_input_list *inputs = &replay->inputs;
  const bool is_list = ep_is_list(inputs, inputs->current), is_quiet = replay->unclear.status != EP_OK;
  ep_reader *r = &replay->reader;
  char *layout;
  r->extent = inputs->extents[inputs->current];
  r->repeats_input = inputs->current < inputs->furthest;
  EP_TRY(ep_choose_schema(replay, inputs->current));
  EP_TRY(ep_reader_open(r, ep_input_at(inputs, inputs->current), from->position, from->field_count));
  EP_TRY(ep_hand_back_ids(replay));
  recall_findings(replay, from);
  inputs->furthest = ep_max(inputs->furthest, inputs->current);
  if (r->stopped || r->must_restart) return EP_OK;
  if (r->input.snapshot) r->sightings |= ep_spellings_of_ids(&r->input.snapshot->manifest.schema);
  if (is_list && r->input.snapshot) return ep_take_snapshot_vertices(replay);
  if (r->input.snapshot) EP_TRY(ep_refuse_shared_inputs(replay));
  if (r->ended) ep_warn(r->job, "%s is empty", r->dialect.name);
  if (r->ended || is_list || is_quiet) return EP_OK;
  EP_TRY(ep_describe_layout(r, &layout));
  ep_say_layout(replay, inputs->current, layout);
  return EP_OK;
}

static void grow_to(ep_replay *replay, uint64_t rows, uint64_t columns, uint64_t vertices) {
  replay->schema.matrix_rows = ep_max(replay->schema.matrix_rows, rows);
  replay->schema.matrix_columns = ep_max(replay->schema.matrix_columns, columns);
  replay->updater.graph.vertices = ep_max(replay->updater.graph.vertices, vertices);
}

static ep_status take_declared_size(ep_replay *replay) {
  ep_reader *r = &replay->reader;
  const uint64_t events = r->survey.inserts + r->survey.deletes;
  const ep_dialect *d = &r->dialect;
  uint64_t size[] = {ep_max(d->matrix_rows, r->input.matrix_rows), ep_max(d->matrix_columns, r->input.matrix_columns)};
  EP_TRY(ep_broadcast(r->comm, size, sizeof size));
  if (d->symmetry && (events > d->matrix_entries || events + r->at.rows_rejected < d->matrix_entries))
    return EP_FAIL(&r->job->error,
                   "%s declares %" PRIu64 " entries but holds %" PRIu64 "; if it is cut off, copy it again", d->name,
                   d->matrix_entries, events + r->at.rows_rejected);
  const bool is_transposed = r->binding.roles[EP_SRC] > r->binding.roles[EP_DST];
  grow_to(replay, size[is_transposed], size[!is_transposed], ep_max(size[0], size[1]));
  return EP_OK;
}

static ep_status finish_snapshot(ep_replay *replay, const ep_manifest *m) {
  if (replay->schema.ids == EP_IDS_INDEX && m->schema.ids == EP_IDS_INDEX)
    grow_to(replay, m->schema.matrix_rows, m->schema.matrix_columns, m->vertices);
  return ep_adopt_inputs(replay);
}

ep_status ep_replay_finish(ep_replay *replay, const ep_input_summary *summary) {
  if (replay->reader.dialect.has_indices && !replay->reader.named.is_list) EP_TRY(take_declared_size(replay));
  EP_TRY(ep_graph_check_sums(&replay->updater.graph, false));
  if (replay->reader.input.snapshot && !replay->reader.named.is_list)
    EP_TRY(finish_snapshot(replay, &replay->reader.input.snapshot->manifest));
  return ep_record_input(&replay->job->device, summary, &replay->inputs);
}
