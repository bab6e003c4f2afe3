// What the benchmark suites share. All but the exchange run on rank 0, and each checks the results that it times.
#pragma once

#include <stdio.h>

#include "kernels/bench/baselines.h"
#include "kernels/bench/synthetic_steps.h"
#include "src/job/job.h"

enum { EP_MOST_SAMPLES = 4096 };

typedef struct {
  ep_job *job;
  ep_device *device;
  ep_comm alone;
  const char *suite, *only;         // `only` is NULL, or part of the names of the cases to run
  const char *collection, *queries; // a ds2i collection and a query file for it, or NULL
  uint64_t repeats;
  uint64_t shrink; // sizes are halved this often
  FILE *csv;       // may be NULL
  char name[96];   // of the current case
} ep_bench;

typedef struct {
  double values[EP_MOST_SAMPLES];
  uint64_t count;
} ep_samples;

// Names the case whose rows follow, and says whether it is wanted.
__attribute__((format(printf, 2, 3))) bool ep_start_case(ep_bench *bench, const char *format, ...);

// Seconds, after one run to warm up. Scratch is rewound after each run.
typedef ep_status ep_timed(void *context);
ep_status ep_time_runs(ep_bench *bench, ep_timed *run, void *context, ep_samples *seconds);
// Both wait for the device, and what lies between them is the range "timed" for a profiler. `seconds` holds the start
// until the clock stops.
ep_status ep_start_clock(ep_device *device, double *seconds);
ep_status ep_stop_clock(ep_device *device, double *seconds);

// Each prints a row, and returns its median.
double ep_put_milliseconds(ep_bench *bench, const char *variant, const ep_samples *seconds, double divisor);
double ep_put_rate(ep_bench *bench, const char *variant, const char *unit, double amount, const ep_samples *seconds);
void ep_put_figure(ep_bench *bench, const char *variant, const char *unit, double value);

ep_status ep_expect(const ep_bench *bench, bool holds, const char *what);
ep_status ep_draw_cells(ep_bench *bench, ep_draw_args draw, uint64_t count, uint64_t **cells);
// A hash of the words and their order, on the host.
ep_status ep_hash_words(ep_bench *bench, const void *words, uint64_t count, uint64_t *hash);

ep_status ep_bench_algorithms(ep_bench *bench);
ep_status ep_bench_codecs(ep_bench *bench);
ep_status ep_bench_cuckoo(ep_bench *bench);
ep_status ep_bench_updates(ep_bench *bench);
ep_status ep_bench_statistics(ep_bench *bench);
ep_status ep_bench_aggregate(ep_bench *bench);
ep_status ep_bench_parse(ep_bench *bench);
// Collective.
ep_status ep_bench_exchange(ep_bench *bench);
