#include "src/query/aggregate.h"

#include <stdlib.h>

#include "io/schema/rules.h"
#include "io/snapshot/edges.h"
#include "kernels/query/groups.h"
#include "src/exchange/exchange.h"
#include "src/job/table_output.h"
#include "src/query/export.h"
#include "src/snapshot/load.h"

typedef struct {
  const ep_aggregate_options *options;
  ep_scan scan;
  uint32_t key_count, sum_count;
  ep_column_spec **columns; // the keys, then the sums
  ep_groups groups;
  ep_group_table table;
  uint64_t key_bytes[EP_MOST_KEYS]; // of its strings
  ep_table_output output;
} aggregator;

static ep_status read_columns(aggregator *a, ep_range range, ep_stored_values **stored) {
  ep_snapshot *snapshot = &a->scan.snapshot;
  EP_TRY(EP_HOST_SCRATCH(snapshot->device, *stored, (uint64_t)a->key_count + a->sum_count));
  for (uint32_t k = 0; k < a->key_count + a->sum_count; k++)
    EP_TRY(ep_read_stored(snapshot, (uint32_t)(a->columns[k] - snapshot->manifest.schema.columns), range.first,
                          range.count, &(*stored)[k]));
  return EP_OK;
}

static ep_status start_groups(aggregator *a) {
  ep_device *device = &a->scan.job->device;
  const ep_schema *schema = &a->scan.snapshot.manifest.schema;
  ep_kind *kinds;
  ep_stored_values *stored;
  EP_TRY(EP_LASTING(device, a->columns, (uint64_t)a->key_count + a->sum_count));
  EP_TRY(EP_LASTING(device, kinds, a->sum_count));
  for (uint32_t k = 0; k < a->key_count; k++)
    EP_TRY(ep_require_column(schema, "--by", a->options->by.items[k], &a->columns[k], device->error));
  for (uint32_t k = 0; k < a->sum_count; k++) {
    ep_column_spec **column = &a->columns[a->key_count + k];
    EP_TRY(ep_require_column(schema, "--sum", a->options->sums.items[k], column, device->error));
    kinds[k] = (*column)->type.kind;
    if (!ep_is_summable(kinds[k]) && kinds[k] != EP_BOOL)
      return EP_MISUSE(device->error, "--sum %s needs numbers, but the column is %s", (*column)->name,
                       ep_name_type((*column)->type).text);
  }
  EP_TRY(read_columns(a, (ep_range){0}, &stored));
  return ep_groups_init(device, &a->groups, stored, a->key_count, kinds, a->sum_count);
}

// A string's cell moves up by the bytes of the ranks before its own.
static ep_status gather_key(ep_comm *comm, ep_column *key, uint64_t count, bool strings, uint64_t *total) {
  uint64_t size = 0, *byte_starts, *starts;
  for (uint64_t i = 0; strings && i < count; i++)
    size = ep_max(size, ep_string_offset(key->cells[i]) + ep_string_length(key->cells[i]));
  EP_TRY(ep_offsets(comm, size, &byte_starts));
  *total = byte_starts[comm->size];
  for (uint64_t i = 0; strings && i < count; i++) key->cells[i] += ep_string_cell(byte_starts[comm->rank], 0);
  EP_TRY(ep_gather_bytes(comm, key->bytes ? key->bytes : key->nulls, size, &key->bytes, &starts));
  EP_TRY(ep_gather_bytes(comm, key->nulls, count, &key->nulls, &starts));
  return ep_gather_bytes(comm, key->cells, count * sizeof *key->cells, &key->cells, &starts);
}

static ep_status gather_tables(aggregator *a) {
  ep_comm *comm = &a->scan.job->comm;
  ep_group_table *t = &a->table;
  const uint64_t row_bytes = ep_total_words(a->sum_count) * sizeof *t->totals;
  uint64_t *starts;
  for (uint32_t k = 0; k < a->key_count; k++) {
    const ep_kind kind = a->columns[k]->type.kind;
    for (uint64_t i = 0; ep_is_float(kind) && i < t->count; i++)
      if (t->keys[k].cells[i] == EP_SIGN) t->keys[k].cells[i] = 0; // -0 equals 0
    EP_TRY(gather_key(comm, &t->keys[k], t->count, kind == EP_STRING, &a->key_bytes[k]));
  }
  EP_TRY(ep_gather_bytes(comm, t->totals, t->count * row_bytes, &t->totals, &starts));
  t->count = starts[comm->size] / row_bytes;
  return EP_OK;
}

