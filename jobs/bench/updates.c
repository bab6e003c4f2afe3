// Batches of events as `ingest` applies them: sorted, resolved in order, and with the rows mended. The GPMA carries a
// 4-byte record with each key; uniform inserts are also tried with a value in an int32 column under that record.
#include <stdlib.h>

#include "jobs/bench/bench.h"
#include "kernels/bench/synthetic_steps.h"
#include "kernels/query/csr_steps.h"
#include "kernels/stats/stats.h"
#include "kernels/store/store.h"
#include "src/algorithms/vertex_sums.h"

enum { EDGES_PER_VERTEX_BITS = 4, EVENTS_AT_ONCE = 1 << 24, WATCHED_KEYS = 1 << 15, SAMPLES = 512 };

typedef struct {
  uint64_t key, position; // which is also the event's value
  uint8_t op;
} watched_event;

typedef struct {
  ep_bench *bench;
  ep_stream_args stream;
  ep_store store;
  ep_buffer watched; // the events on a sample of the keys, on the host
  uint64_t watched_count;
  uint32_t columns;
} trial;

static ep_status watch(trial *t, const ep_stream_args *a, uint64_t count) {
  ep_device *device = t->bench->device;
  ep_selection chosen;
  uint64_t *keys, *positions;
  uint8_t *ops;
  EP_TRY(ep_select(device, a->watched, count, &chosen));
  EP_TRY(EP_GATHER(device, keys, a->keys, chosen));
  EP_TRY(EP_GATHER(device, positions, a->values, chosen));
  EP_TRY(EP_GATHER(device, ops, a->ops, chosen));
  EP_TRY(EP_DOWNLOAD(device, keys, keys, chosen.count));
  EP_TRY(EP_DOWNLOAD(device, positions, positions, chosen.count));
  EP_TRY(EP_DOWNLOAD(device, ops, ops, chosen.count));
  EP_TRY(ep_buffer_reserve(device, &t->watched, (t->watched_count + chosen.count) * sizeof(watched_event),
                           t->watched_count * sizeof(watched_event)));
  for (uint64_t k = 0; k < chosen.count; k++)
    ((watched_event *)t->watched.data)[t->watched_count++] = (watched_event){keys[k], positions[k], ops[k]};
  return EP_OK;
}

static ep_status draw_events(const trial *t, uint64_t first, uint64_t count, ep_stream_args *a) {
  ep_device *device = t->bench->device;
  *a = t->stream;
  a->first = first;
  EP_TRY(EP_SCRATCH(device, a->keys, count));
  EP_TRY(EP_SCRATCH(device, a->values, count));
  EP_TRY(EP_SCRATCH(device, a->ops, count));
  EP_TRY(EP_SCRATCH(device, a->watched, count));
  return ep_run_draw_event(device, count, a);
}

// Gives the time of applying, and not of drawing, unless `seconds` is NULL.
static ep_status apply_batches(trial *t, uint64_t first, uint64_t count, uint64_t batch, double *seconds) {
  ep_device *device = t->bench->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  ep_stream_args a;
  uint8_t *nulls;

  EP_TRY(draw_events(t, first, count, &a));
  EP_TRY(watch(t, &a, count));
  EP_TRY(EP_FILLED(device, nulls, 0, batch));
  if (seconds) EP_TRY(ep_start_clock(device, seconds));
  for (uint64_t done = 0; done < count; done += batch) {
    const ep_events events = {.keys = a.keys + done,
                              .ops = a.ops + done,
                              .columns = &(ep_column){a.values + done, nulls, NULL},
                              .count = ep_min(batch, count - done),
                              .vertices = t->store.gpma.view.row_count};
    EP_TRY(ep_store_apply(device, &t->store, &events, &(ep_merge_rule){EP_INT32, EP_LAST}));
  }
  if (seconds) EP_TRY(ep_stop_clock(device, seconds));
  ep_rewind_scratch(device, mark);
  return EP_OK;
}

