#include "src/query/aggregate.h"

#include <stdlib.h>

#include "io/schema/rules.h"
#include "io/snapshot/edges.h"
#include "kernels/query/groups.h"
#include "src/exchange/exchange.h"
#include "src/job/output.h"
#include "src/snapshot/load.h"

typedef struct {
  const ep_aggregate_options *options;
  ep_scan scan;
  uint32_t key_count, sum_count;
  ep_column_spec **columns; // the keys, then the sums
  ep_groups groups;
  ep_group_table table;
  ep_output output;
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
static ep_status gather_key(ep_comm *comm, ep_column *key, uint64_t count, bool strings) {
  uint64_t size = 0, *byte_starts, *starts;
  for (uint64_t i = 0; strings && i < count; i++)
    size = ep_max(size, ep_string_offset(key->cells[i]) + ep_string_length(key->cells[i]));
  EP_TRY(ep_offsets(comm, size, &byte_starts));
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
    EP_TRY(gather_key(comm, &t->keys[k], t->count, kind == EP_STRING));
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

static ep_status print_row(const aggregator *a, uint64_t row, const uint64_t *totals, FILE *out) {
  for (uint32_t k = 0; k < a->key_count; k++) {
    EP_TRY(ep_put_safe_cell(out, a->columns[k]->type, a->table.keys[k], row, (ep_names){0}, a->options->formulas,
                            a->columns[k]->name, &a->scan.job->error));
    putc(',', out);
  }
  fputs(ep_format_sum(0, totals[0], 0).text, out);
  for (uint64_t k = 0; k < a->sum_count; k++) {
    const ep_type type = a->columns[a->key_count + k]->type;
    const uint64_t *sum = totals + 1 + 2 * k;
    fprintf(out, ",%s",
            ep_is_float(type.kind)
                ? ep_format_cell((ep_type){.kind = EP_FLOAT64}, ep_float_cell(ep_as_double(*sum))).text
                : ep_format_sum(type.scale, sum[0], sum[1]).text);
  }
  putc('\n', out);
  return EP_OK;
}

static ep_status print_table(aggregator *a, FILE *out) {
  ep_device *device = &a->scan.job->device;
  const uint64_t words = ep_total_words(a->sum_count), count = a->table.count;
  uint64_t *order;
  EP_TRY(EP_HOST_SCRATCH(device, order, count));
  for (uint32_t k = 0; k <= a->key_count + a->sum_count; k++) {
    const char *name = "count";
    if (k != a->key_count)
      EP_TRY(ep_lasting_text(device, &name, "%s%s", k > a->key_count ? "sum_" : "",
                             a->columns[k - (k > a->key_count)]->name));
    EP_TRY(ep_put_safe_name(out, name, a->options->formulas, device->error));
    putc(k < a->key_count + a->sum_count ? ',' : '\n', out);
  }
  for (uint64_t i = 0; i < count; i++) order[i] = i;
  qsort_r(order, count, sizeof *order, compare_rows, a);
  for (uint64_t i = 0, next; i < count; i = next) {
    uint64_t *totals = a->table.totals + order[i] * words;
    for (next = i + 1; next < count && compare_rows(&order[i], &order[next], a) == 0; next++) {
      const uint64_t *more = a->table.totals + order[next] * words;
      totals[0] += more[0];
      for (uint64_t k = 0; k < a->sum_count; k++)
        ep_add_to_sum(a->groups.sum_kinds[k], totals + 1 + 2 * k, more[1 + 2 * k], more[2 + 2 * k]);
    }
    EP_TRY(print_row(a, order[i], totals, out));
  }
  return EP_OK;
}

static ep_status aggregate(aggregator *a) {
  ep_scan *scan = &a->scan;
  ep_device *device = &scan->job->device;
  EP_TRY(ep_open_snapshot(scan->job, a->options->folder, &scan->snapshot, &(uint64_t){0}));
  EP_TRY(start_groups(a));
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
  EP_TRY(ep_output_open(&a->output, &scan->job->comm, NULL));
  if (scan->job->comm.rank == 0) EP_TRY(print_table(a, a->output.text.out));
  return ep_output_finish(&a->output);
}

ep_status ep_aggregate(ep_job *job, const ep_aggregate_options *options) {
  aggregator a = {.options = options,
                  .scan.job = job,
                  .key_count = (uint32_t)options->by.count,
                  .sum_count = (uint32_t)options->sums.count};
  const ep_status status = aggregate(&a);
  ep_output_discard(&a.output);
  ep_groups_free(&job->device, &a.groups);
  ep_snapshot_close(&a.scan.snapshot);
  return status;
}
