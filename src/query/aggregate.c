#include "src/query/aggregate.h"

#include "io/schema/rules.h"
#include "io/snapshot/edges.h"
#include "kernels/query/ends.h"
#include "src/job/table_output.h"
#include "src/query/export.h"
#include "src/query/sharded_groups.h"
#include "src/snapshot/load.h"

const char *const ep_measure_names[] = {"sum", "min", "max", "mean", NULL};

enum { NO_END = -1 };

typedef struct {
  const ep_aggregate_options *options;
  ep_scan scan;
  ep_group_plan plan;
  int ends[EP_MOST_KEYS];   // EP_SRC or EP_DST for a key that is one
  ep_column_spec **columns; // as ep_groups_add takes them; NULL for an end
  ep_sharded_groups groups;
  ep_table_output output;
} aggregator;

static uint32_t count_columns(const ep_group_plan *plan) {
  return plan->key_count + plan->sum_count + plan->watch_count;
}

static bool is_summed(const ep_measure *m) {
  return m->kind == EP_SUM_OF || m->kind == EP_MEAN_OF;
}

static uint32_t count_ends(const aggregator *a) {
  uint32_t count = 0;
  for (uint32_t k = 0; k < a->plan.key_count; k++) count += a->ends[k] != NO_END;
  return count;
}

// An end may also go by the name that it had in the input.
static ep_status plan_key(aggregator *a, uint32_t k, ep_column_spec **column) {
  const ep_schema *schema = &a->scan.snapshot.manifest.schema;
  const char *name = a->options->by.items[k];
  a->ends[k] = NO_END;
  for (int end = EP_SRC; end <= EP_DST && !ep_find_column(schema, name); end++)
    if (strcmp(name, ep_role_names[end]) == 0 || (a->ends[k] == NO_END && strcmp(name, schema->roles[end]) == 0))
      a->ends[k] = end;
  a->plan.key_kinds[k] = EP_INT64;
  if (a->ends[k] != NO_END) return EP_OK;
  EP_TRY(ep_require_column(schema, "--by", name, column, &a->scan.job->error));
  a->plan.key_kinds[k] = (*column)->type.kind;
  return EP_OK;
}

static ep_status find_measured(const aggregator *a, const ep_measure *m, ep_column_spec **column) {
  char flag[8];
  snprintf(flag, sizeof flag, "--%s", ep_measure_names[m->kind]);
  EP_TRY(ep_require_column(&a->scan.snapshot.manifest.schema, flag, m->column, column, &a->scan.job->error));
  const ep_type type = (*column)->type;
  if (!is_summed(m) || ep_is_summable(type.kind) || type.kind == EP_BOOL) return EP_OK;
  return EP_MISUSE(&a->scan.job->error, "%s %s needs numbers, but the column is %s", flag, m->column,
                   ep_name_type(type).text);
}

static ep_status make_plan(aggregator *a) {
  ep_device *device = &a->scan.job->device;
  const ep_measure *measures = a->options->measures, *end = measures + a->options->measure_count;
  ep_group_plan *plan = &a->plan;
  ep_column_spec **columns;
  ep_kind *kinds;
  ep_watch *watches;
  plan->key_count = (uint32_t)a->options->by.count;
  EP_TRY(EP_LASTING(device, columns, plan->key_count + 2 * (uint64_t)a->options->measure_count));
  EP_TRY(EP_LASTING(device, kinds, a->options->measure_count));
  EP_TRY(EP_LASTING(device, watches, a->options->measure_count));
  a->columns = columns;
  plan->sum_kinds = kinds;
  plan->watches = watches;
  for (uint32_t k = 0; k < plan->key_count; k++) EP_TRY(plan_key(a, k, &columns[k]));
  for (const ep_measure *m = measures; m < end; m++) {
    ep_column_spec **column = &columns[count_columns(plan)];
    if (!is_summed(m)) continue;
    EP_TRY(find_measured(a, m, column));
    kinds[plan->sum_count++] = (*column)->type.kind;
  }
  for (const ep_measure *m = measures; m < end; m++) {
    ep_column_spec **column = &columns[count_columns(plan)];
    if (m->kind == EP_SUM_OF) continue;
    EP_TRY(find_measured(a, m, column));
    watches[plan->watch_count++] = (ep_watch){(*column)->type.kind, m->kind == EP_MIN_OF   ? EP_KEEPS_LEAST
                                                                    : m->kind == EP_MAX_OF ? EP_KEEPS_GREATEST
                                                                                           : EP_KEEPS_NONE};
  }
  return EP_OK;
}

