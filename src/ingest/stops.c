#include "src/ingest/stops.h"

#include <inttypes.h>

#include "io/input/binding/doubts.h"
#include "io/input/binding/guessed_ends.h"
#include "io/schema/combine.h"
#include "io/schema/infer.h"
#include "src/ingest/twin_ids.h"
#include "src/read/bad_rows.h"

static ep_formatted format_time(const ep_schema *schema, uint64_t key) {
  return ep_format_time(ep_time_column(schema)->type, key);
}

ep_status ep_note_conflict_at(ep_replay *replay, const ep_batch *batch, bool is_mine, uint32_t row) {
  const ep_reader *r = &replay->reader;
  ep_conflicting_row *c = &replay->conflict;
  uint64_t line = 0;
  ep_excerpt text = {0};
  if (is_mine) EP_TRY(ep_show_row(r, row, &line, &text));
  *c = (ep_conflicting_row){.found = (int)batch->found, .column = batch->detail};
  if (batch->found == EP_STALE_ROW)
    snprintf(c->words, sizeof c->words, "line %" PRIu64 ": '%s' is older than its edge, whose time is %s", line,
             text.text, format_time(r->schema, batch->detail).text);
  else
    snprintf(c->words, sizeof c->words, "line %" PRIu64 ": '%s' repeats a pair, and would replace its value of '%s'",
             line, text.text, ep_excerpt_of(ep_text_of(r->schema->columns[batch->detail].name)).text);
  return ep_take_first(&r->job->comm, is_mine, c, sizeof *c, &(int){0});
}

static bool has_deletes(const ep_replay *replay) {
  return replay->earlier_deletes || replay->deletes || replay->reader.survey.deletes;
}

static bool order_matters(const ep_replay *replay) {
  const ep_schema *schema = replay->reader.schema;
  return schema->order == EP_ORDER_CHECKED && (has_deletes(replay) || ep_rules_follow_order(schema));
}

bool ep_conflict_stops(const ep_replay *replay) {
  return replay->conflict.found == EP_REPLACING_ROW ||
         (replay->conflict.found == EP_STALE_ROW && order_matters(replay));
}

bool ep_must_stop(const ep_replay *replay) {
  return replay->reader.fatal_row.failure.status != EP_OK || ep_conflict_stops(replay);
}

// A pipe may keep us waiting for ever, and past a lost quote there are no rows to read.
bool ep_must_stop_now(const ep_replay *replay) {
  const ep_reader *r = &replay->reader;
  if (r->stopped) return ep_must_stop(replay);
  return r->fatal_row.failure.status != EP_OK && !ep_conflict_stops(replay) &&
         (replay->quiet || r->input.facts.is_pipe || ep_loses_track(r->fatal_row.fault));
}

static const char *advise_on_order(const ep_replay *replay) {
  return has_deletes(replay) || ep_hinders_time_order(replay->reader.schema)
             ? "pass --order given to apply events as they come"
             : "pass --order time to keep the newest values, or --order given to apply events as they come";
}

static ep_status refuse_replacement(const ep_run *run) {
  const ep_conflicting_row *c = &run->replay.conflict;
  const ep_column_spec *column = &run->schema.columns[c->column],
                       *stored = ep_find_column(&run->earlier.manifest.schema, column->name);
  char other_rules[EP_MAX_NAME_BYTES + 80] = "";
  if (!stored || !stored->changed)
    snprintf(other_rules, sizeof other_rules, ", or --combine %s=%s", EP_AS_ARGUMENT(column->name),
             ep_is_summable(column->type.kind) && !(stored && stored->repeated)
                 ? "sum to add them up (or first, min or max)"
                 : "first to keep the earlier (or min or max)");
  return EP_MISUSE(&run->job->error, "%s, %s; say what a repeat means: pass --combine last to keep the later value%s",
                   run->replay.reader.dialect.name, c->words, other_rules);
}

