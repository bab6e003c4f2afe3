// Statistics and aggregates, as a share of the bandwidth of a plain copy. Each is checked against a loop on the host.
#include <math.h>

#include "jobs/bench/bench.h"
#include "kernels/array/steps.h"
#include "kernels/dictionary/map.h"
#include "kernels/query/groups.h"
#include "kernels/stats/stats.h"

// The column repeats its start, so that the host need only add that up.
enum { ROW_BITS = 28, PERIOD_BITS = 20, ONE_NULL_IN = 50 };

typedef struct {
  ep_bench *bench;
  uint64_t rows, period;
  ep_kind kind;
  ep_column column, host;
  void *copy;
  double copy_rate; // GB/s, read and written

  ep_stats *groups;
  ep_stored_values key;
  uint8_t *ops;
  ep_groups totals;
} subject;

static ep_status repeat(const subject *s, void *pointer, const void *host, uint64_t width) {
  uint8_t *all;
  EP_TRY(EP_SCRATCH(s->bench->device, all, s->rows * width));
  EP_TRY(ep_copy(s->bench->device, all, host, s->period * width));
  for (uint64_t bytes = s->period * width; bytes < s->rows * width; bytes *= 2)
    EP_TRY(ep_copy(s->bench->device, all + bytes, all, bytes));
  memcpy(pointer, &all, sizeof all);
  return EP_OK;
}

static ep_status run_copy(void *context) {
  const subject *s = context;
  return ep_copy(s->bench->device, s->copy, s->column.cells, s->rows * sizeof(uint64_t));
}

// Amounts of either sign, in cents for integers.
static ep_status make_column(ep_bench *b, ep_kind kind, subject *s) {
  ep_samples seconds;
  *s = (subject){.bench = b, .rows = UINT64_C(1) << (ROW_BITS - b->shrink), .kind = kind};
  s->period = ep_min(s->rows, 1 << PERIOD_BITS);
  EP_TRY(EP_HOST_SCRATCH(b->device, s->host.cells, s->period));
  EP_TRY(EP_HOST_SCRATCH(b->device, s->host.nulls, s->period));
  for (uint64_t i = 0; i < s->period; i++) {
    const int64_t cents = (int64_t)(ep_draw(1, 0, i) % 100000) - 20000;
    s->host.nulls[i] = ep_draw(1, 1, i) % ONE_NULL_IN == 0;
    s->host.cells[i] = s->host.nulls[i] ? 0 : kind == EP_INT64 ? (uint64_t)cents : ep_as_bits((double)cents / 100);
  }
  EP_TRY(repeat(s, &s->column.cells, s->host.cells, sizeof(uint64_t)));
  EP_TRY(repeat(s, &s->column.nulls, s->host.nulls, 1));
  EP_TRY(ep_arena_take(&b->device->scratch, &s->copy, s->rows * sizeof(uint64_t)));
  EP_TRY(ep_time_runs(b, run_copy, s, &seconds));
  s->copy_rate = ep_put_rate(b, "copy", "GB/s", 16e-9 * (double)s->rows, &seconds);
  return EP_OK;
}

static double number_of(ep_kind kind, uint64_t cell) {
  return kind == EP_INT64 ? (double)(int64_t)cell : ep_as_double(cell);
}

static bool is_close(double found, double expected) {
  return fabs(found - expected) <= 1e-9 * fabs(expected) + 1e-6;
}

static void put_rates(const subject *s, uint64_t row_bytes, const ep_samples *seconds) {
  const double rate = ep_put_rate(s->bench, "edgepack", "GB/s", 1e-9 * (double)(row_bytes * s->rows), seconds);
  ep_put_figure(s->bench, "edgepack / copy", "share", rate / s->copy_rate);
}

static ep_status run_statistics(void *context) {
  subject *s = context;
  return ep_gather_stats(s->bench->device, s->kind, s->column, s->rows, &s->groups);
}

static ep_status time_statistics(subject *s) {
  ep_samples seconds;
  ep_stats found = ep_no_stats();
  double sum = 0, least = INFINITY, greatest = -INFINITY;
  uint64_t nulls = 0, times = s->rows / s->period;
  EP_TRY(ep_time_runs(s->bench, run_statistics, s, &seconds));
  EP_TRY(run_statistics(s));
  for (uint64_t g = 0; g < ep_ceil_div(s->rows, EP_ROW_GROUP); g++) ep_merge_stats(s->kind, &found, &s->groups[g]);
  for (uint64_t i = 0; i < s->period; i++) {
    const double value = number_of(s->kind, s->host.cells[i]);
    nulls += s->host.nulls[i];
    sum += value;
    least = fmin(least, value);
    greatest = fmax(greatest, value);
  }
  put_rates(s, 9, &seconds);
  return ep_expect(s->bench,
                   found.nulls == nulls * times && found.count == s->rows - found.nulls &&
                       is_close(number_of(s->kind, found.sum_low), sum * (double)times) &&
                       number_of(s->kind, ep_cell_of_order_key(s->kind, found.min)) == least &&
                       number_of(s->kind, ep_cell_of_order_key(s->kind, found.max)) == greatest,
                   "a statistic");
}

