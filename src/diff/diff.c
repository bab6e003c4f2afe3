#include "src/diff/diff.h"

#include "kernels/query/diff_steps.h"
#include "src/diff/match.h"
#include "src/job/json.h"
#include "src/job/table_output.h"
#include "src/query/export.h"

enum { OP_FIELD, SRC_FIELD, DST_FIELD, FIRST_COLUMN_FIELD };

typedef struct {
  const ep_diff_options *options;
  ep_comparison comparison;
  ep_table_output log;
  ep_typed_column *columns; // the log's, on the host
} differ;

static ep_status start_log(differ *d) {
  ep_comparison *c = &d->comparison;
  const ep_manifest *earlier = &c->sides[EP_EARLIER].scan.snapshot.manifest,
                    *later = &c->sides[EP_LATER].scan.snapshot.manifest;
  const ep_diff_options *o = d->options;
  const uint32_t width = FIRST_COLUMN_FIELD + later->schema.column_count;
  const ep_type ids = {.kind = earlier->schema.string_ids ? EP_STRING : ep_id_kind(&later->schema)};
  ep_output_column *specs;
  EP_TRY(EP_LASTING(&c->job->device, specs, width));
  EP_TRY(EP_LASTING(&c->job->device, d->columns, width));
  specs[OP_FIELD] = (ep_output_column){.name = "op", .type.kind = EP_STRING};
  // The log is for the earlier graph, which may read a column called dst as its src.
  const char *const *roles = earlier->schema.roles;
  const bool is_crossed = strcmp(roles[EP_SRC], "dst") == 0 || strcmp(roles[EP_DST], "src") == 0;
  specs[SRC_FIELD] = (ep_output_column){is_crossed ? roles[EP_SRC] : "src", ids, .is_id = true};
  specs[DST_FIELD] = (ep_output_column){is_crossed ? roles[EP_DST] : "dst", ids, .is_id = true};
  for (uint32_t k = 0; k < later->schema.column_count; k++) {
    specs[FIRST_COLUMN_FIELD + k] = ep_describe_output(later, k);
    specs[FIRST_COLUMN_FIELD + k].type = ep_common_type(c, k);
  }
  for (uint32_t k = 0; k < width; k++) d->columns[k].type = specs[k].type;
  if (c->job->comm.rank == 0 && strcmp(o->path, "-") != 0)
    EP_TRY(ep_guard_snapshot_files(&c->sides[EP_EARLIER].scan.snapshot, o->path));
  EP_TRY(ep_open_export(&c->sides[EP_LATER].scan, o->path, false, &d->log.output));
  return ep_table_output_start(&d->log, c->job, o->path,
                               &(ep_table_encoder){.kind = o->kind,
                                                   .columns = specs,
                                                   .column_count = width,
                                                   .formulas = o->formulas,
                                                   .null_words = earlier->schema.null_words});
}

// A delete has no values but its edge's id.
static ep_status take_values(differ *d, int side, const ep_scanned_window *window, ep_selection logged) {
  ep_comparison *c = &d->comparison;
  const ep_schema *schema = &c->sides[EP_LATER].scan.snapshot.manifest.schema;
  ep_column nulls;
  EP_TRY(EP_FILLED(&c->job->device, nulls.cells, 0, logged.count));
  EP_TRY(EP_FILLED(&c->job->device, nulls.nulls, 1, logged.count));
  for (uint32_t k = 0; k < schema->column_count; k++) {
    ep_typed_column *column = &d->columns[FIRST_COLUMN_FIELD + k];
    nulls.bytes = column->type.kind == EP_STRING ? nulls.nulls : NULL;
    column->values = nulls;
    if (side == EP_LATER || schema->columns[k].holds_ids)
      EP_TRY(ep_read_common(c, side, window, k, logged, &column->values));
  }
  return EP_OK;
}

