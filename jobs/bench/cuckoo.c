// The cuckoo table's experiments. Cases that start with "device" run on the chosen back end, and those that start with
// "serial" on one CPU thread beside a GPU.
#include "jobs/bench/cuckoo_trial.h"

enum { LARGE_SCALE = 27, SCALE = 24, SMALLEST_SCALE = 10, CROWDED_SCALE = 22, KEY_BITS = 32 };
enum { FEWEST_FUNCTIONS = 2, MOST_FUNCTIONS = 4 };

typedef struct {
  ep_cuckoo_trial trial;
  const char *name;
} side;

// The serial table is slow, so it gets fewer points of the long sweeps.
static bool is_serial(const side *s) {
  return s->trial.device == s->trial.host;
}

static unsigned shrunk(const side *s, uint64_t scale) {
  return (unsigned)(scale - ep_min(s->trial.bench->shrink, scale));
}

static ep_cuckoo_shape usual_shape(uint32_t functions, uint64_t slots) {
  return (ep_cuckoo_shape){functions, ep_cuckoo_make().eviction_factor, slots};
}

static void put_rate(const side *s, const char *variant, const ep_cuckoo_queries *keys, const ep_samples *seconds) {
  ep_put_rate(s->trial.bench, variant, "G keys/s", (double)(UINT64_C(1) << keys->scale) * 1e-9, seconds);
}

typedef struct {
  char text[32];
} label;

static label label_of(uint32_t functions, const char *suffix) {
  label l;
  snprintf(l.text, sizeof l.text, "%u functions%s", functions, suffix);
  return l;
}

// A table that fails under three seeds grows, which its final size shows.
static ep_status compare_inserts(side *s, unsigned scale, ep_cuckoo_shape shape, bool crowded) {
  const ep_scratch_mark mark = ep_mark_scratch(s->trial.host);
  ep_cuckoo_queries keys;
  EP_TRY(ep_draw_cuckoo_keys(s->trial.host, scale, KEY_BITS, &keys));
  for (shape.functions = FEWEST_FUNCTIONS; shape.functions <= MOST_FUNCTIONS; shape.functions++) {
    ep_samples seconds;
    double rehashes;
    EP_TRY(ep_time_cuckoo_inserts(&s->trial, shape, &keys, &seconds, &rehashes));
    put_rate(s, label_of(shape.functions, "").text, &keys, &seconds);
    if (!crowded) continue;
    ep_put_figure(s->trial.bench, label_of(shape.functions, " rehashes").text, "count", rehashes);
    ep_put_figure(s->trial.bench, label_of(shape.functions, " final size").text, "slots/key",
                  (double)ep_cuckoo_capacity(&s->trial.table) / (double)(UINT64_C(1) << scale));
  }
  ep_rewind_scratch(s->trial.host, mark);
  return EP_OK;
}

static ep_status vary_key_count(side *s) {
  const unsigned largest = shrunk(s, SCALE);
  for (unsigned scale = shrunk(s, SMALLEST_SCALE); scale <= largest; scale++)
    if (ep_start_case(s->trial.bench, "%s insert 2^%u keys in 2^%u slots", s->name, scale, largest + 1))
      EP_TRY(compare_inserts(s, scale, usual_shape(0, UINT64_C(2) << largest), false));
  return EP_OK;
}

static ep_status time_finds(side *s, const char *variant, const ep_cuckoo_queries *keys, uint64_t hit_percent) {
  const ep_scratch_mark mark = ep_mark_scratch(s->trial.host);
  ep_cuckoo_queries queries;
  ep_samples seconds;
  EP_TRY(ep_draw_cuckoo_queries(s->trial.host, keys, hit_percent, &queries));
  EP_TRY(ep_time_cuckoo_finds(&s->trial, keys, &queries, &seconds));
  put_rate(s, variant, keys, &seconds);
  ep_rewind_scratch(s->trial.host, mark);
  return EP_OK;
}