static int compare_events(const void *left, const void *right) {
  const watched_event *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                          : (a->position > b->position) - (a->position < b->position);
}

// Each watched key must be as its last event left it, and the rows must add up to the edges.
static ep_status check(trial *t) {
  ep_bench *b = t->bench;
  ep_device *device = b->device;
  const watched_event *events = t->watched.data;
  const uint64_t count = t->watched_count, vertices = t->store.gpma.view.row_count;
  uint64_t *keys, *values = NULL, *degrees, edges;
  ep_gpma_places places;
  qsort(t->watched.data, count, sizeof *events, compare_events);
  EP_TRY(EP_HOST_SCRATCH(device, keys, count));
  for (uint64_t k = 0; k < count; k++) keys[k] = events[k].key;
  EP_TRY(EP_UPLOAD(device, keys, keys, count));
  EP_TRY(ep_gpma_locate(device, &t->store.gpma, keys, count, &places));
  if (t->columns)
    EP_TRY(EP_GATHER(device, values, t->store.columns[0].cells.data, ((ep_selection){places.values, count})));
  if (t->columns) EP_TRY(EP_DOWNLOAD(device, values, values, count));
  EP_TRY(EP_DOWNLOAD(device, places.found, places.found, count));
  for (uint64_t k = 0; k < count; k++)
    if (k + 1 == count || events[k + 1].key != events[k].key)
      EP_TRY(ep_expect(b,
                       events[k].op == EP_INSERT ? places.found[k] && (!values || values[k] == events[k].position)
                                                 : !places.found[k],
                       "an edge"));
  EP_TRY(EP_SCRATCH(device, degrees, vertices + 1));
  EP_TRY(ep_out_degrees(
      &(ep_graph_view){.comm = &b->alone, .edges = ep_gpma_adjacency(&t->store.gpma), .vertices = vertices}, degrees));
  EP_TRY(ep_prefix_sum(device, degrees, vertices, &edges));
  return ep_expect(b, count > 0 && edges == t->store.gpma.count, "the sum of the rows");
}

typedef struct {
  ep_device *device;
  ep_merging merging;
} peer_run;

static ep_status run_peer(void *context) {
  const peer_run *p = context;
  return p->device->backend->baselines->sort_and_merge(p->device, &p->merging);
}

// A batch into a packed array of the stated size. It neither resolves repeats nor keeps rows.
static ep_status time_peer(trial *t, uint64_t size, uint64_t batch) {
  ep_bench *b = t->bench;
  ep_device *device = b->device;
  ep_stream_args a;
  ep_selection records;
  ep_samples seconds;
  uint64_t *keys, given = 0, merged = 0, descents;
  EP_TRY(draw_events(t, 0, batch, &a));
  EP_TRY(ep_store_pack(device, &t->store, &keys, &records));
  ep_store_free(device, &t->store);
  peer_run p = {
      device, {keys, a.keys, records.positions, (uint32_t *)a.values, ep_min(size, records.count), batch, NULL, NULL}};
  const uint64_t total = p.merging.stored + batch;
  EP_TRY(EP_SCRATCH(device, p.merging.keys, total));
  EP_TRY(EP_SCRATCH(device, p.merging.values, total));
  EP_TRY(ep_time_runs(b, run_peer, &p, &seconds));
  ep_order_args order = {.values.cells = p.merging.keys, .kind = EP_UINT64};
  EP_TRY(EP_FILLED(device, order.faults, 0, 1));
  EP_TRY(ep_run_count_descents(device, total - 1, &order));
  EP_TRY(ep_fetch(device, &descents, order.faults, sizeof descents));
  EP_TRY(ep_digest_edges(device, keys, p.merging.stored, &given));
  EP_TRY(ep_digest_edges(device, a.keys, batch, &given));
  EP_TRY(ep_digest_edges(device, p.merging.keys, total, &merged));
  ep_put_rate(b, "CUB sort + merge", "M/s", 1e-6 * (double)batch, &seconds);
  return ep_expect(b, descents == 0 && merged == given, "CUB's merge");
}

