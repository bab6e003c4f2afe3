// Steps of a batch whose plain loops would wait for memory: they go through it in order, or prefetch.
#include "kernels/backends/all_steps.h"
#include "kernels/runtime/cpu.h"

enum { AHEAD = 16, KEYS_PER_LINE = 8 };

static ep_status fingerprint_tiles(ep_device *device, uint64_t lanes, const void *arguments) {
  (void)device, (void)lanes;
  const ep_tiles *t = arguments;
  for (uint64_t tile = 0; tile * EP_TILE_BYTES < t->owned; tile++) *t->fingerprint += ep_hash_tile(t, tile);
  return EP_OK;
}

// The keys ascend, so each search goes on from the last. A key's leaf waits in `places` until it is in the cache.
static ep_status meet_groups(ep_device *device, uint64_t groups, const void *arguments) {
  (void)device;
  const ep_meeting_args a = *(const ep_meeting_args *)arguments;
  const ep_gpma_view *g = &a.array;
  const ep_runs *r = &a.runs;
  memset(a.tallies, 0, groups * sizeof *a.tallies);
  for (uint64_t i = 0, leaf = 0; i < r->events + AHEAD; i++) {
    if (i < r->events && ep_starts_run(r, i)) {
      const uint64_t next = ep_gallop(g->fences, leaf + 1, g->leaves, r->keys[i]);
      a.places[i] = leaf = next < g->leaves && g->fences[next] == r->keys[i] ? next : next - 1;
      for (uint64_t k = 0; k < EP_LEAF_SLOTS; k += KEYS_PER_LINE)
        __builtin_prefetch(g->keys + leaf * EP_LEAF_SLOTS + k);
      __builtin_prefetch(r->ops + r->order[i]);
    }
    if (i < AHEAD) continue;
    const uint64_t run = i - AHEAD;
    r->states[run] = ep_starts_run(r, run) ? ep_meet_run(&a, run, a.places[run]) : 0;
    a.tallies[run / EP_GROUP_EVENTS] += ep_change_tally(r->states[run]);
  }
  return EP_OK;
}

static ep_status fold_choices(ep_device *device, uint64_t count, const void *arguments) {
  (void)device;
  const ep_fold_args a = *(const ep_fold_args *)arguments;
  for (uint64_t i = 0; i < count; i++) {
    if (i + AHEAD < count && a.runs.states[i + AHEAD] & EP_ENDS_ALIVE) {
      const uint32_t event = a.runs.order[i + AHEAD], record = a.runs.records[i + AHEAD];
      __builtin_prefetch(a.values.cells + event);
      __builtin_prefetch(a.values.nulls + event);
      __builtin_prefetch(a.store.nulls + record, 1);
      if (a.kind != EP_STRING) __builtin_prefetch(a.store.cells + record, 1);
    }
    ep_step_fold_choice(&a, i);
  }
  return EP_OK;
}

const ep_tuned_step ep_cpu_batch_steps[] = {{EP_STEP_fingerprint_tiles, fingerprint_tiles},
                                            {EP_STEP_meet_group, meet_groups},
                                            {EP_STEP_fold_choice, fold_choices},
                                            {0, NULL}};
