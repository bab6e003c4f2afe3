#include "jobs/bench/bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "kernels/bench/synthetic_steps.h"
#include "kernels/stats/stats.h"

bool ep_start_case(ep_bench *bench, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(bench->name, sizeof bench->name, format, arguments);
  va_end(arguments);
  return !bench->only || strstr(bench->name, bench->only);
}

ep_status ep_start_clock(ep_device *device, double *seconds) {
  EP_TRY(ep_wait(device));
  device->backend->trace("timed");
  *seconds = ep_now();
  return EP_OK;
}

ep_status ep_stop_clock(ep_device *device, double *seconds) {
  EP_TRY(ep_wait(device));
  *seconds = ep_now() - *seconds;
  device->backend->trace(NULL);
  return EP_OK;
}

ep_status ep_time_runs(ep_bench *bench, ep_timed *run, void *context, ep_samples *seconds) {
  const ep_scratch_mark mark = ep_mark_scratch(bench->device);
  seconds->count = bench->repeats;
  for (uint64_t k = 0; k <= bench->repeats; k++) {
    double taken;
    EP_TRY(ep_start_clock(bench->device, &taken));
    EP_TRY(run(context));
    EP_TRY(ep_stop_clock(bench->device, &taken));
    if (k) seconds->values[k - 1] = taken;
    ep_rewind_scratch(bench->device, mark);
  }
  return EP_OK;
}

static int compare_values(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void put_row(ep_bench *b, const char *variant, const char *unit, double mean, double median, double deviation,
                    uint64_t count) {
  printf("%-10s %-44s %-22s %11.4g %11.4g %10.2g  %s\n", b->suite, b->name, variant, mean, median, deviation, unit);
  fflush(stdout);
  if (b->csv)
    fprintf(b->csv, "%s,%s,%s,%s,%s,%.6g,%.6g,%.3g,%u\n", b->device->backend->name, b->suite, b->name, variant, unit,
            mean, median, deviation, (unsigned)count);
}

static double put_samples(ep_bench *bench, const char *variant, const char *unit, ep_samples *s, double mean) {
  double squares = 0;
  qsort(s->values, s->count, sizeof *s->values, compare_values);
  for (uint64_t k = 0; k < s->count; k++) squares += (s->values[k] - mean) * (s->values[k] - mean);
  const double median = (s->values[(s->count - 1) / 2] + s->values[s->count / 2]) / 2;
  put_row(bench, variant, unit, mean, median, sqrt(squares / (double)ep_max(s->count - 1, 1)), s->count);
  return median;
}

static double mean_of(const ep_samples *s) {
  double sum = 0;
  for (uint64_t k = 0; k < s->count; k++) sum += s->values[k];
  return sum / (double)s->count;
}

double ep_put_milliseconds(ep_bench *bench, const char *variant, const ep_samples *seconds, double divisor) {
  ep_samples scaled = *seconds;
  for (uint64_t k = 0; k < scaled.count; k++) scaled.values[k] *= 1e3 / divisor;
  return put_samples(bench, variant, "ms", &scaled, mean_of(&scaled));
}

// The mean is the whole amount over the whole time, so that a rare slow run counts in full.
double ep_put_rate(ep_bench *bench, const char *variant, const char *unit, double amount, const ep_samples *seconds) {
  ep_samples rates = *seconds;
  for (uint64_t k = 0; k < rates.count; k++) rates.values[k] = amount / seconds->values[k];
  return put_samples(bench, variant, unit, &rates, amount / mean_of(seconds));
}

void ep_put_figure(ep_bench *bench, const char *variant, const char *unit, double value) {
  put_row(bench, variant, unit, value, value, 0, 1);
}

ep_status ep_expect(const ep_bench *bench, bool holds, const char *what) {
  return holds ? EP_OK
               : EP_FAIL(bench->device->error, "%s, %s: %s came out wrong; run the tests, and report this",
                         bench->suite, bench->name, what);
}

ep_status ep_draw_cells(ep_bench *bench, ep_draw_args draw, uint64_t count, uint64_t **cells) {
  EP_TRY(EP_SCRATCH(bench->device, *cells, count));
  draw.cells = *cells;
  return ep_run_draw_cell(bench->device, count, &draw);
}

ep_status ep_hash_words(ep_bench *bench, const void *words, uint64_t count, uint64_t *hash) {
  *hash = 0;
  return ep_digest_vertices(bench->device, (ep_column){.cells = (uint64_t *)words}, 0, count, hash);
}
