#include "src/ingest/safeguards.h"

#include "io/input/formats/open.h"
#include "io/snapshot/versions.h"

static ep_status guard_inputs(const ep_replay *replay, const char *output, const char *advice) {
  for (uint64_t k = 0; k < replay->inputs.names.count; k++) {
    bool would;
    EP_TRY(ep_would_replace_input(&replay->job->device, output, replay->inputs.names.items[k], &would));
    if (would) return EP_MISUSE(&replay->job->error, "writing %s would overwrite an input; %s", output, advice);
  }
  return EP_OK;
}

// The snapshot that --force replaces lists inputs too, if it can be read.
static ep_status guard_report(const ep_replay *replay, ep_snapshot *earlier) {
  const ep_ingest_options *o = replay->options;
  ep_snapshot replaced;
  EP_TRY(guard_inputs(replay, o->report, "name another file for --report"));
  if (o->from) EP_TRY(ep_guard_snapshot_files(earlier, o->report));
  if (!o->force || !ep_holds_snapshot(o->output)) return EP_OK;
  const ep_status status = ep_snapshot_open(&replay->job->device, o->output, &replaced) == EP_OK
                               ? ep_guard_snapshot_files(&replaced, o->report)
                               : EP_OK;
  ep_snapshot_close(&replaced);
  return status;
}

ep_status ep_guard_files(const ep_replay *replay, const ep_folder *folder, ep_snapshot *earlier, bool may_replace) {
  const ep_ingest_options *o = replay->options;
  const char *list, *advice = "copy it out of the snapshot's folder first";
  if (!may_replace && !o->only_analyzes && ep_holds_snapshot(o->output))
    return EP_MISUSE(
        &replay->job->error,
        "%s already holds a snapshot%s; continue it with --append or --from %s, or replace it with --force", o->output,
        o->resume ? ", from other inputs or rules" : "", o->output);
  if (!may_replace) EP_TRY(ep_refuse_to_replace(&replay->job->device, o->output));
  EP_TRY(ep_lasting_text(&replay->job->device, &list, "%s/" EP_REJECTED_NAME, o->output));
  EP_TRY(guard_inputs(replay, folder->index_path, advice));
  EP_TRY(guard_inputs(replay, list, advice));
  return o->report ? guard_report(replay, earlier) : EP_OK;
}

static const char *find_flag_idle_on_snapshots(const ep_input_options *o, const ep_input_list *inputs) {
  for (uint64_t k = inputs->lists; k < inputs->names.count; k++)
    if (!inputs->origins[k].is_folder) return NULL;
  for (int role = EP_SRC; role <= EP_DST; role++)
    if (o->roles[role]) return ep_role_names[role];
  return o->columns.count ? "columns" : NULL;
}

ep_status ep_refuse_idle_options(const ep_replay *replay) {
  const ep_input_options *o = &replay->options->reading;
  const uint64_t kinds = replay->reader.kinds_of_text;
  if (replay->options->append && replay->options->from) return EP_OK; // other nights' inputs may need them
  const char *flag = kinds & EP_SOME_WRITTEN_TABLE                    ? NULL
                     : o->header                                      ? o->header == EP_HEADER ? "header" : "no-header"
                     : o->syntax.delimiter                            ? "delimiter"
                     : o->decimal_mark && !replay->options->vertices  ? "decimal-mark"
                     : o->skip_lines                                  ? "skip-lines"
                     : o->has_quote && !replay->options->vertices     ? "quote"
                     : o->has_escape && !replay->options->vertices    ? "escape"
                     : o->comment_marks && !replay->options->vertices ? "comment"
                     : o->encoding && !(kinds & EP_SOME_TEXT)         ? "encoding"
                                                                      : NULL;
  const char *for_logs = find_flag_idle_on_snapshots(o, &replay->inputs);
  if (for_logs)
    return EP_MISUSE(&replay->job->error,
                     "--%s is for a log, and every input is a snapshot; leave it out, and use --keep, --rename or "
                     "`subgraph --reverse`",
                     for_logs);
  if (o->debezium && !(kinds & EP_SOME_JSON))
    return EP_MISUSE(&replay->job->error, "--debezium is for JSON Lines, and no input is that; leave it out");
  if (o->columns.count && !(kinds & EP_SOME_ORDERED))
    return EP_MISUSE(&replay->job->error,
                     "the keys of JSON have no order for --columns to go by; pass --rename or --keep");
  return flag ? EP_MISUSE(&replay->job->error, "--%s is for a table in text, and no input is one; leave it out", flag)
              : EP_OK;
}

static bool may_hold_times(const ep_schema *schema) {
  for (const ep_column_spec *c = schema->columns; c < schema->columns + schema->column_count; c++)
    if (!c->typed || c->type.kind == EP_DATE || c->type.kind == EP_TIMESTAMP) return true;
  return false;
}

ep_status ep_refuse_idle_time_format(const ep_replay *replay) {
  const char *format = replay->options->reading.time_format;
  const bool may_be_for_others = replay->schema.drops_others || replay->options->reading.union_columns ||
                                 (replay->options->append && replay->options->from);
  if (!format || !replay->inserts || may_be_for_others || may_hold_times(&replay->schema) ||
      may_hold_times(&replay->attributes))
    return EP_OK;
  return EP_MISUSE(
      &replay->job->error,
      "--time-format %s fits no column throughout, so none has become a time; correct it, leave it out, or pass --type "
      "COL=timestamp to have the rows that don't fit named",
      EP_AS_ARGUMENT(format));
}

ep_status ep_guard_id_files(ep_device *device, const ep_ingest_options *o) {
  const char *paths[EP_MOST_ID_FILES];
  for (uint64_t k = o->report ? ep_name_id_files(&o->analysis, paths) : 0; k-- > 0;) {
    bool would;
    EP_TRY(ep_would_replace_input(device, o->report, paths[k], &would));
    if (would)
      return EP_MISUSE(device->error, "writing %s would overwrite an input; name another file for --report", o->report);
  }
  return EP_OK;
}

ep_status ep_refuse_empty_inputs(const ep_replay *replay) {
  const ep_ingest_options *o = replay->options;
  if (replay->schema.settled || o->dry_run || !replay->inputs.names.count ||
      (!o->inputs.count && replay->updater.graph.vertices) || !ep_holds_snapshot(o->output) || ep_continues_in_place(o))
    return EP_OK;
  ep_snapshot replaced;
  const bool is_empty =
      ep_snapshot_open(&replay->job->device, o->output, &replaced) == EP_OK && !replaced.manifest.vertices;
  ep_snapshot_close(&replaced);
  if (is_empty) return EP_OK;
  return EP_FAIL(&replay->job->error,
                 "%s is empty, with not even a header, and would replace the graph in %s; check the job that wrote it, "
                 "or delete the folder to start an empty graph",
                 replay->inputs.names.items[replay->inputs.names.count - 1], o->output);
}
