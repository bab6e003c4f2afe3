#include "src/replay/stops.h"

#include <inttypes.h>

#include "io/input/binding/doubts.h"
#include "io/input/binding/guessed_ends.h"
#include "io/input/text/sample.h"
#include "io/schema/combine.h"
#include "io/schema/infer.h"
#include "src/replay/twin_ids.h"

static ep_formatted format_time(const ep_schema *schema, uint64_t key) {
  return ep_format_time(ep_time_column(schema)->type, key);
}

// A pipe may keep us waiting for ever, and past a lost quote there are no rows to read.
bool ep_must_stop_now(const ep_replay *replay) {
  const ep_reader *r = &replay->reader;
  if (r->stopped) return ep_must_stop(replay);
  return r->bad_rows.fatal.failure.status != EP_OK && !ep_conflict_stops(replay) &&
         (replay->unclear.status != EP_OK || r->input.facts.is_pipe || ep_loses_track(r->bad_rows.fatal.fault));
}

const char *ep_advise_on_order(const ep_replay *replay) {
  return ep_has_deletes(replay) || !ep_time_column(&replay->schema) || ep_hinders_time_order(&replay->schema)
             ? "pass --order given to apply events as they come"
             : "pass --order time to keep the newest values, or --order given to apply events as they come";
}

static ep_status refuse_replacement(const ep_replay *replay) {
  const ep_conflicting_row *c = &replay->conflict;
  const ep_column_spec *column = &replay->schema.columns[c->column],
                       *stored = ep_find_column(&replay->earlier->schema, column->name);
  char other_rules[EP_MAX_NAME_BYTES + 80] = "";
  if (!stored || !stored->changed)
    snprintf(other_rules, sizeof other_rules, ", or --combine %s=%s", EP_AS_ARGUMENT(column->name),
             ep_is_summable(column->type.kind) && !(stored && stored->repeated)
                 ? stored && stored->filled ? "sum to add them up (or min or max)"
                                            : "sum to add them up (or first, min or max)"
             : stored && stored->filled ? "min or max"
                                        : "first to keep the earlier (or min or max)");
  return EP_MISUSE(&replay->job->error,
                   "%s, %s; say what a repeat means: pass --combine last to keep the later value%s%s",
                   replay->reader.dialect.name, c->words, other_rules,
                   replay->earlier->schema.settled ? "" : ", or --parallel to make each an edge");
}

ep_status ep_judge_rows(const ep_replay *replay) {
  const ep_reader *r = &replay->reader;
  if (replay->conflict.found == EP_REPLACING_ROW) return refuse_replacement(replay);
  if (replay->conflict.found == EP_DISTANT_ROW)
    return EP_MISUSE(&replay->job->error,
                     "%s, %s, and the limit is 100,000; correct the time that is wrong, leave it out with --since or "
                     "--until, or pass a longer --every",
                     r->dialect.name, replay->conflict.words);
  if (ep_conflict_stops(replay))
    return EP_MISUSE(&replay->job->error, "%s, %s, and here the order of events matters; sort the input by time, or %s",
                     r->dialect.name, replay->conflict.words, ep_advise_on_order(replay));
  return ep_raise(&r->bad_rows.fatal.failure, &replay->job->error);
}

static bool has_refused_column(const ep_schema *schema) {
  for (uint32_t c = 0; c < schema->column_count; c++)
    if (schema->columns[c].refused) return true;
  return false;
}

// Reading the input again, under a type that the column can't have, finds the first row that makes it unclear.
static ep_status refuse_unclear_columns(ep_replay *replay) {
  ep_reader *r = &replay->reader;
  for (ep_column_spec *c = r->schema->columns; c < r->schema->columns + r->schema->column_count; c++) {
    if (!ep_is_unclear(c)) continue;
    ep_error cure;
    replay->unclear.status = ep_explain_refusal(c, &cure);
    ep_describe(&replay->unclear.error, "%s, column '%s': %s", r->dialect.name, c->name, cure.message);
    if (r->has_read_pipe) return ep_raise(&replay->unclear, &replay->job->error);
    ep_refuse_column(c);
    replay->dry_run = r->must_restart = true;
  }
  return EP_OK;
}

static ep_status judge_types(const ep_replay *replay) {
  const ep_manifest *earlier = replay->earlier;
  const ep_column_spec *time = ep_time_column(&replay->schema);
  const char *name = replay->reader.dialect.name;
  if (replay->schema.order == EP_ORDER_TIME && time && time->typed && !ep_holds_times(time))
    return EP_MISUSE(&replay->job->error,
                     "%s: --order time needs numbers, dates or timestamps, but '%s' is %s; pass --time-format, or give "
                     "it such a --type to have other values named as bad rows",
                     name, time->name, ep_name_type(time->type).text);
  for (uint32_t c = 0; c < earlier->schema.column_count && earlier->edges; c++) {
    const ep_column_spec *column = &replay->schema.columns[c];
    bool mixed;
    ep_sole_null_word(&earlier->schema.columns[c], replay->schema.null_words, &mixed);
    if (mixed && column->type.kind == EP_STRING && !column->declared)
      return EP_MISUSE(&replay->job->error,
                       "%s: '%s' turns out to be text, but the snapshot took its words such as NA for nulls, and can't "
                       "tell them from its other nulls; pass --type %s=string to leave them null, or ingest from the "
                       "start without --from",
                       name, column->name, EP_AS_ARGUMENT(column->name));
  }
  return EP_OK;
}