// NaN comes after the numbers, and null last.
static int compare_rows(const void *left, const void *right, void *context) {
  const aggregator *a = context;
  const uint64_t x = *(const uint64_t *)left, y = *(const uint64_t *)right;
  int order = 0;
  for (uint32_t k = 0; k < a->key_count && order == 0; k++) {
    const ep_column *key = &a->table.keys[k];
    order = key->nulls[x] || key->nulls[y]
                ? key->nulls[x] - key->nulls[y]
                : ep_compare_cells(a->columns[k]->type.kind, key->cells[x], key->bytes, key->cells[y], key->bytes);
  }
  return order;
}

// Adds up the ranks' rows of each group. Gives the rows that then hold the groups, in order.
static ep_status merge_rows(aggregator *a, uint64_t **rows, uint64_t *groups) {
  const uint64_t words = ep_total_words(a->sum_count), count = a->scan.job->comm.rank == 0 ? a->table.count : 0;
  uint64_t *order;
  EP_TRY(EP_HOST_SCRATCH(&a->scan.job->device, order, count));
  for (uint64_t i = 0; i < count; i++) order[i] = i;
  qsort_r(order, count, sizeof *order, compare_rows, a);
  *rows = order;
  *groups = 0;
  for (uint64_t i = 0, next; i < count; i = next) {
    uint64_t *totals = a->table.totals + order[i] * words;
    for (next = i + 1; next < count && compare_rows(&order[i], &order[next], a) == 0; next++) {
      const uint64_t *more = a->table.totals + order[next] * words;
      totals[0] += more[0];
      for (uint64_t k = 0; k < a->sum_count; k++)
        ep_add_to_sum(a->groups.sum_kinds[k], totals + 1 + 2 * k, more[1 + 2 * k], more[2 + 2 * k]);
    }
    order[(*groups)++] = order[i];
  }
  return EP_OK;
}

// Column `c` of the result, on the host: a key, the count, or a sum.
static ep_status make_column(const aggregator *a, uint32_t c, const uint64_t *rows, uint64_t count,
                             ep_output_column *spec, ep_typed_column *column) {
  ep_device *device = &a->scan.job->device;
  const ep_column_spec *source = c == a->key_count ? NULL : a->columns[c - (c > a->key_count)];
  ep_column *values = &column->values;
  uint64_t *highs = NULL;
  *spec = source ? (ep_output_column){.name = source->name, .type = source->type}
                 : (ep_output_column){.name = "count", .type.kind = EP_INT64};
  if (c > a->key_count) {
    EP_TRY(ep_lasting_text(device, &spec->name, "sum_%s", spec->name));
    if (spec->type.kind != EP_DECIMAL) spec->type.kind = ep_is_float(spec->type.kind) ? EP_FLOAT64 : EP_INT64;
    if (spec->type.kind != EP_FLOAT64) EP_TRY(EP_HOST_SCRATCH(device, highs, count));
  }
  *column =
      (ep_typed_column){spec->type, {.bytes = spec->type.kind == EP_STRING ? a->table.keys[c].bytes : NULL}, highs};
  EP_TRY(EP_HOST_SCRATCH(device, values->cells, count));
  EP_TRY(EP_HOST_SCRATCH(device, values->nulls, count));
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t *totals = a->table.totals + rows[i] * ep_total_words(a->sum_count);
    const uint64_t *cell = c < a->key_count ? &a->table.keys[c].cells[rows[i]]
                           : source         ? totals + 2 * (uint64_t)(c - a->key_count) - 1
                                            : totals;
    values->cells[i] = *cell;
    values->nulls[i] = c < a->key_count && a->table.keys[c].nulls[rows[i]];
    if (highs) highs[i] = cell[1];
    spec->is_wide |=
        (highs && cell[1] != 0 - (*cell >> 63)) || (spec->type.kind == EP_DECIMAL && ep_is_wide_decimal(*cell));
  }
  return EP_OK;
}