ep_status ep_judge_rows(const ep_run *run) {
  const ep_replay *replay = &run->replay;
  const ep_reader *r = &replay->reader;
  if (replay->conflict.found == EP_REPLACING_ROW) return refuse_replacement(run);
  if (ep_conflict_stops(replay))
    return EP_MISUSE(&run->job->error, "%s, %s, and here the order of events matters; sort the input by time, or %s",
                     r->dialect.name, replay->conflict.words, advise_on_order(replay));
  return ep_raise(&r->fatal_row.failure, &run->job->error);
}

static bool has_refused_column(const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].refused) return true;
  return false;
}

// Reading the input again, under a type that the column can't have, finds the first row that makes it unclear.
static ep_status refuse_unclear_columns(ep_run *run) {
  ep_reader *r = &run->replay.reader;
  for (ep_column_spec *c = run->schema.columns; c < run->schema.columns + run->schema.column_count; c++) {
    if (!ep_is_unclear(c)) continue;
    ep_error cure;
    run->unclear.status = ep_explain_refusal(c, &cure);
    ep_describe(&run->unclear.error, "%s, column '%s': %s", r->dialect.name, c->name, cure.message);
    if (r->has_read_pipe) return ep_raise(&run->unclear, &run->job->error);
    ep_refuse_column(c);
    run->replay.dry_run = run->replay.quiet = r->must_restart = true;
  }
  return EP_OK;
}

static ep_status judge_types(const ep_run *run) {
  const ep_manifest *earlier = &run->earlier.manifest;
  const ep_column_spec *time = ep_time_column(&run->schema);
  const char *name = run->replay.reader.dialect.name;
  if (run->schema.order == EP_ORDER_TIME && time && time->typed && !ep_holds_times(time))
    return EP_MISUSE(&run->job->error,
                     "%s: --order time needs numbers, dates or timestamps, but '%s' is %s; pass --time-format, or give "
                     "it such a --type to have other values named as bad rows",
                     name, time->name, ep_name_type(time->type).text);
  for (uint32_t c = 0; c < earlier->schema.column_count && earlier->edges; c++) {
    const ep_column_spec *column = &run->schema.columns[c];
    bool mixed;
    ep_sole_null_word(&earlier->schema.columns[c], run->schema.null_words, &mixed);
    if (mixed && column->type.kind == EP_STRING && !column->declared)
      return EP_MISUSE(&run->job->error,
                       "%s: '%s' turns out to be text, but the snapshot took its words such as NA for nulls, and can't "
                       "tell them from its other nulls; pass --type %s=string to leave them null, or ingest from the "
                       "start without --from",
                       name, column->name, EP_AS_ARGUMENT(column->name));
  }
  return EP_OK;
}

// One odd cell must not turn off the check of the order, or the rule that --combine RULE gave.
static ep_status refuse_spoiled_columns(const ep_run *run) {
  const ep_reader *r = &run->replay.reader;
  const ep_schema *schema = &run->schema;
  for (uint32_t k = 0; k < r->binding.field_count; k++) {
    if (r->binding.fields[k].role != EP_ROLE_VALUE || !(r->dialect.looks[k] & EP_LOOKS_MOSTLY_TYPED)) continue;
    const ep_column_spec *c = &schema->columns[r->binding.fields[k].column];
    if (c->type.kind != EP_STRING || c->declared || c->inherited || ep_is_unclear(c)) continue;
    const bool is_time = c == ep_time_column(schema);
    if (is_time ? !order_matters(&run->replay) : c->has_own_rule || schema->usual_rule <= EP_FIRST) continue;
    return EP_MISUSE(&run->job->error,
                     "%s, column %u (%s): its first rows are mostly numbers or dates, but other values make it text, "
                     "which %s; give it a numeric or time --type to have those named as bad rows, or pass --type "
                     "%s=string",
                     r->dialect.name, k + 1, c->name, is_time ? "has no order in time" : "--combine takes differently",
                     EP_AS_ARGUMENT(c->name));
  }
  return EP_OK;
}