// Text doesn't compare as numbers do, so any number among the first rows is reason enough, and so are rows that show
// none.
static ep_status refuse_extremes_of_text(const ep_reader *r, uint32_t field, const ep_column_spec *c) {
  const ep_looks looks = r->dialect.looks[field];
  if ((c->rule != EP_MIN && c->rule != EP_MAX) || !c->has_own_rule ||
      !(r->dialect.is_written_table || (r->dialect.is_json && looks & EP_LOOKS_TYPED)) || !r->survey.inserts ||
      (looks & (EP_LOOKS_TYPED | EP_LOOKS_TEXT)) == EP_LOOKS_TEXT ||
      (!(looks & EP_LOOKS_TYPED) && (r->survey.rows <= EP_SAMPLE_ROWS || c->inherited)))
    return EP_OK;
  return EP_MISUSE(&r->job->error,
                   "%s, column %u (%s): some of its values make it text, in which 10 comes before 9; for %s give it a "
                   "numeric or time --type, or pass --type %s=string to compare it as text",
                   r->dialect.name, field + 1, c->name, ep_rule_names[c->rule], EP_AS_ARGUMENT(c->name));
}

// One odd cell must not turn off the check of the order, or the rule that --combine gave.
static ep_status refuse_spoiled_columns(const ep_replay *replay, const ep_reader *r) {
  const ep_schema *schema = &replay->schema;
  for (uint32_t k = 0; k < r->binding.own_count; k++) {
    if (r->binding.fields[k].role != EP_ROLE_VALUE) continue;
    const ep_column_spec *c = &schema->columns[r->binding.fields[k].column];
    if (c->type.kind == EP_STRING && c->follows_inputs && c == ep_time_column(schema) &&
        r->dialect.looks[k] & EP_LOOKS_MOSTLY_TYPED && ep_order_matters(replay))
      return EP_MISUSE(&r->job->error,
                       "%s, column %u (%s): the times are strings, so their order can't be checked; pass --type "
                       "%s=timestamp to read them as times, or --type %s=string",
                       r->dialect.name, k + 1, c->name, EP_AS_ARGUMENT(c->name), EP_AS_ARGUMENT(c->name));
    if (c->type.kind != EP_STRING || c->declared || c->holds_ids || ep_is_unclear(c)) continue;
    EP_TRY(refuse_extremes_of_text(r, k, c));
    const bool is_time = c == ep_time_column(schema);
    if (!(r->dialect.looks[k] & EP_LOOKS_MOSTLY_TYPED) ||
        (is_time ? !ep_order_matters(replay) : c->has_own_rule || schema->usual_rule <= EP_FIRST))
      continue;
    return EP_MISUSE(&r->job->error,
                     "%s, column %u (%s): its first rows are mostly numbers or dates, but other values make it text, "
                     "which %s; give it a numeric or time --type to have those named as bad rows, or pass --type "
                     "%s=string",
                     r->dialect.name, k + 1, c->name, is_time ? "has no order in time" : "--combine takes differently",
                     EP_AS_ARGUMENT(c->name));
  }
  return EP_OK;
}

// A bad row may be the one that is newer.
static bool is_older_than_last_input(const ep_replay *replay, const ep_survey *survey) {
  if (replay->reader.stop_is_final) return false;
  return ep_order_matters(replay) && survey->inverted_oldest && survey->newest < replay->inputs.oldest_time;
}