static ep_status read_columns(aggregator *a, const ep_scanned_window *window, ep_stored_values **stored) {
  ep_snapshot *snapshot = &a->scan.snapshot;
  const ep_range range = window->range;
  uint64_t *ends = NULL;
  EP_TRY(EP_HOST_SCRATCH(snapshot->device, *stored, count_columns(&a->plan)));
  if (count_ends(a)) EP_TRY(ep_split_keys(snapshot->device, window->keys, range.count, &ends));
  for (uint32_t k = 0; k < count_columns(&a->plan); k++) {
    if (a->columns[k])
      EP_TRY(ep_read_stored(snapshot, (uint32_t)(a->columns[k] - snapshot->manifest.schema.columns), range.first,
                            range.count, &(*stored)[k]));
    else
      (*stored)[k] = (ep_stored_values){.values.cells = ends + (a->ends[k] == EP_DST ? range.count : 0)};
  }
  return EP_OK;
}

static ep_status name_vertices(aggregator *a, ep_group_table *t) {
  for (uint32_t k = 0; k < a->plan.key_count; k++) {
    ep_column *key = &t->keys.columns[k];
    if (a->ends[k] == NO_END) continue;
    EP_TRY(ep_look_up_vertices(&a->scan.job->comm, &a->scan.ids, key->cells, t->count, key));
    key->nulls = NULL;
    t->keys.kinds[k] = ep_id_kind(&a->scan.snapshot.manifest.schema);
  }
  return EP_OK;
}

static ep_status take_mean(ep_device *device, const ep_group_table *t, const uint64_t *absences, uint64_t count,
                           ep_typed_column *sum) {
  ep_mean_args a = {sum->values.cells,
                    sum->extras,
                    t->totals[0],
                    absences,
                    ep_is_float(sum->type.kind),
                    ep_power_of_ten(sum->type.scale),
                    {0}};
  EP_TRY(EP_SCRATCH(device, a.out.cells, count));
  EP_TRY(EP_SCRATCH(device, a.out.nulls, count));
  *sum = (ep_typed_column){.type.kind = EP_FLOAT64, .values = a.out};
  return ep_run_take_mean(device, count, &a);
}

static ep_status take_measures(const aggregator *a, const ep_group_table *t, ep_typed_column *column) {
  const ep_measure *measures = a->options->measures;
  uint64_t **sum = t->totals + 1;
  for (uint32_t k = 0, w = 0; k < a->options->measure_count; w += measures[k++].kind != EP_SUM_OF, column++) {
    const ep_type type = ep_find_column(&a->scan.snapshot.manifest.schema, measures[k].column)->type;
    *column = is_summed(&measures[k]) ? (ep_typed_column){type, {.cells = sum[0]}, sum[1]}
                                      : (ep_typed_column){type, t->extremes[w], NULL};
    if (!is_summed(&measures[k])) continue;
    sum += 2;
    if (type.kind != EP_DECIMAL) column->type.kind = ep_is_float(type.kind) ? EP_FLOAT64 : EP_INT64;
    if (measures[k].kind == EP_MEAN_OF) EP_TRY(take_mean(&a->scan.job->device, t, t->absences[w], t->count, column));
    if (column->type.kind == EP_FLOAT64) column->extras = NULL;
  }
  return EP_OK;
}

static ep_status measure_width(ep_comm *comm, const ep_typed_column *column, uint64_t count, bool *is_wide) {
  const bool is_decimal = column->type.kind == EP_DECIMAL;
  ep_wide_args a = {column->values.cells, column->extras, is_decimal ? EP_WIDE_DECIMAL : UINT64_MAX, NULL};
  uint64_t found;
  if (!is_decimal && !column->extras) return EP_OK;
  EP_TRY(EP_FILLED(comm->device, a.found, 0, 1));
  EP_TRY(ep_run_find_wide_value(comm->device, count, &a));
  EP_TRY(ep_fetch(comm->device, &found, a.found, sizeof found));
  EP_TRY(ep_reduce(comm, &found, 1, EP_REDUCE_OR));
  *is_wide = found;
  return EP_OK;
}

static ep_status make_columns(aggregator *a, const ep_group_table *t, ep_typed_column *columns,
                              ep_output_column *specs) {
  const uint32_t keys = a->plan.key_count;
  for (uint32_t k = 0; k < keys; k++) {
    const ep_type type = a->columns[k] ? a->columns[k]->type : (ep_type){.kind = t->keys.kinds[k]};
    columns[k] = (ep_typed_column){.type = type, .values = t->keys.columns[k]};
    specs[k] = (ep_output_column){.name = a->options->by.items[k], .is_id = !a->columns[k]};
  }
  columns[keys] = (ep_typed_column){.type.kind = EP_INT64, .values.cells = t->totals[0]};
  specs[keys] = (ep_output_column){.name = "count"};
  EP_TRY(take_measures(a, t, columns + keys + 1));
  for (uint32_t c = 0; c < keys + 1 + a->options->measure_count; c++) {
    if (c > keys) {
      const ep_measure *m = &a->options->measures[c - keys - 1];
      specs[c] = (ep_output_column){0};
      EP_TRY(ep_lasting_text(&a->scan.job->device, &specs[c].name, "%s_%s", ep_measure_names[m->kind], m->column));
    }
    specs[c].type = columns[c].type;
    EP_TRY(measure_width(&a->scan.job->comm, &columns[c], t->count, &specs[c].is_wide));
  }
  return EP_OK;
}

