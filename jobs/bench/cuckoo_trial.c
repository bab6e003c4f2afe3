#include "jobs/bench/cuckoo_trial.h"

static ep_status make_room(ep_device *host, uint64_t scale, uint64_t key_bits, ep_cuckoo_queries *queries) {
  *queries = (ep_cuckoo_queries){.scale = scale, .key_bits = key_bits};
  EP_TRY(EP_SCRATCH(host, queries->queries, UINT64_C(1) << scale));
  return EP_SCRATCH(host, queries->answers, UINT64_C(1) << scale);
}

ep_status ep_draw_cuckoo_keys(ep_device *host, uint64_t scale, uint64_t key_bits, ep_cuckoo_queries *keys) {
  EP_TRY(make_room(host, scale, key_bits, keys));
  for (uint64_t i = 0; i < UINT64_C(1) << scale; i++) {
    keys->queries[i] = ep_scramble(i, key_bits);
    keys->answers[i] = (uint32_t)i;
  }
  return EP_OK;
}

// An absent key is one that a longer list of keys would have.
ep_status ep_draw_cuckoo_queries(ep_device *host, const ep_cuckoo_queries *keys, uint64_t hit_percent,
                                 ep_cuckoo_queries *queries) {
  const uint64_t scale = keys->scale, key_bits = keys->key_bits, count = UINT64_C(1) << scale;
  EP_TRY(make_room(host, scale, key_bits, queries));
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t entry = ep_scramble(i, scale), misses = entry * 100 >= hit_percent * count;
    queries->queries[i] = ep_scramble(entry + misses * count, key_bits);
    queries->answers[i] = (uint32_t)(entry | -misses);
  }
  return EP_OK;
}

static ep_status bring_cells(const ep_cuckoo_trial *t, const ep_cuckoo_queries *from, ep_column *column) {
  *column = (ep_column){.cells = from->queries};
  return t->device == t->host ? EP_OK : EP_UPLOAD(t->device, column->cells, from->queries, UINT64_C(1) << from->scale);
}

static ep_status check_answers(const ep_cuckoo_trial *t, const ep_cuckoo_queries *queries, const uint32_t *found) {
  const uint64_t count = UINT64_C(1) << queries->scale;
  if (t->device != t->host) {
    uint32_t *fetched;
    EP_TRY(EP_SCRATCH(t->host, fetched, count));
    EP_TRY(ep_fetch(t->device, fetched, found, count * sizeof *found));
    found = fetched;
  }
  return ep_expect(t->bench, memcmp(found, queries->answers, count * sizeof *found) == 0, "a look-up");
}

// The second run takes the place of the first.
static double *sample_of(uint64_t run, ep_samples *seconds) {
  seconds->count = ep_max(run, 1);
  return &seconds->values[seconds->count - 1];
}

ep_status ep_time_cuckoo_inserts(ep_cuckoo_trial *t, ep_cuckoo_shape shape, const ep_cuckoo_queries *keys,
                                 ep_samples *seconds, double *mean_rehashes) {
  const ep_scratch_mark mark = ep_mark_scratch(t->device), host_mark = ep_mark_scratch(t->host);
  const uint64_t count = UINT64_C(1) << keys->scale;
  ep_column column;
  uint32_t *found;
  EP_TRY(bring_cells(t, keys, &column));
  t->table.functions = shape.functions;
  t->table.eviction_factor = shape.eviction_factor;
  t->table.max_load = 1;
  for (uint64_t run = 0; run < t->runs; run++) {
    double *taken = sample_of(run, seconds);
    if (run <= 1) t->table.rehashes = 0;
    t->table.seed++;
    EP_TRY(ep_cuckoo_reset(t->device, &t->table, shape.slots));
    EP_TRY(ep_start_clock(t->device, taken));
    EP_TRY(ep_cuckoo_insert(t->device, &t->table, column, 0, count));
    EP_TRY(ep_stop_clock(t->device, taken));
  }
  *mean_rehashes = (double)t->table.rehashes / (double)seconds->count;
  EP_TRY(EP_FILLED(t->device, found, 0x55, count));
  EP_TRY(ep_cuckoo_find(t->device, &t->table, column, column, NULL, count, found));
  EP_TRY(check_answers(t, keys, found));
  ep_rewind_scratch(t->device, mark);
  ep_rewind_scratch(t->host, host_mark);
  return EP_OK;
}

ep_status ep_time_cuckoo_finds(ep_cuckoo_trial *t, const ep_cuckoo_queries *keys, const ep_cuckoo_queries *queries,
                               ep_samples *seconds) {
  const ep_scratch_mark mark = ep_mark_scratch(t->device), host_mark = ep_mark_scratch(t->host);
  const uint64_t count = UINT64_C(1) << queries->scale;
  ep_column column, wanted;
  uint32_t *found;
  EP_TRY(bring_cells(t, keys, &column));
  EP_TRY(bring_cells(t, queries, &wanted));
  EP_TRY(EP_FILLED(t->device, found, 0x55, count));
  for (uint64_t run = 0; run < t->runs; run++) {
    double *taken = sample_of(run, seconds);
    EP_TRY(ep_start_clock(t->device, taken));
    EP_TRY(ep_cuckoo_find(t->device, &t->table, column, wanted, NULL, count, found));
    EP_TRY(ep_stop_clock(t->device, taken));
  }
  EP_TRY(check_answers(t, queries, found));
  ep_rewind_scratch(t->device, mark);
  ep_rewind_scratch(t->host, host_mark);
  return EP_OK;
}