// A bad row may be the one that is newer.
static bool is_older_than_last_input(const ep_run *run) {
  const ep_survey *survey = &run->replay.reader.survey;
  if (run->replay.reader.stop_is_final) return false;
  return order_matters(&run->replay) && survey->inverted_oldest && survey->newest < run->manifest.oldest_time;
}

// Where rows don't add up, a grown or corrected copy only brings the values up to date.
static ep_status refuse_applied_input(const ep_run *run) {
  static const char *const likenesses[] = {[EP_HAS_GROWN] = "begins with all the rows of",
                                           [EP_STARTS_ALIKE] = "begins with the same 100 rows as",
                                           [EP_ENDS_ALIKE] = "ends with the same 100 rows as"};
  const ep_reader *r = &run->replay.reader;
  const ep_applied_inputs *applied = &run->manifest.inputs;
  const ep_row_marks marks = ep_mark_rows(&r->survey);
  const bool adds_up = ep_rows_add_up(&run->schema);
  const char *flags =
      ep_conflict_stops(&run->replay) || is_older_than_last_input(run) ? "--reapply --order given" : "--reapply";
  for (uint64_t k = applied->names.count; k-- > 0;) {
    const char *when = k < run->earlier.manifest.inputs.names.count ? "" : " in this run";
    ep_likeness likeness = ep_compare_input(applied, k, &r->survey, marks, r->at.fingerprint);
    if (!likeness && run->replay.grown_from == k + 1) likeness = EP_HAS_GROWN;
    if (likeness == EP_SAME_ROWS)
      return EP_FAIL(&run->job->error,
                     "%s has been applied already, as %s%s; leave it out, or pass %s to apply it again",
                     r->dialect.name, applied->names.items[k], when, flags);
    if (likeness && adds_up)
      return EP_FAIL(&run->job->error,
                     "%s %s %s, which has been applied already%s, so they would add up twice; give only the new rows, "
                     "or pass %s to apply them all again",
                     r->dialect.name, likenesses[likeness], applied->names.items[k], when, flags);
  }
  return EP_OK;
}

static bool is_first_with_events(const ep_run *run) {
  const ep_applied_inputs *applied = &run->manifest.inputs;
  for (uint64_t k = 0; k < applied->names.count; k++)
    if (applied->events[k]) return false;
  return true;
}

// Which ids the graph has when a row stops the job depends on the batches, so the row comes first.
static ep_status judge_rows_and_ids(ep_run *run) {
  const ep_reader *r = &run->replay.reader;
  EP_TRY(ep_judge_rows(run));
  return ep_refuse_twin_ids(&run->graph, &run->schema, r->dialect.name, r->sightings, !run->replay.dry_run);
}

ep_status ep_judge_input(ep_run *run) {
  const ep_reader *r = &run->replay.reader;
  if (ep_is_list(run, run->input)) return judge_rows_and_ids(run);
  if (r->binding.has_guessed_ends)
    EP_TRY(ep_judge_ends(&run->job->device, &r->dialect, &r->binding, &r->survey, is_first_with_events(run)));
  EP_TRY(ep_judge_suspects(&r->dialect, &r->binding, &run->earlier.manifest.schema, &run->schema, &run->job->error));
  if (run->input == run->furthest_input) { // else the types are those of a later input, which had the job start again
    if (!has_refused_column(&run->schema)) EP_TRY(refuse_unclear_columns(run));
    if (r->must_restart) return EP_OK;
    EP_TRY(judge_types(run));
  }
  EP_TRY(refuse_spoiled_columns(run));
  if (!run->options->reapply) EP_TRY(refuse_applied_input(run));
  if (is_older_than_last_input(run))
    return EP_MISUSE(&run->job->error,
                     "all events of %s are older than all of the input before it: its newest is at %s, and that one's "
                     "oldest at %s; give the inputs in the order of their times (day10 sorts before day2), or %s",
                     r->dialect.name, format_time(&run->schema, r->survey.newest).text,
                     format_time(&run->schema, run->manifest.oldest_time).text, advise_on_order(&run->replay));
  return judge_rows_and_ids(run);
}