// Where rows don't add up, a grown or corrected copy only brings the values up to date. But --append applies no row
// twice.
static ep_status refuse_applied_input(const ep_replay *replay, const char *name, const ep_input_summary *input) {
  static const char *const likenesses[] = {[EP_HAS_GROWN] = "begins with all the rows of",
                                           [EP_STARTS_ALIKE] = "begins with the same 100 rows as",
                                           [EP_ENDS_ALIKE] = "ends with the same 100 rows as",
                                           [EP_LOOKS_CORRECTED] = "has the length and the first or last row of"};
  const ep_applied_inputs *applied = &replay->inputs.applied;
  const ep_row_marks marks = ep_mark_rows(&input->survey);
  const uint64_t identity = replay->inputs.origins[replay->inputs.current].identity,
                 continues = replay->inputs.origins[replay->inputs.current].continues;
  const bool appends = replay->options->append, is_strict = appends && !replay->options->applies_changed,
             adds_up = ep_rows_add_up(&replay->schema);
  const bool is_stale = ep_conflict_stops(replay) || is_older_than_last_input(replay, &input->survey);
  if (!ep_may_be_applied(applied, &input->survey, marks, identity, input->reach.outline)) return EP_OK;
  char flags[128];
  snprintf(flags, sizeof flags, "--reapply%s%s", is_stale ? " --order given" : "",
           appends ? ", naming it alone and with --from in place of --append," : "");
  for (uint64_t k = applied->names.count; k-- > 0;) {
    const char *when = k < replay->earlier->inputs.names.count ? "" : " in this run";
    ep_likeness likeness = ep_compare_input(applied, k, &input->survey, marks, input->fingerprint_as_text);
    if (!likeness && input->grown_from == k + 1) likeness = EP_HAS_GROWN;
    if (!likeness && is_strict && ep_share_outline(applied, k, input->reach.outline)) likeness = EP_LOOKS_CORRECTED;
    if (identity && identity == applied->identities[k] && applied->events[k] &&
        input->survey.inserts + input->survey.deletes)
      likeness = EP_SAME_ROWS;
    const bool may_be_own_past =
        continues == k + 1 || applied->reaches[k].has_grown || (likeness != EP_SAME_ROWS && likeness != EP_ENDS_ALIKE);
    if (continues && may_be_own_past) continue;
    if (!likeness || ep_are_other_times(applied, k, &input->survey)) continue;
    if (applied->periods[k].left_out && applied->periods[k].newest)
      return EP_FAIL(&replay->job->error,
                     "the events of %s from %s to %s have been applied already, as %s%s; pass --since or --until to "
                     "take only the others, or %s to apply them again",
                     name, format_time(&replay->schema, applied->periods[k].oldest).text,
                     format_time(&replay->schema, applied->periods[k].newest).text, applied->names.items[k], when,
                     flags);
    if (likeness == EP_SAME_ROWS)
      return EP_FAIL(&replay->job->error,
                     "%s has been applied already, as %s%s; leave it out, or pass %s to apply it again", name,
                     applied->names.items[k], when, flags);
    if (adds_up || is_strict)
      return EP_FAIL(&replay->job->error,
                     "%s %s %s, which has been applied already%s, so they would %s twice; give only the new rows, "
                     "or pass %s to apply them all again",
                     name, likenesses[likeness], applied->names.items[k], when, adds_up ? "add up" : "be applied",
                     flags);
  }
  return EP_OK;
}

ep_status ep_judge_sequence(const ep_replay *replay, const char *name, const ep_input_summary *input) {
  if (!replay->options->reapply) EP_TRY(refuse_applied_input(replay, name, input));
  if (!is_older_than_last_input(replay, &input->survey)) return EP_OK;
  return EP_MISUSE(&replay->job->error,
                   "all events of %s are older than all of the input before it: its newest is at %s, and that one's "
                   "oldest at %s; give the inputs in the order of their times (day10 sorts before day2), or %s",
                   name, format_time(&replay->schema, input->survey.newest).text,
                   format_time(&replay->schema, replay->inputs.oldest_time).text, ep_advise_on_order(replay));
}

static ep_status judge_guesses(const ep_replay *replay, const ep_reader *r) {
  if (r->binding.has_guessed_ends)
    EP_TRY(
        ep_judge_ends(&r->job->device, &r->dialect, &r->binding, &r->survey, !ep_has_applied_events(&replay->inputs)));
  return ep_judge_suspects(&r->dialect, &r->binding, &replay->earlier->schema, r->schema, &r->job->error);
}

ep_status ep_judge_columns(const ep_replay *replay, const ep_reader *reader) {
  EP_TRY(judge_guesses(replay, reader));
  return refuse_spoiled_columns(replay, reader);
}

// Which ids the graph has when a row stops the job depends on the batches, so the row comes first.
static ep_status judge_rows_and_ids(ep_replay *replay) {
  const ep_reader *r = &replay->reader;
  EP_TRY(ep_judge_rows(replay));
  return ep_refuse_twin_ids(&replay->updater.graph, &replay->schema, r->dialect.name, r->sightings, !replay->dry_run);
}

ep_status ep_judge_input(ep_replay *replay, const ep_input_summary *input) {
  const ep_input_list *inputs = &replay->inputs;
  const ep_reader *r = &replay->reader;
  EP_TRY(judge_guesses(replay, r));
  if (inputs->current == inputs->furthest) { // else the types are those of a later input, which had the job start again
    if (!has_refused_column(r->schema)) EP_TRY(refuse_unclear_columns(replay));
    if (r->must_restart) return EP_OK;
    if (!r->named.is_list) EP_TRY(judge_types(replay));
  }
  if (r->named.is_list) return judge_rows_and_ids(replay);
  EP_TRY(refuse_spoiled_columns(replay, r));
  EP_TRY(ep_judge_sequence(replay, r->dialect.name, input));
  return judge_rows_and_ids(replay);
}