static ep_status vary_hit_rate(side *s) {
  const unsigned scale = shrunk(s, SCALE);
  const ep_scratch_mark mark = ep_mark_scratch(s->trial.host);
  ep_cuckoo_queries keys = {0};
  for (uint32_t functions = FEWEST_FUNCTIONS; functions <= MOST_FUNCTIONS; functions++) {
    bool filled = false;
    for (int percent = 100; percent >= 0; percent -= is_serial(s) ? 50 : 25) {
      if (!ep_start_case(s->trial.bench, "%s find 2^%u keys with %d%% hits", s->name, scale, percent)) continue;
      if (!keys.queries) EP_TRY(ep_draw_cuckoo_keys(s->trial.host, scale, KEY_BITS, &keys));
      if (!filled)
        EP_TRY(ep_time_cuckoo_inserts(&s->trial, usual_shape(functions, UINT64_C(2) << scale), &keys, &(ep_samples){0},
                                      &(double){0}));
      filled = true;
      EP_TRY(time_finds(s, label_of(functions, "").text, &keys, (uint64_t)percent));
    }
  }
  ep_rewind_scratch(s->trial.host, mark);
  return EP_OK;
}

static ep_status vary_table_size(side *s) {
  static const unsigned percents[] = {190, 170, 150, 140, 130, 120, 110, 105, 102, 101};
  const unsigned scale = shrunk(s, CROWDED_SCALE);
  for (size_t k = 0; k < sizeof percents / sizeof *percents; k += is_serial(s) ? 3 : 1)
    if (ep_start_case(s->trial.bench, "%s size %.2fx for 2^%u keys", s->name, percents[k] / 100.0, scale))
      EP_TRY(compare_inserts(s, scale, usual_shape(0, ep_ceil_div((uint64_t)percents[k] << scale, 100)), true));
  return EP_OK;
}

static ep_status vary_eviction_bound(side *s) {
  const unsigned scale = shrunk(s, CROWDED_SCALE);
  for (uint32_t factor = 1; factor <= 10; factor += is_serial(s) ? 3 : 1)
    if (ep_start_case(s->trial.bench, "%s bound %u log n for 2^%u keys", s->name, factor, scale))
      EP_TRY(compare_inserts(s, scale, (ep_cuckoo_shape){0, factor, ep_ceil_div(UINT64_C(14) << scale, 10)}, true));
  return EP_OK;
}

// As ingest sets the table up, and as full as it gets there.
static ep_status fill_large_table(side *s, unsigned key_bits) {
  const unsigned scale = shrunk(s, LARGE_SCALE);
  if (!ep_start_case(s->trial.bench, "%s load 0.9 with 2^%u %u-bit keys", s->name, scale, key_bits)) return EP_OK;
  const ep_scratch_mark mark = ep_mark_scratch(s->trial.host);
  const ep_cuckoo_shape shape = usual_shape(ep_cuckoo_make().functions, ep_ceil_div(UINT64_C(10) << scale, 9));
  ep_cuckoo_queries keys;
  ep_samples seconds;
  double rehashes;
  EP_TRY(ep_draw_cuckoo_keys(s->trial.host, scale, key_bits, &keys));
  EP_TRY(ep_time_cuckoo_inserts(&s->trial, shape, &keys, &seconds, &rehashes));
  put_rate(s, "insert", &keys, &seconds);
  EP_TRY(time_finds(s, "hit", &keys, 100));
  EP_TRY(time_finds(s, "miss", &keys, 0));
  ep_put_figure(s->trial.bench, "rehashes", "count", rehashes);
  ep_put_figure(s->trial.bench, "memory", "B/key", (double)s->trial.table.slots.bytes / (double)(UINT64_C(1) << scale));
  ep_rewind_scratch(s->trial.host, mark);
  return EP_OK;
}

static ep_status run_experiments(side *s) {
  EP_TRY(vary_key_count(s));
  EP_TRY(vary_hit_rate(s));
  EP_TRY(vary_table_size(s));
  EP_TRY(vary_eviction_bound(s));
  if (is_serial(s)) return EP_OK;
  EP_TRY(fill_large_table(s, 32));
  return fill_large_table(s, 64);
}

static ep_status run_side(ep_bench *bench, const char *name, ep_device *host, ep_device *device, uint64_t runs) {
  side s = {{bench, host, device, runs, ep_cuckoo_make()}, name};
  const ep_status status = run_experiments(&s);
  ep_cuckoo_free(device, &s.trial.table);
  return status;
}

ep_status ep_bench_cuckoo(ep_bench *bench) {
  ep_device host;
  ep_status status = ep_device_open(&host, EP_BACKEND_CPU, 0, bench->device->error);
  if (status == EP_OK) status = run_side(bench, "device", &host, bench->device, bench->repeats + 1);
  if (status == EP_OK && bench->device->is_gpu) status = run_side(bench, "serial", &host, &host, 1);
  ep_device_close(&host);
  return status;
}