static ep_status write_rows(aggregator *a, const ep_typed_column *all, uint64_t first, uint64_t count) {
  ep_device *device = &a->scan.job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_typed_column *columns;
  EP_TRY(EP_HOST_SCRATCH(device, columns, a->output.encoder.column_count));
  for (uint32_t c = 0; c < a->output.encoder.column_count; c++)
    columns[c] = (ep_typed_column){all[c].type, ep_column_from(all[c].values, first),
                                   all[c].extras ? all[c].extras + first : NULL};
  EP_TRY(ep_table_output_add(&a->output, columns, count));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

// A round is a stretch of the rows, of which a rank may hold all, some or none.
static ep_status write_table(aggregator *a, const ep_group_table *t) {
  ep_job *job = a->scan.job;
  const uint32_t width = a->plan.key_count + 1 + a->options->measure_count;
  const uint64_t window = ep_min(EP_ROWS_PER_ROUND, ep_window(job, width));
  ep_output_column *specs;
  ep_typed_column *columns;
  uint64_t *starts;
  EP_TRY(EP_HOST_SCRATCH(&job->device, specs, width));
  EP_TRY(EP_HOST_SCRATCH(&job->device, columns, width));
  EP_TRY(make_columns(a, t, columns, specs));
  EP_TRY(ep_table_output_start(
      &a->output, job, a->options->path,
      &(ep_table_encoder){
          .kind = a->options->kind, .columns = specs, .column_count = width, .formulas = a->options->formulas}));
  EP_TRY(ep_offsets(&job->comm, t->count, &starts));
  for (uint64_t done = 0, mine = starts[job->comm.rank]; done < starts[job->comm.size]; done += window) {
    const uint64_t first = ep_clamp(done, mine, mine + t->count);
    EP_TRY(write_rows(a, columns, first - mine, ep_clamp(done + window, mine, mine + t->count) - first));
  }
  return ep_table_output_finish(&a->output);
}

static ep_status aggregate(aggregator *a) {
  ep_scan *scan = &a->scan;
  ep_job *job = scan->job;
  ep_stored_values *stored;
  ep_group_table table;
  EP_TRY(ep_open_snapshot(job, a->options->folder, &scan->snapshot, &(uint64_t){0}));
  EP_TRY(make_plan(a));
  const uint64_t window = ep_window(job, count_columns(&a->plan) + (uint32_t)a->options->filter.where.count);
  // An undirected edge has no src, and belongs to both its vertices.
  scan->both_directions = count_ends(a) == 1;
  if (scan->both_directions && scan->snapshot.manifest.schema.undirected)
    ep_say(job, "the graph is undirected, so a vertex's group has all its edges");
  EP_TRY(read_columns(a, &(ep_scanned_window){0}, &stored));
  EP_TRY(ep_start_groups(&job->comm, &a->plan, stored, window, &a->groups));
  EP_TRY(ep_open_export(scan, a->options->path, false, &a->output.output));
  EP_TRY(ep_plan_scan(scan, count_ends(a), window));
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(&job->device);
    ep_scanned_window scanned;
    EP_TRY(ep_scan_window(scan, round, count_ends(a), &scanned));
    EP_TRY(read_columns(a, &scanned, &stored));
    EP_TRY(ep_add_to_groups(&a->groups, stored, scanned.ops, scanned.range.count));
    ep_rewind_scratch(&job->device, mark);
  }
  EP_TRY(ep_finish_groups(&a->groups, &table));
  EP_TRY(name_vertices(a, &table));
  EP_TRY(ep_sort_groups(&a->groups, &table));
  ep_erase_progress();
  return write_table(a, &table);
}

ep_status ep_aggregate(ep_job *job, const ep_aggregate_options *options) {
  aggregator a = {.options = options, .scan = {.job = job, .filter = options->filter}};
  const ep_status status = aggregate(&a);
  ep_table_output_discard(&a.output);
  ep_free_groups(&a.groups);
  ep_snapshot_close(&a.scan.snapshot);
  return status;
}