// The strings are on the device already.
static ep_status write_rows(aggregator *a, const ep_typed_column *host, uint64_t first, uint64_t count) {
  ep_device *device = &a->scan.job->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_typed_column *columns;
  EP_TRY(EP_HOST_SCRATCH(device, columns, a->output.encoder.column_count));
  for (uint32_t c = 0; c < a->output.encoder.column_count; c++) {
    columns[c] = host[c];
    EP_TRY(EP_UPLOAD(device, columns[c].values.cells, host[c].values.cells + first, count));
    EP_TRY(EP_UPLOAD(device, columns[c].values.nulls, host[c].values.nulls + first, count));
    if (host[c].extras) EP_TRY(EP_UPLOAD(device, columns[c].extras, host[c].extras + first, count));
  }
  EP_TRY(ep_table_output_add(&a->output, columns, count));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static ep_status write_table(aggregator *a) {
  ep_job *job = a->scan.job;
  const uint32_t width = a->key_count + 1 + a->sum_count;
  ep_output_column *specs;
  ep_typed_column *columns;
  uint64_t *rows, count;
  EP_TRY(merge_rows(a, &rows, &count));
  EP_TRY(EP_HOST_SCRATCH(&job->device, specs, width));
  EP_TRY(EP_HOST_SCRATCH(&job->device, columns, width));
  for (uint32_t c = 0; c < width; c++) {
    ep_column *values = &columns[c].values;
    EP_TRY(make_column(a, c, rows, count, &specs[c], &columns[c]));
    if (values->bytes) EP_TRY(EP_UPLOAD(&job->device, values->bytes, values->bytes, count ? a->key_bytes[c] : 0));
  }
  EP_TRY(ep_table_output_start(
      &a->output, job, a->options->path,
      &(ep_table_encoder){
          .kind = a->options->kind, .columns = specs, .column_count = width, .formulas = a->options->formulas}));
  uint64_t total = count;
  EP_TRY(ep_broadcast(&job->comm, &total, sizeof total));
  for (uint64_t done = 0, window = ep_window(job, width); done < total; done += window)
    EP_TRY(write_rows(a, columns, ep_min(done, count), ep_min(window, count - ep_min(done, count))));
  return ep_table_output_finish(&a->output);
}

static ep_status aggregate(aggregator *a) {
  ep_scan *scan = &a->scan;
  ep_device *device = &scan->job->device;
  EP_TRY(ep_open_snapshot(scan->job, a->options->folder, &scan->snapshot, &(uint64_t){0}));
  EP_TRY(start_groups(a));
  EP_TRY(ep_open_export(scan, NULL, a->options->path, false, &a->output.output));
  EP_TRY(ep_plan_scan(scan, &a->options->filter, false,
                      ep_window(scan->job, a->key_count + a->sum_count + (uint32_t)a->options->filter.where.count)));
  for (uint64_t round = 0; round < scan->rounds; round++) {
    const ep_scratch_mark mark = ep_mark_scratch(device);
    ep_scanned_window window;
    ep_stored_values *stored;
    EP_TRY(ep_scan_window(scan, round, false, &window));
    EP_TRY(read_columns(a, window.range, &stored));
    EP_TRY(ep_groups_add(device, &a->groups, stored, stored + a->key_count, window.ops, window.range.count));
    ep_rewind_scratch(device, mark);
  }
  EP_TRY(ep_groups_finish(device, &a->groups, &a->table));
  EP_TRY(gather_tables(a));
  ep_erase_progress();
  return write_table(a);
}

ep_status ep_aggregate(ep_job *job, const ep_aggregate_options *options) {
  aggregator a = {.options = options,
                  .scan.job = job,
                  .key_count = (uint32_t)options->by.count,
                  .sum_count = (uint32_t)options->sums.count};
  const ep_status status = aggregate(&a);
  ep_table_output_discard(&a.output);
  ep_groups_free(&job->device, &a.groups);
  ep_snapshot_close(&a.scan.snapshot);
  return status;
}