// `done` counts the side's edges on this rank.
static ep_status log_window(differ *d, int side, uint64_t round, uint64_t *done) {
  ep_comparison *c = &d->comparison;
  ep_device *device = &c->job->device;
  ep_scan *scan = &c->sides[side].scan;
  ep_verdict_args a = {.verdicts = (uint8_t *)c->verdicts.data + c->sides[side].first + *done, .is_later = side};
  ep_column *ops = &d->columns[OP_FIELD].values;
  ep_scanned_window window;
  ep_selection wanted, logged;
  EP_TRY(ep_scan_wanted(scan, round, &window, &wanted));
  *done += wanted.count;
  EP_TRY(EP_SCRATCH(device, a.flags, wanted.count));
  EP_TRY(ep_run_flag_logged(device, wanted.count, &a));
  EP_TRY(ep_select(device, a.flags, wanted.count, &logged));
  EP_TRY(EP_GATHER(device, a.verdicts, a.verdicts, logged));
  EP_TRY(EP_SCRATCH(device, a.ops, logged.count));
  EP_TRY(ep_run_name_op(device, logged.count, &a));
  ops->cells = a.ops;
  EP_TRY(EP_UPLOAD(device, ops->bytes, EP_OP_WORDS, sizeof EP_OP_WORDS));
  EP_TRY(EP_GATHER(device, window.keys, window.keys, logged));
  EP_TRY(ep_look_up_ends(&c->job->comm, &scan->ids, window.keys, logged.count, &d->columns[SRC_FIELD].values));
  d->columns[DST_FIELD].values = ep_column_from(d->columns[SRC_FIELD].values, logged.count);
  EP_TRY(EP_GATHER(device, wanted.positions, wanted.positions, logged));
  wanted.count = logged.count;
  EP_TRY(take_values(d, side, &window, wanted));
  return ep_table_output_add(&d->log, d->columns, logged.count);
}

static ep_status write_log(differ *d) {
  ep_device *device = &d->comparison.job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  for (int side = EP_EARLIER; side <= EP_LATER; side++)
    for (uint64_t round = 0, done = 0; round < d->comparison.sides[side].scan.rounds;
         round++, ep_rewind_scratch(device, mark))
      EP_TRY(log_window(d, side, round, &done));
  return ep_table_output_finish(&d->log);
}

// Per side: the edges that are alone, those that have changed, and all.
static ep_status tally(ep_comparison *c, uint64_t tallies[2][3]) {
  ep_device *device = &c->job->device;
  for (int side = EP_EARLIER; side <= EP_LATER; side++) {
    ep_verdict_args a = {.verdicts = (uint8_t *)c->verdicts.data + c->sides[side].first, .count = c->sides[side].count};
    EP_TRY(EP_FILLED(device, a.tallies, 0, 2));
    EP_TRY(ep_run_tally_verdicts(device, ep_lane_count(a.count), &a));
    EP_TRY(ep_fetch(device, tallies[side], a.tallies, 2 * sizeof *a.tallies));
    tallies[side][2] = a.count;
    EP_TRY(ep_reduce(&c->job->comm, tallies[side], 3, EP_REDUCE_SUM));
  }
  return EP_OK;
}

static ep_status print_counts(const differ *d, uint64_t removed, const uint64_t *later) {
  const uint64_t added = later[0], changed = later[1], unchanged = later[2] - added - changed;
  FILE *out = d->options->path && strcmp(d->options->path, "-") == 0 ? stderr : stdout;
  ep_erase_progress();
  if (d->options->as_json)
    return ep_json_print(
        json_pack("{sI sI sI sI}", "added", added, "removed", removed, "changed", changed, "unchanged", unchanged), out,
        17, &d->comparison.job->error);
  fprintf(out, "%s added, %s removed, %s changed, %s unchanged\n", ep_format_count(added).text,
          ep_format_count(removed).text, ep_format_count(changed).text, ep_format_count(unchanged).text);
  return EP_OK;
}

static ep_status diff(differ *d) {
  ep_comparison *c = &d->comparison;
  uint64_t tallies[2][3];
  EP_TRY(ep_open_sides(c, d->options->folders));
  if (d->options->path) EP_TRY(start_log(d));
  EP_TRY(ep_read_sides(c));
  EP_TRY(ep_match_sides(c));
  EP_TRY(tally(c, tallies));
  if (d->options->path) EP_TRY(write_log(d));
  return c->job->comm.rank == 0 ? print_counts(d, tallies[EP_EARLIER][0], tallies[EP_LATER]) : EP_OK;
}

ep_status ep_diff(ep_job *job, const ep_diff_options *options) {
  differ d = {.options = options, .comparison = ep_comparison_make(job)};
  const ep_status status = diff(&d);
  ep_table_output_discard(&d.log);
  ep_comparison_free(&d.comparison);
  return status;
}