static ep_status run_aggregate(void *context) {
  subject *s = context;
  return ep_groups_add(s->bench->device, &s->totals, (ep_stored_values[]){s->key, {.values = s->column}}, s->ops,
                       s->rows);
}

static ep_status check_groups(subject *s, const uint64_t *codes) {
  const uint64_t categories = s->key.category_count, times = s->rows / s->period * (s->bench->repeats + 1);
  ep_group_table table;
  double *sums;
  uint64_t *counts, rows = 0;
  EP_TRY(EP_LASTING(s->bench->device, sums, categories));
  EP_TRY(EP_LASTING(s->bench->device, counts, categories));
  for (uint64_t i = 0; i < s->period; i++) {
    counts[codes[i]]++;
    sums[codes[i]] += number_of(s->kind, s->host.cells[i]);
  }
  EP_TRY(ep_groups_finish(s->bench->device, &s->totals, &table));
  uint64_t *found[3];
  for (int k = 0; k < 3; k++)
    EP_TRY(EP_DOWNLOAD(s->bench->device, found[k], k < 2 ? table.totals[k] : table.keys.columns[0].cells, table.count));
  for (uint64_t g = 0; g < table.count; g++) {
    const uint64_t totals[] = {found[0][g], found[1][g]}, code = found[2][g];
    rows += totals[0];
    EP_TRY(ep_expect(s->bench,
                     totals[0] == counts[code] * times &&
                         is_close(number_of(s->kind, totals[1]) / (double)times, sums[code]),
                     "a group"));
  }
  return ep_expect(s->bench, rows == s->period * times, "the number of rows");
}

// By a dictionary column, whose categories are their own codes.
static ep_status time_aggregate(subject *s, uint64_t categories) {
  ep_device *device = s->bench->device;
  ep_samples seconds;
  uint64_t *codes;
  uint8_t *packed;
  const uint64_t width = ep_map_bits(categories + 1) / 8;
  EP_TRY(EP_HOST_SCRATCH(device, codes, s->period));
  EP_TRY(EP_HOST_SCRATCH(device, packed, s->period * width));
  s->key =
      (ep_stored_values){.coded = true, .codes = {packed, ep_map_bits(categories + 1)}, .category_count = categories};
  for (uint64_t i = 0; i < s->period; i++)
    ep_map_set(s->key.codes, i, (uint32_t)(codes[i] = ep_draw(1, 2, i) % categories));
  EP_TRY(repeat(s, &s->key.codes.data, packed, width));
  EP_TRY(EP_SCRATCH(device, s->key.values.cells, categories));
  EP_TRY(ep_run_count_up(device, categories, &(ep_count_up_args){.wide = s->key.values.cells}));
  EP_TRY(EP_FILLED(device, s->ops, EP_INSERT, s->rows));
  EP_TRY(ep_groups_init(device, &s->totals, &(ep_group_plan){1, 1, 0, {EP_INT64}, &s->kind, NULL}, &s->key));
  EP_TRY(ep_time_runs(s->bench, run_aggregate, s, &seconds));
  put_rates(s, width + 10, &seconds);
  return check_groups(s, codes);
}

static const ep_kind kinds[] = {EP_INT64, EP_FLOAT64};

ep_status ep_bench_statistics(ep_bench *b) {
  const ep_scratch_mark mark = ep_mark_scratch(b->device);
  for (int k = 0; k < 2; k++) {
    subject s;
    if (!ep_start_case(b, "2^%u %s", (unsigned)(ROW_BITS - b->shrink), k ? "float64" : "int64")) continue;
    EP_TRY(make_column(b, kinds[k], &s));
    EP_TRY(time_statistics(&s));
    ep_rewind_scratch(b->device, mark);
  }
  return EP_OK;
}

ep_status ep_bench_aggregate(ep_bench *b) {
  const ep_scratch_mark mark = ep_mark_scratch(b->device);
  for (uint64_t categories = 5; categories <= 50000; categories *= 10) {
    for (int k = 0; k < 2; k++) {
      subject s;
      if (!ep_start_case(b, "2^%u %s by %u codes", (unsigned)(ROW_BITS - b->shrink), k ? "float64" : "int64",
                         (unsigned)categories))
        continue;
      ep_status status = make_column(b, kinds[k], &s);
      if (status == EP_OK) status = time_aggregate(&s, categories);
      ep_groups_free(b->device, &s.totals);
      EP_TRY(status);
      ep_rewind_scratch(b->device, mark);
    }
  }
  return EP_OK;
}