// Inserts take the graph from 0.75 to 1.25 times its size, and deletes back, so that a resize counts.
static ep_status run_trial(trial *t, uint64_t size, uint64_t batch) {
  ep_bench *b = t->bench;
  const uint64_t batches = ep_ceil_div(size / 2, batch), together = ep_ceil_div(batches, SAMPLES),
                 start = t->stream.held;
  const ep_baselines *baselines = b->device->backend->baselines;
  ep_samples seconds = {.count = batches / together};
  EP_TRY(ep_store_init(b->device, &t->store, t->columns));
  EP_TRY(ep_gpma_cover_rows(b->device, &t->store.gpma, 0, UINT64_C(1) << t->stream.scale));
  for (uint64_t done = 0; done < start; done += EVENTS_AT_ONCE)
    EP_TRY(apply_batches(t, done, ep_min(EVENTS_AT_ONCE, start - done), ep_min(EVENTS_AT_ONCE, start), NULL));
  for (uint64_t k = 0; k < seconds.count; k++)
    EP_TRY(apply_batches(t, start + k * together * batch, together * batch, batch, &seconds.values[k]));
  EP_TRY(check(t));
  ep_put_rate(b, t->columns ? "edgepack with a column" : "edgepack", "M/s", 1e-6 * (double)(together * batch),
              &seconds);
  return !t->columns && t->stream.workload == EP_INSERTS && baselines && baselines->sort_and_merge
             ? time_peer(t, size, batch)
             : EP_OK;
}

static ep_status time_trial(trial t, uint64_t size, uint64_t batch) {
  ep_device *device = t.bench->device;
  const ep_scratch_mark mark = ep_mark_scratch(device);
  const ep_status status = run_trial(&t, size, batch);
  ep_store_free(device, &t.store);
  ep_buffer_free(device, &t.watched);
  ep_rewind_scratch(device, mark);
  return status;
}

static ep_status run_case(ep_bench *b, uint64_t bits, uint64_t batch, ep_workload workload, ep_shape shape) {
  static const char *const workloads[] = {"inserts", "deletes", "mixed", "sliding"};
  static const char *const shapes[] = {
      [EP_RMAT_KEYS] = "R-MAT", [EP_UNIFORM_KEYS] = "uniform", [EP_ASCENDING_KEYS] = "ascending"};
  static const uint64_t quarters_held[] = {3, 5, 4, 4};
  const uint64_t size = UINT64_C(1) << bits;
  if (!ep_start_case(b, "2^%u %s %s batch %.0e", (unsigned)bits, shapes[shape], workloads[workload], (double)batch))
    return EP_OK;
  trial t = {b,
             {.shape = shape,
              .workload = workload,
              .scale = bits - EDGES_PER_VERTEX_BITS,
              .held = size / 4 * quarters_held[workload],
              .watched_one_in = ep_ceil_div(size, WATCHED_KEYS)},
             .watched_count = 0};
  EP_TRY(time_trial(t, size, batch));
  t.columns = 1;
  return workload == EP_INSERTS && shape == EP_UNIFORM_KEYS ? time_trial(t, size, batch) : EP_OK;
}

ep_status ep_bench_updates(ep_bench *b) {
  for (uint64_t bits = 26 - b->shrink; bits <= 30 - b->shrink; bits += 4) {
    for (uint64_t batch = 10000; batch <= 10000000; batch *= 10) {
      const uint64_t shrunk = ep_ceil_div(batch, UINT64_C(1) << b->shrink);
      for (ep_workload workload = EP_INSERTS; workload <= EP_SLIDING; workload++)
        EP_TRY(run_case(b, bits, shrunk, workload, EP_UNIFORM_KEYS));
      EP_TRY(run_case(b, bits, shrunk, EP_INSERTS, EP_RMAT_KEYS));
      EP_TRY(run_case(b, bits, shrunk, EP_INSERTS, EP_ASCENDING_KEYS));
    }
  }
  return EP_OK;
}
